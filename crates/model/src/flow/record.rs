//! What is recorded of a run.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Answerer, Step, StepKind};
use crate::{
    call::{Call, CallId, Usage},
    identity::KeyId,
    money::Money,
    text::TextId,
    time::Timestamp,
};

/// What a call to a built-in agent runs.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunSource {
    /// A flow's document, or a prompt agent's instructions.
    pub text: TextId,
    pub is_flow: bool,
    pub version: Option<i64>,
    pub is_draft: bool,
    /// Names the session of this caller with this agent, and no other caller's.
    pub conversation: Uuid,
    /// The call at whose pause it goes on.
    pub resumes: Option<CallId>,
    /// The key that its chain of calls began with, and the first call of the run that called it.
    /// After a pause, no open call leads to those.
    pub key: Option<KeyId>,
    pub above: Option<CallId>,
}

/// A built-in agent's part of an execution.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct RunRecord {
    /// The flow's version, unless it is a draft or comes from a file.
    pub version: Option<i64>,
    pub is_draft: bool,
    /// In the order in which they began. A list of executions leaves them out.
    pub steps: Vec<StepRecord>,
    pub pause: Option<Pause>,
    /// The paused execution that this one continues, and the latest that continues this one.
    pub continues: Option<CallId>,
    pub continued_by: Option<CallId>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StepRecord {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: StepKind,
    pub label: Option<String>,
    pub state: StepState,
    /// The steps that led to it.
    pub from: Vec<String>,
    pub at: Timestamp,
    pub duration_ms: Option<u64>,
    /// Of its model calls. An agent that it calls has its own.
    pub usage: Option<Usage>,
    /// Absent if it asked no model, or if the cost is unknown.
    pub cost_usd: Option<Money>,
    pub model: Option<String>,
    /// Such as that the default model stood in for the one that it names.
    pub note: Option<String>,
    /// The executions of the models and agents that it called.
    pub calls: Vec<CallId>,
    /// The start of it. Only operators and viewers see it.
    pub output: Option<String>,
    pub error: Option<String>,
}

words! {
    StepState { Running = "running", Finished = "finished", Failed = "failed", Paused = "paused" }
}

/// Why a run has stopped.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Pause {
    pub approval: i64,
    pub step: String,
    /// What the caller is told.
    pub text: String,
    /// Whether it is at a `human` step, and not at an act that the gate has escalated.
    pub is_question: bool,
    pub by: Answerer,
}

/// A run that goes on once its approval is decided. Its progress is stored beside it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PausedRun {
    pub call: Call,
    pub pause: Pause,
    /// If it could not go on by then, it never does.
    pub expires_at: Timestamp,
    /// Whether its session has gone on to another run, so that a `yes` is no longer meant for it.
    pub is_passed_over: bool,
}

impl StepRecord {
    /// In characters.
    pub const MAX_OUTPUT: usize = 4000;

    pub fn begun(step: &Step, from: Vec<String>, at: Timestamp) -> Self {
        Self {
            id: step.id.clone(),
            kind: step.kind,
            label: step.label.clone(),
            state: StepState::Running,
            from,
            at,
            duration_ms: None,
            usage: None,
            cost_usd: None,
            model: None,
            note: None,
            calls: Vec::new(),
            output: None,
            error: None,
        }
    }

    /// Counts a model's answer. One unknown cost makes the sum unknown.
    pub fn count(&mut self, model: Option<String>, usage: Option<Usage>, cost: Option<Money>) {
        let before = if self.model.is_some() { self.cost_usd } else { Some(Money::default()) };
        self.cost_usd = before.zip(cost).map(|(before, cost)| before + cost);
        self.usage = Usage::sum(self.usage, usage);
        self.model = model.or(self.model.take()).or(Some(String::new()));
    }
}

impl RunRecord {
    pub fn new(source: &RunSource) -> Self {
        let RunSource { version, is_draft, resumes, .. } = *source;
        Self { version, is_draft, continues: resumes, ..Self::default() }
    }

    /// The tokens and the cost of the models that the steps asked.
    pub fn totals(&self) -> (Option<Usage>, Option<Money>) {
        let asked = || self.steps.iter().filter(|step| step.model.is_some());
        let cost = asked().try_fold(Money::default(), |sum, step| Some(sum + step.cost_usd?));
        let is_asking = |it: &StepRecord| {
            it.state == StepState::Running
                && matches!(it.kind, StepKind::Model | StepKind::Agent | StepKind::Choose)
        };
        let cost = cost.filter(|_| !self.steps.iter().any(is_asking));
        (asked().map(|step| step.usage).fold(None, Usage::sum), cost)
    }
}
