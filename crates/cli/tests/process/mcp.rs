//! `fleetbook mcp`.

use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{Home, Process, assert_contains, column, json_lines, text, wait_until};

pub struct Bridge(pub Process);

impl Bridge {
    pub fn start(command: &mut Command) -> Self {
        Self(Process::start(command))
    }

    async fn as_agent(home: &Home, id: &str) -> Self {
        let mut bridge = Self::start(&mut home.command(&format!("mcp --as {id}")));
        bridge.0.wait_for("connected as").await;
        bridge
    }

    /// Sends a line, and returns the next one that comes back.
    async fn exchange(&mut self, line: &str) -> Value {
        let before = self.0.stdout().lines().count();
        self.0.send_line(line).await;
        wait_until("a response", async || self.0.stdout().lines().count() > before).await;
        json_lines(&self.0.stdout()).swap_remove(before)
    }

    async fn ask(&mut self, method: &str, params: Value) -> Value {
        self.exchange(&request("next", method, params)).await
    }

    pub async fn whoami(&mut self) -> Value {
        let mut reply = self.ask("tools/call", json!({ "name": "fleet_whoami" })).await;
        assert_eq!(reply["result"]["isError"], false, "{reply}");
        reply["result"]["structuredContent"].take()
    }
}

fn request(id: &str, method: &str, params: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string()
}

#[tokio::test]
async fn five_windows_are_five_instances_each_alive_while_its_bridge_runs() {
    let home = Home::new();
    let server = home.serve("").await;
    let key = home.key_create("otter", "agent").await;
    let mut windows = Vec::new();
    for id in ["otter", "otter~2", "otter~3", "otter~4", "otter~5"] {
        let mut bridge = Bridge::start(home.command("mcp").env("FLEETBOOK_KEY", &key));
        assert_eq!(bridge.whoami().await["agent"]["id"], id);
        windows.push((id, bridge));
    }
    let endings = [None, Some(Signal::SIGTERM), Some(Signal::SIGINT), Some(Signal::SIGHUP), None];
    for ((id, mut bridge), signal) in windows.into_iter().zip(endings) {
        assert_eq!(bridge.whoami().await["agent"]["presence"], "alive");
        if let Some(signal) = signal {
            bridge.0.signal(signal);
            server.operator.wait_for(id, "lapsed").await;
        }
        bridge.0.finish().await.expect(0);
        assert_eq!(server.operator.presence(id).await, "lapsed (exited)");
    }
}

#[tokio::test]
async fn an_idle_bridge_sends_heartbeats() {
    let home = Home::new();
    let server = home.serve("").await;
    let card = json!({ "id": "otter", "heartbeatTimeoutMs": 3000 });
    server.operator.ok("PUT", "/v1/agents/otter/card", card).await;
    let _bridge = Bridge::as_agent(&home, "otter").await;
    let last_seen = async || text(&server.operator.agent("otter").await["last_seen_at"]);
    let registered = last_seen().await;
    wait_until("a heartbeat", async || last_seen().await > registered).await;
}

#[tokio::test]
async fn the_model_never_acts_under_an_operators_key() {
    let home = Home::new();
    let server = home.serve("").await;
    home.run("mcp").await.expect_error(1, "--as ID");
    home.run_with_key(&home.operator_key(), "mcp").await.expect_error(1, "--as ID");

    let mut bridge = Bridge::as_agent(&home, "otter").await;
    assert_eq!(
        bridge.whoami().await["key"],
        json!({ "name": "otter", "role": "agent", "teams": null })
    );
    let keys = server.operator.list("keys").await;
    let own = keys.iter().find(|key| key["kind"] == "instance").unwrap();
    server.operator.ok("DELETE", &format!("/v1/keys/{}", text(&own["id"])), Value::Null).await;
    let refused = bridge.ask("tools/list", json!({})).await;
    assert_contains(&text(&refused["error"]["message"]), "key_invalid");
}

#[tokio::test]
async fn both_eras_pass_with_their_errors() {
    let home = Home::new();
    let _server = home.serve("").await;
    let mut bridge = Bridge::as_agent(&home, "otter").await;
    let opened = bridge.ask("initialize", json!({ "protocolVersion": "2025-06-18" })).await;
    assert_eq!(opened["result"]["protocolVersion"], "2025-06-18");
    bridge.0.send_line(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#).await;
    assert_eq!(bridge.ask("ping", json!({})).await["result"], json!({}));

    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let called = bridge.ask("tools/call", json!({ "name": "fleet_whoami", "_meta": meta })).await;
    assert_eq!(called["result"]["resultType"], "complete");
    // The header for this name must be encoded, or the answer would be a mismatch.
    let unknown = bridge.ask("tools/call", json!({ "name": "naïve\n", "_meta": meta })).await;
    assert_eq!(unknown["error"]["code"], -32602);
    assert_eq!(bridge.ask("ping", json!({ "_meta": meta })).await["error"]["code"], -32601);
    assert_eq!(json_lines(&bridge.0.finish().await.expect(0)).len(), 5);
}

#[tokio::test]
async fn a_bad_line_gets_an_error_and_the_next_is_served() {
    let home = Home::new();
    let _server = home.serve("").await;
    let mut bridge = Bridge::as_agent(&home, "otter").await;
    let padded = |mib: usize| request("big", "ping", json!({ "pad": "x".repeat(mib << 20) }));
    for (line, id, code, cause) in [
        ("\n \n{".to_owned(), Value::Null, -32700, "JSON"),
        ("[]".to_owned(), Value::Null, -32600, "batch"),
        (padded(1), json!("big"), -32603, "1 MiB"),
        (padded(16), Value::Null, -32600, "16 MiB"),
    ] {
        let reply = bridge.exchange(&line).await;
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)));
        assert_contains(&text(&reply["error"]["message"]), cause);
    }
    assert_eq!(bridge.whoami().await["agent"]["id"], "otter");
}

#[tokio::test]
async fn while_the_server_is_down_requests_fail_and_afterwards_they_work() {
    let home = Home::new();
    let mut bridge = Bridge::start(&mut home.command("mcp --as otter"));
    for _ in ["before the first start", "after a stop"] {
        let reply = bridge.ask("ping", json!({})).await;
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&json!("next"), &json!(-32603)));
        assert_contains(&text(&reply["error"]["message"]), "no server is running");
        let server = home.serve("").await;
        assert_eq!(bridge.whoami().await["agent"]["id"], "otter");
        server.stop().await;
    }
}

#[tokio::test]
async fn a_cancelled_request_is_never_answered_and_holds_up_no_other() {
    let home = Home::new();
    let server = home.serve("").await;
    let mut bridge = Bridge::as_agent(&home, "otter").await;
    server.process.signal(Signal::SIGSTOP);
    for id in ["dropped", "kept"] {
        bridge.0.send_line(&request(id, "ping", json!({}))).await;
    }
    let params = json!({ "requestId": "dropped" });
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params });
    bridge.0.send_line(&cancel.to_string()).await;
    assert_eq!(bridge.exchange(r#"{"id": "malformed"}"#).await["error"]["code"], -32600);

    server.process.signal(Signal::SIGCONT);
    bridge.0.wait_for("kept").await;
    let replies = json_lines(&bridge.0.finish().await.expect(0));
    assert_eq!(column(&replies.into(), "id"), ["malformed", "kept"]);
}

#[tokio::test]
async fn a_batch_gets_one_line_whether_the_server_is_down_or_up() {
    let home = Home::new();
    let mut bridge = Bridge::start(&mut home.command("mcp --as otter"));
    let batch =
        format!("[{},{}]", request("a", "ping", json!({})), request("b", "ping", json!({})));
    let refused = bridge.exchange(&batch).await;
    assert_eq!((&refused[1]["id"], &refused[1]["error"]["code"]), (&json!("b"), &json!(-32603)));
    let _server = home.serve("").await;
    let pong = |id: &str| json!({ "jsonrpc": "2.0", "id": id, "result": {} });
    assert_eq!(bridge.exchange(&batch).await, json!([pong("a"), pong("b")]));
}
