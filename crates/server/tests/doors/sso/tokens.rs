//! Access tokens in place of keys.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{
    CLIENT, Firm, RULES, SITE,
    issuer::{SigningKey, unsigned},
    standing,
};
use crate::support::{SWEEP, Setup, agent::MockAgent, assert_has, millis, seconds, text};

fn coder() -> Value {
    json!({ "sub": "svc-1", "client_id": "coder-client", "groups": null })
}

#[tokio::test]
async fn a_token_opens_every_door_and_is_stored_once() {
    let firm = Firm::start().await;
    let bearer = firm.bearer(json!({}));
    let paths = [
        "/v1/agents",
        "/v1/models",
        "/api/agents/register",
        "/api/v1/agents",
        "/audit",
        "/.well-known/ard.json",
    ];
    for (path, reply) in paths.iter().zip(join_all(paths.map(|path| bearer.get(path))).await) {
        assert_eq!(reply.outcome(), "200", "{path}");
    }
    bearer.post("/mcp", json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" })).await.expect(200);
    assert!(bearer.socket("/ws").await.is_ok());

    let [key] = &firm.keys().await[..] else { panic!("not one key") };
    let end = "2031-03-04T10:00:00.000Z";
    assert_has(key, json!({ "kind": "token", "name": "ada@example.test", "expires_at": end }));
}

#[tokio::test]
async fn a_token_gets_a_role_over_teams_or_is_one_agent() {
    let firm = Firm::start().await;
    let lead = firm.bearer(json!({ "groups": ["growth"] }));
    assert_eq!(standing(&lead).await, r#"operator ["growth"]"#);

    let agent = firm.bearer(coder());
    assert!(agent.post("/v1/agents", json!({ "id": "coder" })).await.status < 300);
    assert_eq!(agent.beat("coder", json!({})).await.outcome(), "200");
    assert_eq!(
        agent.post("/v1/agents", json!({ "id": "other" })).await.outcome(),
        "403 other_agent"
    );
    firm.app.operator().delete("/v1/agents/coder").await.expect(200);
    assert_eq!(standing(&agent).await, "401 key_invalid");
}

#[tokio::test]
async fn g4_a_wrong_token_is_refused_and_recorded() {
    let firm = Firm::start().await;
    let sound = firm.claims(SITE, json!({}));
    let unmarked = |changes| firm.issuer.sign("JWT", &firm.claims(SITE, changes));
    for (token, outcome) in [
        (firm.token(json!({ "iss": "https://other.test" })), "401 token_issuer"),
        (firm.token(json!({ "aud": "https://other.test" })), "401 token_audience"),
        (firm.token(json!({ "aud": format!("{SITE}.other.test") })), "401 token_audience"),
        (firm.token(json!({ "aud": null })), "401 token_audience"),
        (firm.token(json!({ "nbf": firm.now() + 61 })), "401 token_early"),
        (firm.token(json!({ "exp": null })), "401 token_malformed"),
        (firm.token(json!({ "sub": null })), "401 token_malformed"),
        ("eyJ.not.one".to_owned(), "401 token_malformed"),
        (SigningKey::new("first").sign("at+jwt", &sound), "401 token_signature"),
        (SigningKey::new("unknown").sign("at+jwt", &sound), "401 token_signature"),
        (unsigned(json!({ "alg": "none" }), &sound) + ".", "401 token_signature"),
        (unsigned(json!({ "alg": "HS256" }), &sound) + ".AAAA", "401 token_signature"),
        (unmarked(json!({ "aud": [CLIENT, SITE] })), "401 token_type"),
        (unmarked(json!({ "nonce": "1" })), "401 token_type"),
        (firm.issuer.sign("logout+jwt", &sound), "401 token_type"),
        (firm.token(json!({ "cnf": { "jkt": "1" } })), "401 token_type"),
        (firm.token(json!({ "groups": ["chess"] })), "403 sso_unmapped"),
    ] {
        assert_eq!(standing(&firm.app.anonymous().key(&token)).await, outcome, "{token}");
        firm.assert_recorded(&outcome[4..]).await;
    }
    assert!(firm.keys().await.is_empty());
    assert_eq!(standing(&firm.app.anonymous().key(&unmarked(json!({})))).await, "operator null");
}

#[tokio::test]
async fn the_audience_is_this_server_unless_the_settings_name_another() {
    let firm = Firm::start().await;
    let bearer = firm.bearer(json!({ "aud": ["other", format!("{SITE}/mcp")] }));
    assert_eq!(standing(&bearer).await, "operator null");

    let loud = firm.bearer(json!({ "aud": format!("{}/mcp", SITE.to_uppercase()) }));
    assert_eq!(standing(&loud).await, "operator null");

    firm.configure(&format!("audience = ['api://fleet', 'https://API.test/a']\n{RULES}")).await;
    for (audience, expected) in [
        ("HTTPS://api.TEST/a", "operator null"),
        ("https://api.test/A", "401 token_audience"),
        ("api://FLEET", "401 token_audience"),
    ] {
        assert_eq!(standing(&firm.bearer(json!({ "aud": audience }))).await, expected);
    }
    assert_eq!(standing(&bearer).await, "401 token_audience");
    assert_eq!(standing(&firm.bearer(json!({ "aud": "api://fleet" }))).await, "operator null");
}

#[tokio::test]
async fn a_revoked_token_stays_refused_until_it_expires_however_it_is_signed() {
    let mut firm = Firm::start().await;
    let claims = firm.claims(SITE, json!({}));
    let [bearer, resigned] =
        [(); 2].map(|()| firm.app.anonymous().key(&firm.issuer.sign("at+jwt", &claims)));
    let stream = bearer.watch().await;
    assert_eq!(standing(&resigned).await, "operator null");

    firm.revoke_all().await;
    stream.rest().await;
    firm.configure("rules = [{ group = 'admins', role = 'viewer' }]").await;
    firm.app.advance(seconds(31)).await;
    firm.app.restart().await;
    assert_eq!(standing(&bearer).await, "401 key_invalid");
    assert_eq!(standing(&resigned).await, "401 key_invalid");

    firm.app.clock.jump(seconds(3600));
    firm.app.advance(seconds(31)).await;
    assert!(firm.keys().await.is_empty());
    assert_eq!(standing(&bearer).await, "401 token_expired");
}

#[tokio::test]
async fn a_token_ends_at_its_expiry_and_so_does_its_call() {
    let (mut firm, mut mock) = (Firm::start().await, MockAgent::manual().await);
    firm.app.card_put(mock.card("owl", json!({}))).await;
    let bearer = firm.bearer(json!({ "exp": firm.now() + 2 }));
    let order = json!({ "model": "owl", "messages": [{ "role": "user", "content": "Who?" }] });
    let caller = bearer.clone();
    let call = tokio::spawn(async move { caller.post("/v1/chat/completions", order).await });
    let incoming = mock.next().await;

    firm.app.clock.jump(seconds(2) - millis(1));
    assert_eq!(standing(&bearer).await, "operator null");
    firm.app.clock.jump(millis(1));
    assert_eq!(standing(&bearer).await, "401 token_expired");
    firm.app.advance(SWEEP).await;
    incoming.hung_up().await;
    assert_eq!(call.await.unwrap().outcome(), "409 call_cancelled");
    assert!(firm.refusals().await.is_empty());
}

#[tokio::test]
async fn a_401_leads_to_the_metadata_of_the_resource_that_was_asked_for() {
    let firm = Firm::with(&format!("token_scopes = ['fleet']\n{RULES}"), Setup::default()).await;
    let stranger = firm.app.anonymous();
    let late = firm.bearer(json!({ "exp": firm.now() })).get("/v1/agents").await;
    assert!(late.header("www-authenticate").ends_with(r#", error="invalid_token""#));
    for resource in ["/mcp", "/mcp/servers/git", "/v1/agents"] {
        let metadata = format!("/.well-known/oauth-protected-resource{resource}");
        assert_eq!(
            stranger.post(resource, json!({})).await.header("www-authenticate"),
            format!(r#"Bearer resource_metadata="{SITE}{metadata}", scope="fleet""#),
        );
        let document = stranger.get(&metadata).await.expect(200);
        assert_eq!(text(&document["resource"]), format!("{SITE}{resource}"));
        assert_has(
            &document,
            json!({ "authorization_servers": [firm.issuer.url], "scopes_supported": ["fleet"] }),
        );
    }
}

#[tokio::test]
async fn a_token_in_a_url_lets_nobody_in() {
    let firm = Firm::start().await;
    let (stranger, token) = (firm.app.anonymous(), firm.token(json!({})));
    let mut socket = stranger.socket(&format!("/ws?api_key={token}")).await.unwrap();
    assert_eq!(socket.next().await, Err(4001));
    let reply = stranger.post(&format!("/mcp?access_token={token}"), json!({})).await;
    assert_eq!(reply.outcome(), "401 key_missing");
    assert_eq!(standing(&stranger.key(&token)).await, "operator null");
}
