//! The bounds under which an agent acts while it serves a call.

use std::{borrow::Cow, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{CallSettings, Terms};
use crate::{
    agent::Agent,
    authority::{Authority, MoneyCeiling, RiskTier, ToolPattern},
    card::{Card, Runtime},
    identity::AgentId,
    key::Key,
    mission::Assignment,
    time::Timestamp,
};

/// It only ever takes away: its holder's card applies as well.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Grant {
    /// The agents whose calls led here, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chain: Vec<AgentId>,
    /// How many calls deep its holder may delegate.
    pub depth: usize,
    pub deadline: Timestamp,
    pub max_usd: Option<MoneyCeiling>,
    pub max_risk: Option<RiskTier>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cannot_modify: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requires_approval_for: Vec<String>,
    pub tools: Option<Vec<ToolPattern>>,
    pub mission: Option<Arc<Assignment>>,
    /// If its call was made with a team's key: the teams that its holder sees, beside its own.
    pub teams: Option<Vec<String>>,
}

impl Grant {
    /// The grant for a call to the holder of `card` that starts `now`. `asker` makes it under
    /// `parent`. With no asker it is made by a key that has no ceilings.
    pub fn new(
        asker: Option<&Agent>,
        parent: Option<&Self>,
        card: &Card,
        terms: &Terms,
        usual: &CallSettings,
        now: Timestamp,
    ) -> Self {
        let limit = asker.map(|asker| Self::authority_under(parent, asker));
        let above = parent.into_iter().flat_map(|parent| &parent.chain);
        let depth = parent.map_or(usual.max_depth, |parent| parent.depth).saturating_sub(1);
        let timeout = card.runtime().timeout_ms.map_or(usual.timeout, Duration::from_millis);
        let deadline =
            now + terms.timeout_ms.map(Duration::from_millis).map_or(timeout, |it| it.min(timeout));
        let money = limit.as_ref().map(|it| it.max_autonomous_dollars);
        let risk = limit.as_ref().map(|it| it.max_risk_tier);
        let Authority { cannot_modify, requires_approval_for, .. } =
            limit.unwrap_or_default().into_owned();
        Self {
            chain: above.chain(asker.map(|asker| &asker.id)).cloned().collect(),
            depth: terms.max_depth.map_or(depth, |most| most.min(depth)),
            deadline: parent.map_or(deadline, |parent| parent.deadline.min(deadline)),
            max_usd: money.into_iter().chain(terms.max_usd.map(Into::into)).min(),
            max_risk: risk.into_iter().chain(terms.max_risk).min(),
            cannot_modify,
            requires_approval_for,
            tools: terms.tools.clone(),
            mission: parent.and_then(|parent| parent.mission.clone()),
            teams: parent.and_then(|parent| parent.teams.clone()),
        }
    }

    /// What the dispatcher calls under. It takes nothing away, and lasts as long as any call may.
    pub fn of_dispatcher(assignment: Assignment, usual: &CallSettings, now: Timestamp) -> Self {
        Self {
            chain: Vec::new(),
            depth: usual.max_depth,
            deadline: now + Duration::from_millis(Runtime::MILLIS.end().unsigned_abs()),
            max_usd: None,
            max_risk: None,
            cannot_modify: Vec::new(),
            requires_approval_for: Vec::new(),
            tools: None,
            mission: Some(assignment.into()),
            teams: None,
        }
    }

    /// It neither outlives the key that its call is made with, nor sees more.
    pub fn within(self, key: Option<&Key>) -> Self {
        let end = key.and_then(|key| key.expires_at);
        let teams = key.and_then(|key| key.teams.clone()).or(self.teams);
        Self { deadline: end.map_or(self.deadline, |end| end.min(self.deadline)), teams, ..self }
    }

    /// What `agent` may do alone under `grant`. What it may modify is its card's to say, since an
    /// agent delegates what it cannot do itself.
    pub fn authority_under<'a>(grant: Option<&Self>, agent: &'a Agent) -> Cow<'a, Authority> {
        let own = agent.card().map(|card| Cow::Borrowed(&card.authority)).unwrap_or_default();
        let Some(grant) = grant else { return own };
        Cow::Owned(own.within(&Authority {
            max_autonomous_dollars: grant.max_usd.unwrap_or(own.max_autonomous_dollars),
            max_risk_tier: grant.max_risk.unwrap_or(own.max_risk_tier),
            can_modify: own.can_modify.clone(),
            cannot_modify: grant.cannot_modify.clone(),
            requires_approval_for: grant.requires_approval_for.clone(),
        }))
    }
}
