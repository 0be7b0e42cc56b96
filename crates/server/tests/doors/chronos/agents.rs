use std::sync::atomic::Ordering::SeqCst;

use axum::http::Method;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{AGENTS, create, invoke, parsed, path, registration, sent};
use crate::support::{
    Setup, TestApp, agent::MockAgent, assert_has, column, millis, seconds, text, wait_until,
};

#[tokio::test]
async fn a_registration_is_an_ordinary_card_and_its_token_is_shown_once() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    let more = json!({
        "serviceEndpoint": format!("{}/", agent.url), "allowedTools": "[\"reference.add\"]",
        "skills": [{ "id": "sum" }], "provider": "not JSON", "iconUrl": "icon.svg", "userId": "ada",
    });
    let mut row = create(&app, &agent, "Invoice Reader!", more).await;
    assert_has(
        &row,
        json!({
            "slug": "invoice-reader", "version": "1.0.0", "runtimeType": "HTTP", "enabled": true,
            "status": "UNKNOWN", "serviceEndpoint": agent.url, "userId": "ada", "callCount": 0,
            "allowedTools": "[\"reference.add\"]", "skills": "[{\"id\":\"sum\"}]",
            "provider": "not JSON", "iconUrl": "icon.svg", "security": null, "outboundAuth": null,
            "runtimeConfig": "{\"timeoutMs\":60000}",
        }),
    );
    let [token, same] = ["callbackToken", "mcpGatewayToken"]
        .map(|name| text(&row.as_object_mut().unwrap().shift_remove(name).unwrap()));
    assert!(token == same && token.len() == 64 && token.bytes().all(|it| it.is_ascii_hexdigit()));
    assert_eq!(app.operator().get(&path(&row)).await.expect(200), row);
    assert_eq!(app.operator().get(AGENTS).await.expect(200), json!([row]));

    let endpoints =
        json!({ "chat": format!("{}/v1/chat/completions", agent.url), "health": agent.url });
    assert_has(
        &app.agent("invoice-reader").await,
        json!({ "uuid": row["id"], "key_waiting": false, "card": {
            "name": "Invoice Reader!", "autonomous": true, "owner": "ada", "endpoints": endpoints,
            "allowedTools": ["reference.add"], "runtime": { "dialect": "chronos" },
        }}),
    );
    app.anonymous().key(&token).beat("invoice-reader", json!({})).await.expect(200);
}

#[tokio::test]
async fn a_bad_registration_is_refused_and_leaves_nothing() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    let before = app.cursor().await;
    for (more, words) in [
        (json!({ "name": " " }), "`name`"),
        (json!({ "runtimeType": "GRPC" }), "HTTP, BUILT_IN"),
        (json!({ "runtimeType": "BUILT_IN" }), "`builtinAgentflowId` is required"),
        (json!({ "serviceEndpoint": null }), "`serviceEndpoint` is required"),
        (json!({ "serviceEndpoint": "file:///x" }), "`serviceEndpoint`"),
        (json!({ "serviceEndpoint": "http://0.0.0.0/" }), "cannot be used"),
        (json!({ "runtimeConfig": { "healthEndpoint": "http://0.0.0.0/" } }), "cannot be used"),
        (json!({ "runtimeConfig": "{oops" }), "`runtimeConfig`"),
        (json!({ "runtimeConfig": { "timeoutMs": -1 } }), "timeoutMs"),
        (json!({ "runtimeConfig": { "requestHeaders": { "Host": "x" } } }), "sets itself"),
        (json!({ "allowedTools": "{oops" }), "`allowedTools`"),
        (json!({ "outboundAuth": "{oops" }), "`outboundAuth`"),
        (json!({ "outboundAuth": { "type": "bearer" } }), "`outboundAuth.token`"),
        (json!({ "outboundAuth": { "type": "oauth2-refresh" } }), "`outboundAuth.type`"),
        (json!({ "slug": "!!" }), "`slug`"),
        (json!({ "enabled": "no" }), "`enabled`"),
    ] {
        let error = app.operator().post(AGENTS, registration(&agent, "a", more)).await.expect(400);
        assert_has(&error, json!({ "statusCode": 400, "success": false, "stack": {} }));
        assert!(text(&error["message"]).contains(words), "{error}");
    }
    app.operator().post(AGENTS, json!([])).await.expect(400);
    assert_eq!(app.cursor().await, before);
}

#[tokio::test]
async fn slugs_from_names_are_numbered_and_given_ones_are_never_altered() {
    let (mut app, agent) = (TestApp::start().await, MockAgent::echo().await);
    app.register("taken").await;
    let mut rows = Vec::new();
    for name in ["Bot", "bot!", "Помощник", "?", "Register", "taken", &"x".repeat(70)] {
        rows.push(create(&app, &agent, name, json!({})).await);
    }
    let long = "x".repeat(60);
    let expected = ["bot", "bot-1", "pomoshchnik", "agent", "register-1", "taken-1", &long];
    assert_eq!(column(&json!(rows), "slug"), expected);
    let operator = app.operator();
    let clash = operator.post(AGENTS, registration(&agent, "a", json!({ "slug": "BOT" }))).await;
    assert_eq!(clash.outcome(), "409 slug_taken");

    let rename = async |slug| operator.put(&path(&rows[0]), json!({ "slug": slug })).await;
    assert_eq!(rename("bot-1").await.outcome(), "409 slug_taken");
    rename("first").await.expect(200);
    assert_eq!(rename("Second One").await.expect(200)["slug"], "second-one");
    for _ in 0..2 {
        assert_eq!(invoke(&app, "first").await.outcome(), "404 agent_not_found");
        invoke(&app, "second-one").await.expect(200);
        app.restart().await;
    }
}

#[tokio::test]
async fn an_update_keeps_what_the_dialect_cannot_show() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    let more = json!({
        "instructions": "Be brief.", "authority": { "maxAutonomousDollars": 5 }, "team": "sales",
        "budget": { "usdPerDay": 3 }, "org": { "title": "Clerk" }, "notes": [1],
        "runtime": { "maxCalls": 4, "auth": [
            { "type": "header", "name": "X-One", "value": "one" }, { "type": "bearer", "token": "two" },
        ]},
    });
    app.card_put(agent.card("Johnny 5", more)).await;
    let (operator, mut card) = (app.operator(), app.agent("Johnny%205").await["card"].take());
    let mut row = operator.get(AGENTS).await.expect(200)[0].take();
    (row["description"], row["runtimeType"]) = ("New".into(), "BUILT_IN".into());
    let updated = operator.put(&path(&row), row.clone()).await.expect(200);
    assert_has(&updated, json!({ "description": "New", "runtimeType": "HTTP" }));
    card["description"] = "New".into();
    assert_eq!(app.agent("Johnny%205").await["card"], card);

    let changes = json!({ "runtimeConfig": { "timeoutMs": 5000 }, "outboundAuth": null });
    operator.put(&path(&row), changes).await.expect(200);
    let seen = sent(&app, &agent, "johnny-5").await;
    assert_eq!((seen.header("x-one"), seen.header("authorization")), (Some("one"), None));
    assert_eq!(app.agent("Johnny%205").await["card"]["endpoints"], card["endpoints"]);
}

#[tokio::test]
async fn updates_at_once_do_not_lose_each_other() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    let (row, operator) = (create(&app, &agent, "a", json!({})).await, app.operator());
    let columns = ["name", "description", "version", "iconUrl", "protocolVersion", "userId"];
    let path = path(&row);
    let replies = join_all(columns.map(|key| operator.put(&path, json!({ key: "new" })))).await;
    replies.iter().for_each(|reply| drop(reply.expect(200)));
    assert_has(
        &operator.get(&path).await.body,
        columns.into_iter().map(|it| (it, "new")).collect(),
    );
}

#[tokio::test]
async fn a_card_from_a_file_is_listed_and_toggled_but_not_edited() {
    let agent = MockAgent::echo().await;
    let files = vec![("clerk.json", agent.card("clerk", json!({})).to_string())];
    let app = Setup { files, ..Setup::default() }.start().await;
    let operator = app.operator();
    let path = path(&operator.get(AGENTS).await.expect(200)[0]);
    for reply in [operator.put(&path, json!({ "name": "b" })).await, operator.delete(&path).await] {
        assert!(text(&reply.expect(409)["message"]).contains("clerk.json"));
    }
    let off = operator.send("PATCH", &format!("{path}/toggle"), r#"{"enabled":false}"#).await;
    assert_eq!(off.expect(200)["status"], "DISABLED");
}

#[tokio::test]
async fn the_list_is_filtered_paged_and_ordered_by_update() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    app.register("no-endpoint").await;
    let first = create(&app, &agent, "a", json!({})).await;
    create(&app, &agent, "b", json!({ "enabled": false })).await;
    create(&app, &agent, "c", json!({})).await;
    app.clock.jump(millis(10));
    app.operator().put(&path(&first), json!({ "version": "2" })).await.expect(200);
    let list = async |query| app.operator().get(&format!("{AGENTS}?{query}")).await;
    for (query, slugs) in [
        ("page=2", &["a", "c", "b"][..]),
        ("status=DISABLED&runtimeType=HTTP", &["b"]),
        ("runtimeType=BUILT_IN", &[]),
        ("agentflowId=x", &[]),
    ] {
        assert_eq!(column(&list(query).await.expect(200), "slug"), slugs);
    }
    let page = list("page=2&limit=2").await.expect(200);
    assert_eq!((column(&page["data"], "slug"), &page["total"]), (vec!["b".to_owned()], &json!(3)));
    list("page=0&limit=2").await.expect(400);
    app.operator().get(&format!("{AGENTS}/no-endpoint")).await.expect(404);
}

#[tokio::test]
async fn status_follows_probes_and_either_way_of_disabling() {
    let (mut app, agent) = (TestApp::start().await, MockAgent::echo().await);
    let more = json!({ "runtimeConfig": { "healthEndpoint": format!("{}/up", agent.url) },
        "outboundAuth": { "type": "bearer", "token": "sesame" } });
    let (path, operator) = (path(&create(&app, &agent, "a", more).await), app.operator());
    agent.health.store(503, SeqCst);
    let tested = operator.post(&format!("{path}/test-connection"), json!({})).await.expect(200);
    assert_has(&tested, json!({ "success": false, "statusCode": 503 }));
    let probe = agent.seen(Method::GET).remove(0);
    assert_eq!((&*probe.path, probe.header("authorization")), ("/up", Some("Bearer sesame")));
    assert_eq!(operator.get(&path).await.body["lastHealthCheckAt"], Value::Null);

    for (health, status, error) in
        [(503, "UNHEALTHY", json!("it answered 503")), (200, "HEALTHY", Value::Null)]
    {
        agent.health.store(health, SeqCst);
        wait_until(status, async || {
            app.advance(seconds(2)).await;
            operator.get(&path).await.body["status"] == status
        })
        .await;
        let row = operator.get(&path).await.body;
        assert!(row["lastHealthError"] == error && row["lastHealthCheckAt"].is_string(), "{row}");
    }

    let toggle = format!("{path}/toggle");
    operator.send("PATCH", &toggle, "{}").await.expect(412);
    operator.send("PATCH", &toggle, r#"{"enabled":false}"#).await.expect(200);
    assert_eq!(invoke(&app, "a").await.outcome(), "409 agent_disabled");
    let row = operator.put(&path, json!({ "enabled": true })).await.expect(200);
    assert_has(&row, json!({ "enabled": true, "status": "HEALTHY" }));
}

#[tokio::test]
async fn a_rotated_token_ends_at_once_or_after_its_overlap() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    let first = create(&app, &agent, "a", json!({})).await;
    let rotate =
        async |route, body| app.operator().post(&format!("{}/{route}", path(&first)), body).await;
    let status = async |row: &Value| {
        app.anonymous().key(&text(&row["callbackToken"])).get(AGENTS).await.status
    };
    let second = rotate("regenerate-callback-token", json!({})).await.expect(200);
    rotate("regenerate-callback-token", json!({ "overlap": 60 })).await.expect(400);
    let overlap = json!({ "overlapSeconds": 60 });
    let third = rotate("regenerate-mcp-gateway-token", overlap).await.expect(200);
    assert_eq!([status(&first).await, status(&second).await], [401, 200]);
    app.clock.jump(seconds(60));
    assert_eq!([status(&second).await, status(&third).await], [401, 200]);

    assert_eq!(app.operator().delete(&path(&first)).await.expect(200)["affected"], 1);
    assert_eq!(status(&third).await, 401);
    app.operator().get(&path(&first)).await.expect(404);
}

#[tokio::test]
async fn a_repeated_registration_makes_one_agent_which_survives_a_restart() {
    let (mut app, agent) = (TestApp::start().await, MockAgent::echo().await);
    let more = json!({ "outboundAuth": { "type": "bearer", "token": "sesame" }, "skills": [1] });
    let (operator, body) = (app.operator(), registration(&agent, "a", more));
    let once = operator.header("idempotency-key", "k");
    let row = once.post(AGENTS, body.clone()).await.expect(200);
    assert_eq!(once.post(AGENTS, body).await.expect(200), row);
    let before = operator.get(AGENTS).await.expect(200);
    app.restart().await;

    assert_eq!(operator.get(AGENTS).await.expect(200), before);
    assert_eq!(parsed(&before[0]["skills"]), json!([1]));
    assert_eq!(sent(&app, &agent, "a").await.header("authorization"), Some("Bearer sesame"));
    assert_eq!(operator.get(&path(&row)).await.body["callCount"], 1);
    app.anonymous().key(&text(&row["callbackToken"])).get(AGENTS).await.expect(200);
}

#[tokio::test]
async fn the_a2a_columns_show_in_the_served_card_without_the_agents_address() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    let skills =
        json!([{ "id": "fish", "name": "Fish", "description": "Trout.", "tags": ["wet"] }]);
    let told = json!({
        "skills": skills,
        "provider": { "organization": "Acme", "url": "https://acme.example" },
        "iconUrl": "https://acme.example/otter.png",
        "defaultOutputModes": ["application/json"],
    });
    let mut columns = told.clone();
    columns["documentationUrl"] = format!("{}/docs", agent.url).into();
    columns["interfaces"] = json!([{ "url": agent.url }]);
    columns["securitySchemes"] = json!({ "theirs": { "type": "apiKey" } });
    create(&app, &agent, "Otter", columns).await;
    let caller = app.user("shop", "caller").await;
    let card = caller.get("/a2a/otter/.well-known/agent-card.json").await;
    assert_has(&card.expect(200), told);
    assert!(!card.text.contains(&format!("{}/", agent.url)) && !card.text.contains("theirs"));
    assert_eq!(card.body["documentationUrl"], json!(null));
}
