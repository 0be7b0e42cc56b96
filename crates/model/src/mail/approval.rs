//! A message or a call that waits for someone's leave.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::Letter;
use crate::{
    agent::Agent,
    call::{CallId, Grant},
    gate::Act,
    identity::{AgentId, AgentUuid},
    input,
    policy::Policy,
    refusal::Refusal,
    scrub,
    time::Timestamp,
};

words! {
    /// A `denied` one was approved, but the gate then refused it on a check that no approval lifts.
    ApprovalState {
        Pending = "pending",
        Approved = "approved",
        Refused = "refused",
        Expired = "expired",
        Denied = "denied",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Approval {
    /// The number of the verdict in the audit log.
    pub id: i64,
    pub state: ApprovalState,
    pub agent: AgentId,
    pub agent_uuid: AgentUuid,
    /// With its `id` filled in, and `to` resolved to an agent. For a call, its subtype is `call.ID`
    /// and its payload is the request. For a tool, they are `server.tool` and the arguments.
    pub message: Letter,
    /// The addressee that the approval is for, which a namesake is not.
    pub addressee_uuid: Option<AgentUuid>,
    /// The `id` of the request that the message answers.
    pub in_reply_to: Option<String>,
    pub act: Act,
    /// The call that waits, if it is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<CallId>,
    /// For a tool: the digest of the exact call, which the agent makes again once it is approved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_call: Option<String>,
    /// For a built-in agent's question or HTTP request: the step at which its run waits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// For a mission's task, which `step` then names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mission: Option<i64>,
    /// The call that the agent was serving when it asked, and that call's grant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub under: Option<CallId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grant: Option<Grant>,
    /// Why the agent may not do it alone.
    pub cause: String,
    /// The manager that is asked now. With none, it is for a human.
    pub asked: Option<AgentId>,
    pub asked_at: Timestamp,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    /// An agent's id, or the name of an operator's key.
    pub decided_by: Option<String>,
    pub decided_at: Option<Timestamp>,
    pub reason: Option<String>,
}

impl Approval {
    pub const MAX_PER_AGENT: usize = 100;
    /// A flow asks for each of its callers.
    pub const MAX_PER_FLOW: usize = 2000;
    pub const MAX_PENDING: usize = 10_000;

    /// Nobody has been asked yet.
    pub fn new(
        id: i64,
        agent: &Agent,
        message: Letter,
        act: Act,
        cause: String,
        at: Timestamp,
    ) -> Self {
        Self {
            id,
            state: ApprovalState::Pending,
            agent: agent.id.clone(),
            agent_uuid: agent.uuid,
            message,
            addressee_uuid: None,
            in_reply_to: None,
            act,
            call: None,
            tool_call: None,
            step: None,
            mission: None,
            under: None,
            grant: None,
            cause,
            asked: None,
            asked_at: at,
            created_at: at,
            expires_at: at,
            decided_by: None,
            decided_at: None,
            reason: None,
        }
    }

    /// The act as `policy` reads it now, which may not be as it was read.
    pub fn act_now(&self, policy: &Policy) -> Act {
        let addressee = self.message.to.as_deref().map(AgentId::from);
        let (calls, reserves) = (self.act.calls.clone(), self.act.reserves);
        // A call's names are more than its letter's, and policy may know it by any of them.
        let declared = Act {
            calls,
            reserves,
            uses: self.act.uses.clone(),
            asks: self.act.asks.clone(),
            names: self.act.names.clone(),
            ..self.message.declared(addressee.as_ref())
        };
        policy.classify(&declared, &self.message.payload)
    }

    /// What is asked, in words that follow "to".
    pub fn deed(&self) -> String {
        match &self.act.calls {
            Some(callee) => format!("call `{callee}`"),
            None if let (Some(task), Some(id)) = (&self.step, self.mission) => {
                format!("go on with the task `{task}` of mission {id}")
            }
            None if let Some(step) = &self.step => format!("go on at its step `{step}`"),
            None if self.tool_call.is_some() || self.call.is_some() => {
                format!("use `{}`", self.message.subtype)
            }
            None => format!("send `{}`", self.message.subtype),
        }
    }

    /// How it ended, in a sentence with no full stop.
    pub fn end(&self) -> String {
        let why = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        format!("Approval {} to {} is {}{why}", self.id, self.deed(), self.state)
    }

    /// All but the payload, which may be large, and which not everyone may read.
    pub fn outline(&self) -> Self {
        Self {
            message: Letter { payload: Default::default(), ..self.message.clone() },
            ..self.clone()
        }
    }

    pub fn settled(
        self,
        state: ApprovalState,
        by: Option<&str>,
        reason: Option<String>,
        at: Timestamp,
    ) -> Self {
        Self { state, decided_by: by.map(str::to_owned), decided_at: Some(at), reason, ..self }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// True to approve, and false to refuse.
    pub approve: bool,
    /// The sender is told it.
    pub reason: Option<String>,
}

impl Decision {
    /// What a message says, if it is JSON of this form, or `yes` or `no` alone or before a colon.
    /// "Yes, but not today" decides nothing.
    pub fn of_text(text: &str) -> Option<Self> {
        let (word, reason) = text.split_once(':').unwrap_or((text, ""));
        let reason = Some(reason.trim().to_owned()).filter(|it| !it.is_empty());
        match &*word.trim().trim_end_matches(['.', '!']).to_ascii_lowercase() {
            "yes" => Some(Self { approve: true, reason }),
            "no" => Some(Self { approve: false, reason }),
            _ => Self::of_json(text),
        }
    }

    pub fn of_json(text: &str) -> Option<Self> {
        text.trim_start().starts_with('{').then(|| serde_json::from_str(text).ok())?
    }

    pub fn read(body: &Value) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let mut object = field.object();
            let decision = Self {
                approve: object.required("approve", |it| it.boolean()),
                reason: object.nullable("reason", |it| scrub::excerpt(&it.text(0..=2000))),
            };
            object.deny_unknown();
            decision
        })
    }
}
