//! Signing a browser in and out.

use axum::{
    body::Body,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
};
use cookie::{Cookie, SameSite};
use fleetbook_model::{
    access::{Actor, Role},
    identity::AgentId,
    input,
    key::{IssuedKey, Key},
    time::Timestamp,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::extract::{Answer, Asking, Writing, created, ok};
use crate::{Site, failure::Failure, front::Shared, request};

#[derive(Serialize, ToSchema)]
pub struct Session {
    /// The name of the caller's key.
    name: String,
    role: Role,
    /// The teams that it is confined to, if it is.
    teams: Option<Vec<String>>,
    /// The agent that an `agent` key acts as.
    agent: Option<AgentId>,
    guest: bool,
    /// The server's version.
    version: &'static str,
}

impl From<Actor<'_>> for Session {
    fn from(actor: Actor) -> Self {
        Self {
            name: actor.name().to_owned(),
            role: actor.role(),
            teams: actor.teams().map(<[_]>::to_vec),
            agent: actor.agent().cloned(),
            guest: actor.key_id().is_none(),
            version: env!("CARGO_PKG_VERSION"),
        }
    }
}

/// Say who the caller is
#[utoipa::path(get, path = "/v1/session", tag = "session", responses((status = OK, description = "The caller.", body = Session)))]
pub async fn session_get(Asking { caller, .. }: Asking) -> Answer<Session> {
    ok(caller.actor().into())
}

#[derive(ToSchema)]
pub struct SignIn {
    /// The token of a sign-in link, or a key.
    token: String,
}

/// Sign a browser in
#[utoipa::path(post, path = "/v1/session", tag = "session", security(()), request_body = SignIn, responses((status = CREATED, description = "The session, whose cookie is set.", body = Session)))]
pub async fn session_open(
    State(app): State<Shared>,
    body: Body,
) -> Result<impl IntoResponse, Failure> {
    let body = request::json(&request::body_bytes(body).await?)?;
    let sign_in = input::read_request(&body, |body| SignIn {
        token: body.object().required("token", |token| token.trimmed(1..=1000)),
    })?;
    let issued = app.fleet.session_open(&sign_in.token.as_str().into()).await?;
    let cookie = [(header::SET_COOKIE, session_cookie(&app.site, &issued))];
    Ok((cookie, created(Session::from(Actor(Some(&issued.key))))))
}

/// Sign a browser out
#[utoipa::path(delete, path = "/v1/session", tag = "session", responses((status = NO_CONTENT, description = "The session has ended.")))]
pub async fn session_close(
    Writing { app, caller, .. }: Writing,
) -> Result<impl IntoResponse, Failure> {
    app.fleet.session_close(&caller).await?;
    let cookie = cookie(&app.site, (&app.site.cookie_name(), ""), SameSite::Strict, 0);
    Ok((StatusCode::NO_CONTENT, [(header::SET_COOKIE, cookie)]))
}

/// It lasts as long as the session does.
pub(super) fn session_cookie(site: &Site, IssuedKey { key, secret }: &IssuedKey) -> String {
    let life = key.expires_at.map_or(Key::SESSION_LIFE, |end| end.since(key.created_at));
    cookie(site, (&site.cookie_name(), secret.reveal()), SameSite::Strict, life.as_secs())
}

pub(super) fn cookie(site: &Site, pair: (&str, &str), same_site: SameSite, seconds: u64) -> String {
    Cookie::build(pair)
        .path("/")
        .http_only(true)
        .same_site(same_site)
        .secure(site.is_https())
        .max_age(cookie::time::Duration::seconds(seconds.cast_signed()))
        .to_string()
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SignInLink {
    pub url: String,
    pub expires_at: Option<Timestamp>,
}

/// Make a link that signs one browser in as the caller
#[utoipa::path(post, path = "/v1/sign-in-links", tag = "session", responses((status = CREATED, description = "A link that works once.", body = SignInLink)))]
pub async fn sign_in_link_create(Writing { app, caller, .. }: Writing) -> Answer<SignInLink> {
    let issued = app.fleet.sign_in_link_create(&caller).await?;
    created(SignInLink {
        url: app.site.sign_in_url(issued.secret.reveal()),
        expires_at: issued.key.expires_at,
    })
}
