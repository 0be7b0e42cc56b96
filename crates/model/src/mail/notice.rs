//! The messages that Fleetbook itself sends.

use serde_json::{Value, json};

use super::{Approval, ApprovalState, Message, Priority, SenderKind};
use crate::{identity::AgentId, time::Timestamp};

pub struct Notice {
    pub subtype: String,
    /// An object, with a sentence for people in `text`.
    pub payload: Value,
    /// The `id` of the message that it is about.
    pub in_reply_to: Option<String>,
}

impl Notice {
    /// Subtypes that only Fleetbook may send, so that no agent can pose as an approval.
    pub(super) const FAMILIES: [&str; 2] = ["approval", "receipt"];

    pub fn new(subtype: &str, payload: Value) -> Self {
        Self { subtype: subtype.to_owned(), payload, in_reply_to: None }
    }

    /// For whoever is asked, or once it is settled for the sender.
    pub fn of_approval(approval: &Approval) -> Self {
        let Approval { id, agent, cause, state, message, .. } = approval;
        let deed = approval.deed();
        if *state == ApprovalState::Pending {
            let text = format!("`{agent}` needs approval {id} to {deed}: {cause}.");
            let payload = json!({ "text": text, "approval": id, "agent": agent, "cause": cause,
                                  "message": message, "expires_at": approval.expires_at });
            return Self::new("approval.requested", payload);
        }
        let payload = json!({ "text": approval.end() + ".",
                              "approval": id, "by": approval.decided_by, "reason": approval.reason });
        Self { subtype: format!("approval.{state}"), payload, in_reply_to: message.id.clone() }
    }

    pub fn of_receipt(message: &Message, by: &AgentId) -> Self {
        let text = format!("`{by}` acknowledged `{}`.", message.subtype);
        let notice = Self::new("receipt.acknowledged", json!({ "text": text, "by": by }));
        Self { in_reply_to: Some(message.id.clone()), ..notice }
    }

    pub fn into_message(self, number: i64, id: String, sent_at: Timestamp) -> Message {
        Message {
            number,
            id,
            from: "fleetbook".into(),
            from_kind: SenderKind::Fleetbook,
            to: None,
            subtype: self.subtype,
            priority: Priority::High,
            action: None,
            amount_usd: None,
            modifies: Vec::new(),
            payload: self.payload.into(),
            in_reply_to: self.in_reply_to,
            route: None,
            wants_receipt: false,
            approved_by: None,
            sent_at,
        }
    }
}
