//! `policy.toml`: how acts are classified, what is never allowed, and where messages go.

mod acts;
mod arguments;
mod breakers;
mod defaults;
mod pattern;
mod routes;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use acts::ActRule;
pub(crate) use arguments::Expression;
pub use arguments::{ArgumentRule, has_other_spelling};
pub use breakers::{Breaker, Meter};
pub use pattern::Pattern;
pub(crate) use pattern::is_loosely_same;
pub use routes::{Route, Target};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    identity::AgentId, input::Field, mission::MissionPolicy, redact::Redaction, settings::duration,
};

const MAX_RULES: usize = 1000;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// What the file says. The built-in rules are added when it is asked, so they are never stored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Policy {
    /// Set while the fleet's only `policy.toml` so far has an error. No agent may then act.
    pub is_unread: bool,
    hard_blocks: HardBlocks,
    acts: Vec<ActRule>,
    routes: Vec<Route>,
    arguments: Vec<ArgumentRule>,
    /// The tools whose arguments the record of a call keeps.
    keep_arguments: Vec<Pattern>,
    /// The agents that a fleet-wide stop leaves running, beside those of the type `monitor`.
    pub monitors: Vec<AgentId>,
    pub breakers: Vec<Breaker>,
    pub redaction: Redaction,
    pub missions: MissionPolicy,
    pub limits: Limits,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct HardBlocks {
    actions: Vec<Pattern>,
    resources: Vec<Pattern>,
}

#[serde_with::serde_as]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Limits {
    /// How many seconds a manager has before the next one up is asked.
    #[serde_as(as = "serde_with::DurationSeconds")]
    #[schema(value_type = u64)]
    pub manager_timeout: Duration,
    /// After how many seconds an approval that nobody has decided expires.
    #[serde_as(as = "serde_with::DurationSeconds")]
    #[schema(value_type = u64)]
    pub approval_timeout: Duration,
    /// After how many seconds a stream sends again what has not been acknowledged.
    #[serde_as(as = "serde_with::DurationSeconds")]
    #[schema(value_type = u64)]
    pub redelivery: Duration,
    /// For how many seconds a message's id is remembered, and it can be replied to.
    #[serde_as(as = "serde_with::DurationSeconds")]
    #[schema(value_type = u64)]
    pub replay_window: Duration,
    /// Over how many seconds of the server's running time an SLA is measured.
    #[serde_as(as = "serde_with::DurationSeconds")]
    #[schema(value_type = u64)]
    pub sla_window: Duration,
    /// For how many seconds an audit entry is kept, however many follow it.
    #[serde_as(as = "serde_with::DurationSeconds")]
    #[schema(value_type = u64)]
    pub audit_window: Duration,
    pub inbox_size: usize,
    pub audit_entries: i64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            manager_timeout: Duration::from_secs(10 * 60),
            approval_timeout: DAY,
            redelivery: Duration::from_secs(30),
            replay_window: 7 * DAY,
            sla_window: DAY,
            audit_window: 7 * DAY,
            inbox_size: 10_000,
            audit_entries: 5_000_000,
        }
    }
}

impl Policy {
    pub fn read(field: &Field) -> Self {
        let mut file = field.object();
        let policy = Self {
            is_unread: false,
            hard_blocks: file.optional("hard_blocks", HardBlocks::read).unwrap_or_default(),
            acts: file.optional("acts", ActRule::read_list).unwrap_or_default(),
            routes: file.optional("routes", Route::read_list).unwrap_or_default(),
            arguments: file.optional("arguments", ArgumentRule::read_list).unwrap_or_default(),
            keep_arguments: file.optional("keep_arguments", Pattern::read_list).unwrap_or_default(),
            monitors: file
                .optional("monitors", |list| list.list(0..=MAX_RULES, AgentId::read))
                .unwrap_or_default(),
            breakers: file.optional("breakers", Breaker::read_list).unwrap_or_default(),
            redaction: file.optional("redaction", Redaction::read).unwrap_or_default(),
            missions: file.optional("missions", MissionPolicy::read).unwrap_or_default(),
            limits: file.optional("limits", Limits::read).unwrap_or_default(),
        };
        file.deny_unknown();
        policy
    }

    /// What is in force when the file has an error. With no good version to keep, the built-in
    /// rules alone could allow what the file is there to forbid.
    pub fn kept(last: Option<&Self>) -> Self {
        last.cloned().unwrap_or_else(|| Self { is_unread: true, ..Self::default() })
    }

    /// The file's rules and the built-in ones together, in the order in which they are tried.
    pub fn whole(&self) -> Self {
        let hard_blocks = HardBlocks {
            actions: self.blocked_actions().cloned().collect(),
            resources: self.blocked_resources().cloned().collect(),
        };
        let (acts, routes) = (self.acts().cloned().collect(), self.routes().cloned().collect());
        Self { hard_blocks, acts, routes, ..self.clone() }
    }

    pub(crate) fn blocked_actions(&self) -> impl Iterator<Item = &Pattern> {
        self.hard_blocks.actions.iter().chain(&defaults::POLICY.hard_blocks.actions)
    }

    pub(crate) fn blocked_resources(&self) -> impl Iterator<Item = &Pattern> {
        self.hard_blocks.resources.iter().chain(&defaults::POLICY.hard_blocks.resources)
    }

    pub(crate) fn acts(&self) -> impl Iterator<Item = &ActRule> {
        self.acts.iter().chain(&defaults::POLICY.acts)
    }

    /// The file's routes replace the built-in ones, but for the last, which takes anything.
    pub(crate) fn routes(&self) -> impl Iterator<Item = &Route> {
        let built_in = &defaults::POLICY.routes;
        let first = if self.routes.is_empty() { 0 } else { built_in.len() - 1 };
        self.routes.iter().chain(&built_in[first..])
    }
}

impl HardBlocks {
    fn read(field: &Field) -> Self {
        let mut table = field.object();
        let blocks = Self {
            actions: table.optional("actions", Pattern::read_list).unwrap_or_default(),
            resources: table.optional("resources", Pattern::read_list).unwrap_or_default(),
        };
        table.deny_unknown();
        blocks
    }
}

impl Limits {
    fn read(field: &Field) -> Self {
        let (mut table, usual) = (field.object(), Self::default());
        let mut span = |key, usual| {
            let given = table.optional(key, |it| duration(it, 1000..=366 * DAY.as_millis() as i64));
            given.map_or(usual, |span| Duration::from_secs(span.as_secs()))
        };
        let limits = Self {
            manager_timeout: span("manager_timeout", usual.manager_timeout),
            approval_timeout: span("approval_timeout", usual.approval_timeout),
            redelivery: span("redelivery", usual.redelivery),
            replay_window: span("replay_window", usual.replay_window),
            sla_window: span("sla_window", usual.sla_window),
            audit_window: span("audit_window", usual.audit_window),
            inbox_size: table
                .optional("inbox_size", |it| it.integer(1..=10_000_000) as usize)
                .unwrap_or(usual.inbox_size),
            audit_entries: table
                .optional("audit_entries", |it| it.integer(100..=10_000_000_000))
                .unwrap_or(usual.audit_entries),
        };
        table.deny_unknown();
        limits
    }
}

fn pointer(field: &Field) -> String {
    let (pointer, is_sound) = field.sound(|field| field.text(1..=200));
    if is_sound && !pointer.starts_with('/') {
        field.refuse("must be a JSON pointer, such as \"/order/total\"");
    }
    pointer
}

/// A list, or a lone value that stands for a list of one.
fn one_or_more<T>(field: &Field, item: impl Fn(&Field) -> T) -> Vec<T> {
    match field.value().is_some_and(|value| value.is_string()) {
        true => vec![item(field)],
        false => field.list(0..=MAX_RULES, item),
    }
}
