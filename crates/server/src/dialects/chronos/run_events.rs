//! A call's stream as Chronos's events.

use std::collections::HashMap;

use axum::{body::Bytes, response::Response};
use fleetbook_core::OpenCall;
use fleetbook_model::{
    call::CallId,
    flow::{RunRecord, StepRecord, StepState},
};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};

use super::run_data;
use crate::{calling, event_stream, failure::Failure, front::App};

pub async fn stream(app: &App, call: OpenCall, metadata: Value) -> Result<Response, Failure> {
    let id = call.id();
    let pieces = calling::pieces(app, call).await?.map(Some).chain(stream::iter([None]));
    let (run, places) = Default::default();
    let mut events = Events { id, metadata, run, places, failure: None };
    let frames = pieces.flat_map(move |piece| {
        stream::iter(match piece {
            Some(Ok(piece)) => Vec::from_iter(events.take(&piece)),
            Some(Err(failure)) => {
                events.failure = Some(failure.detail);
                Vec::new()
            }
            None => events.close(),
        })
    });
    let frames = stream::iter([frame("agentFlowEvent", "INPROGRESS".into())]).chain(frames);
    Ok(calling::marked(id, event_stream::of_all_frames(frames)))
}

struct Events {
    id: CallId,
    metadata: Value,
    run: RunRecord,
    /// Where each step that is under way is in `run`.
    places: HashMap<String, usize>,
    failure: Option<String>,
}

impl Events {
    fn take(&mut self, piece: &[u8]) -> Option<Bytes> {
        let piece: Value = serde_json::from_slice(piece).ok()?;
        // An HTTP agent's chunk may have any other member beside this one.
        if let Some(choices) = piece.get("choices") {
            let text = choices[0]["delta"]["content"].as_str().filter(|it| !it.is_empty())?;
            return Some(frame("token", text.into()));
        }
        if let Some(pause) = piece.get("pause") {
            self.run.pause = Deserialize::deserialize(pause).ok();
        }
        let step = StepRecord::deserialize(piece.get("step")?).ok()?;
        let (told, steps) =
            (frame("nextAgentFlow", run_data::progress(&step)), &mut self.run.steps);
        if step.state == StepState::Running {
            self.places.insert(step.id.clone(), steps.len());
            steps.push(step);
        } else if let Some(&place) = self.places.get(&step.id) {
            steps[place] = step;
        }
        Some(told)
    }

    /// The steps are sent only here. Chronos repeats them all after each, which is quadratic.
    fn close(&mut self) -> Vec<Bytes> {
        let (steps, action) = run_data::of_run(self.id, &self.run, true);
        let (state, action, last) = match self.failure.take() {
            Some(why) => ("ERROR", None, ("error", Some(why.into()))),
            None => {
                let state = if action.is_some() { "STOPPED" } else { "FINISHED" };
                (state, action, ("metadata", Some(self.metadata.take())))
            }
        };
        let events = [
            ("agentFlowExecutedData", Some(steps).filter(|_| !self.run.steps.is_empty())),
            ("usageMetadata", self.run.totals().0.map(run_data::usage)),
            ("agentFlowEvent", Some(state.into())),
            ("action", action),
            last,
            ("end", Some("[DONE]".into())),
        ];
        events.into_iter().filter_map(|(event, data)| Some(frame(event, data?))).collect()
    }
}

/// The event's name is inside the JSON.
fn frame(event: &str, data: Value) -> Bytes {
    format!("message:\ndata:{}\n\n", json!({ "event": event, "data": data })).into()
}
