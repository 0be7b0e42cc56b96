//! The server's log.

use serde_json::json;

use crate::support::{Home, assert_contains, json_lines, text};

#[tokio::test]
async fn a3_the_fullest_log_is_json_lines_that_hold_no_key() {
    let home = Home::new();
    let mut command = home.serve_command("--log debug --log-format json");
    let server =
        home.serve_with(command.env("FLEETBOOK_OPERATOR_KEY", "given-operator-secret")).await;
    let banner = server.process.stdout();
    let link = banner.lines().find(|line| line.contains('#')).unwrap().rsplit_once('=').unwrap().1;
    let secrets = [
        link.to_owned(),
        home.operator_key(),
        "given-operator-secret".to_owned(),
        "a-mistyped-secret".to_owned(),
        home.key_create("ci", "shared").await,
        text(&home.run("spawn --json").await.json(0)["secret"]),
    ];
    for secret in &secrets {
        let caller = server.operator.key(secret);
        caller.status("/v1/agents").await;
        caller.status(&format!("/ws?api_key={secret}")).await;
        caller.send("POST", "/v1/session", json!({ "token": secret })).await.unwrap();
    }

    let log = server.stop().await.stderr;
    for secret in &secrets {
        assert!(!log.contains(secret), "{secret} is in:\n{log}");
    }
    let lines = json_lines(&log);
    for field in ["timestamp", "level", "message"] {
        assert!(lines.iter().all(|line| line[field].is_string()), "no {field} in:\n{log}");
    }
    let sockets = lines.iter().filter(|line| line["path"] == "/ws" && line["status"].is_u64());
    assert_eq!(sockets.count(), secrets.len());
}

#[tokio::test]
async fn the_default_log_is_plain_text_without_requests() {
    let home = Home::new();
    let server = home.serve("").await;
    server.operator.get("/v1/agents").await;
    let log = server.stop().await.stderr;
    assert_contains(&log, "INFO Listening");
    assert!(!log.contains("/v1/agents") && !log.contains('\x1b'), "{log}");
}
