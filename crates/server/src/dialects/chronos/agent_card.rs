//! An agent's columns, read from its card and written to it.

use fleetbook_model::{card::Card, egress, refusal::Refusal};
use serde_json::{Map, Value, json};

use super::{json_text, outbound_auth::Outbound};

pub type Columns = Map<String, Value>;

const CHAT_PATH: &str = "/v1/chat/completions";
const USUAL_TIMEOUT_MS: u64 = 60_000;
/// The card's member for what it has no field for.
pub const KEPT: &str = "chronos";

/// Columns that are a card's fields, and the names of those.
const SHARED: [(&str, &str); 7] = [
    ("name", "name"),
    ("description", "description"),
    ("version", "version"),
    ("allowedTools", "allowedTools"),
    ("autonomous", "autonomous"),
    ("userId", "owner"),
    ("owner", "owner"),
];
const A2A_TEXT: [&str; 3] = ["protocolVersion", "iconUrl", "documentationUrl"];
const A2A_JSON: [&str; 8] = [
    "provider",
    "capabilities",
    "skills",
    "defaultInputModes",
    "defaultOutputModes",
    "interfaces",
    "securitySchemes",
    "security",
];

/// The columns that travel as text.
pub fn json_columns() -> Vec<&'static str> {
    [&A2A_JSON[..], &["allowedTools", "runtimeConfig", "outboundAuth"]].concat()
}

pub fn columns(card: &Card) -> Columns {
    let (written, outbound) = (json!(card), outbound(card));
    let shared = SHARED.map(|(column, field)| (column, written[field].clone()));
    let a2a = A2A_TEXT.into_iter().chain(A2A_JSON).map(|key| (key, written[KEPT][key].clone()));
    let config = [
        ("timeoutMs", json!(card.runtime().timeout_ms)),
        ("healthEndpoint", json!(health_endpoint(card))),
        ("healthTimeoutMs", json!(card.runtime().health_timeout_ms)),
        ("requestHeaders", outbound.headers()),
    ];
    let config: Value = config.into_iter().filter(|(_, value)| !value.is_null()).collect();
    let runtime = [
        ("serviceEndpoint", json!(service_endpoint(card))),
        ("runtimeConfig", card.endpoint().map(|_| config).into()),
        ("outboundAuth", outbound.auth()),
    ];
    let all = shared.into_iter().chain(a2a).chain(runtime);
    all.map(|(column, value)| (column.to_owned(), value)).collect()
}

/// The card of a new agent.
pub fn created(blank: &Card, given: &Columns, owner: &str) -> Result<Value, Refusal> {
    let mut card = json!(blank);
    (card["version"], card["owner"]) = ("1.0.0".into(), owner.into());
    card["autonomous"] = true.into();
    card["runtime"] = json!({ "dialect": "chronos", "timeoutMs": USUAL_TIMEOUT_MS });
    if given.get("serviceEndpoint").is_none_or(Value::is_null) {
        return Err(Refusal::invalid("serviceEndpoint", "is required"));
    }
    write(card, blank, given)
}

pub fn updated(old: &Card, given: &Columns) -> Result<Value, Refusal> {
    write(json!(old), old, given)
}

/// A column that is given as it is shown changes nothing, so a row can be sent back whole, even for
/// a card that says more than a row can.
fn write(mut card: Value, old: &Card, given: &Columns) -> Result<Value, Refusal> {
    let shown = columns(old);
    let changed = |column: &str| given.get(column).filter(|value| **value != shown[column]);
    for (column, field) in SHARED {
        changed(column).into_iter().for_each(|value| card[field] = value.clone());
    }
    let a2a = A2A_TEXT.into_iter().chain(A2A_JSON);
    a2a.filter_map(|key| Some((key, changed(key)?)))
        .for_each(|(key, value)| keep(&mut card, key, value.clone()));

    let (config, auth) = (changed("runtimeConfig"), changed("outboundAuth"));
    if config.is_some_and(|it| !it.is_object() && !it.is_null()) {
        return Err(Refusal::invalid("runtimeConfig", "must be a JSON object"));
    }
    let mut outbound = outbound(old);
    if let Some(config) = config {
        let timeout = Some(config["timeoutMs"].clone()).filter(|it| !it.is_null());
        card["runtime"]["timeoutMs"] = timeout.unwrap_or(USUAL_TIMEOUT_MS.into());
        card["runtime"]["healthTimeoutMs"] = config["healthTimeoutMs"].clone();
        outbound.headers_set(&json_text::read(&config["requestHeaders"]))?;
    }
    auth.into_iter().try_for_each(|auth| outbound.auth_set(auth))?;
    if config.or(auth).is_some() {
        card["runtime"]["auth"] = outbound.list();
        let names = Some(outbound.header_names()).filter(|names| !names.is_empty());
        keep(&mut card, "requestHeaders", names.into());
    }

    let moved = changed("serviceEndpoint").map(base_url).transpose()?;
    let endpoints = old.endpoints.clone().unwrap_or_default();
    match moved {
        Some(url) if old.endpoint().is_some() && old.endpoint() == endpoints.a2a.as_deref() => {
            card["endpoints"]["a2a"] = url.into();
        }
        Some(url) => card["endpoints"]["chat"] = format!("{url}{CHAT_PATH}").into(),
        None => {}
    }
    if moved.is_some() || config.is_some() {
        let own = &config.unwrap_or(&shown["runtimeConfig"])["healthEndpoint"];
        // A card that was written elsewhere with no `health` goes on being probed where calls go.
        let wants_one = endpoints.health.is_some() || old.endpoint().is_none();
        card["endpoints"]["health"] = match own.is_null() || own == "" {
            true => moved.or(service_endpoint(old)).filter(|_| wants_one).into(),
            false => own.clone(),
        };
    }
    Ok(card)
}

pub fn keep(card: &mut Value, key: &str, value: Value) {
    if value.is_null() {
        card.get_mut(KEPT).and_then(|kept| kept.as_object_mut()?.shift_remove(key));
    } else if card[KEPT].is_object() {
        card[KEPT][key] = value;
    } else {
        card[KEPT] = json!({ key: value });
    }
}

fn base_url(given: &Value) -> Result<&str, Refusal> {
    let url = given.as_str().map(|url| url.trim().trim_end_matches('/'));
    let url = url.filter(|url| egress::origin(url).is_some() && !url.contains(['?', '#']));
    let why = "must be an http or https URL with no query";
    url.ok_or_else(|| Refusal::invalid("serviceEndpoint", why))
}

fn service_endpoint(card: &Card) -> Option<&str> {
    card.endpoint().map(|url| url.strip_suffix(CHAT_PATH).unwrap_or(url))
}

fn health_endpoint(card: &Card) -> Option<&str> {
    card.endpoints.as_ref()?.health.as_deref().filter(|url| Some(*url) != service_endpoint(card))
}

fn outbound(card: &Card) -> Outbound {
    let kept = card.other.get(KEPT).unwrap_or(&Value::Null);
    Outbound::of(&card.runtime().auth, &kept["requestHeaders"])
}
