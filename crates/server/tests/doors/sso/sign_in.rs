//! A browser's way through the provider, and the session that comes of it.

use serde_json::json;

use super::{Firm, RULES, SITE, cookies, ending, issuer::SigningKey, standing};
use crate::support::{Setup, TestApp, assert_has, millis, seconds, text};

#[tokio::test]
async fn a_person_comes_back_signed_in_to_the_page_that_they_asked_for() {
    let firm = Firm::start().await;
    assert_eq!(
        firm.app.anonymous().get("/v1/sso").await.expect(200)["provider"],
        json!({ "name": "Acme", "start_url": format!("{SITE}/v1/sso/start") }),
    );
    let visit = firm.visit("page=/calls%3Fagent%3Dowl").await;
    assert_has(
        &json!(visit.asked),
        json!({
            "response_type": "code", "code_challenge_method": "S256", "scope": "openid profile email",
            "redirect_uri": format!("{SITE}/v1/sso/callback"),
        }),
    );

    let back = visit.browser.get(&firm.callback(&visit, json!({}))).await;
    assert_eq!(ending(&back), "/calls?agent=owl");
    let [ticket, session] = cookies(&back)[..] else { panic!("{:?}", back.headers) };
    assert!(ticket.starts_with("__Host-") && ticket.ends_with("Lax; Secure; Path=/; Max-Age=0"));
    assert!(session.ends_with("; HttpOnly; SameSite=Strict; Secure; Path=/; Max-Age=43200"));
    assert_eq!(standing(&firm.browser(&back)).await, "operator null");
    assert_has(
        &firm.keys().await[0],
        json!({ "name": "ada@example.test", "kind": "session", "identity": { "subject": "ada" } }),
    );
    let secret = firm.app.operator().get("/v1/credentials/idp").await.expect(200);
    assert_eq!(secret["origin"], firm.issuer.url);
}

#[tokio::test]
async fn no_link_makes_a_sign_in_end_on_another_site() {
    let firm = Firm::start().await;
    for page in [
        "https://other.test",
        "//other.test",
        "/%5Cother.test",
        ".other.test",
        "@other.test",
        "/%0Ax",
    ] {
        let visit = firm.visit(&format!("page={page}")).await;
        let back = visit.browser.get(&firm.callback(&visit, json!({}))).await;
        assert_eq!(ending(&back), "/", "{page}");
    }
}

#[tokio::test]
async fn the_first_matching_rule_gives_the_role_and_those_for_that_role_give_the_teams() {
    let firm = Firm::start().await;
    for (groups, expected) in [
        (json!("staff"), "viewer null"),
        (json!(["staff", "payments"]), r#"operator ["payments"]"#),
        (json!(["payments", "growth", "chess"]), r#"operator ["growth","payments"]"#),
        (json!(["payments", "admins"]), "operator null"),
    ] {
        assert_eq!(standing(&firm.sign_in(json!({ "groups": groups })).await).await, expected);
    }
}

#[tokio::test]
async fn groups_come_from_the_user_info_if_the_id_token_has_none() {
    let firm = Firm::start().await;
    firm.issuer.books().user_info = json!({ "sub": "ada", "groups": ["staff"] });
    assert_eq!(standing(&firm.sign_in(json!({ "groups": null })).await).await, "viewer null");

    let stranger = firm.attempt(json!({ "sub": "eve", "groups": null })).await;
    assert_eq!(ending(&stranger), "/#sso_error=token_malformed");
}

#[tokio::test]
async fn a_wrong_id_token_is_refused_and_recorded() {
    let firm = Firm::start().await;
    for (changes, code) in [
        (json!({ "iss": "https://other.test" }), "token_issuer"),
        (json!({ "aud": "other" }), "token_audience"),
        (json!({ "aud": ["dashboard", "other"] }), "token_audience"),
        (json!({ "azp": "other" }), "token_audience"),
        (json!({ "nonce": "other" }), "token_nonce"),
        (json!({ "nonce": null }), "token_nonce"),
        (json!({ "exp": firm.now() }), "token_expired"),
        (json!({ "nbf": firm.now() + 61 }), "token_early"),
        (json!({ "groups": ["chess"] }), "sso_unmapped"),
        (json!({ "groups": [], "client_id": "coder-client" }), "sso_unmapped"),
    ] {
        assert_eq!(ending(&firm.attempt(changes).await), format!("/#sso_error={code}"));
        firm.assert_recorded(code).await;
    }
    let visit = firm.visit("page=/keys").await;
    let forged = SigningKey::new("first").sign("JWT", &firm.id_claims(&visit, json!({})));
    let back = visit.browser.get(&firm.callback_for(&visit, forged)).await;
    assert_eq!(ending(&back), "/keys#sso_error=token_signature");
    firm.assert_recorded("token_signature").await;
    assert!(firm.keys().await.is_empty());
}

#[tokio::test]
async fn a_reply_counts_once_within_ten_minutes_and_only_in_the_browser_that_asked() {
    let firm = Firm::start().await;
    let (visit, other) = (firm.visit("").await, firm.visit("").await);
    let callback = firm.callback(&visit, json!({}));
    let tampered =
        firm.app.anonymous().header("cookie", "__Host-fleetbook_session_443_pending=00ff");
    for browser in [&firm.app.anonymous(), &other.browser, &tampered] {
        let back = browser.get(&callback).await;
        assert_eq!((ending(&back), cookies(&back).len()), ("/#sso_error=sso_state", 0));
    }
    firm.assert_recorded("sso_state").await;

    // Another's code is no use with one's own state, since PKCE ties it to the first browser.
    let stolen =
        firm.callback(&visit, json!({})).replace(&visit.asked["state"], &other.asked["state"]);
    assert_eq!(ending(&other.browser.get(&stolen).await), "/#sso_error=sso_declined");

    firm.app.clock.jump(seconds(600) - millis(1));
    assert_eq!(ending(&visit.browser.get(&callback).await), "/");
    assert_eq!(ending(&visit.browser.get(&callback).await), "/#sso_error=sso_declined");
    firm.app.clock.jump(millis(1));
    let late = other.browser.get(&firm.callback(&other, json!({}))).await;
    assert_eq!(ending(&late), "/#sso_error=sso_state");
}

#[tokio::test]
async fn a_reply_with_an_error_or_from_another_issuer_is_refused_and_recorded() {
    let firm = Firm::start().await;
    for (more, record) in [
        ("error=access_denied", "sso_declined: the provider sent access_denied"),
        ("iss=https://other.test", "token_issuer"),
    ] {
        let visit = firm.visit("").await;
        let back = visit.browser.get(&format!("{}&{more}", firm.callback(&visit, json!({})))).await;
        assert!(ending(&back).starts_with("/#sso_error="));
        firm.assert_recorded(record).await;
    }
    assert!(!firm.issuer.books().asked.contains(&"/token".to_owned()));
}

#[tokio::test]
async fn a_provider_that_names_itself_in_replies_must_do_so_in_each() {
    let firm = Firm::start().await;
    firm.issuer.books().names_itself = true;
    let visit = firm.visit("").await;
    let callback = firm.callback(&visit, json!({}));
    assert_eq!(ending(&visit.browser.get(&callback).await), "/#sso_error=token_issuer");
    let named = format!("{callback}&iss={}", firm.issuer.url);
    assert_eq!(ending(&visit.browser.get(&named).await), "/");
}

#[tokio::test]
async fn a_wrong_or_missing_client_secret_is_explained_in_the_audit_log() {
    let firm = Firm::start().await;
    let operator = firm.app.operator();
    operator.delete("/v1/credentials/idp").await.expect(204);
    assert_eq!(ending(&firm.attempt(json!({})).await), "/#sso_error=sso_unavailable");
    firm.assert_recorded("sso_unavailable: its credential `idp` is missing").await;

    let wrong = json!({ "name": "idp", "fields": { "secret": "guess" } });
    operator.post("/v1/credentials", wrong).await.expect(201);
    assert_eq!(ending(&firm.attempt(json!({})).await), "/#sso_error=sso_unavailable");
    assert!(firm.refusals().await[0].contains("invalid_client"));
}

#[tokio::test]
async fn a_session_ends_when_its_time_is_up_or_it_is_revoked() {
    let firm = Firm::with(&format!("session = '30m'\n{RULES}"), Setup::default()).await;
    let browser = firm.sign_in(json!({ "exp": firm.now() + 5 })).await;
    firm.app.clock.jump(seconds(30 * 60) - millis(1));
    assert_eq!(standing(&browser).await, "operator null");
    firm.app.clock.jump(millis(1));
    assert_eq!(standing(&browser).await, "401 key_missing");

    let browser = firm.sign_in(json!({})).await;
    firm.revoke_all().await;
    assert_eq!(standing(&browser).await, "401 key_missing");
}

#[tokio::test]
async fn a_person_can_make_a_lasting_key_for_a_program_but_none_for_themselves() {
    let firm = Firm::start().await;
    let browser = firm.sign_in(json!({})).await;
    let request = |role| json!({ "name": "made", "role": role });
    let own = browser.post("/v1/keys", request("operator")).await.expect(201);
    assert_eq!(text(&own["key"]["expires_at"]), "2031-03-04T21:00:00.000Z");
    let below = firm.app.holder(&own).post("/v1/keys", request("approver")).await.expect(201);
    let agent = browser.post("/v1/keys", request("agent")).await.expect(201);

    browser.delete("/v1/session").await.expect(204);
    assert_eq!(standing(&firm.app.holder(&own)).await, "401 key_invalid");
    assert_eq!(standing(&firm.app.holder(&below)).await, "401 key_invalid");
    assert_eq!(standing(&firm.app.holder(&agent)).await, "agent null");
}

#[tokio::test]
async fn a_sign_in_that_began_at_one_replica_ends_at_another() {
    let mut firm = Firm::with(RULES, Setup { is_shared: true, ..Setup::default() }).await;
    let sent = firm.app.anonymous().get("/v1/sso/start").await;
    let url: url::Url = sent.header("location").parse().unwrap();
    let second = firm.app.twin().await;
    let first = std::mem::replace(&mut firm.app, second);

    let asked = url.query_pairs().into_owned().collect();
    let visit = super::Visit { browser: firm.browser(&sent), asked };
    let back = visit.browser.get(&firm.callback(&visit, json!({}))).await;
    firm.app = first;
    assert_eq!(standing(&firm.browser(&back)).await, "operator null");
}

#[tokio::test]
async fn with_no_provider_nothing_is_offered() {
    let app = TestApp::start().await;
    let stranger = app.anonymous();
    assert_eq!(stranger.get("/v1/sso").await.expect(200), json!({ "provider": null }));
    for path in ["/v1/sso/start", "/v1/sso/callback?code=1&state=2"] {
        assert!(stranger.get(path).await.header("location").ends_with("/#sso_error=sso_off"));
    }
    assert_eq!(
        stranger.get("/.well-known/oauth-protected-resource").await.outcome(),
        "404 sso_off"
    );
    assert_eq!(stranger.get("/v1/agents").await.header("www-authenticate"), "Bearer");
}
