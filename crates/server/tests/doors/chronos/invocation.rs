use axum::http::{Method, StatusCode};
use serde_json::{Value, json};

use super::{AGENTS, chat, create, frames, invoke, path};
use crate::support::{
    TestApp,
    agent::{MockAgent, Outflow},
    assert_has, column, text,
};

/// Invokes `a`, lets `play` be the agent, and returns the frames that the caller got.
async fn streamed(
    app: &TestApp,
    agent: &mut MockAgent,
    body: Value,
    play: fn(Outflow),
) -> Vec<String> {
    let played = async { play(agent.next().await.stream()) };
    tokio::join!(frames(app, app.operator_key(), body), played).0
}

fn whole(flow: Outflow) {
    flow.say("one ");
    flow.say("two");
    flow.finish();
}

fn cut(flow: Outflow) {
    flow.say("one ");
    flow.chunk(json!({ "error": { "message": "out of ink" } }));
}

#[tokio::test]
async fn messages_are_passed_on_with_what_the_agent_expects() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    let row = create(&app, &agent, "a", json!({})).await;
    let caller = app.user("shop", "caller").await.header("x-forwarded-proto", "https");
    let mut body = chat("hi");
    (body["x_chronos_chat_id"], body["temperature"]) = ("in-body".into(), 0.5.into());
    let route = format!("{}/invoke", path(&row));
    let reply = caller.post(&route, body.clone()).await;
    assert_eq!(reply.expect(200)["choices"][0]["message"]["content"], "echo: hi");
    assert_eq!(reply.header("x-chat-id"), "in-body");

    let (seen, id) = (agent.seen(Method::POST).remove(0), reply.header("x-fleetbook-call-id"));
    let callback = format!(
        "http://{}/api/v1/agent-callbacks/{}/tools/invoke",
        app.address(),
        text(&row["id"])
    );
    assert_has(
        &seen.body,
        json!({ "temperature": 0.5, "x_chronos_call_id": id, "x_chronos_callback_url": callback }),
    );
    assert_eq!((&*seen.path, seen.header("authorization")), ("/v1/chat/completions", None));

    let named = caller.header("x-chat-id", "in-header").post(&route, body).await;
    assert_eq!(named.header("x-chat-id"), "in-header");
    invoke(&app, "a").await.header("x-chat-id").parse::<uuid::Uuid>().unwrap();
}

#[tokio::test]
async fn a_question_is_answered_as_a_flow_would() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    create(&app, &agent, "a", json!({})).await;
    let ask = async |body| app.operator().post(&format!("{AGENTS}/a/invoke"), body).await;
    let history = json!([{ "role": "userMessage", "content": "1" }, { "role": "apiMessage", "content": "2" }]);
    let reply = ask(json!({ "question": "3", "history": history, "chatId": "c" })).await;
    let id = reply.header("x-fleetbook-call-id");
    assert_has(
        &reply.expect(200),
        json!({ "text": "echo: 3", "question": "3", "chatId": "c", "sessionId": "c", "executionId": id }),
    );
    let messages = &agent.seen(Method::POST)[0].body["messages"];
    assert_eq!(column(messages, "role"), ["user", "assistant", "user"]);
    assert_eq!(column(messages, "content"), ["1", "2", "3"]);
    let fallback = ask(json!({ "question": "", "overrideConfig": { "sessionId": "s" } })).await;
    assert_eq!(fallback.expect(200)["chatId"], "s");
    for bad in [
        json!({}),
        json!({ "question": 1 }),
        json!({ "question": "", "messages": 1 }),
        json!({ "question": "", "uploads": [{}] }),
        json!({ "question": "", "history": [{ "role": "x", "content": "" }] }),
    ] {
        assert_eq!(ask(bad).await.expect(400)["success"], false);
    }
}

#[tokio::test]
async fn a_stream_comes_in_the_form_that_it_was_asked_in() {
    let (app, mut agent) = (TestApp::start().await, MockAgent::manual().await);
    create(&app, &agent, "a", json!({})).await;
    let events = |frames: Vec<String>| -> Value {
        let read = |it: &String| serde_json::from_str(it.strip_prefix("message:\ndata:")?).ok();
        frames.iter().map(|it| -> Value { read(it).unwrap() }).collect()
    };
    let question = json!({ "question": "hi", "streaming": "true", "chatId": "c" });
    let got = events(streamed(&app, &mut agent, question.clone(), whole).await);
    let names = ["agentFlowEvent", "token", "token", "agentFlowEvent", "metadata", "end"];
    assert_eq!(column(&got, "event"), names);
    assert_eq!(
        [&got[2]["data"], &got[4]["data"]["chatId"], &got[5]["data"]],
        ["two", "c", "[DONE]"]
    );
    let got = events(streamed(&app, &mut agent, question, cut).await);
    assert_eq!(
        column(&got, "event"),
        ["agentFlowEvent", "token", "agentFlowEvent", "error", "end"]
    );

    let mut body = chat("hi");
    body["stream"] = true.into();
    let frames = streamed(&app, &mut agent, body.clone(), whole).await;
    assert!(frames[0].contains("one ") && frames.last().unwrap() == "data: [DONE]", "{frames:?}");
    let frames = streamed(&app, &mut agent, body, cut).await;
    assert!(frames.last().unwrap().contains("\"error\":{"), "{frames:?}");
}

#[tokio::test]
async fn a_failure_has_its_own_status_and_is_not_to_be_retried() {
    let (app, mut agent) = (TestApp::start().await, MockAgent::manual().await);
    create(&app, &agent, "a", json!({})).await;
    let early = json!({ "question": "hi", "streaming": true });
    app.operator().post(&format!("{AGENTS}/nobody/invoke"), early).await.expect(404);
    for (given, status, retry) in
        [(400, 400, "false"), (429, 429, ""), (500, 502, "false"), (200, 502, "false")]
    {
        let answer = (StatusCode::from_u16(given).unwrap(), [("retry-after", "7")], "not JSON");
        let (reply, ()) =
            tokio::join!(invoke(&app, "a"), async { agent.next().await.respond(answer) });
        assert_has(&reply.expect(status), json!({ "statusCode": status, "success": false }));
        assert_eq!(reply.header("x-should-retry"), retry);
        assert!(given != 429 || reply.header("retry-after") == "7");
    }
    create(&app, &agent, "slow", json!({ "runtimeConfig": { "timeoutMs": 20 } })).await;
    invoke(&app, "slow").await.expect(504);
}

#[tokio::test]
async fn a_caller_may_take_a_handle_and_not_wait() {
    let (app, mut agent) = (TestApp::start().await, MockAgent::manual().await);
    create(&app, &agent, "a", json!({})).await;
    let caller = app.operator().header("prefer", "respond-async");
    let reply = caller.post(&format!("{AGENTS}/a/invoke"), json!({ "question": "hi" })).await;
    let record = format!("/api/v1/executions/{}", text(&reply.expect(202)["id"]));
    assert_eq!(caller.get(&record).await.body["state"], "INPROGRESS");
    agent.next().await.answer("later");
    let ended = caller.get(&format!("{}?wait=30", reply.header("location"))).await;
    assert_eq!(ended.body["text"], "later");
}

#[tokio::test]
async fn the_openai_routes_name_an_agent_by_model_or_by_path() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    create(&app, &agent, "a", json!({})).await;
    create(&app, &agent, "off", json!({ "enabled": false })).await;
    let (caller, route) = (app.user("shop", "caller").await, "/api/v1/openai/chat/completions");
    let with = |model: &str| json!({ "model": model, "messages": [] });
    caller.post(route, with("a")).await.expect(200);
    caller.post(&format!("{AGENTS}/a/chat/completions"), with("off")).await.expect(200);
    assert_eq!(agent.seen(Method::POST)[1].body["model"], "a");
    assert_eq!(caller.post(route, with("off")).await.expect(409)["statusCode"], 409);
    caller.post(route, with("nobody")).await.expect(404);
    caller.post(route, chat("hi")).await.expect(400);

    let model = caller.get("/api/v1/openai/models/a").await.expect(200);
    assert_has(&model, json!({ "id": "a", "object": "model", "owned_by": "chronos" }));
    assert_eq!(caller.get("/api/v1/openai/models").await.body["data"], json!([model]));
}
