//! Spans, as an OpenTelemetry collector gets them.

use serde_json::{Value, json};

use crate::support::{Home, Outcome, Peer, Post, text};

fn spans(post: &Post) -> Vec<Value> {
    post.body["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap().clone()
}

fn attribute(owner: &Value, key: &str) -> Value {
    let mut all = owner["attributes"].as_array().unwrap().iter();
    all.find(|it| it["key"] == key).map(|it| it["value"].clone()).unwrap_or_default()
}

#[tokio::test]
async fn a_call_is_a_span_without_its_words_and_a_silent_collector_holds_up_no_call() {
    let (home, mut collector) = (Home::new(), Peer::start().await);
    let mut serve = home.serve_command("");
    serve.env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url).env("OTEL_SERVICE_NAME", "river");
    serve.env("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Basic%20abc=, x-team=fish");
    let server = home.serve_with(&mut serve).await;
    let mut agent = Peer::agent(&server.operator, "otter", json!({})).await;
    let call = home.start("call otter Trout");
    let post = agent.next().await;
    let context = post.headers["traceparent"].clone();
    post.answer("Salmon").await;
    call.finish().await.expect(0);

    let export = collector.next().await;
    assert_eq!((&*export.path, &*export.headers["authorization"]), ("/v1/traces", "Basic abc="));
    let resource = &export.body["resourceSpans"][0]["resource"];
    assert_eq!(attribute(resource, "service.name"), json!({ "stringValue": "river" }));
    let span = &spans(&export)[0];
    assert_eq!(format!("00-{}-{}-01", text(&span["traceId"]), text(&span["spanId"])), context);
    assert_eq!((&span["name"], &span["status"]), (&json!("invoke_agent otter"), &Value::Null));
    assert_eq!(attribute(span, "gen_ai.usage.output_tokens"), json!({ "intValue": "500" }));
    assert_eq!(attribute(span, "fleetbook.cost_usd"), Value::Null);
    let sent = export.body.to_string();
    assert!(!sent.contains("Trout") && !sent.contains("Salmon"), "{sent}");

    let call = home.start("call otter Again");
    agent.next().await.answer("Yes").await;
    call.finish().await.expect(0);
    export.reply(503, json!({})).await;
    assert_eq!(collector.next().await.body.to_string(), sent);
}

#[tokio::test]
async fn a_call_that_a_stop_cuts_is_exported_before_the_exit() {
    let (home, mut collector) = (Home::new(), Peer::start().await);
    let server = home.serve(&format!("--otlp-url {}/otlp/", collector.url)).await;
    let mut agent = Peer::agent(&server.operator, "otter", json!({})).await;
    home.run("call otter Hello --detach").await.expect(0);
    let _unanswered = agent.next().await;
    tokio::join!(server.stop(), async {
        let export = collector.next().await;
        assert_eq!(export.path, "/otlp/v1/traces");
        assert_eq!(spans(&export)[0]["status"]["code"], 2);
        export.reply(200, json!({})).await;
    });
}

#[tokio::test]
async fn a_url_that_cannot_be_used_stops_the_start() {
    let home = Home::new();
    let outcome = Outcome::of(&mut home.serve_command("--otlp-url collector")).await;
    outcome.expect_error(1, "take an http or https URL");
}
