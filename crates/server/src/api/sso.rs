//! Signing a browser in through the identity provider.

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{AppendHeaders, IntoResponse, Response},
};
use cookie::SameSite;
use fleetbook_core::{Error, SignInEnd, SignInStart};
use fleetbook_model::sso::{PendingSignIn, ProviderReply, page_or_home};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    Query,
    extract::{Answer, ok},
    routing::{Routes, routes},
    session::{cookie, session_cookie},
};
use crate::{Site, failure::Failure, front::Shared, request};

pub fn routes() -> Routes {
    routes![self::sso_get, self::sso_start, self::sso_finish]
}

#[derive(Serialize, ToSchema)]
pub struct SsoOffer {
    /// `null` if this server has no single sign-on.
    provider: Option<SsoProvider>,
}

#[derive(Serialize, ToSchema)]
pub struct SsoProvider {
    name: String,
    /// Where a browser starts. It is under the server's public URL, to which the provider returns.
    start_url: String,
}

/// Say whether there is single sign-on
#[utoipa::path(get, path = "/v1/sso", tag = "session", security(()), responses((status = OK, description = "What the sign-in page may offer.", body = SsoOffer)))]
async fn sso_get(State(app): State<Shared>) -> Answer<SsoOffer> {
    let provider = app.fleet.sso_settings().ok().map(|sso| SsoProvider {
        name: sso.name.clone(),
        start_url: format!("{}/v1/sso/start", app.site.url()),
    });
    ok(SsoOffer { provider })
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Start {
    /// The path, on this server, at which the browser ends up.
    page: Option<String>,
}

/// Send a browser to the identity provider
#[utoipa::path(get, path = "/v1/sso/start", tag = "session", security(()), params(Start), responses((status = SEE_OTHER, description = "To the provider, or else to the page, with `#sso_error=CODE`.")))]
async fn sso_start(State(app): State<Shared>, Query(start): Query<Start>) -> Response {
    let (site, page) = (&app.site, page_or_home(start.page.as_deref()));
    match app.fleet.sso_start(&site.sso_callback_url(), page).await {
        Ok(SignInStart { url, ticket }) => {
            redirect(url, vec![ticket_cookie(site, &ticket, PendingSignIn::LIFE.as_secs())])
        }
        Err(error) => redirect(refused(site, page, error), Vec::new()),
    }
}

/// Take a browser back from the identity provider
#[utoipa::path(get, path = "/v1/sso/callback", tag = "session", security(()), params(ProviderReply), responses((status = SEE_OTHER, description = "To the page, with a session's cookie or else with `#sso_error=CODE`.")))]
async fn sso_finish(
    State(app): State<Shared>,
    Query(reply): Query<ProviderReply>,
    headers: HeaderMap,
) -> Response {
    let (site, ticket) = (&app.site, request::cookie_in(&headers, &app.site.ticket_cookie_name()));
    let SignInEnd { page, session } =
        app.fleet.sso_finish(&site.sso_callback_url(), ticket.as_deref(), &reply).await;
    // A reply that answers no sign-in of this browser's must not end the one that is under way.
    let mut cookies = Vec::from_iter(page.as_ref().map(|_| ticket_cookie(site, "", 0)));
    let page = page_or_home(page.as_deref());
    match session {
        // The browser withholds a strict cookie on this redirect, which another site began. But a
        // page is a static file, and sends the cookie with its own requests.
        Ok(issued) => {
            cookies.push(session_cookie(site, &issued));
            redirect(format!("{}{page}", site.url()), cookies)
        }
        Err(error) => redirect(refused(site, page, error), cookies),
    }
}

/// It is lax, since it must come back with a navigation from the provider's site.
fn ticket_cookie(site: &Site, ticket: &str, seconds: u64) -> String {
    cookie(site, (&site.ticket_cookie_name(), ticket), SameSite::Lax, seconds)
}

/// The dashboard puts the code in words, so that no link can make it show a stranger's.
fn refused(site: &Site, page: &str, error: Error) -> String {
    format!("{}{page}#sso_error={}", site.url(), Failure::from(error).code)
}

fn redirect(url: String, cookies: Vec<String>) -> Response {
    let headers = [
        (header::LOCATION, url.as_str()),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    let cookies = AppendHeaders(cookies.into_iter().map(|cookie| (header::SET_COOKIE, cookie)));
    (StatusCode::SEE_OTHER, headers, cookies).into_response()
}
