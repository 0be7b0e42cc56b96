//! Invoking a flow, and what is recorded of that.

use axum::http::Method;
use serde_json::{Value, json};

use super::{AGENTS, canvas, chat, create, flow_create, frames, parsed};
use crate::support::{Client, Reply, TestApp, agent::MockAgent, assert_has, column, items, text};

async fn with_model(model: &MockAgent) -> TestApp {
    let prices = "[prices]\ntiny = { input = 2, output = 10 }";
    TestApp::with_settings(&format!("[models.tiny]\nurl = \"{}\"\n{prices}", model.url)).await
}

async fn own_flow(app: &TestApp, steps: Value) {
    flow_create(app, "a", json!({ "steps": steps }).to_string()).await;
}

async fn ask(client: &Client, body: Value) -> Reply {
    client.post(&format!("{AGENTS}/a/invoke"), body).await
}

async fn events(app: &TestApp, key: &str, mut body: Value) -> Value {
    body["streaming"] = true.into();
    let read = |it: &String| parsed(&it.strip_prefix("message:\ndata:").unwrap().into());
    frames(app, key, body).await.iter().map(read).collect()
}

/// What the events called `name` carry.
fn data(events: &Value, name: &str) -> Value {
    items(events).iter().filter(|it| it["event"] == name).map(|it| it["data"].clone()).collect()
}

async fn record(client: &Client, reply: &Value) -> Value {
    client.get(&format!("/api/v1/executions/{}", text(&reply["executionId"]))).await.expect(200)
}

fn two_models() -> String {
    canvas(&[("think", "llm", json!({})), ("write", "llm", json!({}))], "start>think think>write")
}

fn asking() -> String {
    let say = |words| json!({ "directReplyMessage": words });
    let nodes = [
        ("ask", "humanInput", json!({ "humanInputDescription": "Ship it?" })),
        ("go", "directReply", say("shipped")),
        ("halt", "directReply", say("held")),
    ];
    canvas(&nodes, "start>ask ask:0>go ask:1>halt")
}

#[tokio::test]
async fn a_reply_and_its_execution_have_the_steps_and_only_a_reader_sees_their_outputs() {
    let model = MockAgent::echo().await;
    let app = with_model(&model).await;
    flow_create(&app, "a", two_models()).await;
    let reply = ask(&app.operator(), json!({ "question": "hi" })).await.expect(200);
    let steps = &reply["agentFlowExecutedData"];
    assert_eq!(column(steps, "nodeId"), ["start", "think", "write"]);
    let output = json!({ "content": "echo: hi", "usageMetadata": { "total_tokens": 1500 } });
    let node = json!({ "name": "llmAgentflow", "output": output });
    assert_has(
        &steps[1],
        json!({ "status": "FINISHED", "previousNodeIds": ["start"], "data": node }),
    );
    assert_eq!(reply["text"], steps[2]["data"]["output"]["content"]);
    let row = record(&app.operator(), &reply).await;
    assert_eq!(parsed(&row["executionData"]), *steps);
    assert_has(&row, json!({ "state": "FINISHED", "agent": { "runtimeType": "BUILT_IN" } }));

    let key = app.key_create("shop", "caller").await;
    let caller = app.holder(&key);
    let reply = ask(&caller, json!({ "question": "hi" })).await.expect(200);
    let streamed = events(&app, &text(&key["secret"]), json!({ "question": "hi" })).await;
    for steps in [
        &reply["agentFlowExecutedData"],
        &parsed(&record(&caller, &reply).await["executionData"]),
        &data(&streamed, "agentFlowExecutedData")[0],
    ] {
        assert_eq!(steps[1]["nodeId"], "think");
        assert_eq!(steps[1]["data"]["output"].get("content"), None);
    }
}

#[tokio::test]
async fn a_stream_tells_each_step_and_its_tokens_join_to_the_stored_answer() {
    let mut model = MockAgent::manual().await;
    let app = with_model(&model).await;
    flow_create(&app, "a", two_models()).await;
    let play = async {
        model.next().await.answer("a thought");
        let last = model.next().await.stream();
        ["one ", "two"].into_iter().for_each(|words| last.say(words));
        last.finish();
    };
    let operator = app.operator();
    let (got, ()) =
        tokio::join!(events(&app, app.operator_key(), json!({ "question": "hi" })), play);
    let mut names = column(&got, "event");
    names.dedup();
    let expected = "agentFlowEvent nextAgentFlow token nextAgentFlow agentFlowExecutedData \
        usageMetadata agentFlowEvent metadata end";
    assert_eq!(names.join(" "), expected);
    assert_eq!(
        column(&data(&got, "nextAgentFlow"), "status"),
        ["INPROGRESS", "FINISHED"].repeat(3)
    );
    assert_eq!(data(&got, "token"), json!(["one ", "two"]));
    assert_eq!(data(&got, "usageMetadata")[0]["total_tokens"], 3000);
    let row = record(&operator, &data(&got, "metadata")[0]).await;
    assert_eq!(data(&got, "agentFlowExecutedData"), json!([parsed(&row["executionData"])]));
    let stored = operator.get(&format!("/v1/executions/{}", text(&row["id"]))).await;
    assert_eq!(stored.body["text"], "one two");
}

#[tokio::test]
async fn a_stream_grows_in_line_with_the_steps() {
    let app = TestApp::start().await;
    let steps = json!({
        "start": { "type": "start", "form": { "all": { "type": "list" } }, "next": "over" },
        "over": { "type": "each", "items": "{{ form.all }}", "do": "say" },
        "say": { "type": "reply", "text": "{{ item }}" },
    });
    own_flow(&app, steps).await;
    let mut sizes = Vec::new();
    for count in [100, 200] {
        let got =
            events(&app, app.operator_key(), json!({ "form": { "all": vec!["x"; count] } })).await;
        let steps = &data(&got, "agentFlowExecutedData")[0];
        assert_eq!(column(steps, "status"), vec!["FINISHED"; count + 2]);
        sizes.push(got.to_string().len());
    }
    assert!(sizes[1] <= 2 * sizes[0], "{sizes:?}");
}

#[tokio::test]
async fn a_failure_has_a_status_before_the_first_step_and_is_an_event_after_it() {
    let app = TestApp::start().await;
    let start = json!({ "type": "start", "form": { "topic": "text" }, "next": "think" });
    own_flow(&app, json!({ "start": start, "think": { "type": "model" } })).await;
    let operator = app.operator();
    let unfit = ask(&operator, json!({ "form": {}, "streaming": true })).await.expect(400);
    assert!(text(&unfit["message"]).contains("topic"), "{unfit}");

    let form = json!({ "form": { "topic": "tea" } });
    let whole = ask(&operator, form.clone()).await.expect(502);
    assert!(text(&whole["message"]).contains("FLEETBOOK_MODEL_URL"), "{whole}");
    let got = events(&app, app.operator_key(), form).await;
    assert_eq!(
        column(&got, "event")[5..],
        ["agentFlowExecutedData", "agentFlowEvent", "error", "end"]
    );
    assert_eq!(data(&got, "agentFlowEvent"), json!(["INPROGRESS", "ERROR"]));
    assert_eq!(column(&data(&got, "agentFlowExecutedData")[0], "status"), ["FINISHED", "ERROR"]);
    for why in [&data(&got, "error")[0], &data(&got, "nextAgentFlow")[3]["error"]] {
        assert!(text(why).contains("FLEETBOOK_MODEL_URL"), "{why}");
    }
}

#[tokio::test]
async fn a_form_reaches_a_flow_and_the_code_that_replaces_it() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    let start = json!({ "type": "start", "form": { "topic": "text" }, "next": "say" });
    let say = json!({ "type": "reply", "text": "On {{ form.topic }}" });
    own_flow(&app, json!({ "start": start, "say": say })).await;
    let (operator, form) = (app.operator(), json!({ "topic": "tea" }));
    let reply = ask(&operator, json!({ "form": form, "question": "" })).await.expect(200);
    assert_has(&reply, json!({ "text": "On tea", "form": form }));

    create(&app, &agent, "code", json!({})).await;
    operator.post("/v1/agents/code/slug", json!({ "slug": "a" })).await.expect(200);
    ask(&operator, json!({ "form": form })).await.expect(200);
    assert_eq!(parsed(&agent.seen(Method::POST)[0].body["messages"][0]["content"]), form);
    for bad in [json!({ "form": form, "question": "both" }), json!({ "form": "tea" })] {
        ask(&operator, bad).await.expect(400);
    }
}

#[tokio::test]
async fn a_run_stops_for_its_caller_and_goes_on_with_their_input() {
    let mut app = TestApp::start().await;
    flow_create(&app, "a", asking()).await;
    let key = app.key_create("shop", "caller").await;
    let stopped = ask(&app.holder(&key), json!({ "question": "hi" })).await.expect(200);
    let action = &stopped["action"];
    assert_eq!(column(&action["elements"], "label"), ["Proceed", "Reject"]);
    assert_eq!([&stopped["text"], &action["data"]["nodeId"]], ["Ship it?", "ask"]);
    let step = json!({ "status": "STOPPED", "data": { "output": { "humanInputAction": action } } });
    assert_has(&stopped["agentFlowExecutedData"][1], step);

    app.restart().await;
    let caller = app.holder(&key);
    let row = record(&caller, &stopped).await;
    assert_eq!((&row["state"], &parsed(&row["action"])), (&json!("STOPPED"), action));
    let input =
        |kind: &str, chat: &Value| json!({ "humanInput": { "type": kind }, "chatId": chat });
    ask(&caller, input("maybe", &stopped["chatId"])).await.expect(400);
    ask(&caller, input("proceed", &Value::Null)).await.expect(400);
    let done = ask(&caller, input("proceed", &stopped["chatId"])).await.expect(200);
    assert_eq!((&done["text"], done.get("action")), (&json!("shipped"), None));
    let continued = json!({ "action": null, "continuedBy": done["executionId"] });
    assert_has(&record(&caller, &stopped).await, continued);
    let again = ask(&caller, input("proceed", &stopped["chatId"])).await;
    assert_eq!(again.outcome(), "409 nothing_waits");
}

#[tokio::test]
async fn a_streamed_run_stops_and_is_rejected_with_feedback() {
    let app = TestApp::start().await;
    let steps = json!({
        "ask": { "type": "human", "prompt": "Ship it?", "else": "halt" },
        "halt": { "type": "reply", "text": "Held: {{ ask.feedback }}" },
    });
    own_flow(&app, steps).await;
    let operator = app.operator();
    let got = events(&app, app.operator_key(), json!({ "question": "hi", "chatId": "c" })).await;
    assert_eq!(data(&got, "agentFlowEvent"), json!(["INPROGRESS", "STOPPED"]));
    assert!(column(&got, "event").join(" ").ends_with("agentFlowEvent action metadata end"));
    let row = record(&operator, &data(&got, "metadata")[0]).await;
    assert_eq!(data(&got, "action"), json!([parsed(&row["action"])]));
    let input = json!({ "type": "reject", "feedback": "too soon", "startNodeId": "ask" });
    let got = events(
        &app,
        app.operator_key(),
        json!({ "question": "Reject", "chatId": "c", "humanInput": input }),
    )
    .await;
    assert_eq!(data(&got, "token"), json!(["Held: too soon"]));
    assert_eq!(data(&got, "agentFlowEvent"), json!(["INPROGRESS", "FINISHED"]));
}

#[tokio::test]
async fn the_dashboard_counts_a_run_and_its_tokens_once() {
    let model = MockAgent::echo().await;
    let app = with_model(&model).await;
    flow_create(&app, "a", two_models()).await;
    ask(&app.operator(), chat("hi")).await.expect(200);
    let outside = app.hire(json!({ "id": "outside", "allowedModels": ["tiny"] })).await;
    let mut direct = chat("hi");
    direct["model"] = "model:tiny".into();
    outside.post("/v1/chat/completions", direct).await.expect(200);
    let get = async |route: &str| {
        let days = "startDate=2031-03-04&endDate=2031-03-04";
        app.operator().get(&format!("/api/v1/dashboard/{route}&{days}")).await.expect(200)
    };
    // The run and the direct call are listed, and the run's two steps are not.
    let second = app.operator().get("/api/v1/executions?page=2&limit=1").await.expect(200);
    assert_eq!((&second["total"], &second["data"][0]["agent"]["slug"]), (&json!(2), &json!("a")));
    assert_has(&get("summary?").await, json!({ "totalExecutions": 1, "totalTokens": 4500 }));
    let run = json!({ "executionCount": 1, "totalTokens": 3000, "totalCost": 0.014 });
    assert_has(&get("agents?").await["agents"][0], run);
    for granularity in ["daily", "hourly"] {
        let series = get(&format!("timeseries?granularity={granularity}")).await;
        assert_has(
            &series["series"][0],
            json!({ "executions": 1, "inputTokens": 3000, "cost": 0.021 }),
        );
    }
    let rows = get("export?").await;
    assert_eq!(Vec::from_iter(items(&rows).iter().map(|it| &it["totalTokens"])), [1500, 3000]);
}
