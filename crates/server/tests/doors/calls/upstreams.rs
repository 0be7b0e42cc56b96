//! Where a call may go, and what a bad agent can harm.

use axum::{
    body::{Body, Bytes},
    http::{Method, StatusCode},
};
use futures_util::stream;
use serde_json::json;
use tokio::{
    io::AsyncReadExt,
    net::{TcpListener, TcpSocket},
};

use super::{Desk, ask, call, cancel};
use crate::support::{agent::MockAgent, text};

#[tokio::test]
async fn g1_a_redirect_is_not_followed() {
    let (mut desk, elsewhere) = (Desk::of_owl(json!({})).await, MockAgent::echo().await);
    for status in [StatusCode::FOUND, StatusCode::TEMPORARY_REDIRECT] {
        let moved = (status, [("location", elsewhere.url.clone())]);
        let reply = desk.served(desk.shop(), ask("owl"), |it| it.respond(moved)).await;
        assert_eq!(reply.outcome(), "502 agent_failed");
    }
    assert!(elsewhere.seen(Method::POST).is_empty() && elsewhere.seen(Method::GET).is_empty());
}

/// If the guard failed, these URLs would reach only this test's own mock and server.
#[tokio::test]
async fn g1_a_barred_address_and_our_own_listener_are_refused_from_the_api_and_from_a_file() {
    let desk = Desk::start().await;
    let card = |url: &str| json!({ "id": "owl", "endpoints": { "chat": url } });
    let port = desk.app.address().port();
    let barred =
        [desk.mock.url.replace("127.0.0.1", "0.0.0.0"), format!("http://127.0.0.1:{port}")];
    for url in &barred {
        let reply = desk.operator.put("/v1/agents/owl/card", card(url)).await;
        assert_eq!(reply.outcome(), "400 invalid_request", "{url}");
    }
    for url in barred.into_iter().chain([format!("http://localhost:{port}")]) {
        std::fs::write(desk.app.file("owl.json"), card(&url).to_string()).unwrap();
        desk.app.apply().await;
        let reply = call(&desk.shop, ask("owl")).await;
        assert_eq!(reply.outcome(), "502 agent_failed");
        assert!(reply.text.contains("never dials"), "{}", reply.text);
        let probe = desk.operator.post("/v1/agents/owl/probe", json!({})).await.expect(200);
        assert!(text(&probe["error"]).contains("never dials"), "{probe}");
    }
    assert_eq!(desk.calls_seen(), 0);
}

#[tokio::test]
async fn g6_an_agent_that_hangs_fills_only_its_own_room() {
    let mut desk = Desk::of_owl(json!({ "runtime": { "maxCalls": 2 } })).await;
    desk.put("wren", json!({})).await;
    let (first, _hung) = desk.begin(desk.shop(), ask("owl")).await;
    let _also = desk.begin(desk.shop(), ask("owl")).await;
    assert_eq!(call(&desk.shop, ask("owl")).await.outcome(), "429 too_many_calls");
    desk.answered(desk.shop(), ask("wren")).await;
    cancel(&desk.shop, &first).await.expect(200);
    desk.answered(desk.shop(), ask("owl")).await;
    assert_eq!(desk.calls_seen(), 4);
}

#[tokio::test]
async fn g6_a_reply_that_never_ends_is_cut_off() {
    let mut desk = Desk::of_owl(json!({})).await;
    let piece = Ok::<_, std::convert::Infallible>(Bytes::from(vec![b'['; 1 << 20]));
    let flood = Body::from_stream(stream::repeat(piece));
    let reply = desk.served(desk.shop(), ask("owl"), |it| it.respond(flood)).await;
    assert_eq!(reply.outcome(), "502 agent_failed");
    assert!(reply.text.contains("64 MiB"), "{}", reply.text);
    desk.answered(desk.shop(), ask("owl")).await;
    assert_eq!(desk.calls_seen(), 2);
}

#[tokio::test]
async fn g6_a_call_whose_reply_is_dropped_is_charged_and_not_sent_again() {
    let (desk, listener) = (Desk::start().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = format!("http://{}", listener.local_addr().unwrap());
    desk.app.card_put(json!({ "id": "owl", "endpoints": { "chat": url } })).await;
    let (reply, ()) = tokio::join!(call(&desk.shop, ask("owl")), async {
        listener.accept().await.unwrap().0.read_u8().await.unwrap();
    });
    assert_eq!(reply.outcome(), "502 agent_failed");
    assert_eq!(desk.ended(&text(&reply.body["execution"])).await["charged"]["usd"], 0.05);
    assert!(listener.into_std().unwrap().accept().is_err(), "there was a second connection");
}

#[tokio::test]
async fn a_call_that_could_not_be_sent_is_502_and_free() {
    // It holds the port, and does not listen.
    let (desk, socket) = (Desk::start().await, TcpSocket::new_v4().unwrap());
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/private-path", socket.local_addr().unwrap());
    desk.app.card_put(json!({ "id": "owl", "endpoints": { "chat": url } })).await;
    let reply = call(&desk.shop, ask("owl")).await;
    assert_eq!(reply.outcome(), "502 agent_failed");
    assert!(!reply.text.contains("private-path"));
    assert_eq!(desk.ended(&text(&reply.body["execution"])).await["charged"], json!(null));
}
