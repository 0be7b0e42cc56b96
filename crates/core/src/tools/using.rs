//! Sends a tool call that has been admitted, and cuts it if it may not go on.

use std::{sync::Arc, time::Duration};

use fleetbook_model::{
    access::Ability,
    call::{Door, Fault},
    gate::Chart,
    mail::ApprovalState,
    refusal::Refusal,
    tools::{Reason, Tool, ToolRefusal},
};
use fleetbook_outbound::mcp::{Peer, Request, Response};

use super::{
    Entry, ToolOrder, Wanted, admit::Admitted, ending::Underway, listing::FIRST_PATIENCE,
    order::Ticket, redaction::Redactors, refuse::Refused,
};
use crate::{Caller, Error, Fleet};

/// How often a call that takes its time checks that its caller may still make it.
const RECHECK: Duration = Duration::from_millis(250);

impl Fleet {
    /// The one path to a tool. The verdict is on disk before anything is sent, and dropping this
    /// cancels the call. A tool's own error, or its server's, is a response.
    pub async fn tool_use(
        &self,
        caller: &Caller,
        order: ToolOrder,
        peer: &impl Peer,
    ) -> Result<Response, Error> {
        let ToolOrder { wanted, mut params, client, door, patience } = order;
        let state = self.read(caller, Ability::ToolUse)?;
        let ticket = Arc::new(Ticket::read(wanted, &mut params, door)?);
        let card = caller.actor().agent().and_then(|id| state.agent(id)?.card());
        let runtime = match card.and_then(|it| it.endpoint()) {
            _ if door == Door::Flow => "BUILT_IN",
            Some(_) => "HTTP",
            None => "NONE",
        };
        // A name that the caller lacks waits as long as one that nobody has.
        let (server, _, tool) = ticket.wanted.find(&state.servers);
        let is_unknown = match (&ticket.wanted, tool) {
            (Wanted::Exposed(_), Some(tool)) => {
                !state.reach(caller)?.covers(&tool.dotted)
                    || !state.servers.get(server).is_some_and(|it| it.server.allows(tool.name()))
            }
            _ => server.is_empty(),
        };
        if is_unknown {
            self.first_lists_await(caller, None, Some(FIRST_PATIENCE)).await?;
        } else if tool.is_none() {
            self.first_lists_await(caller, Some(server), None).await?;
        }
        drop(state);
        let Admitted { call, permit, stake } =
            self.tool_admission(caller, &ticket, patience, runtime).await?;
        let (number, redactors) = (call.number, Redactors::of(&self.0.shared.state.load(), &call));
        let mut underway = Underway::new(self, call, runtime, stake);

        let ((entry, tool), wanted) = (permit.spend(), ticket.wanted.clone());
        if let Some(tool) = &tool {
            let arguments = Arc::try_unwrap(ticket)
                .map_or_else(|shared| shared.arguments.clone(), |it| it.arguments);
            params.insert("name".to_owned(), tool.name().into());
            params.insert("arguments".to_owned(), arguments);
        }
        redactors.request(&mut params);
        let method =
            if let Wanted::Method { method, .. } = &wanted { method } else { "tools/call" };
        let definition = tool
            .as_ref()
            .filter(|it| it.offered().is_some_and(|it| it.has_headers))
            .map(|it| it.value(it.name()));
        let request = Request { method, params, definition: definition.as_ref(), client };
        let sending = async { self.upstream(&entry)?.request(request, peer).await };
        let answer = tokio::select! {
            biased;
            answer = sending => answer.map_err(|fault| {
                let is_full = matches!(fault, Fault::Full(_));
                (if is_full { Reason::RateLimited } else { Reason::ServerFailed }, Some(fault))
            }),
            reason = self.tool_cut(caller, &entry, tool.as_deref()) => Err((reason, None)),
        };

        // What we stop ourselves says nothing of the server.
        if !matches!(answer, Err((Reason::Revoked | Reason::RateLimited, _))) {
            let has_answered = matches!(
                answer,
                Ok(_) | Err((_, Some(Fault::Status { status: 400 | 413 | 422, .. })))
            );
            entry.link.limits.lock().1.count(has_answered, self.0.shared.clocks.running());
        }
        underway.end(&answer);
        self.outcomes_share().await;
        answer.map(|response| redactors.response(response)).map_err(|(reason, _)| {
            let detail = match reason {
                Reason::TimedOut => "The server did not answer in time. The tool may have run.",
                Reason::Revoked => {
                    "The call was cut, since you may no longer make it. The tool may have run."
                }
                Reason::RateLimited => "The server has too many calls under way. Call again later.",
                _ => "The server gave no answer that could be used. An operator can see why.",
            };
            let (request, detail) = (number, detail.to_owned());
            Refusal::from(ToolRefusal::Call {
                request,
                reason,
                detail,
                approval: None,
                retry_seconds: None,
            })
            .into()
        })
    }

    async fn tool_admission(
        &self,
        caller: &Caller,
        ticket: &Arc<Ticket>,
        mut patience: Duration,
        runtime: &str,
    ) -> Result<Admitted, Error> {
        loop {
            let ticket = Arc::clone(ticket);
            let admitted = self
                .write_plain(caller, Ability::ToolUse, move |draft| draft.tool_admit(&ticket))
                .await?;
            let Refused { call, refusal, outcome, is_repeat } = match admitted {
                Ok(admitted) => return Ok(admitted),
                Err(refused) => refused,
            };
            self.tool_report(&call, &outcome, runtime);
            let Some(id) = call.approval.filter(|_| is_repeat && !patience.is_zero()) else {
                return Err(Refusal::from(refusal).into());
            };
            let mut changes = self.0.shared.mission_bell.subscribe();
            let decided = async {
                changes.wait_for(|()| !self.state().post.pending.contains_key(&id)).await.is_ok()
            };
            if tokio::time::timeout(std::mem::take(&mut patience), decided).await.is_err() {
                return Err(Refusal::from(refusal).into());
            }
            let approval = self.0.reader.read(move |tx| tx.approval(id)).await?;
            if let Some(approval) = approval.filter(|it| it.state != ApprovalState::Approved) {
                let (request, reason, detail) =
                    (call.number, Reason::NotApproved, approval.end() + ".");
                return Err(Refusal::from(ToolRefusal::Call {
                    request,
                    reason,
                    detail,
                    approval: Some(id),
                    retry_seconds: None,
                })
                .into());
            }
        }
    }

    /// Returns when a call's time is up, or its caller may no longer make it.
    async fn tool_cut(&self, caller: &Caller, entry: &Entry, tool: Option<&Tool>) -> Reason {
        let deadline = tokio::time::Instant::now() + entry.server.spec.timeout();
        loop {
            tokio::time::sleep_until(deadline.min(tokio::time::Instant::now() + RECHECK)).await;
            if tokio::time::Instant::now() >= deadline {
                return Reason::TimedOut;
            }
            let checked = self.server_check(caller, &entry.server.slug, tool.map(|it| &*it.dotted));
            let is_allowed = checked.is_ok_and(|(now, is_whole)| {
                now.server.uuid == entry.server.uuid
                    && tool.map_or(is_whole, |it| now.server.allows(it.name()))
            });
            if !is_allowed {
                return Reason::Revoked;
            }
        }
    }
}
