//! An act, as the audit log has it.

use std::borrow::Cow;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use crate::{
    gate::Act,
    identity::AgentId,
    journal::{Entry, Link},
    mail::Priority,
};

/// Only those parts of an entry are parsed that say what was done.
#[derive(Deserialize)]
pub struct Deed<'a> {
    pub(super) number: i64,
    #[serde(borrow)]
    kind: Cow<'a, str>,
    pub(super) agent: AgentId,
    pub(super) to: Option<AgentId>,
    #[serde(default)]
    pub(super) priority: Priority,
    pub(super) act: Act,
    approval: Option<i64>,
    call: Option<IgnoredAny>,
    parent: Option<IgnoredAny>,
    #[serde(default)]
    pub(super) chain: Vec<AgentId>,
    #[serde(borrow)]
    excerpt: Option<&'a RawValue>,
}

impl<'a> Deed<'a> {
    /// For an agent's message, call, tool call or HTTP request.
    pub fn read(link: &'a Link) -> Option<Self> {
        let deed: Self = serde_json::from_str(&link.text).ok()?;
        matches!(deed.kind.split('.').next(), Some("message" | "call" | "tool" | "http"))
            .then_some(deed)
    }

    pub(super) fn name(&self) -> &str {
        self.act.names.first().map_or("", String::as_str)
    }

    pub(super) fn is_message(&self) -> bool {
        self.kind.starts_with("message.")
    }

    pub(super) fn is_done(&self) -> bool {
        Entry::is_of_deed(&self.kind)
    }

    /// Whether an earlier entry has the same act, from when it was asked for.
    pub(super) fn is_approved(&self) -> bool {
        self.is_done() && self.approval.is_some()
    }

    /// A call's own entry names that call, and the one that it was made under as its parent.
    pub(super) fn is_under_grant(&self) -> bool {
        let is_own = matches!(&*self.kind, "call.started" | "call.escalated");
        self.parent.is_some() || (self.call.is_some() && !is_own)
    }

    /// A message's payload, if the entry has all of it.
    pub(super) fn payload(&self) -> Option<serde_json::Value> {
        serde_json::from_str(&serde_json::from_str::<String>(self.excerpt?.get()).ok()?).ok()
    }
}
