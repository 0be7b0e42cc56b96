//! Veritas Kanban's agent registry API.

mod envelope;
mod reports;
mod routes;
mod socket;

use axum::{
    extract::Request,
    http::{Method, StatusCode},
    response::{IntoResponse, Response},
};
use envelope::Envelope;
use fleetbook_core::Caller;
use fleetbook_formats::veritas::{
    SPELLING,
    record::{self, Record},
};
use fleetbook_model::{
    discovery::AgentFilter, identity::AgentId, presence::Activity, refusal::Refusal, view::Sighting,
};
use routes::Route;
pub use routes::{below_base, routes};
use serde_json::json;
pub use socket::router as socket_router;

use crate::{failure::Failure, front::App, request};

pub async fn handle(
    app: &App,
    rest: &str,
    request: Request,
    admitted: Result<(), Failure>,
) -> Response {
    let envelope = Envelope::new(app, &request);
    let answer = match admitted {
        Ok(()) => answer(app, rest, request, &envelope).await,
        Err(failure) => Err(failure),
    };
    answer.unwrap_or_else(|failure| envelope.failure(failure, rest.is_empty()))
}

async fn answer(
    app: &App,
    rest: &str,
    request: Request,
    envelope: &Envelope,
) -> Result<Response, Failure> {
    let (parts, body) = request.into_parts();
    if parts.method == Method::OPTIONS {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let (caller, _) = request::authenticate(app, &parts.headers, None).await?;
    if let Some(version) =
        parts.headers.get(envelope::API_VERSION).filter(|version| *version != "v1")
    {
        return Ok(envelope.unsupported_version(version));
    }
    let (route, segment) = Route::find(&parts.method, rest)
        .ok_or_else(|| Failure::no_route(&parts.method, parts.uri.path()))?;
    let segment = request::path_segment(segment)?;
    let id = || AgentId::from(&*segment);
    let body = async || request::json(&request::body_bytes(body).await?);
    let (fleet, everyone) = (&app.fleet, AgentFilter::default());
    let one = |status, sighting: Sighting| envelope.success(status, Record::new(&sighting));
    let many = |found: Vec<Sighting>| {
        envelope.success(StatusCode::OK, found.iter().map(Record::new).collect::<Vec<_>>())
    };
    Ok(match route {
        Route::Register => one(
            StatusCode::CREATED,
            fleet.agent_register(&caller, &body().await?, &SPELLING).await?,
        ),
        Route::Heartbeat => one(
            StatusCode::OK,
            fleet.agent_heartbeat(&caller, id(), &body().await?, &SPELLING).await?,
        ),
        Route::Deregister => {
            fleet.agent_deregister(&caller, id()).await?;
            envelope.success(StatusCode::OK, json!({ "removed": true }))
        }
        Route::Get => one(StatusCode::OK, get(app, &caller, id())?),
        Route::List => match list_filter(parts.uri.query().unwrap_or_default()) {
            Some(filter) => many(find(app, &caller, &filter)?),
            None => many(Vec::new()),
        },
        Route::Capability => {
            let filter = AgentFilter {
                capabilities: vec![segment.to_string()],
                presence: AgentFilter::LIVE.into(),
                ..everyone
            };
            many(find(app, &caller, &filter)?)
        }
        Route::Stats => {
            envelope.success(StatusCode::OK, reports::stats(&find(app, &caller, &everyone)?))
        }
        Route::Health => envelope
            .success(StatusCode::OK, reports::health(&find(app, &caller, &everyone)?, fleet.now())),
    })
}

/// The dialect has no archive, so an archived agent is missing from it.
fn get(app: &App, caller: &Caller, id: AgentId) -> Result<Sighting, Refusal> {
    let sighting = app.fleet.agent_get(caller, &id)?;
    AgentFilter::default()
        .matches(&sighting.agent)
        .then_some(sighting)
        .ok_or(Refusal::AgentNotFound(id))
}

fn find(app: &App, caller: &Caller, filter: &AgentFilter) -> Result<Vec<Sighting>, Refusal> {
    Ok(app.fleet.agent_list(caller, filter, None, usize::MAX)?.sightings)
}

/// `None` if nobody can match: the status is unknown, or given twice.
fn list_filter(query: &str) -> Option<AgentFilter> {
    let mut filter = AgentFilter::default();
    for (name, value) in
        form_urlencoded::parse(query.as_bytes()).filter(|(_, value)| !value.is_empty())
    {
        match (&*name, &*value) {
            ("capability", _) => filter.capabilities.push(value.into_owned()),
            ("status", _) if !filter.presence.is_empty() => return None,
            ("status", record::OFFLINE) => filter.presence = AgentFilter::NOT_LIVE.into(),
            ("status", _) => {
                filter.activity = vec![value.parse::<Activity>().ok()?];
                filter.presence = AgentFilter::LIVE.into();
            }
            _ => {}
        }
    }
    Some(filter)
}
