//! Tasks whose agent speaks A2A itself.

use axum::{
    Json,
    http::{Method, StatusCode},
};
use serde_json::{Value, json};

use super::{continuing, naming, reason, saying, speaker, state};
use crate::support::{
    Client, TestApp,
    agent::{MockAgent, Seen},
    column, text,
};

struct Pair {
    app: TestApp,
    agent: MockAgent,
    caller: Client,
}

impl Pair {
    async fn start() -> Self {
        let (app, agent) = (TestApp::start().await, MockAgent::manual().await);
        app.card_put(json!({ "id": "otter", "endpoints": { "a2a": agent.url } })).await;
        Self { caller: speaker(&app, "shop").await, app, agent }
    }

    /// What the caller gets when the agent answers with `result`, and what the agent was sent.
    async fn exchange(&mut self, method: &str, params: Value, result: Value) -> (Value, Seen) {
        let answering = async {
            let incoming = self.agent.next().await;
            let seen = incoming.seen.clone();
            incoming.respond(Json(json!({ "jsonrpc": "2.0", "id": 1, "result": result })));
            seen
        };
        tokio::join!(self.caller.a2a_result(method, params), answering)
    }

    async fn interrupted(&mut self) -> Value {
        let asked = self.exchange("SendMessage", saying("book"), remote("INPUT_REQUIRED")).await;
        assert_eq!(state(&asked.0["task"]), "INPUT_REQUIRED");
        asked.0["task"].clone()
    }
}

fn message(text: &str) -> Value {
    json!({ "messageId": text, "role": "ROLE_AGENT", "parts": [{ "text": text }] })
}

fn remote(state: &str) -> Value {
    let status = json!({ "state": format!("TASK_STATE_{state}"), "message": message("well") });
    let history = ["a", "b", "c"].map(message);
    json!({ "task": { "id": "their-task", "contextId": "c", "status": status, "history": history } })
}

#[tokio::test]
async fn an_interrupted_task_is_continued_under_the_same_id() {
    let mut pair = Pair::start().await;
    let task = pair.interrupted().await;
    let mut elsewhere = continuing(&task, "Oslo");
    elsewhere["message"]["contextId"] = "another".into();
    assert_eq!(
        pair.caller.a2a("SendMessage", elsewhere).await.a2a_error(),
        "200 -32602 invalid_request"
    );

    pair.caller = pair.caller.header("a2a-extensions", "urn:one, urn:two");
    let mut params = continuing(&task, "Oslo");
    params["configuration"] = json!({ "historyLength": 1 });
    let (reply, seen) = pair.exchange("SendMessage", params, remote("COMPLETED")).await;
    assert_eq!(seen.body["params"]["message"]["taskId"], "their-task");
    assert_eq!(seen.header("a2a-extensions"), Some("urn:one, urn:two"));
    assert!(!seen.body.to_string().contains("urn:one"));
    assert_eq!((state(&reply["task"]), &reply["task"]["id"]), ("COMPLETED", &task["id"]));
    assert_eq!(column(&reply["task"]["history"], "messageId"), ["c"]);

    let listed = pair.caller.a2a_result("ListTasks", json!({})).await["tasks"].take();
    assert_eq!((column(&listed, "id"), state(&listed[0])), (vec![text(&task["id"])], "COMPLETED"));
    assert_eq!(column(&listed[0]["history"], "messageId"), ["a", "b", "c"]);
}

#[tokio::test]
async fn callers_that_choose_one_context_do_not_share_it_at_the_agent() {
    let mut pair = Pair::start().await;
    let app = &pair.app;
    let callers = [
        (speaker(app, "mall").await, "same"),
        (speaker(app, "mall").await, "same"),
        (speaker(app, "mall").await, "other"),
        (speaker(app, "kiosk").await, "same"),
        (app.user("mall", "operator").await, "same"),
        (app.hire(json!({ "id": "mall", "delegates": ["otter"] })).await, "same"),
    ];
    let mut contexts = Vec::new();
    for (caller, context) in callers {
        pair.caller = caller.header("a2a-version", "1.0");
        let mut params = saying("hi");
        params["message"]["contextId"] = context.into();
        let (reply, seen) = pair.exchange("SendMessage", params, remote("COMPLETED")).await;
        assert_eq!(reply["task"]["contextId"], context);
        assert_eq!(column(&reply["task"]["history"], "contextId"), [context; 3]);
        contexts.push(text(&seen.body["params"]["message"]["contextId"]));
    }
    let first_of_each = contexts.iter().map(|it| contexts.iter().position(|other| other == it));
    assert_eq!(first_of_each.flatten().collect::<Vec<_>>(), [0, 0, 2, 3, 4, 5]);
}

#[tokio::test]
async fn a_context_that_we_named_leads_to_the_same_conversation() {
    let mut pair = Pair::start().await;
    let (reply, first) = pair.exchange("SendMessage", saying("hi"), remote("COMPLETED")).await;
    let mut params = saying("more");
    params["message"]["contextId"] = reply["task"]["contextId"].clone();
    let (_, second) = pair.exchange("SendMessage", params, remote("COMPLETED")).await;
    let context = |seen: Seen| text(&seen.body["params"]["message"]["contextId"]);
    assert_eq!(context(first), context(second));
}

#[tokio::test]
async fn of_many_messages_to_an_interrupted_task_one_continues_it() {
    let mut pair = Pair::start().await;
    let mut params = continuing(&pair.interrupted().await, "Oslo");
    params["configuration"] = json!({ "returnImmediately": true });
    let all = (0..8).map(|_| pair.caller.a2a("SendMessage", params.clone()));
    let replies = futures_util::future::join_all(all).await;
    let refused = replies.iter().filter(|reply| reply.a2a_error() == "200 -32004 task_busy");
    assert_eq!(refused.count(), 7);
}

#[tokio::test]
async fn cancelling_an_interrupted_task_reaches_the_agent_and_lasts() {
    let mut pair = Pair::start().await;
    let task = pair.interrupted().await;
    let canceled = remote("CANCELED")["task"].take();
    let (reply, seen) = pair.exchange("CancelTask", naming(&task), canceled).await;
    assert_eq!(state(&reply), "CANCELED");
    assert_eq!(
        (&seen.body["method"], &seen.body["params"]["id"]),
        (&json!("CancelTask"), &json!("their-task"))
    );

    pair.app.restart().await;
    assert_eq!(state(&pair.caller.a2a_result("GetTask", naming(&task)).await), "CANCELED");
    let late = pair.caller.a2a("SendMessage", continuing(&task, "Oslo")).await;
    assert_eq!(late.a2a_error(), "200 -32004 task_over");
    assert_eq!(pair.agent.seen(Method::POST).len(), 2);
}

#[tokio::test]
async fn a_bare_message_and_a_task_that_the_agent_gave_up_are_answers() {
    let mut pair = Pair::start().await;
    let bare = json!({ "message": message("hello") });
    let (reply, seen) = pair.exchange("SendMessage", saying("hi"), bare).await;
    assert_eq!(reply["message"]["parts"][0]["text"], "hello");
    let id = json!({ "id": seen.header("x-fleetbook-call-id") });
    let got = pair.caller.a2a_result("GetTask", id).await;
    assert_eq!((state(&got), reason(&got)), ("COMPLETED", "hello"));

    let (reply, _) = pair.exchange("SendMessage", saying("hi"), remote("REJECTED")).await;
    assert_eq!((state(&reply["task"]), reason(&reply["task"])), ("REJECTED", "well"));
}

#[tokio::test]
async fn an_agents_refusal_keeps_its_name_and_costs_nothing() {
    let mut pair = Pair::start().await;
    let by_reason = json!({ "code": 400, "details": [{ "reason": "EXTENSION_SUPPORT_REQUIRED" }] });
    for (status, error, expected) in [
        (StatusCode::OK, json!({ "code": -32005 }), "200 -32005 agent_refused"),
        (StatusCode::BAD_REQUEST, by_reason, "200 -32008 agent_refused"),
        (StatusCode::OK, json!({ "code": -32602 }), "400 -32602 agent_refused"),
    ] {
        let refusal = (status, Json(json!({ "error": error })));
        let refusing = async { pair.agent.next().await.respond(refusal) };
        let (reply, ()) = tokio::join!(pair.caller.a2a("SendMessage", saying("hi")), refusing);
        assert_eq!(reply.a2a_error(), expected);
        let path = format!("/v1/executions/{}", reply.header("x-fleetbook-call-id"));
        assert_eq!(pair.caller.get(&path).await.expect(200)["charged"], Value::Null);
    }
}
