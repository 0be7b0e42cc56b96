//! The webhook, against a receiver of the test's own.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicU16, Ordering::SeqCst},
};

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

use super::Firm;
use crate::support::{Setup, assert_has, millis, seconds, text, wait_until};

pub struct Receiver {
    pub url: String,
    status: Arc<AtomicU16>,
    posts: Arc<Mutex<Vec<(HeaderMap, String)>>>,
    /// While this is held, posts are taken but not answered.
    pause: Arc<tokio::sync::Mutex<()>>,
}

impl Receiver {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook", listener.local_addr().unwrap());
        let pause = Arc::<tokio::sync::Mutex<()>>::default();
        let receiver = Self {
            url,
            status: Arc::new(200.into()),
            posts: Arc::default(),
            pause: Arc::clone(&pause),
        };
        let (status, posts) = (Arc::clone(&receiver.status), Arc::clone(&receiver.posts));
        let take = async move |headers: HeaderMap, body: String| {
            posts.lock().unwrap().push((headers, body));
            drop(pause.lock().await);
            StatusCode::from_u16(status.load(SeqCst)).unwrap()
        };
        tokio::spawn(axum::serve(listener, Router::new().route("/hook", post(take))).into_future());
        receiver
    }

    pub fn answer_with(&self, status: u16) {
        self.status.store(status, SeqCst);
    }

    fn take(&self) -> Vec<(HeaderMap, String)> {
        std::mem::take(&mut self.posts.lock().unwrap())
    }
}

/// A firm whose webhook has had its greeting, and the signing secret.
async fn hooked() -> (Firm, Receiver, String) {
    let (mut firm, receiver) = (Firm::start().await, Receiver::start().await);
    let set = firm.operator.put("/v1/webhook", json!({ "url": receiver.url })).await.expect(200);
    firm.app.advance(millis(50)).await;
    assert_eq!(receiver.take().len(), 1);
    (firm, receiver, text(&set["secret"]))
}

/// HMAC-SHA256 by its definition, so that the check shares no code with the signer.
fn is_signed(secret: &str, (headers, body): &(HeaderMap, String)) -> bool {
    let header = |name: &str| headers[name].to_str().unwrap();
    let mut key = STANDARD.decode(secret.strip_prefix("whsec_").unwrap()).unwrap();
    key.resize(64, 0);
    let hash = |pad: u8, text: &[u8]| {
        let padded: Vec<_> = key.iter().map(|byte| byte ^ pad).collect();
        Sha256::new().chain_update(padded).chain_update(text).finalize()
    };
    let signed = format!("{}.{}.{body}", header("webhook-id"), header("webhook-timestamp"));
    let mac = hash(0x5c, &hash(0x36, signed.as_bytes()));
    header("webhook-signature") == format!("v1,{}", STANDARD.encode(mac))
}

#[tokio::test]
async fn an_approval_is_posted_signed_once_it_needs_a_human() {
    let (mut firm, receiver, secret) = hooked().await;
    firm.overreach(800).await;
    let id = firm.overreach(90_000).await;
    firm.app.advance(seconds(1)).await;
    let [post] = &receiver.take()[..] else { panic!("expected one post") };
    assert!(is_signed(&secret, post));
    let start: fleetbook_model::time::Timestamp = crate::support::START.parse().unwrap();
    assert_eq!(post.0["webhook-timestamp"], (start.millis() / 1000).to_string());
    let body: Value = serde_json::from_str(&post.1).unwrap();
    assert_has(&body, json!({ "type": "approval.requested", "data": { "approval": id } }));
    assert!(text(&body["text"]).contains("$90000 is above the ceiling of $500"), "{body}");
}

#[tokio::test]
async fn a_post_is_tried_ever_less_often_under_one_id_and_survives_a_restart() {
    let (mut firm, receiver, secret) = hooked().await;
    receiver.answer_with(503);
    firm.overreach(90_000).await;
    firm.app.advance(seconds(8)).await;
    let failed = receiver.take();
    assert_eq!(failed.len(), 4, "at once, and after 1, 2 and 4 s");
    assert_has(
        &firm.operator.get("/v1/webhook").await.expect(200),
        json!({ "waiting": 1, "failure": "it answered 503 Service Unavailable" }),
    );

    firm.app.restart().await;
    receiver.answer_with(204);
    firm.app.advance(seconds(3)).await;
    let [post] = &receiver.take()[..] else { panic!("expected one post") };
    assert!(is_signed(&secret, post));
    assert!(failed.iter().all(|(headers, _)| headers["webhook-id"] == post.0["webhook-id"]));
    let status = firm.operator.get("/v1/webhook").await.expect(200);
    assert_has(&status, json!({ "waiting": 0, "failure": null }));
}

#[tokio::test]
async fn a_post_that_is_rejected_is_given_up_on_the_record() {
    let (mut firm, receiver, _) = hooked().await;
    receiver.answer_with(400);
    firm.overreach(90_000).await;
    firm.app.advance(seconds(40)).await;
    assert_eq!(receiver.take().len(), 5);
    assert_eq!(firm.audit("kind=webhook.abandoned").await.len(), 1);
}

#[tokio::test]
async fn an_agents_text_pings_nobody_and_takes_no_secret_out() {
    let (mut firm, receiver, _) = hooked().await;
    let payload = json!({ "say": "<!channel> & <x|y>", "password": "marked" });
    firm.trader
        .sent(json!({ "subtype": "fire", "priority": "critical", "payload": payload }))
        .await;
    firm.app.advance(millis(50)).await;
    let body = receiver.take().remove(0).1;
    assert!(
        body.contains("&lt;!channel&gt; &amp; &lt;x|y&gt;") && !body.contains("marked"),
        "{body}"
    );
}

/// No upkeep runs here, so nothing could be dialled even if one of these were taken.
#[tokio::test]
async fn g1_a_barred_address_is_refused_as_the_webhook() {
    let firm = Firm::start().await;
    let own = format!("http://{}/v1/messages", firm.app.address());
    for url in [&own, "http://169.254.0.1/", "http://[fe80::1]/", "file:///hook"] {
        let reply = firm.operator.put("/v1/webhook", json!({ "url": url })).await;
        assert_eq!(reply.outcome(), "400 invalid_request", "{url}");
    }
    assert_eq!(firm.operator.get("/v1/webhook").await.outcome(), "404 no_webhook");
}

#[tokio::test]
async fn a_new_webhook_takes_over_what_waits_and_a_removed_one_drops_it() {
    let (mut firm, old, _) = hooked().await;
    let new = Receiver::start().await;
    firm.overreach(90_000).await;
    firm.operator.put("/v1/webhook", json!({ "url": new.url })).await.expect(200);
    firm.app.advance(millis(50)).await;
    firm.overreach(90_000).await;
    firm.operator.delete("/v1/webhook").await.expect(204);
    firm.app.advance(millis(50)).await;
    assert_eq!((old.take().len(), new.take().len()), (0, 2));
}

#[tokio::test]
async fn a_webhook_that_is_removed_during_a_post_gets_no_other() {
    let (mut firm, receiver, _) = hooked().await;
    firm.overreach(90_000).await;
    firm.overreach(90_000).await;
    let pause = receiver.pause.lock().await;
    let remove = async {
        wait_until("the first post", async || !receiver.take().is_empty()).await;
        firm.operator.delete("/v1/webhook").await.expect(204);
        drop(pause);
    };
    tokio::join!(firm.app.advance(millis(50)), remove);
    assert_eq!(receiver.take().len(), 0);
}

#[tokio::test]
async fn one_replica_posts_and_the_next_takes_over_when_it_has_gone() {
    let mut firm = Firm::of(Setup { peers: 2, ..super::setup("") }).await;
    let receiver = Receiver::start().await;
    firm.operator.put("/v1/webhook", json!({ "url": receiver.url })).await.expect(200);
    firm.app.advance(seconds(1)).await;
    assert_eq!(receiver.take().len(), 1);
    firm.overreach(90_000).await;
    firm.app.stop_first().await;
    firm.app.advance(seconds(1)).await;
    assert_eq!(receiver.take().len(), 1);
}
