//! Single sign-on and access tokens, against an issuer of the tests' own.

mod changes;
mod issuer;
mod outages;
mod sign_in;
mod tokens;

use std::{collections::HashMap, fs};

use fleetbook_core::clock::Clock;
use issuer::{CLIENT, Issuer, SECRET};
use serde_json::{Value, json};
use url::Url;

use crate::support::{Client, Reply, Setup, TestApp, items, text};

/// The server's public URL. Nothing connects to it.
const SITE: &str = "https://fleet.example.test";
const RULES: &str = r#"rules = [
    { group = "admins", role = "operator" },
    { group = "payments", role = "operator", teams = ["payments"] },
    { group = "growth", role = "operator", teams = ["growth"] },
    { client = "coder-client", agent = "coder" },
    { group = "staff", role = "viewer" },
]"#;

/// A server, and the issuer that it trusts.
struct Firm {
    app: TestApp,
    issuer: Issuer,
}

/// A browser that has been sent to the provider.
struct Visit {
    browser: Client,
    /// The query that it took there.
    asked: HashMap<String, String>,
}

impl Firm {
    async fn start() -> Self {
        Self::with(RULES, Setup::default()).await
    }

    async fn with(more: &str, setup: Setup) -> Self {
        let issuer = Issuer::start().await;
        let files = vec![("fleetbook.toml", settings(&issuer, more))];
        let app = Setup { files, public_url: Some(SITE), ..setup }.start().await;
        assert_eq!(app.metric("fleetbook_fleet_folder_errors").await, 0);
        let secret = json!({ "name": "idp", "fields": { "secret": SECRET } });
        app.operator().post("/v1/credentials", secret).await.expect(201);
        Self { app, issuer }
    }

    async fn configure(&self, more: &str) {
        fs::write(self.app.file("fleetbook.toml"), settings(&self.issuer, more)).unwrap();
        assert_eq!(self.app.apply().await["errors"], 0);
    }

    /// In seconds.
    fn now(&self) -> i64 {
        self.app.clock.wall().millis() / 1000
    }

    /// What a sound token for `audience` says, with `changes`. A `null` takes a claim out.
    fn claims(&self, audience: &str, changes: Value) -> Value {
        let mut claims = json!({
            "iss": self.issuer.url, "aud": audience, "iat": self.now(), "exp": self.now() + 3600,
            "jti": rand::random::<u32>().to_string(),
            "sub": "ada", "email": "ada@example.test", "groups": ["admins"],
        });
        let members = claims.as_object_mut().unwrap();
        members.extend(changes.as_object().unwrap().clone());
        members.retain(|_, value| !value.is_null());
        claims
    }

    fn token(&self, changes: Value) -> String {
        self.issuer.sign("at+jwt", &self.claims(SITE, changes))
    }

    fn bearer(&self, changes: Value) -> Client {
        self.app.anonymous().key(&self.token(changes))
    }

    async fn visit(&self, query: &str) -> Visit {
        let sent = self.app.anonymous().get(&format!("/v1/sso/start?{query}")).await;
        let url: Url = sent.header("location").parse().unwrap();
        assert_eq!(url.path(), "/authorize", "{url}");
        Visit { browser: self.browser(&sent), asked: url.query_pairs().into_owned().collect() }
    }

    fn id_claims(&self, visit: &Visit, mut changes: Value) -> Value {
        changes.as_object_mut().unwrap().entry("nonce").or_insert(json!(visit.asked["nonce"]));
        self.claims(CLIENT, changes)
    }

    /// Where the provider sends `visit` back to, with a code for `id_token`.
    fn callback_for(&self, visit: &Visit, id_token: String) -> String {
        let code = self.issuer.code(&visit.asked["code_challenge"], id_token);
        format!("/v1/sso/callback?code={code}&state={}", visit.asked["state"])
    }

    fn callback(&self, visit: &Visit, changes: Value) -> String {
        self.callback_for(visit, self.issuer.sign("JWT", &self.id_claims(visit, changes)))
    }

    async fn attempt(&self, changes: Value) -> Reply {
        let visit = self.visit("").await;
        visit.browser.get(&self.callback(&visit, changes)).await
    }

    async fn sign_in(&self, changes: Value) -> Client {
        let back = self.attempt(changes).await;
        assert_eq!(ending(&back), "/");
        self.browser(&back)
    }

    /// The holder of the last cookie that `reply` sets.
    fn browser(&self, reply: &Reply) -> Client {
        let cookie = cookies(reply).pop().unwrap();
        self.app.anonymous().header("cookie", cookie.split(';').next().unwrap())
    }

    /// The keys that the provider vouched for.
    async fn keys(&self) -> Vec<Value> {
        let page = self.app.operator().get("/v1/keys?limit=1000").await.expect(200);
        items(&page["items"]).iter().filter(|key| key["identity"].is_object()).cloned().collect()
    }

    async fn revoke_all(&self) {
        for key in self.keys().await {
            self.app.key_revoke(&json!({ "key": key })).await;
        }
    }

    /// What the audit log says of refusals, newest first.
    async fn refusals(&self) -> Vec<String> {
        let page = self.app.operator().get("/v1/audit?kind=sso&limit=1000").await.expect(200);
        items(&page["items"]).iter().map(|entry| text(&entry["detail"])).collect()
    }

    async fn assert_recorded(&self, start: &str) {
        let refusals = self.refusals().await;
        assert!(refusals[0].starts_with(start), "{start} is not first in {refusals:?}");
    }
}

fn settings(issuer: &Issuer, more: &str) -> String {
    format!(
        "[teams.payments]\n[teams.growth]\n[sso]\nname = 'Acme'\nissuer = '{}'\n\
        client_id = '{CLIENT}'\nclient_secret = {{ credential = 'idp' }}\n{more}\n",
        issuer.url
    )
}

fn cookies(reply: &Reply) -> Vec<&str> {
    reply.headers.get_all("set-cookie").iter().map(|it| it.to_str().unwrap()).collect()
}

/// The place on our own site to which `reply` sends the browser.
#[track_caller]
fn ending(reply: &Reply) -> &str {
    reply.expect(303);
    reply.header("location").strip_prefix(SITE).unwrap()
}

/// The caller's role and teams, or why it is refused.
async fn standing(caller: &Client) -> String {
    let reply = caller.get("/v1/session").await;
    match reply.status {
        200 => format!("{} {}", text(&reply.body["role"]), reply.body["teams"]),
        _ => reply.outcome(),
    }
}
