//! Keys that are confined to teams.

mod denial;
mod keys;
mod managing;
mod names;

use serde_json::{Value, json};

use crate::support::{
    Client, Setup, TestApp,
    agent::MockAgent,
    text,
    tool_server::{MockTools, tool},
};

/// The team `red` has one of everything, each named `crimson`, and whatever it has said is
/// `scarlet`. The team `blue` has the agent `azure`.
struct Firm {
    app: TestApp,
    agent: MockAgent,
    tools: MockTools,
    /// Of `crimson`: its key's id, and an approval, an execution and a tool call.
    key: String,
    approval: String,
    execution: String,
    tool_call: String,
}

impl Firm {
    async fn start() -> Self {
        let files = [
            ("fleetbook.toml", "[teams.red.budget]\nusd_per_day = 50\n[teams.blue]\n"),
            ("library/stork.json", r#"{"id": "crimson-stork", "team": "red"}"#),
            ("flows/crimson-flow.yaml", "team: red\nsteps: {a: {type: start}}"),
        ];
        let app = Setup {
            files: files.map(|(name, text)| (name, text.to_owned())).into(),
            ..Setup::default()
        }
        .start()
        .await;
        let (agent, tools) = (MockAgent::echo().await, MockTools::start([tool("add")]).await);
        let operator = app.operator();
        let credential = json!({ "name": "crimson", "team": "red", "fields": { "token": "t" } });
        operator.post("/v1/credentials", credential).await.expect(201);
        tools.register(&app, "crimson", json!({ "team": "red", "description": "scarlet" })).await;
        let card = json!({ "team": "red", "description": "scarlet", "autonomous": true, "role": "orchestrator",
            "capabilities": ["crimson"], "allowedTools": ["crimson.add"], "sla": { "uptimeTarget": 90 },
            "budget": { "usdPerDay": 20 } });
        app.card_put(agent.card("crimson", card)).await;
        app.card_put(agent.card("azure", json!({ "team": "blue", "autonomous": true }))).await;
        let key = app.key_create("crimson", "agent").await;
        let crimson = app.holder(&key);
        crimson.post("/v1/agents", json!({ "id": "crimson", "name": "scarlet" })).await.expect(201);
        let letter = json!({ "subtype": "note", "amount_usd": 1, "payload": "scarlet" });
        let approval =
            crimson.post("/v1/messages", letter).await.expect(202)["approval"].to_string();
        let letter = json!({ "subtype": "note", "to": "crimson", "payload": "scarlet" });
        operator.post("/v1/messages", letter).await.expect(202);
        let call = operator.post("/v1/calls", json!({ "to": "crimson", "text": "scarlet" })).await;
        crimson.post("/v1/tool-calls", json!({ "tool": "crimson.add" })).await.expect(200);
        let tool_call =
            operator.get("/v1/tool-calls").await.expect(200)["items"][0]["number"].to_string();
        let stop = json!({ "scope": "agent", "target": "crimson-flow", "reason": "scarlet" });
        operator.post("/v1/switches", stop).await.expect(200);
        let (key, execution) = (text(&key["key"]["id"]), text(&call.expect(200)["id"]));
        Self { app, agent, tools, key, approval, execution, tool_call }
    }

    async fn key(&self, name: &str, role: &str, team: &str) -> Value {
        let request = json!({ "name": name, "role": role, "teams": [team] });
        self.app.operator().post("/v1/keys", request).await.expect(201)
    }

    async fn member(&self, team: &str, role: &str) -> Client {
        self.app.holder(&self.key(&format!("{team}-{role}"), role, team).await)
    }
}
