//! Sub-agents: their names, and the cards that keep them below their spawner.

use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    agent::{Agent, Origin},
    authority::{Authority, ToolPattern},
    card::{AgentRole, Card, Org},
    identity::AgentId,
    input,
    presence::{Activity, PresenceState},
    refusal::Refusal,
    report,
    settings::SPAWN_TTL_SECONDS,
    time::Timestamp,
};

/// How many unfinished sub-agents one agent may have.
pub const MAX_SUB_AGENTS: usize = 100;
/// How many levels of sub-agents may stand below one agent.
pub const MAX_DEPTH: usize = 3;

/// Asks for a sub-agent. What is left out defaults to the least authority.
#[derive(Debug, Clone, Default, ToSchema)]
pub struct SpawnRequest {
    /// Defaults to `specialist`.
    pub role: Option<AgentRole>,
    pub model: Option<String>,
    #[schema(required = false)]
    pub capabilities: Vec<String>,
    pub task_id: Option<String>,
    pub task_title: Option<String>,
    /// Refused if it is more than the spawner's. The spawner's prohibitions are added.
    #[schema(required = false)]
    pub authority: Authority,
    #[schema(required = false)]
    pub allowed_tools: Vec<ToolPattern>,
    /// How long the key lasts. Defaults to the fleet's setting.
    pub ttl_seconds: Option<u64>,
    /// The agent that an operator spawns for. An `agent` key spawns for its own agent.
    pub spawner: Option<AgentId>,
}

impl SpawnRequest {
    pub fn read(body: &Value) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let mut object = field.object();
            let request = Self {
                role: object.nullable("role", |role| role.word()),
                model: object.nullable("model", report::model),
                capabilities: object
                    .nullable("capabilities", |list| list.list(0..=100, report::capability_name))
                    .unwrap_or_default(),
                task_id: object.optional("task_id", report::task_id).flatten(),
                task_title: object.optional("task_title", report::task_title).flatten(),
                authority: object.nullable("authority", Authority::read).unwrap_or_default(),
                allowed_tools: object
                    .nullable("allowed_tools", ToolPattern::read_list)
                    .unwrap_or_default(),
                ttl_seconds: object
                    .nullable("ttl_seconds", |ttl| ttl.integer(SPAWN_TTL_SECONDS).unsigned_abs()),
                spawner: object.nullable("spawner", |id| id.text(1..=usize::MAX).as_str().into()),
            };
            object.deny_unknown();
            request
        })
    }

    /// The card of the sub-agent `id`. With no `spawner`, an operator vouches for it.
    pub fn card(&self, id: &AgentId, spawner: Option<&Agent>) -> Result<Card, Refusal> {
        let asked = Card {
            id: id.clone(),
            name: id.to_string(),
            role: Some(self.role.unwrap_or(AgentRole::Specialist).to_string()),
            model: self.model.clone(),
            org: Org { reports_to: spawner.map(|agent| agent.id.clone()), ..Org::default() },
            capabilities: self.capabilities.clone(),
            authority: self.authority.clone(),
            allowed_tools: Some(self.allowed_tools.clone()),
            ..Card::default()
        };
        let Some(spawner) = spawner else { return Ok(asked) };
        let limit = spawning_card(spawner)?;
        let card = within(&asked, Some(limit));
        let (wanted, granted) = (&asked.authority, &card.authority);
        let excess = [
            (
                "maxAutonomousDollars",
                wanted.max_autonomous_dollars.micros() != granted.max_autonomous_dollars.micros(),
            ),
            ("maxRiskTier", wanted.max_risk_tier != granted.max_risk_tier),
            ("canModify", wanted.can_modify != granted.can_modify),
            ("allowed_tools", asked.allowed_tools != card.allowed_tools),
        ];
        match excess.into_iter().find(|(_, exceeds)| *exceeds) {
            Some((field, _)) => Err(Refusal::ExceedsSpawner { field, spawner: spawner.id.clone() }),
            None => Ok(card),
        }
    }
}

/// The card under which `agent` may spawn. What its profile claims does not count.
pub fn spawning_card(agent: &Agent) -> Result<&Card, Refusal> {
    agent
        .card()
        .filter(|card| card.may_spawn())
        .ok_or_else(|| Refusal::MayNotSpawn(agent.id.clone()))
}

/// A sub-agent's card, cut down to what its spawner's card allows now.
pub fn within(card: &Card, spawner: Option<&Card>) -> Card {
    let nothing = Card::default();
    let spawner = spawner.unwrap_or(&nothing);
    Card {
        team: spawner.team.clone(),
        authority: card.authority.within(&spawner.authority),
        allowed_tools: Some(ToolPattern::common(card.allowed_tools(), spawner.allowed_tools())),
        may_spawn: Some(card.may_spawn() && spawner.may_spawn()),
        ..card.clone()
    }
}

/// The name at `position` in the sequence: the roster, then the roster with `-2`, and so on.
pub fn name_at(roster: &[String], position: usize) -> AgentId {
    let name = &roster[position % roster.len()];
    match position / roster.len() {
        0 => name.as_str().into(),
        round => format!("{name}-{}", round + 1).as_str().into(),
    }
}

/// Whether a sub-agent with time left is working, or has yet to report.
pub fn is_unfinished(agent: &Agent, now: Timestamp) -> bool {
    matches!(agent.origin, Some(Origin::Spawn { expires_at, .. }) if now < expires_at)
        && (is_working(agent) || agent.presence.state == PresenceState::Unseen)
}

fn is_working(agent: &Agent) -> bool {
    agent.presence.is_live() && agent.activity != Activity::Idle
}

/// Whether a new sub-agent of `spawner` may take the name of `holder`, who is then removed with
/// everyone `below` it.
///
/// The sequence only comes back to a name after it has been started again. Even then, a
/// sub-agent with time left keeps its name while it or anyone below it works, and against
/// another spawner.
pub fn yields_name<'a>(
    holder: &Agent,
    mut below: impl Iterator<Item = &'a Agent>,
    spawner: Option<&AgentId>,
    now: Timestamp,
) -> bool {
    let Some(Origin::Spawn { by, expires_at }) = &holder.origin else { return false };
    let is_ours = spawner.is_none() || spawner == by.as_ref();
    *expires_at <= now || (is_ours && !is_working(holder) && !below.any(is_working))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::subsequence, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    fn any_card() -> impl Strategy<Value = Card> {
        let names = || subsequence(vec!["a", "b", "c"], 0..=3);
        let tools = subsequence(vec!["git.*", "git.log", "git.push", "github.*", "web.get"], 0..=5);
        let risk = prop::sample::select(vec!["low", "medium", "high", "critical"]);
        (-1..5i64, risk, names(), names(), tools, any::<bool>()).prop_map(|(dollars, risk, can, cannot, tools, spawn)| {
            let authority = json!({"maxAutonomousDollars": dollars, "maxRiskTier": risk, "canModify": can,
                                   "cannotModify": cannot, "requiresApprovalFor": cannot});
            let card = json!({"id": "x", "authority": authority, "allowedTools": tools, "maySpawn": spawn});
            input::read(&card, Card::read).0.unwrap()
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_sub_agent_has_no_more_than_it_asked_for_or_its_spawner_has(asked in any_card(), spawner in any_card()) {
            let card = within(&asked, Some(&spawner));
            for limit in [&asked, &spawner] {
                let (own, most) = (&card.authority, &limit.authority);
                prop_assert!(own.max_autonomous_dollars <= most.max_autonomous_dollars);
                prop_assert!(own.max_risk_tier <= most.max_risk_tier);
                prop_assert!(own.can_modify.iter().all(|name| most.can_modify.contains(name)));
                prop_assert!(most.cannot_modify.iter().all(|name| own.cannot_modify.contains(name)));
                prop_assert!(most.requires_approval_for.iter().all(|name| own.requires_approval_for.contains(name)));
                prop_assert!(card.allowed_tools().iter().all(|tool| limit.allowed_tools().iter().any(|allowed| allowed.covers(tool))));
                prop_assert!(!card.may_spawn() || limit.may_spawn());
            }
            prop_assert_eq!(&within(&card, Some(&spawner)), &card);
        }
    }

    #[test]
    fn the_sequence_goes_on_after_the_roster_ends() {
        let roster = ["Ash".to_owned(), "Elm".to_owned()];
        let names: Vec<_> = (0..5).map(|position| name_at(&roster, position).to_string()).collect();
        assert_eq!(names, ["Ash", "Elm", "Ash-2", "Elm-2", "Ash-3"]);
    }
}
