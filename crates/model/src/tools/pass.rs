//! What an agent has in hand for a tool call that it is going to make again.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::digest;
use crate::{
    identity::{AgentId, AgentUuid},
    time::Timestamp,
};

/// How long a client has to answer a tool's questions, before the call counts as a new one.
const INPUT_TIME: Duration = Duration::from_secs(3600);

/// It is for one agent, one tool and the very same arguments, and works once.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    /// See [`Self::key`].
    pub digest: String,
    pub leave: Option<Leave>,
    /// Whether an earlier round of the call has been debited its amount.
    pub is_paid: bool,
    pub expires_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Leave {
    pub approval: i64,
    /// The manager that gave it, if it was not a human.
    pub approver: Option<(AgentId, AgentUuid)>,
    pub by: String,
}

impl Pass {
    /// `call` is a digest of the agent, the server, the tool's definition and the arguments. `state`
    /// is the `requestState` of a later round, so a pass for that round starts no second run.
    pub fn key(call: &str, state: Option<&Value>) -> String {
        digest(json!([call, state]))
    }

    /// For the next round of a call that has stopped for input. It may have run in part, so its
    /// money is not given back, and is not asked for again.
    pub fn next_round(key: String, used: Option<&Self>, now: Timestamp) -> Self {
        let leave = used.and_then(|it| it.leave.clone());
        Self { digest: key, leave, is_paid: true, expires_at: now + INPUT_TIME }
    }
}
