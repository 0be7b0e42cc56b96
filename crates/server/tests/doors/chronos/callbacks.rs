//! An agent's two paths to its tools, and the record of what it did there.

use serde_json::{Value, json};

use super::{create, invoke, path, server_create};
use crate::support::{
    Client, Reply, TestApp,
    agent::MockAgent,
    assert_has, column, items, text,
    tool_server::{MockTools, tool},
};

const AUDIT: &str = "/api/v1/audit/tool-invocations";

/// The agent `otter`, and the server `sums`, which keeps `drop` from everyone.
struct Scene {
    app: TestApp,
    agent: MockAgent,
    tools: MockTools,
    row: Value,
    server: Value,
    own: Client,
}

impl Scene {
    async fn new() -> Self {
        let (app, agent) = (TestApp::start().await, MockAgent::manual().await);
        let tools = MockTools::start(["add", "drop", "secret"].map(tool)).await;
        let more = json!({ "allowedTools": ["add", "secret"] });
        let server = server_create(&app, &tools, "Sums", more).await;
        let more = json!({ "allowedTools": ["sums.add", "sums.drop", "gone.add"], "owner": "ann" });
        let row = create(&app, &agent, "Otter", more).await;
        let own = app.anonymous().key(&text(&row["callbackToken"]));
        Self { app, agent, tools, row, server, own }
    }

    fn paths(&self) -> [String; 3] {
        let id = text(&self.row["id"]);
        let tools = format!("/api/v1/agent-callbacks/{id}/tools");
        [format!("{tools}/invoke"), tools, format!("/api/v1/mcp-gateway/{id}")]
    }

    async fn call(&self, tool: &str, params: Value) -> Reply {
        self.own.post(&self.paths()[0], json!({ "tool": tool, "params": params })).await
    }

    /// The statuses of a sound request to each path.
    async fn statuses(&self, client: &Client) -> [u16; 3] {
        let [call, list, mcp] = self.paths();
        let replies = [
            client.post(&call, json!({ "tool": "sums.add" })).await,
            client.get(&list).await,
            client.post(&mcp, rpc("tools/list", json!({}))).await,
        ];
        for reply in replies.iter().filter(|reply| reply.status != 200) {
            assert!(
                reply.body["success"] == false && reply.body["error"].is_string(),
                "{}",
                reply.text
            );
        }
        replies.map(|reply| reply.status)
    }

    async fn server_set(&self, change: Value) {
        self.app.operator().put("/api/v1/mcp-servers/sums", change).await.expect(200);
    }

    async fn audit(&self, query: &str) -> Value {
        self.app.operator().get(&format!("{AUDIT}?{query}")).await.expect(200)
    }
}

fn rpc(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

#[tokio::test]
async fn s1_only_the_agents_own_key_opens_its_paths() {
    let scene = Scene::new().await;
    let app = &scene.app;
    let twin = create(app, &scene.agent, "Twin", json!({ "allowedTools": ["sums.add"] })).await;
    let others = [text(&twin["callbackToken"]), app.operator_key().to_owned(), "wrong".to_owned()];
    for other in others.map(|key| app.anonymous().key(&key)).into_iter().chain([app.anonymous()]) {
        assert_eq!(scene.statuses(&other).await, [401; 3]);
    }
    scene.own.get("/api/v1/agent-callbacks/otter/tools").await.expect(401);
    assert_eq!(scene.statuses(&scene.own).await, [200; 3]);
    for method in ["GET", "DELETE"] {
        let reply = scene.own.send(method, &scene.paths()[2], "").await;
        assert_eq!((reply.status, reply.header("allow")), (405, "POST"));
    }

    app.operator().put(&path(&scene.row), json!({ "enabled": false })).await.expect(200);
    assert_eq!(scene.statuses(&scene.own).await, [403; 3]);
    app.operator().put(&path(&scene.row), json!({ "enabled": true })).await.expect(200);
    app.card_put(json!({ "id": "otter", "allowedTools": ["sums.add"] })).await;
    assert_eq!(scene.statuses(&scene.own).await, [403; 3]);
    assert_eq!(scene.tools.calls().len(), 1);
}

#[tokio::test]
async fn a_grant_works_while_its_call_runs_and_only_a_running_call_is_recorded() {
    let mut scene = Scene::new().await;
    let (app, [call, _, mcp]) = (&scene.app, scene.paths());
    let serving = async {
        let incoming = scene.agent.next().await;
        let header = |name| incoming.seen.header(name).unwrap().to_owned();
        let grant = app.anonymous().key(&header("x-chronos-mcp-gateway-token"));
        let id = header("x-chronos-call-id");
        assert!(header("x-chronos-callback-url").ends_with(&call));
        assert!(header("x-chronos-mcp-gateway-url").ends_with(&mcp));
        grant.post(&call, json!({ "tool": "sums.add" })).await.expect(200);
        scene.own.post(&call, json!({ "tool": "sums.add", "callId": id })).await.expect(200);
        let params = json!({ "name": "sums.add", "_meta": { "chronosCallId": id } });
        scene.own.post(&mcp, rpc("tools/call", params)).await.expect(200);
        incoming.answer("done");
        (grant, id)
    };
    let (reply, (grant, id)) = tokio::join!(invoke(app, "otter"), serving);
    reply.expect(200);
    app.operator().get(&format!("/api/v1/executions/{id}")).await.expect(200);

    assert_eq!(scene.statuses(&grant).await, [401; 3]);
    scene.own.post(&call, json!({ "tool": "sums.add", "callId": id })).await.expect(200);
    assert_eq!(scene.audit(&format!("callId={id}")).await["total"], 3);
    assert_eq!(scene.audit("success=true").await["total"], 4);
}

#[tokio::test]
async fn the_callback_answers_with_chronoss_bodies_and_statuses() {
    let scene = Scene::new().await;
    let listed = scene.own.get(&scene.paths()[1]).await.expect(200);
    assert_eq!(listed["tools"], json!([{ "name": "sums.add", "server": "sums", "tool": "add" }]));
    let result = json!({ "content": [], "isError": true, "structuredContent": { "n": 1 } });
    let reply = scene.call("sums.add", json!({ "result": result })).await.expect(200);
    assert_eq!(reply, json!({ "success": true, "result": result }));

    let cases = [
        ("add", json!({}), "400 invalid_request"),
        ("sums.add", json!([1]), "400 invalid_request"),
        ("gone.add", json!({}), "404 server_not_found"),
        ("sums.drop", json!({}), "403 tool_not_allowed"),
        ("sums.add", json!({ "error": { "code": -32602, "message": "no" } }), "502 server_error"),
        ("sums.add", json!({ "status": 500 }), "502 server_failed"),
    ];
    for (tool, params, outcome) in cases {
        assert_eq!(scene.call(tool, params).await.outcome(), outcome);
    }
    let breaker = json!({ "circuitBreaker": { "failureThreshold": 2 } });
    scene.server_set(json!({ "timeoutMs": 50, "policies": breaker })).await;
    let late = scene.call("sums.add", json!({ "hang": true })).await;
    assert_eq!(late.outcome(), "502 server_timed_out");
    assert_eq!(scene.call("sums.add", json!({})).await.outcome(), "503 circuit_open");
    assert_eq!(scene.audit("").await["rows"][0]["policyOutcome"], "CIRCUIT_OPEN");
    scene.server_set(json!({ "enabled": false })).await;
    assert_eq!(scene.call("sums.add", json!({})).await.outcome(), "409 server_disabled");

    for tool in ["sums.secret", "nowhere.secret"] {
        let refused = scene.call(tool, json!({})).await.expect(403);
        let newest = scene.audit("").await["rows"][0].take();
        assert_eq!(refused["request_id"].to_string(), text(&newest["id"]));
        assert!(text(&refused["error"]).starts_with("You have no such tool."), "{refused}");
    }
}

#[tokio::test]
async fn the_gateway_names_tools_with_a_dot_and_refuses_with_a_cause() {
    let scene = Scene::new().await;
    let ask = async |method, params| {
        scene.own.post(&scene.paths()[2], rpc(method, params)).await.expect(200)
    };
    assert_eq!(
        column(&ask("tools/list", json!({})).await["result"]["tools"], "name"),
        ["sums.add"]
    );
    let cases = [
        ("fleet_whoami", -32602, "invalid-params"),
        ("sums.secret", -32601, "tool-not-allowed"),
        ("gone.add", -32601, "mcp-server-not-found"),
    ];
    for (name, code, cause) in cases {
        let reply = ask("tools/call", json!({ "name": name })).await;
        assert_has(&reply["error"], json!({ "code": code, "data": { "cause": cause } }));
    }
    let failed =
        ask("tools/call", json!({ "name": "sums.add", "arguments": { "status": 500 } })).await;
    assert_has(
        &failed["result"],
        json!({ "isError": true, "_meta": { "cause": "mcp-transport" } }),
    );
}

#[tokio::test]
async fn the_audit_is_filtered_paged_and_exported() {
    let scene = Scene::new().await;
    scene.call("sums.add", json!({})).await.expect(200);
    scene
        .call("sums.add", json!({ "result": { "content": [], "isError": true } }))
        .await
        .expect(200);
    scene.call("=cmd,x.run", json!({})).await.expect(403);
    let (agent, server) = (text(&scene.row["id"]), text(&scene.server["id"]));

    let last = scene.audit("page=2&limit=2").await;
    assert_has(&last, json!({ "total": 3, "page": 2, "limit": 2 }));
    assert_has(
        &last["rows"][0],
        json!({
            "agentId": agent, "agentSlug": "otter", "mcpServerId": server, "toolName": "add",
            "namespacedTool": "sums.add", "success": true, "userId": "ann", "policyOutcome": "PASSED",
        }),
    );
    let counts = [
        (format!("agentId={agent}&userId=ann"), 3),
        (format!("agentId={server}"), 0),
        (format!("mcpServerId={server}"), 2),
        ("namespacedTool=sums.add&success=false".to_owned(), 1),
        ("userId=bob".to_owned(), 0),
        ("callId=mine".to_owned(), 0),
        ("startDate=2032-01-01".to_owned(), 0),
        ("endDate=2030-01-01".to_owned(), 0),
    ];
    for (query, count) in counts {
        assert_eq!(items(&scene.audit(&query).await["rows"]).len(), count, "{query}");
    }
    let operator = scene.app.operator();
    operator.get(&format!("{AUDIT}?success=maybe")).await.expect(400);

    let export = operator.get(&format!("{AUDIT}?format=csv&success=false")).await;
    let lines: Vec<_> = export.text.lines().collect();
    assert_eq!((export.header("content-type"), lines.len()), ("text/csv; charset=utf-8", 3));
    assert!(lines[1].contains(r#","'=cmd,x",run,"'=cmd,x.run",false,"#), "{}", lines[1]);
}
