//! Why a tool is not used, or a server not changed.

use serde_json::{Map, Value, json};

use super::ServerSlug;
use crate::{
    Word,
    refusal::{RefusalClass, known},
};

words! {
    /// Why a tool call got no result.
    Reason {
        NotAllowed = "tool_not_allowed",
        Denied = "denied",
        NeedsApproval = "approval_pending",
        NotApproved = "not_approved",
        ServerNotFound = "server_not_found",
        ServerDisabled = "server_disabled",
        ToolNotFound = "tool_not_found",
        Withheld = "tool_withheld",
        RateLimited = "rate_limited",
        CircuitOpen = "circuit_open",
        ServerFailed = "server_failed",
        TimedOut = "server_timed_out",
        Revoked = "revoked",
    }
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum ToolRefusal {
    /// `request` is the call's entry in the audit log.
    #[error("{detail} (Request {request}: {reason}.)")]
    Call {
        request: i64,
        reason: Reason,
        detail: String,
        approval: Option<i64>,
        retry_seconds: Option<u64>,
    },
    #[error("There is no server `{0}`.")]
    ServerNotFound(ServerSlug),
    #[error("There is already a server `{0}`.")]
    ServerExists(ServerSlug),
    #[error("The server `{0}` belongs to fleetbook.toml. Edit that file.")]
    OwnedByFile(ServerSlug),
    #[error("The server `{0}` is disabled.")]
    ServerDisabled(ServerSlug),
    #[error("The server {0}.")]
    ServerFailed(String),
    #[error("There is no such tool call.")]
    CallNotFound,
}

impl ToolRefusal {
    pub(crate) fn code(&self) -> (RefusalClass, &'static str) {
        use RefusalClass::{
            AgentFailed, Busy, Conflict, Forbidden, NotFound, TimedOut, Unavailable,
        };
        let reason = match self {
            Self::Call { reason, .. } => *reason,
            Self::ServerNotFound(_) => Reason::ServerNotFound,
            Self::ServerDisabled(_) => Reason::ServerDisabled,
            Self::ServerFailed(_) => Reason::ServerFailed,
            Self::ServerExists(_) => return (Conflict, "server_exists"),
            Self::OwnedByFile(_) => return (Conflict, "server_owned_by_file"),
            Self::CallNotFound => return (NotFound, "tool_call_not_found"),
        };
        let class = match reason {
            Reason::NotAllowed
            | Reason::Denied
            | Reason::NeedsApproval
            | Reason::NotApproved
            | Reason::Revoked => Forbidden,
            Reason::ServerNotFound | Reason::ToolNotFound => NotFound,
            Reason::ServerDisabled | Reason::Withheld => Conflict,
            Reason::RateLimited => Busy,
            Reason::CircuitOpen => Unavailable,
            Reason::ServerFailed => AgentFailed,
            Reason::TimedOut => TimedOut,
        };
        (class, reason.word())
    }

    pub(crate) fn facts(&self) -> Map<String, Value> {
        let Self::Call { request, approval, retry_seconds, .. } = self else { return Map::new() };
        known([
            ("request_id", json!(request)),
            ("approval", json!(approval)),
            ("retry_after", json!(retry_seconds.map(|it| it.to_string()))),
        ])
    }
}
