//! What is redacted as it is shown, stored and forwarded.

use serde_json::{Value, json};

use crate::support::{
    Setup, TestApp,
    agent::MockAgent,
    text,
    tool_server::{MockTools, tool},
};

const TEXT: &str = "Refund ana@example.com on 4111 1111 1111 1111, says EMP-123456.";
const CLEAN: &str = "Refund [REDACTED email] on [REDACTED card], says [REDACTED employee].";

async fn start(policy: &str) -> TestApp {
    let policy = format!(
        "keep_arguments = \"*\"\n[redaction]\npatterns.employee = 'EMP-\\d{{6}}'\n{policy}"
    );
    Setup { files: vec![("policy.toml", policy)], ..Setup::default() }.start().await
}

/// A message, an approval, a call, a tool call and a task that hold [`TEXT`], and where each is read.
async fn fill(app: &TestApp) -> [String; 7] {
    let (agent, tools) = (MockAgent::echo().await, MockTools::start([tool("add")]).await);
    tools.register(app, "sums", json!({})).await;
    let bot = app
        .hire(
            agent.card(
                "bot@example.com",
                json!({ "autonomous": true, "allowedTools": ["sums.add"] }),
            ),
        )
        .await;
    bot.post("/v1/messages", json!({ "subtype": "note", "payload": TEXT })).await.expect(202);
    let held = bot
        .post("/v1/messages", json!({ "subtype": "pay", "amount_usd": 1, "payload": TEXT }))
        .await
        .expect(202);
    let call = app
        .operator()
        .post("/v1/calls", json!({ "to": "bot@example.com", "text": TEXT }))
        .await
        .expect(200);
    assert_eq!(call["text"], format!("echo: {TEXT}"));
    bot.post("/v1/tool-calls", json!({ "tool": "sums.add", "arguments": { "a": TEXT } }))
        .await
        .expect(200);
    let failing = json!({ "error": { "code": 1, "message": TEXT } });
    bot.post("/v1/tool-calls", json!({ "tool": "sums.add", "arguments": failing })).await;
    bot.post("/v1/tasks", json!({ "title": TEXT })).await.expect(201);
    let (approval, execution) = (format!("/v1/approvals/{}", held["approval"]), text(&call["id"]));
    [
        "/v1/inbox",
        "/v1/audit",
        "/v1/tool-calls",
        &approval,
        &format!("/v1/executions/{execution}"),
        &format!("/api/v1/executions/{execution}"),
        "/v1/tasks",
    ]
    .map(str::to_owned)
}

#[track_caller]
fn assert_clean(text: &str, place: &str) {
    assert!(
        text.contains(CLEAN) && !text.contains("ana@") && !text.contains("4111 "),
        "{place}: {text}"
    );
}

#[tokio::test]
async fn by_default_only_an_operator_reads_personal_data_and_no_event_or_export_has_it() {
    let app = start("").await;
    let (operator, viewer) = (app.operator(), app.user("auditor@example.com", "viewer").await);
    let (mut events, mut inbox) = (operator.watch().await, viewer.stream("/v1/inbox/stream").await);
    let places = fill(&app).await;
    for path in &places {
        assert!(operator.get(path).await.text.contains(TEXT), "{path}");
        assert_clean(&viewer.get(path).await.text, path);
    }
    assert_clean(&app.user("judge", "approver").await.get(&places[3]).await.text, "an approver");
    assert_clean(&viewer.tool_result("lithos_task_list", json!({})).await.to_string(), "MCP");
    let message = inbox.next().await;
    assert_eq!((&message["payload"], &message["from"]), (&json!(CLEAN), &json!("bot@example.com")));
    assert_eq!(viewer.get("/v1/session").await.expect(200)["name"], "auditor@example.com");

    let mut event = Value::Null;
    while event["type"] != "task.created" {
        event = events.next().await;
    }
    assert_eq!(event["board"]["title"], CLEAN);
    for format in ["jsonl", "csv"] {
        assert_clean(
            &operator.get(&format!("/v1/audit/export?format={format}")).await.text,
            format,
        );
    }
    assert_clean(
        &operator.get("/api/v1/audit/tool-invocations?format=csv").await.text,
        "Chronos's export",
    );
    assert!(operator.get("/v1/audit/export?exact=true").await.text.contains(TEXT));
    assert_eq!(viewer.get("/v1/audit/export?exact=true").await.outcome(), "403 role_forbids");
}

#[tokio::test]
async fn policy_can_turn_that_off() {
    let app = start("shown = false").await;
    let viewer = app.user("auditor", "viewer").await;
    for path in fill(&app).await.iter().map(String::as_str).chain(["/v1/audit/export"]) {
        assert!(viewer.get(path).await.text.contains(TEXT), "{path}");
    }
}

#[tokio::test]
async fn what_is_redacted_before_it_is_stored_is_not_there_for_an_operator_either() {
    let app = start(r#"stored = ["calls", "messages", "tool_calls"]"#).await;
    // An approval is judged again, and the board is its agents' work.
    for path in
        fill(&app).await.iter().filter(|it| !it.contains("approvals") && !it.contains("tasks"))
    {
        assert_clean(&app.operator().get(path).await.text, path);
    }
    assert_eq!(
        app.operator().get("/v1/audit/verification").await.expect(200)["fault"],
        json!(null)
    );
}

#[tokio::test]
async fn a_forward_rule_covers_all_that_goes_to_its_agent_or_tool_and_nothing_else() {
    let app = start("[[redaction.forward]]\nagents = \"vendor\"\ntools = \"cloud.*\"").await;
    let (agent, tools) = (MockAgent::echo().await, MockTools::start([tool("add")]).await);
    for slug in ["cloud", "local"] {
        tools.register(&app, slug, json!({})).await;
    }
    let more = json!({ "autonomous": true, "allowedTools": ["local.add"] });
    let (vendor, operator) = (app.hire(agent.card("vendor", more)).await, app.operator());
    let trusted = app.hire(agent.card("trusted", json!({}))).await;

    for (id, client, expected) in [("vendor", &vendor, CLEAN), ("trusted", &trusted, TEXT)] {
        let call = operator.post("/v1/calls", json!({ "to": id, "text": TEXT })).await.expect(200);
        assert_eq!(call["text"], format!("echo: {expected}"));
        let record = client.get(&format!("/v1/executions/{}", text(&call["id"]))).await.expect(200);
        assert_eq!(record["request"]["messages"][0]["content"], expected);
        operator
            .post("/v1/messages", json!({ "to": id, "subtype": "note", "payload": TEXT }))
            .await
            .expect(202);
        assert_eq!(client.get("/v1/inbox").await.expect(200)["items"][0]["payload"], expected);
    }
    for (tool, expected) in [("cloud__add", CLEAN), ("local__add", TEXT)] {
        operator.tool_result(tool, json!({ "a": TEXT })).await;
        assert_eq!(tools.calls().pop().unwrap().1["arguments"]["a"], expected);
    }
    assert_clean(
        &vendor.tool_result("local__add", json!({ "a": TEXT })).await.to_string(),
        "a result",
    );
}

#[tokio::test]
async fn a_model_is_sent_a_redacted_request_and_an_agent_a_redacted_stream() {
    let mut model = MockAgent::manual().await;
    let files = vec![
        ("policy.toml", "[[redaction.forward]]\nmodels = \"cloud\"\nkinds = [\"email\"]\n[[redaction.forward]]\nagents = \"vendor\"".to_owned()),
        ("fleetbook.toml", format!("[models.cloud]\nurl = \"{}\"\nmodel = \"tiny\"", model.url)),
    ];
    let app = Setup { files, ..Setup::default() }.start().await;
    let vendor = app.hire(json!({ "id": "vendor", "allowedModels": ["cloud"] })).await;
    let chat = json!({ "model": "cloud", "stream": true, "messages": [{ "role": "user", "content": TEXT }] });
    let answer = async {
        let incoming = model.next().await;
        let expected = TEXT.replace("ana@example.com", "[REDACTED email]");
        assert_eq!(incoming.seen.body["messages"][0]["content"], expected);
        let outflow = incoming.stream();
        ["Ask an", "a@exam", "ple.com about 4111 11", "11 1111 1111", "."]
            .iter()
            .for_each(|it| outflow.say(it));
        outflow.finish();
    };
    let (stream, ()) = tokio::join!(vendor.stream_post("/v1/chat/completions", chat), answer);
    let pieces = stream.rest().await;
    let said: String =
        pieces.iter().filter_map(|it| it["choices"][0]["delta"]["content"].as_str()).collect();
    assert_eq!(said, "Ask [REDACTED email] about [REDACTED card].");
}

#[tokio::test]
async fn the_gate_judges_a_message_before_it_is_redacted() {
    let rules = "[hard_blocks]\nresources = [\"ana@example.com\"]\n[[acts]]\nmatch = \"edit\"\nrisk = \"low\"\nmodifies = \"/target\"";
    let app = start(&format!("stored = [\"messages\"]\n{rules}")).await;
    let letter = json!({ "subtype": "edit", "payload": { "target": "ana@example.com" } });
    assert_eq!(app.operator().post("/v1/messages", letter).await.outcome(), "403 denied");
}

#[tokio::test]
async fn a_forward_rule_covers_the_error_of_a_call_too() {
    let (app, mut agent) =
        (start("[[redaction.forward]]\nagents = \"vendor\"").await, MockAgent::manual().await);
    app.card_put(agent.card("crm", json!({}))).await;
    let vendor = app.hire(json!({ "id": "vendor", "delegates": ["crm"] })).await;
    let refuse = async { agent.next().await.respond((axum::http::StatusCode::BAD_REQUEST, TEXT)) };
    let (reply, ()) =
        tokio::join!(vendor.post("/v1/calls", json!({ "to": "crm", "text": "t" })), refuse);
    assert_clean(&reply.text, "the reply");
    assert_clean(
        &vendor.get(&format!("/v1/executions/{}", text(&reply.body["execution"]))).await.text,
        "the record",
    );
    assert_clean(&vendor.get("/v1/executions").await.text, "the list");
}
