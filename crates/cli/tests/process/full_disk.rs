//! A disk that takes no more, as a limit on the size of the server's files.

use std::fs;

use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{Home, Outcome, Process, column};

#[tokio::test]
async fn d2_a_full_disk_refuses_writes_while_reads_and_heartbeats_go_on_and_needs_no_restart() {
    let home = Home::new();
    // Without the trap, the system would end the server at its first write past the limit.
    let mut command = Command::new("sh");
    command.args([
        "-c",
        "trap '' XFSZ; exec \"$0\" serve --listen 127.0.0.1:0",
        env!("CARGO_BIN_EXE_fleetbook"),
    ]);
    let server = home
        .served(
            Process::start(command.env_clear().env("FLEETBOOK_DATA", home.path("data"))),
            "data",
        )
        .await;
    let (operator, id) = (&server.operator, server.process.id().to_string());
    let limit = async |bytes: &str| {
        let flag = format!("--fsize={bytes}:");
        Outcome::of(Command::new("prlimit").args(["--pid", &id, &flag])).await.expect(0);
    };
    operator.register("otter").await;
    let key = operator.ok("POST", "/v1/keys", json!({ "name": "otter", "role": "agent" })).await;
    let revoke = format!("/v1/keys/{}", key["key"]["id"].as_str().unwrap());
    let reserve = home.path("data/fleetbook.db.reserve");
    let reserved = || reserve.metadata().unwrap().len();
    assert_eq!(reserved(), 4 << 20);
    limit(&home.path("data/fleetbook.db-wal").metadata().unwrap().len().to_string()).await;

    for (path, body) in [
        ("/v1/agents", json!({ "id": "heron" })),
        ("/v1/messages", json!({ "to": "otter", "subtype": "note" })),
    ] {
        let (status, problem) = operator.send("POST", path, body).await.unwrap();
        assert_eq!((status, &problem["code"]), (503, &json!("database_unavailable")));
        operator.beat("otter", json!({})).await;
        assert_eq!(column(&operator.list("agents").await.into(), "id"), ["otter"]);
    }

    // The room that the reserve gives up does not lift this limit, so these fail too. A reserve
    // that has been cut down shows which of them turn to it, since they leave it refilled.
    let switch = json!({ "scope": "agent", "target": "otter" });
    for (method, path, body, revokes) in [
        ("POST", "/v1/keys", json!({ "name": "ann", "role": "viewer" }), false),
        ("DELETE", &*revoke, json!({}), true),
        ("POST", "/v1/agents/otter/key/rotation", json!({}), true),
        ("POST", "/v1/switches", switch, true),
        ("PUT", "/v1/agents/otter/standing", json!({ "enabled": false }), true),
    ] {
        fs::write(&reserve, "x").unwrap();
        assert_eq!(operator.send(method, path, body).await.unwrap().0, 503, "{path}");
        assert_eq!(reserved() > 1, revokes, "{path}");
    }

    limit("unlimited").await;
    operator.register("heron").await;
    assert_eq!(reserved(), 4 << 20);
    assert_eq!(operator.list("agents/otter/inbox").await, Vec::<Value>::new());
    assert_eq!(operator.get("/v1/audit/verification").await["fault"], Value::Null);
    server.stop().await;
}
