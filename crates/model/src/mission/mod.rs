//! Missions: a team takes an objective to reviewed artifacts.
//!
//! Everything that an agent does in a mission is a turn at a [`MissionTask`], planning and reporting
//! included. The rules of what may follow what are here. The dispatcher only asks and passes on.

mod answer;
mod memory;
mod patch;
mod path;
mod plan;
mod refusal;
mod report;
mod request;
mod risk;
mod settings;
mod skills;
mod task;
#[cfg(test)]
mod tests;
mod tool;

pub use answer::{Answer, Artifact, ArtifactKind, Judgement, Review, Routing, TaskResult};
pub use memory::{MemoryEntry, Proposal};
pub use patch::{Change, patch};
pub use path::ProjectPath;
pub use plan::{Brief, Plan};
pub use refusal::MissionRefusal;
pub use report::report;
pub use request::{MissionRequest, Resumption};
pub use risk::{MissionPolicy, mentions};
use serde::{Deserialize, Serialize};
pub use settings::{MissionSettings, Project, Seat};
pub use skills::choose_skills;
pub use task::{Block, Duty, MissionTask, Stage, Validation};
pub use tool::MissionTool;
use utoipa::ToSchema;

use crate::{
    Word,
    authority::RiskTier,
    budget::{Account, AccountScope, Spend},
    identity::{AgentId, AgentUuid},
    policy::Pattern,
    time::Timestamp,
};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Mission {
    /// The number of its first entry in the audit log.
    pub id: i64,
    pub title: String,
    pub objective: String,
    /// Its name in the settings.
    pub project: String,
    /// The fiche whose agents, skills, memory scope and risk floor it is bound to.
    pub lead: Option<AgentId>,
    pub autonomy: Autonomy,
    pub mode: Mode,
    pub risk_floor: RiskTier,
    pub memory_scope: String,
    pub budget: Spend,
    pub state: MissionState,
    /// Why it is paused, if it is. No turn begins meanwhile.
    pub paused: Option<String>,
    /// The name of the key that started it, and its agent if it has one.
    pub by: String,
    pub by_agent: Option<AgentUuid>,
    pub created_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// What agents have proposed to remember.
    pub proposals: Vec<Proposal>,
}

words! {
    /// A `validated` mission's diff waits for the user, and is `applied` once they accept it.
    MissionState {
        Planning = "planning",
        Executing = "executing",
        Review = "review",
        Validated = "validated",
        Applied = "applied",
        Blocked = "blocked",
        Cancelled = "cancelled",
    }
}

words! {
    /// Which tasks wait for a person: all, those of medium risk and above, or those of high and above.
    #[derive(Default)]
    Autonomy { Manual = "manual", Assisted = "assisted", #[default] Autonomous = "autonomous" }
}

words! {
    /// In `eco`, what agents pass to each other is terse.
    #[derive(Default)]
    Mode { #[default] Normal = "normal", Eco = "eco" }
}

/// What a grant that was given in a mission is for. The calls below it inherit it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Assignment {
    pub mission: i64,
    pub task: usize,
    /// Whose turn it is.
    pub agent: AgentId,
    /// The whole mission's.
    pub budget: Spend,
    /// How many tokens the agent's models may write in this turn.
    pub max_tokens: u64,
    /// The acts that its fiche's `permissions` rule out.
    pub barred: Vec<Pattern>,
}

/// A line in a mission's log.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct MissionNews {
    /// That of its event.
    pub number: i64,
    pub at: Timestamp,
    pub mission: i64,
    pub state: MissionState,
    /// Whether the mission was paused as of this line.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_paused: bool,
    /// The task that it is about, and the stage that this is now at.
    pub task: Option<String>,
    pub stage: Option<Stage>,
    /// The approval that the task has now come to wait for.
    pub approval: Option<i64>,
    pub text: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct MissionView {
    #[serde(flatten)]
    pub mission: Mission,
    pub spent: Spend,
    pub reserved: Spend,
}

/// All that a mission has changed.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct MissionDiff {
    /// As `git apply` takes it.
    pub diff: String,
    /// Accepting names it, so that what is applied is what was read.
    pub digest: String,
    pub files: Vec<ProjectPath>,
}

impl Mission {
    pub const MAX_TASKS: usize = 2000;
    pub const MAX_ACTIVE: usize = 100;

    pub fn account(id: i64) -> Account {
        Account(AccountScope::Mission, id.to_string().as_str().into())
    }

    pub fn is_moving(&self) -> bool {
        self.state.is_active() && self.paused.is_none()
    }

    /// Where it goes once each of its `tasks` has ended.
    pub fn state_after<'a>(
        &self,
        mut tasks: impl Iterator<Item = &'a MissionTask>,
    ) -> MissionState {
        match self.state {
            _ if tasks.any(|it| it.stage == Stage::Blocked && it.parent.is_none()) => {
                MissionState::Blocked
            }
            MissionState::Review => MissionState::Validated,
            _ => MissionState::Review,
        }
    }
}

impl MissionState {
    /// As it follows "is".
    pub fn told(self) -> &'static str {
        if self == Self::Review { "in review" } else { self.word() }
    }

    pub fn is_active(self) -> bool {
        matches!(self, Self::Planning | Self::Executing | Self::Review)
    }
}

impl Autonomy {
    /// The lowest risk that waits for a person.
    pub fn threshold(self) -> RiskTier {
        match self {
            Self::Manual => RiskTier::Low,
            Self::Assisted => RiskTier::Medium,
            Self::Autonomous => RiskTier::High,
        }
    }
}

impl Mode {
    /// How many characters of a task's output the tasks after it are given.
    pub fn hand_off(self) -> usize {
        if self == Self::Eco { 500 } else { 2000 }
    }
}
