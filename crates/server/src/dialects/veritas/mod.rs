//! Veritas Kanban's agent registry API.
//!
//! Its fixed path words match in any case, and its ids are free text, so it routes by itself.

mod envelope;
mod record;
mod reports;
mod socket;

use axum::{
    extract::Request,
    http::{Method, StatusCode},
    response::{IntoResponse, Response},
};
use envelope::Envelope;
use fleetbook_core::Caller;
use fleetbook_model::{
    discovery::AgentFilter, identity::AgentId, presence::Activity, refusal::Refusal,
    report::Spelling, view::Sighting,
};
use record::Record;
use serde_json::json;
pub use socket::router as socket_router;

use crate::{failure::Failure, front::App, request};

const BASES: [&str; 2] = ["/api/agents/register", "/api/v1/agents/register"];

const SPELLING: Spelling = Spelling {
    activity: "status",
    task_id: "currentTaskId",
    task_title: "currentTaskTitle",
    manifest: "providerRuntimeManifest",
    session_key: "sessionKey",
    instance: None,
    max_id_length: 50,
    allows_shorthand: false,
};

/// What follows one of the API's bases in `path`, if it is under one.
pub fn below_base(path: &str) -> Option<&str> {
    BASES.iter().find_map(|base| {
        let (start, rest) = path.split_at_checked(base.len())?;
        (start.eq_ignore_ascii_case(base) && (rest.is_empty() || rest.starts_with('/')))
            .then_some(rest)
    })
}

enum Route {
    List,
    Stats,
    Health,
    Capability(String),
    Get(AgentId),
    Register,
    Heartbeat(AgentId),
    Deregister(AgentId),
}

impl Route {
    fn find(method: &Method, rest: &str) -> Result<Option<Self>, Failure> {
        let is = str::eq_ignore_ascii_case;
        let id = |segment| request::path_segment(segment).map(|id| AgentId::from(&*id));
        let method = if method == Method::HEAD { &Method::GET } else { method };
        let mut segments = rest.splitn(3, '/').skip(1);
        Ok(Some(match (method, segments.next(), segments.next()) {
            (&Method::GET, None, _) => Self::List,
            (&Method::POST, None, _) => Self::Register,
            (&Method::GET, Some(word), None) if is(word, "stats") => Self::Stats,
            (&Method::GET, Some(word), None) if is(word, "health") => Self::Health,
            (&Method::GET, Some(agent), None) => Self::Get(id(agent)?),
            (&Method::DELETE, Some(agent), None) => Self::Deregister(id(agent)?),
            (&Method::POST, Some(agent), Some(word)) if is(word, "heartbeat") => {
                Self::Heartbeat(id(agent)?)
            }
            (&Method::GET, Some(word), Some(name))
                if is(word, "capabilities") && !name.contains('/') =>
            {
                Self::Capability(request::path_segment(name)?.into_owned())
            }
            _ => return Ok(None),
        }))
    }
}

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
    let route = Route::find(&parts.method, rest)?
        .ok_or_else(|| Failure::no_route(&parts.method, parts.uri.path()))?;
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
        Route::Heartbeat(id) => one(
            StatusCode::OK,
            fleet.agent_heartbeat(&caller, id, &body().await?, &SPELLING).await?,
        ),
        Route::Deregister(id) => {
            fleet.agent_deregister(&caller, id).await?;
            envelope.success(StatusCode::OK, json!({ "removed": true }))
        }
        Route::Get(id) => one(StatusCode::OK, get(app, &caller, id)?),
        Route::List => match list_filter(parts.uri.query().unwrap_or_default()) {
            Some(filter) => many(find(app, &caller, &filter)?),
            None => many(Vec::new()),
        },
        Route::Capability(name) => {
            let filter = AgentFilter {
                capabilities: vec![name],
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
