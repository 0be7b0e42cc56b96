//! Tells a client where to get an access token: RFC 9728's metadata, and the challenge that leads to it.

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderValue, Uri},
    routing::get,
};
use serde_json::{Value, json};

use crate::{
    failure::Failure,
    front::{App, Shared},
};

const METADATA: &str = "/.well-known/oauth-protected-resource";

pub fn router() -> Router<Shared> {
    Router::new()
        .route(METADATA, get(metadata))
        .route(&format!("{METADATA}/{{*path}}"), get(metadata))
}

async fn metadata(State(app): State<Shared>, uri: Uri) -> Result<Json<Value>, Failure> {
    let sso = app.fleet.sso_settings()?;
    let mut document = json!({
        "resource": app.site.url() + uri.path().strip_prefix(METADATA).unwrap_or_default(),
        "resource_name": "Fleetbook",
        "authorization_servers": [sso.issuer],
        "bearer_methods_supported": ["header"],
    });
    if !sso.token_scopes.is_empty() {
        document["scopes_supported"] = json!(sso.token_scopes);
    }
    Ok(Json(document))
}

/// The `WWW-Authenticate` for a 401 at `path`, if tokens are accepted.
pub fn challenge(app: &App, path: &str, had_token: bool) -> Option<HeaderValue> {
    let sso = app.fleet.sso_settings().ok()?;
    // A client must discard metadata whose resource is not the URL that it asked for.
    let is_resource = path != "/" && !path.contains(['"', '\\']);
    let (url, below) = (app.site.url(), if is_resource { path } else { "" });
    let mut challenge = format!("Bearer resource_metadata=\"{url}{METADATA}{below}\"");
    if !sso.token_scopes.is_empty() {
        challenge += &format!(", scope=\"{}\"", sso.token_scopes.join(" "));
    }
    if had_token {
        challenge += ", error=\"invalid_token\"";
    }
    challenge.try_into().ok()
}
