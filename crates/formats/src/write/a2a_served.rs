//! The A2A card under which Fleetbook itself serves an agent, for clients of both 0.3 and 1.0.

use fleetbook_model::{
    card::{Card, Format},
    egress,
};
use serde_json::{Value, json};

use super::a2a::{basics, skills};
use crate::agents::TOOLS_EXTENSION;

/// `url` is where Fleetbook serves it. Of the agent's own card only what describes it is taken, so
/// that none of its addresses, security schemes or signatures is passed on. The same goes
/// for the columns that it was given through Chronos's API, which come first.
pub fn a2a_served(card: &Card, url: &str) -> Value {
    let own = card.original.as_ref().filter(|original| original.format == Format::A2a);
    let columns = card.other.get("chronos").unwrap_or(&Value::Null);
    let own = |key| columns.get(key).or_else(|| own?.fields.get(key)).unwrap_or(&Value::Null);
    let modes = |key| texts(own(key)).unwrap_or(json!(["text/plain"]));
    let mut served = basics(card);
    let told: Vec<_> = items(own("skills")).filter_map(skill).collect();
    let description = served["description"].as_str().unwrap_or_default();
    served["skills"] = if told.is_empty() { skills(card, description) } else { told }.into();
    served["defaultInputModes"] = modes("defaultInputModes");
    served["defaultOutputModes"] = modes("defaultOutputModes");
    served["capabilities"] = json!({ "streaming": true, "pushNotifications": false });

    let endpoints = card.endpoints.iter().flat_map(|it| [it.chat.as_deref(), it.a2a.as_deref()]);
    let origins: Vec<_> = endpoints.flatten().filter_map(egress::origin).collect();
    let is_own = |uri| egress::origin(uri).is_some_and(|origin| origins.contains(&origin));
    let link = |value| text(value).filter(|uri| egress::origin(uri).is_some() && !is_own(uri));
    for key in ["iconUrl", "documentationUrl"] {
        link(&columns[key]).into_iter().for_each(|uri| served[key] = uri.into());
    }
    let provider = &columns["provider"];
    if let Some(organization) = text(&provider["organization"]).or(text(provider)) {
        // A provider must have a URL.
        let uri = link(&provider["url"]).unwrap_or(url);
        served["provider"] = json!({ "organization": organization, "url": uri });
    }
    let extensions = items(&own("capabilities")["extensions"]).filter_map(|extension| {
        let uri = text(&extension["uri"]).filter(|uri| *uri != TOOLS_EXTENSION)?;
        (!is_own(uri)).then(|| json!({ "uri": uri, "required": extension["required"] == true }))
    });
    let extensions: Vec<_> = extensions.collect();
    redirect(&mut served, &origins, url);
    if !extensions.is_empty() {
        served["capabilities"]["extensions"] = extensions.into();
    }

    let interface = |binding, version| json!({ "url": url, "protocolBinding": binding, "protocolVersion": version });
    served["supportedInterfaces"] = json!([
        interface("JSONRPC", "1.0"),
        interface("HTTP+JSON", "1.0"),
        interface("JSONRPC", "0.3"),
    ]);
    (served["url"], served["preferredTransport"]) = (url.into(), "JSONRPC".into());
    served["protocolVersion"] = "0.3.0".into();
    let scheme = json!({ "scheme": "bearer" });
    served["securitySchemes"] = json!({
        "fleetbook": { "type": "http", "scheme": "bearer", "httpAuthSecurityScheme": scheme },
    });
    // The least role that may call. The official SDK drops a requirement whose list is empty.
    served["security"] = json!([{ "fleetbook": ["caller"] }]);
    served["securityRequirements"] =
        json!([{ "schemes": { "fleetbook": { "list": ["caller"] } } }]);
    served
}

/// With every member that a skill must have.
fn skill(own: &Value) -> Option<Value> {
    let id = text(&own["id"]).or(text(&own["name"]))?;
    let name = text(&own["name"]).unwrap_or(id);
    let mut skill = json!({
        "id": id,
        "name": name,
        "description": text(&own["description"]).unwrap_or(name),
        "tags": [id],
    });
    for key in ["tags", "examples", "inputModes", "outputModes"] {
        if let Some(texts) = texts(&own[key]) {
            skill[key] = texts;
        }
    }
    Some(skill)
}

/// Puts `url` wherever prose names an address at one of `origins`.
fn redirect(value: &mut Value, origins: &[String], url: &str) {
    match value {
        Value::String(text) if text.contains("://") => {
            let is_break = |it: char| it.is_whitespace() || "()<>\"'`,".contains(it);
            let pieces = text.split_inclusive(is_break).flat_map(|piece| {
                let (word, gap) = piece.split_at(piece.trim_end_matches(is_break).len());
                let (word, stop) = word.split_at(word.trim_end_matches(['.', ';']).len());
                let is_own = egress::origin(word).is_some_and(|origin| origins.contains(&origin));
                [if is_own { url } else { word }, stop, gap]
            });
            *text = pieces.collect();
        }
        Value::Array(items) => items.iter_mut().for_each(|it| redirect(it, origins, url)),
        Value::Object(members) => members.values_mut().for_each(|it| redirect(it, origins, url)),
        _ => {}
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// The texts in a list, unless it has none.
fn texts(list: &Value) -> Option<Value> {
    let texts: Vec<_> = items(list).filter_map(text).collect();
    (!texts.is_empty()).then(|| texts.into())
}
