//! A disk that takes no more, as a limit on the size of the server's files.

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

    limit("unlimited").await;
    operator.register("heron").await;
    assert_eq!(operator.list("agents/otter/inbox").await, Vec::<Value>::new());
    assert_eq!(operator.get("/v1/audit/verification").await["fault"], Value::Null);
    server.stop().await;
}
