//! The ways to reach an agent that its card lists.

use std::cmp::Reverse;

use serde_json::Value;

use super::Version;
use crate::json::{items, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    JsonRpc,
    HttpJson,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Interface {
    pub url: String,
    pub binding: Binding,
    pub version: Version,
    pub tenant: Option<String>,
}

/// Those that we speak, from a card of either version: the newer version first, then JSON-RPC.
pub fn interfaces(card: &Value) -> Vec<Interface> {
    let new = items(&card["supportedInterfaces"]).iter().filter_map(|entry| {
        let version = text(&entry["protocolVersion"]).map_or(Some(Version::V1), Version::read);
        interface(entry, "protocolBinding", version?)
    });
    let version = text(&card["protocolVersion"]).and_then(Version::read).unwrap_or(Version::V03);
    let others = items(&card["additionalInterfaces"]).iter();
    let others = others.filter_map(|entry| interface(entry, "transport", version));
    let mut all: Vec<_> = new.chain(interface(card, "preferredTransport", version)).collect();
    all.extend(others);
    all.sort_by_key(|interface| (Reverse(interface.version), interface.binding));
    all
}

fn interface(entry: &Value, binding_key: &str, version: Version) -> Option<Interface> {
    let binding = match text(&entry[binding_key]).map(str::to_uppercase).as_deref() {
        None | Some("JSONRPC") => Binding::JsonRpc,
        Some("HTTP+JSON") => Binding::HttpJson,
        Some(_) => return None,
    };
    let tenant = text(&entry["tenant"]).map(str::to_owned);
    Some(Interface { url: text(&entry["url"])?.to_owned(), binding, version, tenant })
}
