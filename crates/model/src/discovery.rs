//! Which agents a query finds.

use crate::{
    agent::Agent,
    card::Card,
    manifest::RuntimeNeeds,
    presence::{Activity, PresenceState},
};

/// An agent must pass every part. An empty part passes everyone.
#[derive(Debug, Clone, Default)]
pub struct AgentFilter {
    /// Any one of these.
    pub presence: Vec<PresenceState>,
    /// Any one of these.
    pub activity: Vec<Activity>,
    /// All of these: whole names, in any case.
    pub capabilities: Vec<String>,
    pub role: Option<String>,
    pub team: Option<String>,
    pub tier: Option<String>,
    pub domain: Option<String>,
    /// All of these.
    pub tags: Vec<String>,
    /// Met only by the manifest of a live agent, never by what its profile or card claims.
    pub runtime: RuntimeNeeds,
    pub include_archived: bool,
}

/// The form under which capability names are compared and indexed.
pub fn fold_case(name: &str) -> String {
    name.to_lowercase()
}

pub fn is_same_name(left: &str, right: &str) -> bool {
    left.eq_ignore_ascii_case(right)
        || (!(left.is_ascii() && right.is_ascii()) && fold_case(left) == fold_case(right))
}

impl AgentFilter {
    pub const LIVE: [PresenceState; 2] = [PresenceState::Alive, PresenceState::Unconfirmed];
    pub const NOT_LIVE: [PresenceState; 2] = [PresenceState::Unseen, PresenceState::Lapsed];

    pub fn matches(&self, agent: &Agent) -> bool {
        self.matches_with(agent, &self.capabilities)
    }

    /// For an agent that an index has found by the first capability.
    pub fn matches_but_first_capability(&self, agent: &Agent) -> bool {
        self.matches_with(agent, self.capabilities.get(1..).unwrap_or_default())
    }

    fn matches_with(&self, agent: &Agent, capabilities: &[String]) -> bool {
        let is = |wanted: &Option<String>, actual: fn(&Agent) -> Option<&str>| {
            wanted.iter().all(|wanted| actual(agent).is_some_and(|own| is_same_name(wanted, own)))
        };
        let has = |wanted: &String| agent.capabilities().any(|name| is_same_name(wanted, name));
        let lists = |list: fn(&Card) -> &[String], wanted: &String| {
            agent.card().into_iter().flat_map(list).any(|name| is_same_name(wanted, name))
        };
        (self.include_archived || agent.archived_at.is_none())
            && (self.presence.is_empty() || self.presence.contains(&agent.presence.state))
            && (self.activity.is_empty() || self.activity.contains(&agent.activity))
            && is(&self.role, Agent::role)
            && is(&self.team, Agent::team)
            && is(&self.tier, Agent::tier)
            && self.domain.iter().all(|domain| lists(|card| &card.domains, domain))
            && self.tags.iter().all(|tag| lists(|card| &card.tags, tag))
            && capabilities.iter().all(has)
            && self.runtime_warnings(agent).is_some()
    }

    /// `None` if the agent's runtime does not meet the filter; otherwise the caveats.
    pub fn runtime_warnings(&self, agent: &Agent) -> Option<Vec<String>> {
        if self.runtime.is_empty() {
            return Some(Vec::new());
        }
        let profile = agent.profile.as_ref().filter(|_| agent.presence.is_live())?;
        profile.manifest.as_ref()?.meets(&self.runtime)
    }
}
