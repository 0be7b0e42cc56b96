//! Sign-in links and browsers' sessions.

use futures_util::future::join_all;
use serde_json::json;

use crate::support::{Client, Setup, TestApp, assert_has, millis, seconds, text};

async fn link_token(maker: &Client) -> String {
    let link = maker.post("/v1/sign-in-links", json!({})).await.expect(201);
    text(&link["url"]).split_once("/#signin=").unwrap().1.to_owned()
}

#[tokio::test]
async fn a_link_signs_in_one_browser_of_the_fifty_that_race_for_it() {
    let app = TestApp::start().await;
    let (browser, token) = (app.anonymous(), link_token(&app.operator()).await);
    let tries =
        join_all((0..50).map(|_| browser.post("/v1/session", json!({ "token": token })))).await;

    let (won, lost): (Vec<_>, Vec<_>) = tries.iter().partition(|reply| reply.status == 201);
    assert_eq!(won.len(), 1);
    assert!(lost.iter().all(|reply| reply.outcome() == "401 sign_in_invalid"));
    let (cookie, attributes) = won[0].header("set-cookie").split_once("; ").unwrap();
    assert_eq!(attributes, "HttpOnly; SameSite=Strict; Path=/; Max-Age=604800");
    assert_has(
        &browser
            .header("cookie", &format!("theme=dark; {cookie}"))
            .get("/v1/session")
            .await
            .expect(200),
        json!({ "name": "local", "role": "operator", "agent": null, "guest": false }),
    );
}

#[tokio::test]
async fn a_link_lasts_thirty_minutes_and_a_session_seven_days() {
    let app = TestApp::start().await;
    let (early, late) = (link_token(&app.operator()).await, link_token(&app.operator()).await);
    app.clock.jump(seconds(30 * 60) - millis(1));
    let browser = app.anonymous().sign_in(&early).await;
    app.clock.jump(millis(1));
    let refused = app.anonymous().post("/v1/session", json!({ "token": late })).await;
    assert_eq!(refused.outcome(), "401 sign_in_invalid");

    app.clock.jump(seconds(7 * 24 * 60 * 60) - millis(2));
    assert_eq!(browser.get("/v1/keys").await.outcome(), "200");
    app.clock.jump(millis(1));
    assert_eq!(browser.get("/v1/keys").await.outcome(), "401 key_missing");
}

#[tokio::test]
async fn a_session_has_the_rights_of_its_key_and_signing_out_ends_it_alone() {
    let app = TestApp::start().await;
    let secret = text(&app.key_create("auditor", "viewer").await["secret"]);
    let (desk, phone) =
        (app.anonymous().sign_in(&secret).await, app.anonymous().sign_in(&secret).await);
    assert_eq!(desk.post("/v1/agents", json!({ "id": "a" })).await.outcome(), "403 role_forbids");

    let farewell = desk.delete("/v1/session").await;
    assert_eq!(farewell.status, 204);
    assert!(farewell.header("set-cookie").ends_with("Max-Age=0"));
    assert_eq!(desk.get("/v1/keys").await.outcome(), "401 key_missing");
    assert_eq!(phone.get("/v1/keys").await.outcome(), "200");
    assert_eq!(app.anonymous().key(&secret).get("/v1/keys").await.outcome(), "200");
}

#[tokio::test]
async fn a_link_a_cookie_and_a_key_do_not_stand_in_for_each_other() {
    let app = TestApp::start().await;
    let (anonymous, link) = (app.anonymous(), link_token(&app.operator()).await);
    let opened = anonymous.post("/v1/session", json!({ "token": app.operator_key() })).await;
    let (name, session) =
        opened.header("set-cookie").split(';').next().unwrap().split_once('=').unwrap();

    for secret in [&link, session] {
        assert_eq!(anonymous.key(secret).get("/v1/agents").await.outcome(), "401 key_invalid");
    }
    for secret in [&link, app.operator_key()] {
        let browser = anonymous.header("cookie", &format!("{name}={secret}"));
        assert_eq!(browser.get("/v1/agents").await.outcome(), "401 key_missing");
    }
    let renewed = anonymous.post("/v1/session", json!({ "token": session })).await;
    assert_eq!(renewed.outcome(), "401 sign_in_invalid");
}

#[tokio::test]
async fn behind_https_links_use_the_public_url_and_a_secure_cookie_survives_a_restart() {
    let public_url = Some("https://fleet.example.test/");
    let mut app = Setup { public_url, ..Setup::default() }.start().await;
    let maker = app.operator().header("x-forwarded-host", "elsewhere.test");
    let link = maker.post("/v1/sign-in-links", json!({})).await.expect(201);
    let token =
        text(&link["url"]).strip_prefix("https://fleet.example.test/#signin=").unwrap().to_owned();
    assert_eq!(link["expires_at"], "2031-03-04T09:30:00.000Z");

    let opened = app.anonymous().post("/v1/session", json!({ "token": token })).await;
    let (cookie, attributes) = opened.header("set-cookie").split_once("; ").unwrap();
    assert!(attributes.contains("; Secure;"), "{attributes}");
    app.restart().await;
    assert_eq!(app.anonymous().header("cookie", cookie).get("/v1/keys").await.outcome(), "200");
}
