//! The tool gateway.

mod approvals;
mod budgets;
mod faithful;
mod limits;
mod lists;
mod pins;
mod programs;
mod recording;
mod revocation;
mod rules;
mod secrets;

use serde_json::{Value, json};

use crate::support::{
    Client, Reply, Setup, TestApp, column, items, text,
    tool_server::{MockTools, tool},
    wait_until,
};

/// A server, and a mock that is registered as `sums`, with the tools `add`, `drop` and `pay`.
struct Shed {
    app: TestApp,
    mock: MockTools,
    operator: Client,
}

impl Shed {
    async fn start() -> Self {
        Self::with("", json!({})).await
    }

    /// `spec` has more members for the server.
    async fn with(policy: &str, spec: Value) -> Self {
        Self::of(MockTools::start(usual()).await, policy, spec).await
    }

    async fn of(mock: MockTools, policy: &str, spec: Value) -> Self {
        let settings = "[calls]\nkeep = 100\nprobe_interval = \"1s\"\n";
        let files = vec![("fleetbook.toml", settings.to_owned()), ("policy.toml", policy.into())];
        let app = Setup { files, ..Setup::default() }.start().await;
        assert_eq!(app.metric("fleetbook_fleet_folder_errors").await, 0);
        mock.register(&app, "sums", spec).await;
        Self { operator: app.operator(), mock, app }
    }

    /// The agent `clerk`, which names all three tools, with the members of `more`.
    async fn clerk(&self, more: Value) -> Client {
        let card = json!({ "id": "clerk", "allowedTools": ["sums.add", "sums.drop", "sums.pay"] });
        self.app.hire(with(card, more)).await
    }

    async fn spawn(&self, spawner: &Client, tools: Value) -> Client {
        let request = json!({ "allowed_tools": tools });
        self.app.holder(&spawner.post("/v1/spawns", request).await.expect(201))
    }

    async fn list(&self, path: &str) -> Vec<Value> {
        items(&self.operator.get(path).await.expect(200)["items"]).to_vec()
    }

    /// Newest first.
    async fn states(&self) -> Vec<String> {
        column(&self.list("/v1/tool-calls").await.into(), "state")
    }

    async fn probe(&self) -> Value {
        self.operator.post("/v1/servers/sums/probe", json!({})).await.expect(200)
    }

    async fn reached(&self, count: usize) {
        wait_until("the call reaches the mock", async || self.mock.calls().len() == count).await;
    }
}

fn usual() -> [Value; 3] {
    ["add", "drop", "pay"].map(tool)
}

fn with(mut body: Value, more: Value) -> Value {
    body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    body
}

/// Through the native API.
async fn call(caller: &Client, tool: &str, arguments: Value) -> Reply {
    caller.post("/v1/tool-calls", json!({ "tool": tool, "arguments": arguments })).await
}

async fn outcome(caller: &Client, tool: &str) -> String {
    call(caller, tool, json!({})).await.outcome()
}

async fn offered(caller: &Client) -> Vec<String> {
    column(&caller.get("/v1/tools").await.expect(200)["items"], "name")
}

async fn decide(approver: &Client, approval: &Value, approve: bool) -> Reply {
    let path = format!("/v1/approvals/{approval}/decision");
    approver.post(&path, json!({ "approve": approve })).await
}

/// The result of a request to `/mcp`.
async fn rpc(caller: &Client, is_modern: bool, method: &str, params: Value) -> Value {
    let reply = match is_modern {
        true => caller.rpc_modern(method, params).await,
        false => caller.rpc(method, params).await,
    };
    reply.expect(200)["result"].take()
}

/// The code of the refusal that a result on `/mcp` is.
#[track_caller]
fn refusal(result: &Value) -> String {
    assert_eq!(result["isError"], true, "{result}");
    text(&result["_meta"]["fleetbook/refusal"]["code"])
}
