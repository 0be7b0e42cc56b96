//! Calls: a person or an agent asks an agent, and waits for its answer.

mod activity;
mod execution;
mod grant;
mod outcome;
mod price;
mod reading;
mod refusal;
mod settings;
mod terms;
mod trace;
pub mod usage;

use std::{fmt, str::FromStr, time::Duration};

pub use activity::{CallActivity, Pulse};
pub use execution::{Comparison, Execution, ExecutionFilter, Step};
pub use grant::Grant;
pub use outcome::{Ending, Outcome};
pub use price::Prices;
pub use reading::{Fault, Protocol, Reading, Usage};
pub use refusal::CallRefusal;
use serde::{Deserialize, Serialize};
pub use settings::CallSettings;
pub use terms::Terms;
pub use trace::Trace;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    access::{Ability, Actor},
    agent::Agent,
    budget::{Account, Spend},
    flow::RunSource,
    gate::Act,
    identity::{AgentId, AgentUuid, KeyId},
    models::ModelUse,
    time::Timestamp,
};

/// A UUID whose last six bytes are the number of the call's verdict in the audit log. So a call is
/// found by its row's number, and needs no index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct CallId(pub Uuid);

impl CallId {
    pub fn new(number: i64, mut random: [u8; 16]) -> Self {
        random[10..].copy_from_slice(&number.to_be_bytes()[2..]);
        Self(uuid::Builder::from_random_bytes(random).into_uuid())
    }

    pub fn number(self) -> i64 {
        (self.0.as_u128() & 0xffff_ffff_ffff) as i64
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl FromStr for CallId {
    type Err = CallRefusal;

    fn from_str(text: &str) -> Result<Self, CallRefusal> {
        text.parse().map(Self).map_err(|_| CallRefusal::NotFound)
    }
}

words! {
    /// Where a call came in. One from `flow` is made by a step of a built-in agent, and one from
    /// `mission` by the dispatcher.
    Door { Native = "native", OpenAi = "openai", Chronos = "chronos", A2a = "a2a", Mcp = "mcp", Flow = "flow", Mission = "mission" }
}

words! {
    /// A call is `waiting` for an approval, and `refused` if it never got one. One that is `unknown`
    /// was running when the server went down. A built-in agent's is `paused` if its run goes on later, as
    /// another call.
    CallState {
        Waiting = "waiting",
        Running = "running",
        Finished = "finished",
        Paused = "paused",
        Failed = "failed",
        TimedOut = "timed_out",
        Cancelled = "cancelled",
        Refused = "refused",
        Unknown = "unknown",
    }
}

impl CallState {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Waiting | Self::Running)
    }

    /// Whether its caller got an answer.
    pub fn is_answered(self) -> bool {
        matches!(self, Self::Finished | Self::Paused)
    }
}

/// A call that the gate has not denied, as it is recorded before anything is sent.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: CallId,
    pub at: Timestamp,
    pub door: Door,
    pub protocol: Protocol,
    /// Of its request, in bytes.
    pub size: usize,
    pub agent: AgentId,
    pub agent_uuid: AgentUuid,
    pub team: Option<String>,
    /// The name of the caller's key.
    pub caller: String,
    /// Revoking it ends the call. A call made with a grant's token has none.
    pub key: Option<KeyId>,
    /// The call under whose grant this one was made, and the first call of that chain.
    pub parent: Option<CallId>,
    pub root: Option<CallId>,
    #[serde(default, skip_serializing_if = "Terms::is_empty")]
    pub terms: Terms,
    pub act: Act,
    pub grant: Grant,
    /// `None` while it waits for approval.
    pub start: Option<Start>,
    pub approval: Option<i64>,
    /// Whether it goes on with nobody waiting for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_detached: bool,
    pub session: Option<String>,
    pub trace: Option<Trace>,
    /// The first call of the A2A task that this continues, and the agent's own id for that task.
    pub task: Option<CallId>,
    pub remote_task: Option<String>,
    pub replay_of: Option<CallId>,
    /// Set if Fleetbook answers it itself.
    pub run: Option<Box<RunSource>>,
    /// Set if it goes to a model. `agent` is then the one that asks.
    pub model: Option<Box<ModelUse>>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub at: Timestamp,
    /// Where [`Act::spend`] is held until the call ends.
    pub accounts: Vec<Account>,
    pub approved_by: Option<String>,
}

impl Call {
    /// How many may be open at once, waiting or running.
    pub const MAX_OPEN: usize = 10_000;
    /// How many MiB the requests of those may have together.
    pub const MAX_OPEN_MIB: usize = 1024;
    /// The largest request or reply that is kept, in MiB. A larger one is only relayed.
    pub const MAX_KEPT_MIB: usize = 4;
    /// The largest request that can wait for approval, in MiB.
    pub const MAX_HELD_MIB: usize = 1;
    pub const MAX_SESSION: usize = 200;

    /// The agent that made the call, if an agent did.
    pub fn asker(&self) -> Option<&AgentId> {
        self.grant.chain.last()
    }

    /// What answers it, as a sentence names that.
    pub fn callee(&self) -> String {
        match &self.model {
            Some(model) => format!("the model `{}`", model.name),
            None => format!("`{}`", self.agent),
        }
    }

    /// Whether it is a built-in agent's use of a model, which is part of that agent's own execution.
    pub fn is_step(&self) -> bool {
        self.model.as_ref().is_some_and(|model| model.step.is_some())
    }

    pub fn state(&self) -> CallState {
        if self.start.is_some() { CallState::Running } else { CallState::Waiting }
    }

    /// The id of the conversation, which a call that names none begins.
    pub fn session(&self) -> String {
        self.session.clone().unwrap_or_else(|| self.id.to_string())
    }

    /// What is set aside for the call's own cost.
    pub fn estimate(&self) -> Spend {
        self.act.reserves.unwrap_or_default()
    }

    /// For a built-in agent, the call that its run began in.
    pub fn run_id(&self) -> Option<CallId> {
        self.run.as_ref().map(|_| self.task_id())
    }

    /// The first call of its A2A task or its run, which may be itself.
    pub fn task_id(&self) -> CallId {
        self.task.unwrap_or(self.id)
    }

    /// The keys whose revocation ends it.
    pub fn keys(&self) -> impl Iterator<Item = KeyId> {
        self.key.into_iter().chain(self.run.as_ref().and_then(|run| run.key))
    }

    pub fn time_left(&self, now: Timestamp) -> Duration {
        self.grant.deadline.since(now)
    }

    /// Whether `actor` made this call. `own` is the agent that its key is for.
    pub fn is_by(&self, actor: Actor, own: Option<&Agent>) -> bool {
        match own {
            // An earlier agent may have had the same id.
            Some(agent) => self.asker() == Some(&agent.id) && agent.created_at <= self.at,
            None => self.key.is_some() && self.key == actor.key_id(),
        }
    }

    /// Both ends of a call see it, and so do those who oversee either. The asker is in `askers_team`.
    pub fn is_shown_to(
        &self,
        actor: Actor,
        own: Option<&Agent>,
        askers_team: Option<&str>,
    ) -> bool {
        [self.team.as_deref(), askers_team].iter().any(|team| actor.may_in(Ability::Oversee, *team))
            || own.is_some_and(|agent| agent.uuid == self.agent_uuid)
            || self.is_by(actor, own)
    }
}
