//! Calls whose legacy server has asked a modern client for input. The client's request ends with
//! the question, while the server's stays open, here, until the client comes back with the answer.

use std::{collections::HashMap, time::Duration};

use fleetbook_core::Caller;
use fleetbook_model::time::Timestamp;
use fleetbook_outbound::mcp::{Invocation, Response};
use fleetbook_wire::mcp::{message::INVALID_PARAMS, mirror};
use parking_lot::Mutex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::sync::oneshot;
use uuid::Uuid;

use super::running::Running;
use crate::mcp::waits::Scope;

const LIFETIME: Duration = Duration::from_secs(10 * 60);
/// Tells our `requestState` from a modern server's, which passes through.
const PREFIX: &str = "fleetbook-parked:";
const INPUT: &str = "input";

/// Each is a request under way to a server, and those are bounded.
#[derive(Default)]
pub struct Parked(Mutex<HashMap<Scope, Call>>);

struct Call {
    subject: Subject,
    running: Running,
    question: Invocation,
    answer: oneshot::Sender<Response>,
    until: Timestamp,
}

/// What a request asks for, and of whom. A handle is good only for the same again.
#[derive(PartialEq, Clone, Copy)]
pub struct Subject([u8; 32]);

impl Subject {
    /// `None` for a request that may not end with a question.
    pub fn of(server: Option<&str>, request: &Invocation) -> Option<Self> {
        let name = mirror::name(&request.method, &request.params)?;
        let mut all = json!([server, request.method, name, request.params.get("arguments")]);
        all.sort_all_objects();
        Some(Self(Sha256::digest(all.to_string()).into()))
    }
}

/// The handle in a `requestState` of ours.
pub fn parked_handle(state: &str) -> Option<Uuid> {
    Some(state.strip_prefix(PREFIX)?.parse().unwrap_or_default())
}

impl Parked {
    /// Returns the result that asks the client.
    pub fn park(
        &self,
        (caller, handle): (&Caller, Uuid),
        subject: Subject,
        running: Running,
        (question, answer): (Invocation, oneshot::Sender<Response>),
        now: Timestamp,
    ) -> Response {
        let call = Call { subject, running, question, answer, until: now + LIFETIME };
        let result = call.asking(handle);
        self.0.lock().insert(Scope::new(caller, handle), call);
        result
    }

    /// If `request` bears a handle of ours: the call that goes on, or else what to reply.
    pub fn resume(
        &self,
        caller: &Caller,
        subject: Option<Subject>,
        request: &Invocation,
        now: impl Fn() -> Timestamp,
    ) -> Option<Result<Running, Response>> {
        let handle = parked_handle(request.params.get("requestState")?.as_str()?)?;
        let (scope, mut calls) = (Scope::new(caller, handle), self.0.lock());
        let Some(call) =
            calls.get(&scope).filter(|it| Some(it.subject) == subject && now() < it.until)
        else {
            let message = "`requestState` has expired, or is not for this key and this request.";
            return Some(Err(Response::error(INVALID_PARAMS, message)));
        };
        let given = request.params.get("inputResponses").unwrap_or(&Value::Null);
        if !given[INPUT].is_object() {
            return Some(Err(call.asking(handle)));
        }
        let call = calls.remove(&scope)?;
        let _ = call.answer.send(Response::of(&given[INPUT]));
        Some(Ok(call.running))
    }

    pub fn sweep(&self, now: Timestamp) {
        let ended: Vec<_> = self.0.lock().extract_if(|_, call| call.until <= now).collect();
        drop(ended);
    }
}

impl Call {
    fn asking(&self, handle: Uuid) -> Response {
        Response::of(&json!({
            "resultType": "input_required",
            "inputRequests": { INPUT: self.question },
            "requestState": format!("{PREFIX}{}", handle.simple()),
        }))
    }
}
