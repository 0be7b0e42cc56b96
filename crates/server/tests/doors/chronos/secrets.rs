use axum::http::Method;
use serde_json::{Value, json};

use super::{AGENTS, CREDENTIALS, create, invoke, parsed, path, sent};
use crate::support::{TestApp, agent::MockAgent, assert_has, column, text};

fn inline() -> Value {
    json!({
        "outboundAuth": { "type": "header", "name": "X-Key", "value": "sesame-1" },
        "runtimeConfig": { "requestHeaders": { "X-Tenant": "sesame-2", "x-key": "sesame-3" } },
    })
}

#[tokio::test]
async fn inline_secrets_are_sent_never_shown_and_survive_a_row_sent_back() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    let (mut row, operator) = (create(&app, &agent, "a", inline()).await, app.operator());
    let mut config = parsed(&row["runtimeConfig"]);
    assert_eq!(config["requestHeaders"], json!({ "X-Tenant": "[REDACTED]" }));
    assert_eq!(parsed(&row["outboundAuth"])["value"], "[REDACTED]");
    config["requestHeaders"]["X-More"] = "sesame-4".into();
    row["runtimeConfig"] = config.to_string().into();
    operator.put(&path(&row), row.clone()).await.expect(200);

    let seen = sent(&app, &agent, "a").await;
    assert_eq!(seen.headers.get_all("x-key").iter().collect::<Vec<_>>(), ["sesame-1"]);
    assert_eq!(["x-tenant", "x-more"].map(|it| seen.header(it).unwrap()), ["sesame-2", "sesame-4"]);
    for path in [AGENTS, "/v1/agents/a", "/v1/audit", "/v1/credentials"] {
        assert!(!operator.get(path).await.expect(200).to_string().contains("sesame"), "{path}");
    }
    assert_eq!(operator.get(CREDENTIALS).await.expect(200), json!([]));

    let unheld = json!({ "outboundAuth": { "type": "bearer", "token": "[REDACTED]" } });
    operator.put(&path(&row), unheld).await.expect(400);
    operator.put(&path(&row), json!({ "runtimeConfig": {} })).await.expect(200);
    let seen = sent(&app, &agent, "a").await;
    assert_eq!((seen.header("x-key"), seen.header("x-tenant")), (Some("sesame-1"), None));

    operator.delete(&path(&row)).await.expect(200);
    assert_eq!(operator.get("/v1/credentials").await.body["items"], json!([]));
}

#[tokio::test]
async fn a_secret_does_not_follow_its_agent_to_another_origin() {
    let app = TestApp::start().await;
    let (old, new) = (MockAgent::echo().await, MockAgent::echo().await);
    let (mut row, operator) = (create(&app, &old, "a", inline()).await, app.operator());
    row["serviceEndpoint"] = new.url.as_str().into();
    operator.put(&path(&row), row.clone()).await.expect(200);
    assert!(text(&invoke(&app, "a").await.expect(502)["message"]).contains("another origin"));
    let tested = operator.post(&format!("{}/test-connection", path(&row)), json!({})).await;
    assert_has(&tested.body, json!({ "success": false, "statusCode": null }));
    assert!(new.seen(Method::POST).is_empty() && new.seen(Method::GET).is_empty());

    operator.put(&path(&row), inline()).await.expect(200);
    assert_eq!(sent(&app, &new, "a").await.header("x-key"), Some("sesame-1"));
    assert_eq!(app.agent("a").await["card"]["endpoints"]["health"], new.url);
}

#[tokio::test]
async fn a_credential_is_merged_hidden_bound_and_audited() {
    let app = TestApp::start().await;
    let (agent, other, operator) =
        (MockAgent::echo().await, MockAgent::echo().await, app.operator());
    let fields = json!({ "user": "sesame-1", "key": "sesame-2" });
    let body = json!({ "name": "Billing", "credentialName": "apiKey", "plainDataObj": fields });
    let id = text(&operator.post(CREDENTIALS, body).await.expect(200)["id"]);
    let (path, auth) = (
        format!("{CREDENTIALS}/{id}"),
        json!({ "type": "bearer", "credentialId": id, "tokenField": "key" }),
    );
    let row = create(&app, &agent, "a", json!({ "outboundAuth": auth })).await;
    assert_eq!(parsed(&row["outboundAuth"]), auth);

    let mut shown = operator.get(&path).await.expect(200);
    assert_eq!(shown["plainDataObj"], json!({ "user": "[REDACTED]", "key": "[REDACTED]" }));
    shown["plainDataObj"]["user"] = "sesame-3".into();
    assert!(!operator.put(&path, shown).await.expect(200).to_string().contains("sesame"));
    assert_eq!(sent(&app, &agent, "a").await.header("authorization"), Some("Bearer sesame-2"));
    let kind =
        async |kind| operator.get(&format!("{CREDENTIALS}?credentialName={kind}")).await.body;
    assert_eq!(column(&kind("apiKey").await, "name"), ["Billing"]);
    assert_eq!(kind("other").await, json!([]));
    let uses = operator.get(&format!("/api/v1/audit/credential-access?credentialId={id}")).await;
    assert_eq!(column(&uses.expect(200)["rows"], "agentId"), [text(&row["id"])]);

    create(&app, &other, "b", json!({ "outboundAuth": auth })).await;
    invoke(&app, "b").await.expect(502);
    operator.delete(&path).await.expect(200);
    assert!(text(&invoke(&app, "a").await.expect(502)["message"]).contains("is missing"));
    assert_eq!((agent.seen(Method::POST).len(), other.seen(Method::POST).len()), (1, 0));
}

#[tokio::test]
async fn only_those_who_oversee_the_fleet_see_where_an_agent_runs() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    let row = create(&app, &agent, "a", inline()).await;
    let own = app.anonymous().key(&text(&row["callbackToken"]));
    for reader in [app.user("c", "caller").await, app.user("s", "shared").await, own] {
        let shown = reader.get(&path(&row)).await.expect(200);
        let hidden = ["serviceEndpoint", "runtimeConfig", "outboundAuth", "callCount"];
        assert_has(&shown, hidden.into_iter().map(|it| (it, Value::Null)).collect());
        assert_eq!(reader.get(AGENTS).await.expect(200), json!([shown]));
    }
    let viewer = app.user("v", "viewer").await;
    assert_eq!(viewer.get(&path(&row)).await.body["serviceEndpoint"], agent.url);
}
