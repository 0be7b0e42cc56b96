//! Why the gate or the broker says no.

use serde_json::{Map, Value, json};

use crate::{
    gate::{SwitchKey, Verdict},
    mail::ApprovalState,
    refusal::RefusalClass,
};

#[derive(Debug, Clone, thiserror::Error)]
pub enum MailRefusal {
    #[error("Denied: {}. `fleetbook why {number}` explains.", verdict.cause())]
    Denied { number: i64, verdict: Verdict },
    #[error("No live agent's card declares the capability `{0}`.")]
    NobodyCapable(String),
    #[error("There is no message {0} that this sender got and can reply to.")]
    NothingToAnswer(i64),
    #[error("The inbox of {whose} holds its limit of {limit} messages. Send again later.")]
    InboxFull { whose: String, limit: usize },
    #[error("There is no approval {0}.")]
    ApprovalNotFound(i64),
    #[error("This key may not decide the approval: {0}.")]
    MayNotDecide(String),
    #[error("The approval is already {0}.")]
    AlreadyDecided(ApprovalState),
    #[error("Refused, since {0}. Only an operator can resume it.")]
    Stopped(String),
    #[error("There is no switch on {0}.")]
    SwitchNotFound(SwitchKey),
    #[error("No agent belongs to {0}, so the switch would stop nobody.")]
    NothingToStop(SwitchKey),
    #[error("The audit log has no entry {0}.")]
    EntryNotFound(i64),
    #[error("No webhook is set.")]
    NoWebhook,
}

impl MailRefusal {
    pub(crate) fn code(&self) -> (RefusalClass, &'static str) {
        use RefusalClass::{Conflict, Forbidden, NotFound};
        match self {
            Self::Denied { .. } => (Forbidden, "denied"),
            Self::NobodyCapable(_) => (NotFound, "nobody_capable"),
            Self::NothingToAnswer(_) => (NotFound, "message_not_found"),
            Self::InboxFull { .. } => (Conflict, "inbox_full"),
            Self::ApprovalNotFound(_) => (NotFound, "approval_not_found"),
            Self::MayNotDecide(_) => (Forbidden, "may_not_decide"),
            Self::AlreadyDecided(_) => (Conflict, "already_decided"),
            Self::Stopped(_) => (Forbidden, "stopped"),
            Self::SwitchNotFound(_) => (NotFound, "switch_not_found"),
            Self::NothingToStop(_) => (NotFound, "nothing_to_stop"),
            Self::EntryNotFound(_) => (NotFound, "entry_not_found"),
            Self::NoWebhook => (NotFound, "no_webhook"),
        }
    }

    pub(crate) fn facts(&self) -> Map<String, Value> {
        let Self::Denied { number, verdict } = self else { return Map::new() };
        let facts = [("number", json!(number)), ("objections", json!(verdict.objections))];
        facts.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }
}
