//! Sends a tool call that has been admitted, and records its end.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use fleetbook_model::{
    access::Ability,
    call::{Door, Fault},
    gate::Chart,
    mail::ApprovalState,
    redact::Stored,
    refusal::Refusal,
    scrub,
    tools::{Pass, Reason, Tool, ToolCall, ToolCallState, ToolOutcome, ToolRefusal},
};
use fleetbook_outbound::mcp::{Peer, Request, Response};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Entry, ToolOrder, Wanted,
    admit::{Admitted, Stake},
    listing::FIRST_PATIENCE,
    order::Ticket,
    redaction::Redactors,
    refuse::Refused,
};
use crate::{Caller, Error, Fleet, redaction::redact_text};

/// How often a call that takes its time checks that its caller may still make it.
const RECHECK: Duration = Duration::from_millis(250);

/// A call that has been sent. If it is dropped before it has an outcome, it was cancelled.
struct Underway<'a> {
    fleet: &'a Fleet,
    call: Option<ToolCall>,
    runtime: &'static str,
    started: Instant,
    stake: Option<Stake>,
}

/// What becomes of a call's approval and money.
enum Sequel {
    Spent,
    /// It was never sent, so both are given back.
    Undone,
    /// It stopped for input, so both cover the round that brings this `requestState`.
    NextRound(Option<Value>),
}

#[derive(Deserialize)]
struct Asking {
    #[serde(rename = "requestState")]
    state: Option<Value>,
}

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
        let mut underway =
            Underway { fleet: self, call: Some(call), runtime, started: Instant::now(), stake };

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
            let decided = async {
                while self.state().post.pending.contains_key(&id) {
                    tokio::time::sleep(RECHECK / 5).await;
                }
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

    fn tool_report(&self, call: &ToolCall, outcome: &ToolOutcome, runtime: &str) {
        self.0.shared.telemetry.tool_count(outcome.state);
        log(call, outcome, runtime);
    }
}

impl Underway<'_> {
    fn end(&mut self, answer: &Result<Response, (Reason, Option<Fault>)>) {
        let keeps_text = self.call.as_ref().is_some_and(|call| call.arguments.is_some());
        let (state, reason, error) = match answer {
            Ok(Response::Result { needs_input: true, .. }) => (ToolCallState::Asked, None, None),
            Ok(Response::Result { is_error: false, .. }) => (ToolCallState::Succeeded, None, None),
            Ok(Response::Result { .. }) => {
                (ToolCallState::Failed, None, Some("the tool reported an error".to_owned()))
            }
            // Its words may repeat the arguments.
            Ok(Response::Error { code, message, .. }) => {
                let words = if keeps_text {
                    format!(": {}", scrub::excerpt(message))
                } else {
                    String::new()
                };
                (
                    ToolCallState::Failed,
                    None,
                    Some(format!("the server answered with the error {code}{words}")),
                )
            }
            Err((Reason::Revoked, _)) => (ToolCallState::Cancelled, Some(Reason::Revoked), None),
            Err((reason, fault)) => {
                let error = match fault {
                    None => "did not answer in time".to_owned(),
                    Some(Fault::Status { status, .. }) if !keeps_text => {
                        format!("answered {status}")
                    }
                    Some(fault) => scrub::excerpt(&fault.to_string()),
                };
                (ToolCallState::Failed, Some(*reason), Some(format!("the server {error}")))
            }
        };
        let sequel = match answer {
            Ok(Response::Result { needs_input: true, json, .. }) if self.stake.is_some() => {
                let asking = serde_json::from_str::<Asking>(json.get());
                asking.map_or(Sequel::Spent, |it| Sequel::NextRound(it.state))
            }
            Err((_, Some(fault))) if fault.is_unsent() => Sequel::Undone,
            _ => Sequel::Spent,
        };
        self.record(ToolOutcome { reason, error, ..ToolOutcome::of(state) }, sequel);
    }

    fn record(&mut self, outcome: ToolOutcome, sequel: Sequel) {
        let Some(call) = self.call.take() else { return };
        let mut outcome =
            ToolOutcome { latency_ms: Some(self.started.elapsed().as_millis() as u64), ..outcome };
        let redactor = self.fleet.0.shared.state.load().redactor_for_storing(Stored::ToolCalls);
        redact_text(redactor.as_ref(), &mut outcome.error);
        self.fleet.tool_report(&call, &outcome, self.runtime);
        let stake = self.stake.take();
        self.fleet.maintain_later(move |draft| {
            draft.tx.tool_outcome_insert(call.number, &outcome);
            let Some(Stake { digest, pass, debit }) = &stake else { return Ok(()) };
            if let Sequel::Undone = sequel {
                pass.iter().for_each(|pass| draft.pass_put(Pass::clone(pass)));
                debit.iter().for_each(|(accounts, spend)| draft.accounts_credit(accounts, *spend));
                return Ok(());
            }
            debit.iter().for_each(|(_, spend)| draft.tool_amount_count(&call, *spend));
            if let Sequel::NextRound(state) = &sequel {
                let key = Pass::key(digest, state.as_ref());
                draft.pass_put(Pass::next_round(key, pass.as_deref(), draft.now));
            }
            Ok(())
        });
    }
}

impl Drop for Underway<'_> {
    fn drop(&mut self) {
        self.record(ToolOutcome::of(ToolCallState::Cancelled), Sequel::Spent);
    }
}

/// The line that log collectors look for. Its names are Chronos's.
fn log(call: &ToolCall, outcome: &ToolOutcome, runtime: &str) {
    let event = if outcome.is_success() { "mcp.tool.invoke" } else { "mcp.tool.invoke.error" };
    tracing::info!(
        event = %event,
        requestId = call.number,
        agentId = call.agent_uuid.map(tracing::field::display),
        agentSlug = call.agent_slug.as_ref().map(tracing::field::display),
        runtimeType = %runtime,
        server = %Word(&call.server),
        tool = %Word(&call.tool),
        success = outcome.is_success(),
        latencyMs = outcome.latency_ms.unwrap_or(0),
        callId = call.call.map(tracing::field::display),
        error = outcome.error.as_deref(),
    );
}

/// A name in a log line. One that could pass for more than a name is quoted.
struct Word<'a>(&'a str);

impl std::fmt::Display for Word<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-./".contains(&it)) {
            true => formatter.write_str(self.0),
            false => write!(formatter, "{:?}", self.0),
        }
    }
}
