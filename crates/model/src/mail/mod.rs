//! Messages between agents, and the inboxes that hold them.

mod approval;
mod letter;
mod notice;
mod refusal;
mod routing;
pub mod webhook;

use std::sync::Arc;

pub use approval::{Approval, ApprovalState, Decision};
pub use letter::Letter;
pub(crate) use letter::is_subtype;
pub use notice::Notice;
pub use refusal::MailRefusal;
pub use routing::Routing;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    agent::Agent,
    gate::Act,
    identity::{AgentId, AgentUuid},
    money::Money,
    time::Timestamp,
};

words! {
    #[derive(Default)]
    Priority { Low = "low", #[default] Normal = "normal", High = "high", Critical = "critical" }
}

words! {
    /// Any of them can have any name, so `from` means nothing without this.
    SenderKind { Agent = "agent", Human = "human", Fleetbook = "fleetbook" }
}

/// Where mail waits. An agent's is bound to its UUID, so a namesake never reads it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Inbox {
    /// The operators share one.
    Human,
    /// What is still to be posted to the webhook.
    Webhook,
    #[serde(untagged)]
    Agent(AgentUuid),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Message {
    /// Its entry in the audit log. It is acknowledged and replied to by this number.
    pub number: i64,
    /// The sender's own id for it, or one that Fleetbook made.
    pub id: String,
    pub from: AgentId,
    pub from_kind: SenderKind,
    /// The addressee. Routing may bring the message to others too.
    pub to: Option<AgentId>,
    pub subtype: String,
    pub priority: Priority,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    /// As the gate read it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub amount_usd: Option<Money>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modifies: Vec<String>,
    #[schema(value_type = Value)]
    pub payload: Arc<Value>,
    /// The `id` of the request that this answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_reply_to: Option<String>,
    /// The name of the routing rule that matched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    /// Whether the sender is told when the addressee acknowledges it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub wants_receipt: bool,
    /// Who approved it, if it needed that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approved_by: Option<String>,
    pub sent_at: Timestamp,
}

/// A message as it is stored, with what only the broker needs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Posted {
    pub message: Message,
    /// Where replies go. A notice has nowhere.
    pub sender: Option<Inbox>,
    /// Who may reply. It is empty while the message waits for approval.
    pub inboxes: Vec<Inbox>,
    /// What a repeat of it is told.
    pub recipients: Vec<AgentId>,
    pub approval: Option<i64>,
    /// Whether the SLA monitor has timed a reply to it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_answered: bool,
}

words! {
    Outcome { Delivered = "delivered", Escalated = "escalated", Duplicate = "duplicate" }
}

/// What became of a message that was not denied.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    pub id: String,
    /// Its entry in the audit log.
    pub number: i64,
    pub outcome: Outcome,
    /// When it is escalated, the manager that was asked, or nobody for a human.
    pub recipients: Vec<AgentId>,
    /// Whether a human gets it, or must decide on it.
    pub human: bool,
    pub approval: Option<i64>,
    /// Why it was escalated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// How it falls outside the sender's declared capabilities.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flag: Option<String>,
}

impl Inbox {
    /// The inbox of an agent, or with none the human's.
    pub fn of(agent: Option<&Agent>) -> Self {
        agent.map_or(Self::Human, |agent| Self::Agent(agent.uuid))
    }
}

impl Message {
    /// With no `sender`, it is from the human whose key is called `key`.
    pub fn new(
        number: i64,
        letter: &Letter,
        act: &Act,
        sender: Option<&Agent>,
        key: &str,
        sent_at: Timestamp,
    ) -> Self {
        Self {
            number,
            id: letter.id.clone().unwrap_or_default(),
            from: sender.map_or_else(|| key.into(), |agent| agent.id.clone()),
            from_kind: sender.map_or(SenderKind::Human, |_| SenderKind::Agent),
            to: None,
            subtype: letter.subtype.clone(),
            priority: letter.priority,
            action: letter.action.clone(),
            amount_usd: act.amount_usd,
            modifies: act.modifies.clone(),
            payload: Arc::clone(&letter.payload),
            in_reply_to: None,
            route: None,
            wants_receipt: false,
            approved_by: None,
            sent_at,
        }
    }
}

impl Posted {
    pub fn new(message: Message, sender: Option<Inbox>, inboxes: Vec<Inbox>) -> Self {
        Self {
            message,
            sender,
            inboxes,
            recipients: Vec::new(),
            approval: None,
            is_answered: false,
        }
    }

    pub fn receipt(&self, outcome: Outcome) -> Receipt {
        let awaits_human = self.inboxes.is_empty() && self.recipients.is_empty();
        Receipt {
            id: self.message.id.clone(),
            number: self.message.number,
            outcome,
            recipients: self.recipients.clone(),
            human: awaits_human || self.inboxes.contains(&Inbox::Human),
            approval: self.approval,
            cause: None,
            flag: None,
        }
    }
}
