//! Records a tool call that is not sent, and asks for its approval if that is what it lacks.

use std::time::Duration;

use fleetbook_model::{
    agent::Agent,
    gate::{Ruling, Verdict},
    journal::Facts,
    mail::{Approval, Letter},
    refusal::Refusal,
    scrub,
    tools::{Reason, ToolCall, ToolCallState, ToolOutcome, ToolRefusal},
};

use super::admit::Case;
use crate::draft::Draft;

/// Why not, as the agent is told.
pub(super) struct No {
    reason: Reason,
    detail: String,
    wait: Option<Duration>,
}

impl No {
    pub fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into(), wait: None }
    }

    pub fn not_allowed() -> Self {
        Self::new(Reason::NotAllowed, "You have no such tool.")
    }

    pub fn until(self, wait: Duration) -> Self {
        Self { wait: Some(wait), ..self }
    }
}

pub(super) struct Refused {
    pub call: ToolCall,
    pub refusal: ToolRefusal,
    pub outcome: ToolOutcome,
    /// Whether it waits for an approval that an earlier call asked for.
    pub is_repeat: bool,
}

impl Draft<'_, '_> {
    pub(super) fn tool_refuse(
        &mut self,
        Case { call, act, asker, .. }: Case,
        verdict: Verdict,
        No { reason, detail, wait }: No,
    ) -> Refused {
        let error = match reason {
            Reason::NotAllowed if call.server.is_empty() => "no tool has that name".to_owned(),
            Reason::NotAllowed if verdict.ruling == Ruling::Deny => verdict.cause(),
            Reason::NotAllowed => "it is not in the server's `allowed_tools`".to_owned(),
            _ => detail.clone(),
        };
        let uses = act.uses.as_deref().unwrap_or_default();
        let hint = asker
            .filter(|it| {
                !call.server.is_empty() && !it.card().is_some_and(|it| it.lists_tool(uses))
            })
            .and_then(|it| ToolOutcome::hint(it.card().map_or(&it.id, |card| &card.id), uses));
        let advice = hint.as_ref().map(|it| format!(". To allow it: {it}")).unwrap_or_default();
        let mut facts = Facts {
            subject: Some(format!("{}.{}", call.server, call.tool)),
            detail: Some(error.clone() + &advice),
            ..self.state().tool_facts(&call, act, verdict)
        };
        // An agent may read the verdicts on its own acts, and this one would show which tools exist.
        if reason == Reason::NotAllowed {
            facts.verdict = None;
        }
        let kind = if reason == Reason::NeedsApproval { "tool.escalated" } else { "tool.refused" };
        self.journal(kind, facts);
        let (state, error) = (ToolCallState::Refused, Some(error));
        let outcome = ToolOutcome { reason: Some(reason), error, hint, ..ToolOutcome::of(state) };
        self.tx.tool_call_insert(&call);
        self.tx.tool_outcome_insert(call.number, &outcome);
        let refusal = ToolRefusal::Call {
            request: call.number,
            reason,
            detail,
            approval: call.approval,
            retry_seconds: wait.map(|wait| wait.as_millis().div_ceil(1000) as u64),
        };
        Refused { call, refusal, outcome, is_repeat: false }
    }

    /// Repeats of a call share one approval, which yields the pass with `key`.
    pub(super) fn tool_escalate(
        &mut self,
        mut case: Case,
        verdict: Verdict,
        asker: &Agent,
        key: String,
    ) -> Result<Refused, Refusal> {
        let pending = self
            .state()
            .post
            .pending_by(asker.uuid)
            .find(|it| it.tool_call.as_ref() == Some(&key))
            .map(|it| it.id);
        let (id, cause) = (pending.unwrap_or(case.call.number), verdict.cause());
        let waits = No::new(
            Reason::NeedsApproval,
            format!(
                "It needs approval {id}, since {cause}. Once that is given, call it again with the same arguments."
            ),
        );
        if pending.is_some() {
            case.call.approval = pending;
            return Ok(Refused { is_repeat: true, ..self.tool_refuse(case, verdict, waits) });
        }
        let manager = case.gate.manager_to_ask(&case.act, asker, &verdict);
        if let Err(full) = self.state().check_approval_room(asker.uuid, manager) {
            let detail = format!("It needs approval, which cannot be asked for now. {full}");
            return Ok(self.tool_refuse(case, verdict, No::new(Reason::RateLimited, detail)));
        }
        let letter = Letter {
            subtype: case.act.names.concat(),
            risk: case.act.risk,
            payload: scrub::own_keys_in(&case.ticket.arguments).into(),
            ..Letter::default()
        };
        let approval = Approval::new(id, asker, letter, case.act.clone(), cause, self.now);
        case.call.approval = Some(id);
        let refused = self.tool_refuse(case, verdict, waits);
        self.approval_open(Approval { tool_call: Some(key), ..approval }, manager)?;
        Ok(refused)
    }
}
