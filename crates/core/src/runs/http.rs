//! A step's HTTP request, which is judged and recorded like any other act.

use std::sync::Arc;

use fleetbook_model::{
    access::Ability,
    egress,
    flow::HttpRequest,
    gate::{Approver, Permit, Ruling},
    journal::Facts,
    mail::{Approval, ApprovalState},
    scrub,
};

use super::{Acted, RunStep, acts::cause};
use crate::{Error, draft::Draft};

type Judged = Result<Acted<Permit<Arc<HttpRequest>>>, String>;

impl RunStep<'_> {
    /// The reply's text. `leave` is the approval that this very request waited for.
    pub async fn http(
        self,
        request: &HttpRequest,
        leave: Option<Approval>,
    ) -> Result<Acted<String>, String> {
        let (fleet, step, request) =
            (self.run.fleet, self.id.to_owned(), Arc::new(request.clone()));
        let judged = fleet.write_plain(&self.run.caller, Ability::ToolUse, move |draft| {
            draft.http_admit(&step, &request, leave.as_ref())
        });
        let request = match judged.await.map_err(cause)?? {
            Acted::Done(permit) => permit.spend(),
            Acted::Waits(approval) => return Ok(Acted::Waits(approval)),
        };
        let auth =
            fleet.state().vault.resolve(&fleet.0.shared.master_key, &*request, &request.url)?;
        let sent = fleet.0.agents.request(&request, &auth.headers, &auth.secrets).await;
        sent.map(Acted::Done).map_err(|fault| {
            let (what, quoted) = fault.parts();
            self.quoting(&format!("its server {what}"), quoted)
        })
    }
}

impl Draft<'_, '_> {
    fn http_admit(
        &mut self,
        step: &str,
        request: &Arc<HttpRequest>,
        leave: Option<&Approval>,
    ) -> Result<Judged, Error> {
        let (state, under, payload) = (self.state().clone(), self.under(), request.payload());
        let (gate, agent) = (
            state.gate().under(under.as_ref().map(|it| &it.grant)),
            state.sender(self.actor(), None)?,
        );
        let (act, leave) = (
            gate.policy.classify(&request.declared(), &payload),
            leave.filter(|it| it.state == ApprovalState::Approved),
        );
        let (verdict, permit) =
            gate.admit(Arc::clone(request), &act, agent, leave.map(|_| Approver::Human), self.now);
        let (why, is_denied) = (verdict.cause(), verdict.ruling == Ruling::Deny);
        let facts = Facts {
            detail: egress::origin(&request.url),
            approval: leave.map(|it| it.id),
            act: Some(act.clone()),
            verdict: Some(verdict),
            ..self.step_facts(step)
        };
        Ok(match permit {
            Ok(permit) => {
                self.journal(
                    "http.sent",
                    Facts { credentials: state.vault.ids_for(&**request), ..facts },
                );
                self.credentials_bind(&**request, &request.url);
                if let Some(spend) = act.spend() {
                    self.amount_spend(agent, &gate.accounts(agent), spend);
                }
                Ok(Acted::Done(permit))
            }
            Err(_) if is_denied => {
                self.journal("http.denied", facts);
                Err(format!("its request was denied: {why}"))
            }
            Err(_) => {
                let number = self.journal("http.escalated", facts);
                Ok(Acted::Waits(self.step_approval(
                    number,
                    step,
                    act,
                    scrub::own_keys_in(&payload),
                    why,
                )?))
            }
        })
    }
}
