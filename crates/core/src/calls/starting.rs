//! Starts a call that the gate has let through, at once or on its approval.

use fleetbook_model::{
    call::{Call, Grant, Start},
    card::Card,
    gate::{Act, Approver, Chart, Permit, Verdict},
    journal::Facts,
    mail::Approval,
};

use crate::draft::Draft;

impl Draft<'_, '_> {
    /// The only way to a call that runs.
    pub(crate) fn call_start(
        &mut self,
        permit: Permit<Call>,
        verdict: Verdict,
        card: &Card,
        start: Start,
    ) -> Call {
        let (call, state) = (permit.spend(), self.state());
        let detail = start.approved_by.as_ref().map(|by| format!("approved by `{by}`"));
        let spec =
            call.model.as_ref().and_then(|it| self.shared.models(state).find(&it.name)).cloned();
        let credentials =
            spec.as_deref().map_or_else(|| state.vault.ids_for(card), |it| state.vault.ids_for(it));
        let facts = Facts { detail, credentials, ..state.call_facts(&call, verdict) };
        self.journal("call.started", facts);
        match (spec, card.endpoint_for(call.protocol)) {
            (Some(spec), _) => self.credentials_bind(&*spec, &spec.url),
            (None, Some((_, url))) => self.credentials_bind(card, url),
            (None, None) => {}
        }
        Call { start: Some(start), ..call }
    }

    /// Judges a call again that `approver` has approved, and starts it. If the gate denies it all the
    /// same, this returns why.
    pub fn call_approve(
        &mut self,
        approval: &Approval,
        act: Act,
        approver: Approver,
        by: &str,
    ) -> Option<String> {
        let state = self.state().clone();
        let open = approval.call.and_then(|id| state.calls.get(id));
        let Some((open, callee, card)) = open.and_then(|open| {
            let callee = state.same_agent(&open.call.agent, open.call.agent_uuid).ok()?;
            Some((open, callee, callee.card()?))
        }) else {
            return Some("the agent that it calls has been removed".to_owned());
        };
        let key = open.call.key.map(|id| state.keys.get(id).filter(|it| it.key.is_live(self.now)));
        if key.is_some_and(|key| key.is_none()) {
            return Some("the key that it was made with has ended".to_owned());
        }
        let (asker, above) = (state.agent(&approval.agent), approval.grant.as_ref());
        let (gate, usual) = (state.gate().under(above), &state.settings().calls);
        let act = match open.call.model {
            Some(_) => act,
            None => Act { reserves: open.call.terms.declared(callee, card, usual).reserves, ..act },
        };
        let grant = Grant::new(asker, above, card, &open.call.terms, usual, self.now)
            .within(key.flatten().map(|stored| &stored.key));
        let call =
            Call { act: act.clone(), grant, team: card.team.clone(), ..Call::clone(&open.call) };
        match gate.admit(call, &act, asker, Some(approver), self.now) {
            (verdict, Ok(permit)) => {
                let (accounts, approved_by) = (gate.payers(&act, asker), Some(by.to_owned()));
                let call = self.call_start(
                    permit,
                    verdict,
                    card,
                    Start { at: self.now, accounts, approved_by },
                );
                self.tx.call_update(&call);
                self.call_put(call, &open.live);
                None
            }
            (verdict, Err(call)) => {
                let cause = verdict.cause();
                self.journal("call.denied", state.call_facts(&call, verdict));
                Some(cause)
            }
        }
    }
}
