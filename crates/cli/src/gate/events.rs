//! What happened at the gate, in the few words that `fleetbook watch` has room for.

use fleetbook_model::{
    gate::Switch,
    mail::{Approval, ApprovalState},
};

use super::wording;
use crate::text;

pub fn approval(approval: &Approval) -> String {
    let Approval { id, state, agent, act, asked, reason, .. } = approval;
    let stage = match state {
        ApprovalState::Pending => format!("waits for {}", wording::asked(asked.as_ref())),
        settled => format!("{settled}{}", aside(reason.as_deref())),
    };
    format!("approval {id}  {agent}: {}  {stage}", wording::act(act))
}

pub fn switch(switch: &Switch) -> String {
    format!("{}{}", switch.key, aside(switch.reason.as_deref()))
}

fn aside(reason: Option<&str>) -> String {
    text::optional(reason.map(|reason| format!(" ({reason})")))
}
