//! A task's events: relayed from its agent, or worked out from its record.

use std::time::Duration;

use axum::{body::Bytes, response::Response};
use fleetbook_core::OpenCall;
use fleetbook_model::call::{CallId, Execution};
use fleetbook_wire::a2a::{State, task};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use super::{exchange::Exchange, fault::Fault};
use crate::{calling, event_stream, failure::Failure};

/// How soon a task is looked at again. Its end is told at once.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub async fn relay(
    Exchange { app, form, .. }: &Exchange,
    call: OpenCall,
    history: Option<usize>,
) -> Result<Response, Fault> {
    let (id, form, mut relay) = (call.id(), form.clone(), Relay { history, ..Relay::default() });
    let pieces = calling::pieces(app, call).await?.map(Some).chain(stream::iter([None]));
    let events = pieces.flat_map(move |piece| {
        let events = match piece {
            Some(Ok(piece)) => relay.take(&piece),
            Some(Err(failure)) => relay.fail(&failure),
            None => [relay.held.take(), None],
        };
        stream::iter(events.into_iter().flatten())
    });
    let frames = events.map(move |event| calling::frame(&form.event(event)));
    Ok(calling::marked(id, event_stream::of_all_frames(frames)))
}

#[derive(Default)]
struct Relay {
    history: Option<usize>,
    /// The task's `id` and `contextId`.
    names: Value,
    /// An event that ends the answer waits for the call's own end. A client that hangs up on it, or
    /// answers it, then finds the call finished.
    held: Option<Value>,
}

impl Relay {
    fn take(&mut self, piece: &[u8]) -> [Option<Value>; 2] {
        let mut event: Value = serde_json::from_slice(piece).unwrap_or_default();
        if let Some(task) = event.get_mut("task") {
            self.names = json!({ "id": task["id"], "contextId": task["contextId"] });
            task::trim_history(task, self.history);
        }
        match state(&event).has_stopped() {
            true => [self.held.replace(event), None],
            false => [self.held.take(), Some(event)],
        }
    }

    fn fail(&mut self, failure: &Failure) -> [Option<Value>; 2] {
        let held = self.held.take();
        if self.names.is_null() || held.as_ref().is_some_and(|event| state(event).is_failure()) {
            return [held, None];
        }
        let is_cut = matches!(failure.code, "call_cancelled" | "stopping");
        let state = if is_cut { State::Canceled } else { State::Failed };
        let first = held.filter(|event| event.get("task").is_some());
        [first, Some(task::ending(&self.names, state, &failure.detail))]
    }
}

fn state(event: &Value) -> State {
    match event.get("task").or(event.get("statusUpdate")) {
        Some(holder) => State::of(holder),
        None if event.get("message").is_some() => State::Completed,
        None => State::Working,
    }
}

/// The task as it is, and then its changes until it stops. A call that is `running` ends with the
/// stream.
pub fn follow(
    exchange: Exchange,
    execution: &Execution,
    history: Option<usize>,
    running: Option<AbortOnDropHandle<()>>,
) -> Response {
    let (id, mut known) = (execution.id, task::of(execution));
    task::trim_history(&mut known, history);
    let first = calling::frame(&exchange.form.event(json!({ "task": known })));
    let follower = Follower { exchange, id, known, _running: running };
    let rest = stream::unfold(Some(follower), async |follower| {
        let mut follower = follower.filter(|it| !State::of(&it.known).has_stopped())?;
        Some(match follower.next().await {
            Ok(frames) => (frames, Some(follower)),
            Err(fault) => {
                let (_, error) = follower.exchange.form.error(&fault);
                (format!("event: error\ndata: {error}\n\n").into(), None)
            }
        })
    });
    calling::marked(id, event_stream::of_all_frames(stream::iter([first]).chain(rest)))
}

struct Follower {
    exchange: Exchange,
    id: CallId,
    known: Value,
    _running: Option<AbortOnDropHandle<()>>,
}

impl Follower {
    async fn next(&mut self) -> Result<Bytes, Fault> {
        let Exchange { app, caller, form, .. } = &self.exchange;
        let mut pause = FIRST_PAUSE;
        loop {
            let found =
                app.stop.run_until_cancelled(app.fleet.execution_get(caller, self.id, pause));
            let now = task::of(&found.await.ok_or_else(Failure::stopping)??);
            let events = task::updates(&self.known, &now);
            self.known = now;
            if !events.is_empty() {
                let frames = events.into_iter().map(|event| calling::frame(&form.event(event)));
                return Ok(frames.collect::<Vec<_>>().concat().into());
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}
