//! Agentic Resource Discovery: a catalogue of the agents' cards, and a search of it.

use std::{collections::HashMap, sync::Arc};

use axum::{
    Json,
    extract::{Request, State},
    http::HeaderMap,
    response::{IntoResponse, Response},
};
use fleetbook_core::Caller;
use fleetbook_model::{
    agent::Agent,
    input::{self, Field},
    presence::Standing,
    search::{HitKind, Search},
};
use serde_json::{Value, json};
use url::Url;

use super::{card, fault::status_name};
use crate::{
    failure::Failure,
    front::{App, Shared},
    request,
};

/// How many of the best matches are filtered and paged.
const MAX_HITS: usize = 1000;
const USUAL_PAGE: usize = 10;
const MAX_PAGE: i64 = 100;

/// A failure in ARD's words.
pub struct Fault(Failure);

impl<T: Into<Failure>> From<T> for Fault {
    fn from(failure: T) -> Self {
        Self(failure.into())
    }
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        let Self(failure) = self;
        let code = match failure.status.is_server_error() {
            true => "INTERNAL_ERROR",
            false => status_name(failure.status),
        };
        let body = json!({ "errorCode": code, "message": failure.detail });
        (failure.status, failure.headers(), Json(body)).into_response()
    }
}

pub async fn catalogue(State(app): State<Shared>, headers: HeaderMap) -> Result<Response, Fault> {
    let (caller, _) = request::authenticate(&app, &headers, None).await?;
    let publisher = Publisher::of(&app);
    let registry = json!({
        "identifier": format!("urn:air:{}:registry:fleetbook", publisher.domain),
        "displayName": "Fleetbook",
        "type": "application/ai-registry+json",
        "url": publisher.registry(),
    });
    let agents = listed(&app, &caller)?;
    let entries: Vec<_> =
        agents.iter().filter_map(|it| publisher.entry(it)).chain([registry]).collect();
    let host = json!({ "displayName": "Fleetbook" });
    Ok(card::cached(&headers, &json!({ "specVersion": "1.0", "host": host, "entries": entries })))
}

pub async fn search(State(app): State<Shared>, request: Request) -> Result<Json<Value>, Fault> {
    let (parts, body) = request.into_parts();
    let (caller, _) = request::authenticate(&app, &parts.headers, None).await?;
    let body = request::json(&request::body_bytes(body).await?)?;
    let Question { text, filter, size, skipped } = input::read_request(&body, Question::read)?;
    let search = Search { text, kinds: vec![HitKind::Agent], limit: MAX_HITS, ..Search::default() };
    let (mut hits, _) = app.fleet.search(&caller, search).await?;
    hits.sort_by(|one, other| other.score.total_cmp(&one.score));

    let (publisher, agents) = (Publisher::of(&app), listed(&app, &caller)?);
    let agents: HashMap<&str, _> = agents.iter().map(|agent| (&*agent.id, agent)).collect();
    let found = hits.iter().filter_map(|hit| {
        let mut entry = publisher.entry(agents.get(&*hit.id)?)?;
        entry["score"] = ((hit.score * 100.0).round() as u8).into();
        entry["source"] = publisher.registry().into();
        filter.iter().all(|(path, any)| publisher.has(&entry, path, any)).then_some(entry)
    });
    let mut found = found.skip(skipped);
    let mut reply = json!({ "results": found.by_ref().take(size).collect::<Vec<_>>() });
    if found.next().is_some() {
        reply["pageToken"] = (skipped + size).to_string().into();
    }
    Ok(Json(reply))
}

fn listed(app: &App, caller: &Caller) -> Result<Vec<Arc<Agent>>, Fault> {
    let mut agents = app.fleet.callable_list(caller)?;
    agents.retain(|agent| agent.standing != Standing::Disabled);
    Ok(agents)
}

struct Question {
    text: String,
    /// Each dotted path, and the values of which it must have one.
    filter: Vec<(String, Vec<Value>)>,
    size: usize,
    skipped: usize,
}

impl Question {
    fn read(body: &Field) -> Self {
        let constraint = |path: &str, field: &Field| {
            let any = match field.value().is_some_and(Value::is_array) {
                true => field.list(0..=100, |it| it.value().cloned().unwrap_or_default()),
                false => field.value().into_iter().cloned().collect(),
            };
            if any.iter().any(|value| value.is_object() || value.is_array()) {
                field.refuse("must be a plain value, or a list of them");
            }
            (path.to_owned(), any)
        };
        let mut body = body.object();
        let (text, filter) = body.required("query", |query| {
            let mut query = query.object();
            let text = query.required("text", |it| it.trimmed(1..=Search::MAX_TEXT));
            (text, query.nullable("filter", |it| it.members(constraint)).unwrap_or_default())
        });
        let size = body.nullable("pageSize", |it| it.integer(1..=MAX_PAGE) as usize);
        let skipped = body.nullable("pageToken", |token| {
            token.text(1..=100).parse().unwrap_or_else(|_| {
                token.refuse("must be the `pageToken` of the page before");
                0
            })
        });
        Self { text, filter, size: size.unwrap_or(USUAL_PAGE), skipped: skipped.unwrap_or(0) }
    }
}

struct Publisher {
    base: String,
    domain: String,
}

impl Publisher {
    fn of(app: &App) -> Self {
        let base = app.site.url();
        // An identifier needs a full domain name, which a server at an address lacks.
        let url = Url::parse(&base).ok();
        let domain = url.as_ref().and_then(Url::domain).filter(|domain| domain.contains('.'));
        Self { domain: domain.unwrap_or("fleetbook.localhost").to_owned(), base }
    }

    fn registry(&self) -> String {
        format!("{}/ard", self.base)
    }

    fn entry(&self, agent: &Agent) -> Option<Value> {
        let card = card::of(&self.base, agent)?;
        let skills = card["skills"].as_array()?;
        let all = |key: &str| {
            let mut distinct = Vec::new();
            for value in skills.iter().filter_map(|skill| skill[key].as_array()).flatten() {
                distinct.extend((!distinct.contains(&value)).then_some(value));
            }
            distinct
        };
        let mut entry = json!({
            "identifier": format!("urn:air:{}:agent:{}", self.domain, agent.slug),
            "displayName": card["name"],
            "type": "application/a2a-agent-card+json",
            "url": format!("{}/a2a/{}/.well-known/agent-card.json", self.base, agent.slug),
            "description": card["description"],
            "version": card["version"],
            "tags": all("tags"),
            "capabilities": skills.iter().map(|skill| &skill["id"]).collect::<Vec<_>>(),
        });
        // The schema takes two to five.
        let examples = all("examples");
        if examples.len() >= 2 {
            entry["representativeQueries"] = json!(examples[..examples.len().min(5)]);
        }
        Some(entry)
    }

    fn has(&self, entry: &Value, path: &str, any: &[Value]) -> bool {
        match path.split('.').fold(entry, |value, key| &value[key]) {
            _ if path == "publisher" => any.iter().any(|value| *value == self.domain),
            Value::Array(values) => values.iter().any(|value| any.contains(value)),
            value => any.contains(value),
        }
    }
}
