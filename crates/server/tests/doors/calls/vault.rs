//! What is sent to an agent as its auth, and what never is.

use std::fs;

use axum::http::{Method, StatusCode};
use fleetbook_core::Location;
use serde_json::{Value, json};

use super::{Desk, ask, call, chat};
use crate::support::{agent::MockAgent, column, text};

const SECRET: &str = "marked-hunter-two";

fn auth(auth: Value) -> Value {
    json!({ "runtime": { "auth": auth } })
}

fn by_name() -> Value {
    auth(json!({ "type": "bearer", "credential": "nest" }))
}

fn inline() -> Value {
    auth(json!({ "type": "header", "name": "X-Nest", "value": SECRET }))
}

async fn store(desk: &Desk) -> Value {
    let body = json!({ "name": "nest", "fields": { "token": SECRET } });
    desk.operator.post("/v1/credentials", body).await.expect(201)
}

#[tokio::test]
async fn g4_nothing_of_the_callers_credentials_goes_upstream() {
    let mut desk = Desk::of_owl(json!({})).await;
    let key = desk.app.operator_key().to_owned();
    let caller = desk.operator.header("cookie", "theirs=1").header("x-api-key", &key);
    for (path, body) in [("/v1/calls", ask("owl")), ("/v1/chat/completions", chat("owl"))] {
        let (reply, ()) =
            tokio::join!(caller.post(path, body), async { desk.mock.next().await.answer("hello") });
        reply.expect(200);
    }
    for seen in desk.mock.seen(Method::POST) {
        assert_eq!(["authorization", "cookie", "x-api-key"].map(|it| seen.header(it)), [None; 3]);
        assert!(!format!("{seen:?}").contains(&key));
    }
}

#[tokio::test]
async fn a_credential_is_resolved_at_each_call_and_a_missing_one_fails_it() {
    let mut desk = Desk::of_owl(by_name()).await;
    assert!(call(&desk.shop, ask("owl")).await.text.contains("its credential `nest` is missing"));
    let id = text(&store(&desk).await["id"]);
    desk.answered(desk.shop(), ask("owl")).await;
    let change = json!({ "fields": { "token": "newer" } }).to_string();
    desk.operator.send("PATCH", "/v1/credentials/nest", change).await.expect(200);
    desk.app.restart().await;
    desk.answered(desk.shop(), ask("owl")).await;
    desk.operator.delete("/v1/credentials/nest").await.expect(204);
    assert_eq!(call(&desk.shop, ask("owl")).await.outcome(), "502 agent_failed");

    let seen = desk.mock.seen(Method::POST);
    let sent: Vec<_> = seen.iter().map(|it| it.header("authorization").unwrap()).collect();
    assert_eq!(sent, [&*format!("Bearer {SECRET}"), "Bearer newer"]);
    let uses = desk.list(&format!("/v1/audit?credential={id}&kind=call")).await;
    assert_eq!(column(&json!(uses), "kind"), ["call.started"; 2]);
}

#[tokio::test]
async fn g4_a_secret_does_not_follow_its_agent_to_another_origin() {
    let (mut desk, elsewhere) = (Desk::of_owl(by_name()).await, MockAgent::echo().await);
    store(&desk).await;
    desk.put("wren", inline()).await;
    let kept_inline = auth(json!({ "type": "header", "name": "X-Nest" }));
    for (id, card) in [("owl", by_name()), ("wren", kept_inline)] {
        desk.answered(desk.shop(), ask(id)).await;
        desk.app.card_put(elsewhere.card(id, card)).await;
        assert!(call(&desk.shop, ask(id)).await.text.contains("is bound to another origin"));
        let probe = desk.operator.post(&format!("/v1/agents/{id}/probe"), json!({})).await;
        assert_eq!(probe.expect(200)["is_healthy"], false);
    }
    assert_eq!(desk.mock.seen(Method::POST)[1].header("x-nest"), Some(SECRET));
    let moved = json!({ "origin": elsewhere.url }).to_string();
    assert_eq!(desk.operator.send("PATCH", "/v1/credentials/nest", moved).await.status, 400);
    assert!(elsewhere.seen(Method::POST).is_empty() && elsewhere.seen(Method::GET).is_empty());
}

#[tokio::test]
async fn a3_a_secret_is_in_no_reply_and_nowhere_in_the_database() {
    let mut desk = Desk::of_owl(by_name()).await;
    let mut told = store(&desk).await.to_string();
    told += &desk.app.card_put(desk.mock.card("wren", inline())).await.to_string();
    for id in ["owl", "wren"] {
        let quoting = (StatusCode::BAD_REQUEST, format!("what is {SECRET}?"));
        let reply = desk.served(desk.shop(), ask(id), |it| it.respond(quoting)).await;
        assert!(reply.text.contains("what is [REDACTED]"), "{}", reply.text);
    }
    for path in ["credentials", "credentials/nest", "agents/wren", "executions", "audit/export"] {
        let reply = desk.operator.get(&format!("/v1/{path}")).await;
        assert_eq!(reply.status, 200, "{path}");
        told += &reply.text;
    }
    told += &json!(desk.app.events()).to_string();
    match desk.app.database.location() {
        Location::Sqlite(path) => {
            for file in fs::read_dir(path.parent().unwrap()).unwrap() {
                told += &String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap());
            }
        }
        Location::Postgres(_) => {
            let sql = "SELECT query_to_xml('SELECT t::text FROM ' || tablename || ' t', false, false, '')::text
                FROM pg_tables WHERE schemaname = current_schema()";
            told += &desk.app.database.texts(sql).concat();
        }
    }
    assert!(told.contains("what is [REDACTED]"));
    assert!(!told.contains(SECRET) && !told.contains(&hex::encode(SECRET)));
}
