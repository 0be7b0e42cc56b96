//! A provider that is down or changes its keys, and strangers who keep asking.

use serde_json::json;

use super::{Firm, SITE, ending, issuer::SigningKey, standing};
use crate::support::seconds;

#[tokio::test]
async fn a_provider_that_is_down_blocks_only_new_sign_ins() {
    let mut firm = Firm::start().await;
    let (browser, known) = (firm.sign_in(json!({})).await, firm.bearer(json!({})));
    assert_eq!(standing(&known).await, "operator null");
    let under_way = firm.visit("").await;

    firm.issuer.books().is_down = true;
    firm.app.clock.jump(seconds(400));
    let back = under_way.browser.get(&firm.callback(&under_way, json!({}))).await;
    assert_eq!(ending(&back), "/#sso_error=sso_unavailable");
    let start = firm.app.anonymous().get("/v1/sso/start?page=/keys").await;
    assert_eq!(ending(&start), "/keys#sso_error=sso_unavailable");
    firm.assert_recorded("sso_unavailable: discovery").await;
    assert_eq!(standing(&firm.bearer(json!({}))).await, "operator null");

    firm.app.restart().await;
    for caller in [&browser, &known, &firm.app.operator()] {
        assert_eq!(standing(caller).await, "operator null");
    }
    assert_eq!(standing(&firm.bearer(json!({}))).await, "503 sso_unavailable");

    firm.issuer.books().is_down = false;
    firm.app.clock.jump(seconds(10));
    assert_eq!(standing(&firm.sign_in(json!({})).await).await, "operator null");
}

#[tokio::test]
async fn a_new_signing_key_is_taken_up_and_a_withdrawn_one_let_go() {
    let firm = Firm::start().await;
    let visit = firm.visit("").await;
    firm.issuer.books().key = SigningKey::new("second");
    assert_eq!(ending(&visit.browser.get(&firm.callback(&visit, json!({}))).await), "/");

    firm.issuer.books().key = SigningKey::new("third");
    firm.app.clock.jump(seconds(10));
    assert_eq!(standing(&firm.bearer(json!({}))).await, "operator null");

    let unseen = firm.bearer(json!({}));
    firm.issuer.books().key = SigningKey::new("fourth");
    firm.app.clock.jump(seconds(5 * 60));
    assert_eq!(standing(&unseen).await, "401 token_signature");
}

#[tokio::test]
async fn strangers_cause_few_fetches_and_few_entries() {
    let firm = Firm::start().await;
    let forged = SigningKey::new("unknown").sign("at+jwt", &firm.claims(SITE, json!({})));
    let stranger = firm.app.anonymous().key(&forged);
    for _ in 0..25 {
        assert_eq!(standing(&stranger).await, "401 token_signature");
        firm.visit("").await;
    }
    assert_eq!(firm.issuer.books().asked, ["/.well-known/openid-configuration", "/keys"]);
    assert_eq!(firm.refusals().await.len(), 10);

    // A flood of one kind hides no other.
    standing(&firm.bearer(json!({ "aud": "other" }))).await;
    firm.assert_recorded("token_audience").await;
    firm.app.clock.jump(seconds(60));
    standing(&stranger).await;
    assert!(firm.refusals().await[0].ends_with("(15 more like it were not recorded)"));
}
