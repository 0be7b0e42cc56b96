//! `fleetbook connect`.

use std::path::Path;

use serde_json::{Value, json};
use tokio::process::Command;

use crate::{
    mcp::Bridge,
    support::{Home, assert_contains, text},
};

/// The server's entry in the configuration that `connect` prints, and its advice.
async fn connect(home: &Home, assistant: &str, id: &str, flags: &str) -> (Value, String) {
    let id = shlex::try_quote(id).unwrap();
    let outcome = home.run(&format!("connect {assistant} --as={id} {flags}")).await;
    let server = match assistant {
        "codex" => toml::from_str::<Value>(&outcome.expect(0)).unwrap()["mcp_servers"].take(),
        _ => outcome.json(0)["mcpServers"].take(),
    };
    (server["fleetbook"].clone(), outcome.stderr)
}

#[tokio::test]
async fn what_it_prints_starts_a_bridge_as_that_agent_whatever_the_id() {
    let home = Home::new();
    let _server = home.serve("").await;
    let ids = ["otter", "Johnny 5", "-a \"b\" 'c' \\d", "${HOME}/é\u{7f}\u{202e}\n#"];
    for (assistant, place) in [
        ("claude", ".claude.json"),
        ("codex", ".codex/config.toml"),
        ("cursor", ".cursor/mcp.json"),
    ] {
        for id in ids {
            let (entry, advice) = connect(&home, assistant, id, "").await;
            assert_contains(&advice, place);
            assert!(!entry.to_string().contains("${"), "an assistant would expand it: {entry}");
            assert!(!entry.to_string().contains(&home.operator_key()));
            assert!(Path::new(&text(&entry["command"])).is_absolute());

            let variables = entry["env"].as_object().unwrap().iter();
            let mut command = Command::new(text(&entry["command"]));
            command.args(entry["args"].as_array().unwrap().iter().map(text));
            command.env_clear().envs(variables.map(|(name, value)| (name, text(value))));
            let mut bridge = Bridge::start(&mut command);
            assert_eq!(bridge.whoami().await["agent"]["id"], id);
            bridge.0.finish().await.expect(0);
        }
    }
}

#[tokio::test]
async fn the_direct_form_holds_the_url_and_a_key_that_the_advice_can_revoke() {
    let home = Home::new();
    let server = home.serve("").await;
    for (assistant, headers) in
        [("claude", "headers"), ("codex", "http_headers"), ("cursor", "headers")]
    {
        let (entry, advice) = connect(&home, assistant, "otter", "--http").await;
        assert_eq!(entry["url"], format!("{}/mcp", server.url));
        assert_eq!(entry["type"], json!((assistant == "claude").then_some("http")));
        let otter = server.operator.key(&text(&entry[headers]["Authorization"])["Bearer ".len()..]);
        assert_eq!(otter.get("/v1/session").await["agent"], "otter");

        let revoke = advice.split('`').find_map(|part| part.strip_prefix("fleetbook "));
        home.run(revoke.unwrap()).await.expect(0);
        assert_eq!(otter.status("/v1/session").await, 401);
    }
}

#[tokio::test]
async fn it_prints_nothing_without_a_server_or_an_operator() {
    let home = Home::new();
    home.run("connect claude --as otter").await.expect_error(1, "no server is running");
    let _server = home.serve("").await;
    let key = home.key_create("otter", "agent").await;
    home.run_with_key(&key, "connect claude --as heron").await.expect_error(1, "role_forbids");
}
