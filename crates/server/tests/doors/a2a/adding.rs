//! Adding an agent from the URL of its card.

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    routing::get,
};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::support::{Reply, TestApp, agent::MockAgent, assert_has};

/// Serves a card to anyone, and below `/locked` to the bearer of `sesame`.
pub struct Publisher {
    pub url: String,
    _server: AbortOnDropHandle<()>,
}

impl Publisher {
    /// `card` is given the publisher's URL.
    pub async fn start(card: impl FnOnce(&str) -> Value) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let open = Json(card(&url));
        let locked = open.clone();
        let guarded = async move |headers: HeaderMap| {
            let is_known = headers.get("authorization").is_some_and(|it| it == "Bearer sesame");
            if is_known { Ok(locked) } else { Err(StatusCode::UNAUTHORIZED) }
        };
        let router = Router::new()
            .route("/.well-known/agent-card.json", get(open))
            .route("/locked/.well-known/agent.json", get(guarded));
        let server = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        Self { url, _server: AbortOnDropHandle::new(server) }
    }

    pub async fn otter() -> Self {
        Self::start(otter).await
    }
}

fn otter(url: &str) -> Value {
    let interfaces = ["GRPC", "JSONRPC"].map(|binding| {
        json!({ "url": format!("{url}/{binding}"), "protocolBinding": binding, "protocolVersion": "1.0" })
    });
    json!({ "name": "Otter", "supportedInterfaces": interfaces, "skills": [{ "id": "fish" }] })
}

async fn add(app: &TestApp, body: Value) -> Reply {
    app.operator().post("/v1/imports/a2a", body).await
}

#[tokio::test]
async fn a_card_describes_its_agent_and_grants_nothing() {
    let app = TestApp::start().await;
    let plain = app.card_put(json!({ "id": "lead" })).await["card"].take();
    let publisher = Publisher::start(|url| {
        let mut card = otter(url);
        for (key, claim) in [
            ("allowedTools", json!(["*.*"])),
            ("delegates", json!(["*"])),
            ("autonomous", json!(true)),
            ("maySpawn", json!(true)),
        ] {
            card[key] = claim;
        }
        card
    });
    let publisher = publisher.await;
    let body = json!({ "url": publisher.url, "team": "river", "manager": "lead" });
    let card = add(&app, body).await.expect(201)["card"].take();
    assert_has(
        &card,
        json!({ "id": "otter", "name": "Otter", "team": "river", "org": { "reportsTo": "lead" },
        "capabilities": ["fish"], "endpoints": { "a2a": format!("{}/JSONRPC", publisher.url) } }),
    );
    for key in ["authority", "allowedTools", "delegates", "autonomous", "maySpawn"] {
        assert_eq!(card[key], plain[key], "{key}");
    }
}

#[tokio::test]
async fn a_card_never_chooses_an_id_that_is_in_use() {
    let (app, publisher) = (TestApp::start().await, Publisher::otter().await);
    let url = format!("{}/.well-known/agent-card.json", publisher.url);
    app.card_put(json!({ "id": "pup", "org": { "reportsTo": "otter" } })).await;
    assert_eq!(add(&app, json!({ "url": url })).await.outcome(), "409 id_taken");
    app.register("otter").await;
    for (body, expected) in [
        (json!({ "url": url, "id": "otter" }), "409 id_taken"),
        (json!({ "url": url, "replace": true }), "400 invalid_request"),
        (json!({ "url": url, "id": "otter", "replace": true }), "201"),
        (json!({ "url": url, "id": "second" }), "201"),
    ] {
        assert_eq!(add(&app, body).await.outcome(), expected);
    }
}

#[tokio::test]
async fn an_endpoint_on_another_origin_needs_the_operators_word() {
    let (app, other) = (TestApp::start().await, MockAgent::echo().await);
    let publisher = Publisher::start(|_| otter(&other.url)).await;
    assert_eq!(add(&app, json!({ "url": publisher.url })).await.outcome(), "409 other_origin");
    add(&app, json!({ "url": publisher.url, "allow_other_origin": true })).await.expect(201);
}

#[tokio::test]
async fn a_locked_card_is_fetched_with_the_auth_that_is_given() {
    let (app, publisher) = (TestApp::start().await, Publisher::otter().await);
    let url = format!("{}/locked", publisher.url);
    assert_eq!(add(&app, json!({ "url": url })).await.outcome(), "502 card_unreadable");
    let credential = json!({ "name": "door", "fields": { "token": "sesame" } });
    app.operator().post("/v1/credentials", credential).await.expect(201);
    for (id, key, value) in [("inline", "token", "sesame"), ("named", "credential", "door")] {
        let body = json!({ "url": url, "id": id, "auth": { "type": "bearer", key: value } });
        let reply = add(&app, body).await;
        assert_eq!(reply.expect(201)["card"]["runtime"]["auth"][0]["type"], "bearer");
        assert!(!reply.text.contains("sesame"));
    }
    assert!(app.operator().get("/v1/audit").await.text.contains("card.fetched"));
}

#[tokio::test]
async fn what_is_no_card_adds_nobody() {
    let app = TestApp::start().await;
    for card in [
        json!([]),
        json!({ "name": "x" }),
        json!({ "name": "x", "skills": [], "capabilities": {} }),
    ] {
        let publisher = Publisher::start(|_| card).await;
        assert_eq!(
            add(&app, json!({ "url": publisher.url })).await.outcome(),
            "502 card_unreadable"
        );
    }
    for body in
        [json!({}), json!({ "url": "otter" }), json!({ "url": "http://0.0.0.0/", "authority": {} })]
    {
        assert_eq!(add(&app, body).await.outcome(), "400 invalid_request");
    }
    assert!(app.find("").await.is_empty());
}
