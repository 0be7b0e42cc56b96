//! Calls: through the native API and the OpenAI-compatible door.

mod answers;
mod approvals;
mod budgets;
mod delegation;
mod executions;
mod grants;
mod probes;
mod recording;
mod repeats;
mod revocation;
mod streams;
mod upstreams;
mod vault;

use axum::http::Method;
use serde_json::{Value, json};

use crate::support::{
    Client, EventStream, Reply, Setup, TestApp,
    agent::{Incoming, MockAgent, Outflow},
    column, items, text,
};

/// At these, each of the mock's answers costs $2.
const PRICES: &str = "[prices]\ntiny = { input = 1000, output = 2000 }\n";

/// A server, one mock that serves every agent and answers when it is told to, and a `caller` key.
struct Desk {
    app: TestApp,
    mock: MockAgent,
    operator: Client,
    shop: Client,
}

impl Desk {
    async fn start() -> Self {
        Self::with("", "").await
    }

    async fn with(settings: &str, policy: &str) -> Self {
        let files =
            vec![("fleetbook.toml", format!("{PRICES}{settings}")), ("policy.toml", policy.into())];
        let app = Setup { files, ..Setup::default() }.start().await;
        assert_eq!(app.metric("fleetbook_fleet_folder_errors").await, 0);
        let (operator, shop) = (app.operator(), app.user("shop", "caller").await);
        Self { mock: MockAgent::manual().await, operator, shop, app }
    }

    /// With the one agent `owl`, whose card has the members of `more`.
    async fn of_owl(more: Value) -> Self {
        let desk = Self::start().await;
        desk.put("owl", more).await;
        desk
    }

    async fn put(&self, id: &str, more: Value) {
        self.app.card_put(self.mock.card(id, more)).await;
    }

    async fn hire(&self, id: &str, more: Value) -> Client {
        self.app.hire(self.mock.card(id, more)).await
    }

    /// Makes a call that nobody waits for, and returns its id once it has reached the mock.
    async fn begin(&mut self, caller: Client, order: Value) -> (String, Incoming) {
        (text(&detach(&caller, order).await["id"]), self.mock.next().await)
    }

    /// Makes a call that the mock deals with through `answer`.
    async fn served(
        &mut self,
        caller: Client,
        order: Value,
        answer: impl FnOnce(Incoming),
    ) -> Reply {
        tokio::join!(call(&caller, order), async { answer(self.mock.next().await) }).0
    }

    async fn answered(&mut self, caller: Client, order: Value) -> Value {
        self.served(caller, order, |it| it.answer("hello")).await.expect(200)
    }

    /// Opens a streamed call, and passes its first piece.
    async fn flowing(&mut self, caller: Client, to: &str) -> Flow {
        let order = with(ask(to), json!({ "stream": true }));
        let (mut stream, (id, grant, outflow)) =
            tokio::join!(caller.stream_post("/v1/calls", order), async {
                let incoming = self.mock.next().await;
                let id = incoming.seen.header("x-fleetbook-call-id").unwrap().to_owned();
                let (grant, outflow) = (holder(&self.app, &incoming), incoming.stream());
                outflow.say("first");
                (id, grant, outflow)
            });
        assert_eq!(said(&stream.next().await), "first");
        Flow { id, grant, stream, outflow }
    }

    fn shop(&self) -> Client {
        self.shop.clone()
    }

    /// The holder of a call's grant.
    fn under(&self, incoming: &Incoming) -> Client {
        holder(&self.app, incoming)
    }

    fn calls_seen(&self) -> usize {
        self.mock.seen(Method::POST).len()
    }

    /// The execution, once it has ended.
    async fn ended(&self, id: &str) -> Value {
        self.operator.get(&format!("/v1/executions/{id}?wait=25")).await.expect(200)
    }

    async fn list(&self, path: &str) -> Vec<Value> {
        items(&self.operator.get(path).await.expect(200)["items"]).to_vec()
    }

    /// What is spent and what is held, for each limit that binds `agent`.
    async fn balances(&self, agent: &str) -> Vec<[f64; 2]> {
        let lines = self.list(&format!("/v1/budgets?agent={agent}")).await;
        lines.iter().map(|it| ["spent", "held"].map(|key| it[key].as_f64().unwrap())).collect()
    }
}

/// A streamed call at both its ends, and the holder of its grant.
struct Flow {
    id: String,
    grant: Client,
    stream: EventStream,
    outflow: Outflow,
}

fn holder(app: &TestApp, incoming: &Incoming) -> Client {
    app.anonymous().key(incoming.seen.grant())
}

fn ask(to: &str) -> Value {
    json!({ "to": to, "text": "hi" })
}

fn ask_on(to: &str, terms: Value) -> Value {
    with(ask(to), json!({ "terms": terms }))
}

fn chat(model: &str) -> Value {
    json!({ "model": model, "messages": [{ "role": "user", "content": "hi" }] })
}

fn with(mut body: Value, more: Value) -> Value {
    body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    body
}

fn said(chunk: &Value) -> String {
    text(&chunk["choices"][0]["delta"]["content"])
}

async fn call(caller: &Client, order: Value) -> Reply {
    caller.post("/v1/calls", order).await
}

async fn detach(caller: &Client, order: Value) -> Value {
    call(caller, with(order, json!({ "wait": false }))).await.expect(202)
}

async fn cancel(caller: &Client, id: &str) -> Reply {
    caller.post(&format!("/v1/executions/{id}/cancel"), json!({})).await
}

async fn decide(approver: &Client, approval: &Value, approve: bool) -> Reply {
    approver
        .post(&format!("/v1/approvals/{approval}/decision"), json!({ "approve": approve }))
        .await
}

async fn subtypes(reader: &Client) -> Vec<String> {
    column(&reader.get("/v1/inbox").await.expect(200)["items"], "subtype")
}

#[track_caller]
fn assert_denied(reply: Reply, cause: &str) {
    assert_eq!(reply.outcome(), "403 denied", "{}", reply.text);
    assert!(reply.text.contains(cause), "{}", reply.text);
}
