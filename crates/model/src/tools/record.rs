//! The record of a tool call.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Reason, ServerSlug};
use crate::{
    call::{CallId, Door},
    identity::{AgentId, AgentUuid, ServerUuid, Slug},
    time::Timestamp,
};

words! {
    /// One that `failed` includes a result with `isError`. One that `asked` stopped for the client's
    /// input. The end of one that is `unknown` was not seen.
    ToolCallState {
        Running = "running",
        Succeeded = "succeeded",
        Failed = "failed",
        Asked = "asked",
        Cancelled = "cancelled",
        Refused = "refused",
        Unknown = "unknown",
    }
}

/// What is on disk before the tool is called.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = ToolCallStart)]
pub struct ToolCall {
    /// The request's id, and its entry in the audit log.
    pub number: i64,
    pub at: Timestamp,
    pub door: Door,
    /// The name of the caller's key.
    pub caller: String,
    pub agent: Option<AgentId>,
    pub agent_uuid: Option<AgentUuid>,
    pub agent_slug: Option<Slug>,
    /// The call that the agent was serving.
    pub call: Option<CallId>,
    /// Empty if the name that was asked for leads to no server.
    pub server: ServerSlug,
    pub server_uuid: Option<ServerUuid>,
    /// A tool's own name, or a method such as `resources/read`.
    pub tool: String,
    pub approval: Option<i64>,
    /// Only if policy says to keep them.
    #[schema(value_type = Option<Value>)]
    pub arguments: Option<Value>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = ToolCallEnd)]
pub struct ToolOutcome {
    pub state: ToolCallState,
    pub latency_ms: Option<u64>,
    pub reason: Option<Reason>,
    /// For the operator. It may say more than the agent was told.
    pub error: Option<String>,
    /// The command that would allow a tool which the agent's list lacks.
    pub hint: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = ToolCall)]
pub struct ToolCallView {
    #[serde(flatten)]
    pub call: ToolCall,
    #[serde(flatten)]
    pub outcome: ToolOutcome,
}

impl ToolOutcome {
    pub fn of(state: ToolCallState) -> Self {
        Self { state, latency_ms: None, reason: None, error: None, hint: None }
    }

    pub fn is_success(&self) -> bool {
        matches!(self.state, ToolCallState::Succeeded | ToolCallState::Asked)
    }

    /// Both names are an agent's text, so each is quoted for a shell.
    pub fn hint(agent: &AgentId, dotted: &str) -> Option<String> {
        let guard = if agent.starts_with('-') || dotted.starts_with('-') { "-- " } else { "" };
        let words =
            Some([&**agent, dotted]).filter(|all| !all.concat().contains(char::is_control))?;
        Some(format!("fleetbook allow {guard}{}", shlex::try_join(words).ok()?))
    }
}

#[derive(Debug, Clone, Default)]
pub struct ToolCallFilter {
    pub agent: Option<AgentId>,
    pub call: Option<CallId>,
    pub server: Option<ServerSlug>,
    pub tool: Option<String>,
    /// Any of these.
    pub states: Vec<ToolCallState>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl ToolCallFilter {
    pub fn matches(&self, ToolCallView { call, outcome }: &ToolCallView) -> bool {
        (self.agent.is_none() || self.agent == call.agent)
            && (self.call.is_none() || self.call == call.call)
            && self.server.as_ref().is_none_or(|server| *server == call.server)
            && self.tool.as_ref().is_none_or(|tool| *tool == call.tool)
            && (self.states.is_empty() || self.states.contains(&outcome.state))
            && self.since.is_none_or(|since| since <= call.at)
            && self.until.is_none_or(|until| call.at < until)
    }
}
