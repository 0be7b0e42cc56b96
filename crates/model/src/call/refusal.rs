//! Why a call gets no answer.

use serde_json::{Map, Value, json};

use super::{CallId, CallState, Outcome};
use crate::{
    identity::AgentId,
    refusal::{RefusalClass, known},
};

#[derive(Debug, Clone, thiserror::Error)]
pub enum CallRefusal {
    #[error(
        "`{0}` cannot be called, since its card has no `endpoints.chat`, `endpoints.a2a` or instructions. A scanned file's instructions run only with an overlay."
    )]
    NoEndpoint(AgentId),
    #[error("`{0}` is disabled.")]
    Disabled(AgentId),
    #[error("The limit of {limit} calls at once {whose} has been reached. Call again later.")]
    Busy { whose: String, limit: usize },
    #[error("The open calls' requests have reached the limit of {0} MiB. Call again later.")]
    Heavy(usize),
    #[error("There is no such execution.")]
    NotFound,
    #[error("The call is already {0}.")]
    Over(CallState),
    #[error("The task is still running, and takes no message until it stops.")]
    TaskBusy,
    #[error("The task is already {0}. A message that names no task begins a new one.")]
    TaskOver(&'static str),
    #[error("The agent's card cannot be read: {0}.")]
    CardUnreadable(String),
    #[error(
        "The card's endpoint is at {0}, which is not where the card is. Calls and credentials would go there. To accept that, set `allow_other_origin` (--allow-other-origin)."
    )]
    OtherOrigin(String),
    #[error(
        "The id `{0}` is in use. Give another `id`, or give this one with `replace` (--id, --replace)."
    )]
    IdTaken(AgentId),
    #[error("That call is not running, or is not this agent's, so its grant cannot be used.")]
    GrantEnded,
    #[error("A grant ends with its call, so it cannot make a key. Use the agent's own key.")]
    GrantMakesNoKey,
    #[error("The request was larger than the limit of {0} MiB for {1}.")]
    TooLarge(usize, &'static str),
    #[error("Call {0} has finished, but its reply was too large to keep.")]
    ReplyNotKept(CallId),
    #[error("Call {0}: {error}.", error = .1.error.as_deref().unwrap_or_default().trim_end_matches('.'))]
    Unanswered(CallId, Box<Outcome>),
    #[error("There is no credential `{0}`.")]
    CredentialNotFound(String),
    #[error("There is already a credential `{0}`.")]
    CredentialExists(String),
}

impl CallRefusal {
    pub(crate) fn code(&self) -> (RefusalClass, &'static str) {
        use RefusalClass::{AgentFailed, AgentSaid, Busy, Conflict, Forbidden, NotFound, TimedOut};
        match self {
            Self::NoEndpoint(_) => (Conflict, "no_endpoint"),
            Self::Disabled(_) => (Conflict, "agent_disabled"),
            Self::Busy { .. } | Self::Heavy(_) => (Busy, "too_many_calls"),
            Self::NotFound => (NotFound, "execution_not_found"),
            Self::Over(_) => (Conflict, "call_over"),
            Self::TaskBusy => (Conflict, "task_busy"),
            Self::TaskOver(_) => (Conflict, "task_over"),
            Self::CardUnreadable(_) => (AgentFailed, "card_unreadable"),
            Self::OtherOrigin(_) => (Conflict, "other_origin"),
            Self::IdTaken(_) => (Conflict, "id_taken"),
            Self::GrantEnded => (Forbidden, "grant_ended"),
            Self::GrantMakesNoKey => (Forbidden, "grant_makes_no_key"),
            Self::TooLarge(..) => (Conflict, "request_too_large"),
            Self::ReplyNotKept(_) => (Conflict, "reply_not_kept"),
            Self::CredentialNotFound(_) => (NotFound, "credential_not_found"),
            Self::CredentialExists(_) => (Conflict, "credential_exists"),
            Self::Unanswered(_, outcome) => match (outcome.state, outcome.status) {
                // An agent's 401 or 404 is about us, and would mislead the caller.
                (_, Some(status @ (400 | 413 | 422 | 429))) => (AgentSaid(status), "agent_refused"),
                (CallState::TimedOut, _) => (TimedOut, "agent_timed_out"),
                (CallState::Cancelled, _) => (Conflict, "call_cancelled"),
                (CallState::Refused, _) => (Forbidden, "not_approved"),
                _ => (AgentFailed, "agent_failed"),
            },
        }
    }

    pub(crate) fn facts(&self) -> Map<String, Value> {
        let Self::Unanswered(id, outcome) = self else { return Map::new() };
        known([
            ("execution", json!(id)),
            ("agent_status", json!(outcome.status)),
            ("agent_code", json!(outcome.code)),
            ("retry_after", json!(outcome.retry_after)),
        ])
    }
}
