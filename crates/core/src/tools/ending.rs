//! Records a tool call's end: its outcome, its money and its line in the log.

use std::{borrow::Cow, time::Instant};

use fleetbook_model::{
    call::Fault,
    redact::{Redactor, Stored},
    scrub,
    tools::{Pass, Reason, ToolCall, ToolCallState, ToolOutcome},
};
use fleetbook_outbound::mcp::Response;
use serde::Deserialize;
use serde_json::Value;

use super::admit::Stake;
use crate::{Fleet, redaction::redact_text};

/// A call that has been sent. If it is dropped before it has an outcome, it was cancelled.
pub(super) struct Underway<'a> {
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
    pub(super) fn tool_report(&self, call: &ToolCall, outcome: &ToolOutcome, runtime: &str) {
        self.0.shared.telemetry.tool_count(outcome.state);
        log(call, outcome, runtime, self.redactor().as_ref());
    }
}

impl<'a> Underway<'a> {
    pub fn new(
        fleet: &'a Fleet,
        call: ToolCall,
        runtime: &'static str,
        stake: Option<Stake>,
    ) -> Self {
        Self { fleet, call: Some(call), runtime, started: Instant::now(), stake }
    }

    pub fn end(&mut self, answer: &Result<Response, (Reason, Option<Fault>)>) {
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
            if let (Some(agent), Some((_, spend))) = (&call.agent, debit) {
                draft.amount_count(agent.clone(), *spend);
            }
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

/// The target of a tool call's line in the log. Its texts have been redacted, which is far quicker than
/// to search the whole line, with its times and ids.
pub const TOOL_LOG: &str = "fleetbook::tool_call";

/// The line that log collectors look for. Its names are Chronos's.
fn log(call: &ToolCall, outcome: &ToolOutcome, runtime: &str, redactor: Option<&Redactor>) {
    let event = if outcome.is_success() { "mcp.tool.invoke" } else { "mcp.tool.invoke.error" };
    let clean = |text| redactor.map_or(Cow::Borrowed(text), |it| it.text(text));
    tracing::info!(
        target: TOOL_LOG,
        event = %event,
        requestId = call.number,
        agentId = call.agent_uuid.map(tracing::field::display),
        agentSlug = call.agent_slug.as_ref().map(|it| tracing::field::display(Word(clean(it)))),
        runtimeType = %runtime,
        server = %Word(clean(&call.server)),
        tool = %Word(clean(&call.tool)),
        success = outcome.is_success(),
        latencyMs = outcome.latency_ms.unwrap_or(0),
        callId = call.call.map(tracing::field::display),
        error = outcome.error.as_deref().map(clean).as_deref(),
    );
}

/// A name in a log line. One that could pass for more than a name is quoted.
struct Word<'a>(Cow<'a, str>);

impl std::fmt::Display for Word<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-./".contains(&it)) {
            true => formatter.write_str(&self.0),
            false => write!(formatter, "{:?}", self.0),
        }
    }
}
