//! What is asked of a mission.

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{Autonomy, Mode};
use crate::{
    budget::Spend,
    identity::AgentId,
    input::{self, Object},
    money::Money,
    refusal::Refusal,
};

#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct MissionRequest {
    /// What is to be achieved.
    pub objective: String,
    /// A project's name in the settings, or its absolute path.
    pub project: String,
    /// A fiche that binds the mission's agents, skills, memory and risk. By default, the project's.
    pub lead: Option<AgentId>,
    pub autonomy: Option<Autonomy>,
    pub mode: Option<Mode>,
    pub budget_usd: Option<Money>,
    pub budget_tokens: Option<u64>,
}

/// A new budget for the whole mission, with what it has spent.
#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
pub struct Resumption {
    pub budget_usd: Option<Money>,
    pub budget_tokens: Option<u64>,
}

impl MissionRequest {
    pub fn read(body: &Value) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let mut object = field.object();
            let Resumption { budget_usd, budget_tokens } = Resumption::of(&mut object);
            let request = Self {
                objective: object.required("objective", |it| it.trimmed(1..=20_000)),
                project: object.required("project", |it| it.text(1..=4000)),
                lead: object.nullable("lead", AgentId::read),
                autonomy: object.nullable("autonomy", |it| it.word()),
                mode: object.nullable("mode", |it| it.word()),
                budget_usd,
                budget_tokens,
            };
            object.deny_unknown();
            request
        })
    }

    pub fn budget(&self, usual: Spend) -> Spend {
        Resumption { budget_usd: self.budget_usd, budget_tokens: self.budget_tokens }.budget(usual)
    }
}

impl Resumption {
    pub fn read(body: &Value) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let mut object = field.object();
            let resumption = Self::of(&mut object);
            object.deny_unknown();
            resumption
        })
    }

    pub(super) fn of(object: &mut Object) -> Self {
        Self {
            budget_usd: object.nullable("budget_usd", Money::read),
            budget_tokens: object.nullable("budget_tokens", Spend::read_tokens),
        }
    }

    pub fn budget(self, usual: Spend) -> Spend {
        Spend {
            usd: self.budget_usd.unwrap_or(usual.usd),
            tokens: self.budget_tokens.unwrap_or(usual.tokens),
        }
    }
}
