//! What a caller declares about a call, and how it narrows the callee's grant.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::CallSettings;
use crate::{
    agent::Agent,
    authority::{RiskTier, ToolPattern},
    budget::Spend,
    card::{Card, HeldCard, Runtime},
    gate::Act,
    input::{self, Field},
    money::Money,
    refusal::Refusal,
};

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Terms {
    /// The name of what the call does, as cards list it in `requiresApprovalFor`.
    pub action: Option<String>,
    /// Policy may read a higher risk.
    pub risk: Option<RiskTier>,
    /// The money that it commits, apart from its own cost.
    pub amount_usd: Option<Money>,
    /// The resources that it changes.
    pub modifies: Option<Vec<String>>,
    /// What to set aside for its cost, if that is more than the agent's estimate.
    pub reserve_usd: Option<Money>,
    /// How many tokens to set aside, if that is more than the agent's estimate.
    pub reserve_tokens: Option<u64>,
    /// It can only shorten the agent's own timeout.
    pub timeout_ms: Option<u64>,
    /// The most that the callee may commit in one act under this call.
    pub max_usd: Option<Money>,
    /// The highest risk that the callee may take under this call.
    pub max_risk: Option<RiskTier>,
    /// How many calls deep the callee may delegate.
    pub max_depth: Option<usize>,
    /// The only ones of its own tools that the callee may use.
    pub tools: Option<Vec<ToolPattern>>,
}

impl Terms {
    pub fn of(body: &Value) -> Result<Self, Refusal> {
        input::read_request(body, Self::read)
    }

    pub fn read(field: &Field) -> Self {
        let mut object = field.object();
        let terms = Self {
            action: object.nullable("action", |it| it.trimmed(1..=200)),
            risk: object.nullable("risk", RiskTier::read),
            amount_usd: object.nullable("amount_usd", Money::read),
            modifies: object.nullable("modifies", |list| {
                list.list(0..=Act::MAX_RESOURCES, |name| name.text(1..=200))
            }),
            reserve_usd: object.nullable("reserve_usd", Money::read),
            reserve_tokens: object.nullable("reserve_tokens", Spend::read_tokens),
            timeout_ms: object.nullable("timeout_ms", Runtime::read_millis),
            max_usd: object.nullable("max_usd", Money::read),
            max_risk: object.nullable("max_risk", RiskTier::read),
            max_depth: object.nullable("max_depth", |it| it.integer(0..=100) as usize),
            tools: object.nullable("tools", ToolPattern::read_list),
        };
        // A misspelt limit would be no limit.
        object.deny_unknown();
        terms
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// What a call to the holder of `card` is, before policy has read it. A built-in agent reserves
    /// for each step instead.
    pub fn declared(&self, callee: &Agent, card: &Card, usual: &CallSettings) -> Act {
        let names = [&*card.id].into_iter().chain(callee.inherited_name());
        let names = names.map(|name| format!("call.{name}")).collect();
        let act = Act { names, calls: Some(callee.id.clone()), ..Act::default() };
        match callee.card.as_deref().is_some_and(HeldCard::is_built_in) {
            true => Act { reserves: Some(Spend::default()), ..self.added_to(act) },
            false => self.added_to(Act { reserves: Some(card.estimate(usual)), ..act }),
        }
    }

    pub fn added_to(&self, act: Act) -> Act {
        let Spend { usd, tokens } = act.reserves.unwrap_or_default();
        Act {
            names: act.names.into_iter().chain(self.action.clone()).collect(),
            risk: self.risk.unwrap_or_default(),
            amount_usd: self.amount_usd,
            modifies: self.modifies.clone().unwrap_or_default(),
            reserves: Some(Spend {
                usd: usd.max(self.reserve_usd.unwrap_or_default()),
                tokens: tokens.max(self.reserve_tokens.unwrap_or_default()),
            }),
            ..act
        }
    }
}
