//! Each agent's A2A card.

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use fleetbook_formats::write;
use fleetbook_model::{agent::Agent, refusal::Refusal};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{exchange, fault::Fault};
use crate::{calling, front::Shared, request};

pub async fn card_get(
    State(app): State<Shared>,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Response, Fault> {
    let (caller, _) = request::authenticate(&app, &headers, None).await?;
    let agent = app.fleet.agent_find(&caller, &exchange::addressee(&uri)?.0)?.agent;
    let card = of(&app.site.url(), &agent);
    Ok(cached(&headers, &card.ok_or_else(|| Refusal::AgentNotFound(agent.id.clone()))?))
}

/// `None` for an agent that cannot be called. `base` is this server's URL.
pub fn of(base: &str, agent: &Agent) -> Option<Value> {
    let card = agent.card().filter(|_| agent.is_callable())?;
    Some(write::a2a_served(card, &format!("{base}/a2a/{}", agent.slug)))
}

/// It took a key to read, so only the reader may keep it.
pub fn cached(headers: &HeaderMap, document: &Value) -> Response {
    let text = document.to_string();
    let tag = format!("\"{}\"", hex::encode(&Sha256::digest(&text)[..16]));
    let mut known = calling::text(headers, "if-none-match").unwrap_or_default().split(',');
    let is_known = known.any(|it| [&*tag, "*"].contains(&it.trim().trim_start_matches("W/")));
    let caching = [(header::ETAG, &*tag), (header::CACHE_CONTROL, "private, max-age=60")];
    match is_known {
        true => (StatusCode::NOT_MODIFIED, caching).into_response(),
        false => (caching, [(header::CONTENT_TYPE, "application/json")], text).into_response(),
    }
}
