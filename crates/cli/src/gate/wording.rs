//! Phrases that several of these commands share.

use fleetbook_model::{gate::Act, identity::AgentId};
use serde_json::Value;

use crate::text::{self, indented};

/// Who gets a message, or is asked about one.
pub fn recipients(agents: &[AgentId], has_human: bool) -> String {
    let agents = agents.iter().map(|id| format!("`{id}`"));
    text::list(agents.chain(has_human.then(|| "a human".to_owned())))
}

/// Who is asked for an approval.
pub fn asked(manager: Option<&AgentId>) -> String {
    manager.map_or("a human".to_owned(), |id| format!("`{id}`"))
}

/// An act as the gate read it.
pub fn act(act: &Act) -> String {
    let parts = [
        Some(act.names.join(" / ")),
        Some(format!("{} risk", act.risk)),
        act.amount_usd.map(|amount| amount.to_string()),
        (!act.modifies.is_empty()).then(|| format!("modifies {}", act.modifies.join(" and "))),
    ];
    text::list(parts.into_iter().flatten())
}

/// The whole of a payload, set in, or nothing if there is none.
pub fn payload(payload: &Value) -> String {
    if payload.is_null() { String::new() } else { indented(&format!("{payload:#}")) }
}
