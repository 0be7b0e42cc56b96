//! A run's beginning, its answer and its end.

use std::sync::Arc;

use fleetbook_model::{
    access::{Ability, Actor},
    call::{Call, Door, Ending, Fault},
    card::Card,
    fiche::Duties,
    flow::{Flow, Memory, MemoryUpdate, Pause, RunRecord, RunSource},
    time::Timestamp,
};
use fleetbook_outbound::Sink;
use fleetbook_wire::{Prompt, Transcript};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{
    Caller, Error, Fleet,
    calls::{Live, Relay},
};

/// In MiB.
const MAX_ANSWER: usize = 16;

pub struct Run<'a> {
    pub(super) fleet: &'a Fleet,
    pub(super) call: &'a Call,
    /// The agent, under the call's grant.
    pub(super) caller: Caller,
    pub(super) log: &'a Mutex<RunLog>,
    pub(super) relay: &'a Relay,
    /// Whether the caller may see the steps' outputs.
    pub(super) shows_outputs: bool,
    pub(super) streams: bool,
    source: &'a RunSource,
    prompt: &'a Prompt,
    transcript: &'a Transcript,
}

/// What is stored when the call ends.
#[derive(Default)]
pub(crate) struct RunLog {
    pub record: RunRecord,
    pub memory: Option<MemoryUpdate>,
    /// What it was resumed with, or has paused with.
    pub progress: Option<String>,
    answer: String,
    /// Whether a model stopped at its limit in the last that was said.
    pub is_cut_short: bool,
}

pub enum Beginning {
    /// The caller's messages, and what the session remembers.
    Fresh(Vec<Value>, Memory),
    /// What [`Run::pause`] was given.
    Resumed(String),
}

impl Fleet {
    pub(crate) async fn run(
        &self,
        call: &Call,
        prompt: &Prompt,
        live: &Live,
        transcript: &Transcript,
        relay: &Relay,
    ) -> Result<Ending, Fault> {
        let source = call.run.as_deref().expect("only a built-in agent's call is run");
        let log = live.run.get_or_init(Box::default);
        log.lock().record = RunRecord::new(source);
        let key = call.key.and_then(|id| self.state().keys.get(id).cloned());
        let run = Run {
            fleet: self,
            caller: Caller::serving(call),
            shows_outputs: call.door == Door::Mission
                || Actor(key.as_ref().map(|it| &it.key))
                    .may_in(Ability::Oversee, call.team.as_deref()),
            streams: prompt.streams(),
            call,
            log,
            relay,
            source,
            prompt,
            transcript,
        };
        match self.0.engine.run(&run).await {
            // A step's call has the same deadline, and may notice first.
            Err(_) if self.now() >= call.grant.deadline => Ok(Ending::TimedOut),
            Err(fault) => Err(fault),
            Ok(()) => run.close().await,
        }
    }

    /// The steps of a built-in agent's call, so far.
    pub(crate) async fn run_record(&self, call: &Call) -> Result<Option<Box<RunRecord>>, Error> {
        let (id, task) = (call.id, call.task_id());
        if let Some(open) = self.state().calls.get(id) {
            return Ok(open.live.run.get().map(|log| log.lock().record.clone().into()));
        }
        let read = self.0.reader.read(move |tx| {
            let Some(record) = tx.run(id)? else { return Ok(None) };
            let latest = if record.pause.is_some() { tx.task_call(task)? } else { None };
            let continued_by = latest.map(|it| it.call.id).filter(|latest| *latest != id);
            Ok(Some(RunRecord { continued_by, ..record }.into()))
        });
        Ok(read.await?)
    }
}

impl Run<'_> {
    pub fn now(&self) -> Timestamp {
        self.fleet.now()
    }

    pub async fn begin(&self) -> Result<(Arc<Flow>, Beginning), Error> {
        let (fleet, &RunSource { text, conversation, .. }) = (self.fleet, self.source);
        let flow = if self.source.is_flow {
            fleet.flow_compiled(text).await?
        } else {
            self.prompt_flow().await?.into()
        };
        if let Some(progress) = self.log.lock().progress.take() {
            return Ok((flow, Beginning::Resumed(progress)));
        }
        let mut memory = None;
        if self.call.session.is_some() {
            fleet.calls_flush().await?;
            memory = fleet.0.reader.read(move |tx| tx.conversation(conversation)).await?;
        }
        Ok((flow, Beginning::Fresh(self.prompt.messages()?, memory.unwrap_or_default())))
    }

    /// A fiche has the instructions and the lists of those that it extends, before its own.
    async fn prompt_flow(&self) -> Result<Flow, Error> {
        let cards: Vec<_> = self.fleet.state().cards_of(&self.call.agent).cloned().collect();
        let mut parts = Vec::new();
        for (place, held) in cards.iter().enumerate().rev() {
            if let Some(text) =
                held.instructions.map(|text| if place == 0 { self.source.text } else { text })
            {
                parts.push(self.fleet.text(text).await? + &Duties::prose(&held.card));
            }
        }
        if self.call.grant.mission.is_none() {
            parts.extend(cards.iter().find_map(|held| Duties::output_format(&held.card)));
        }
        parts.retain(|part| !part.is_empty());
        let mut card = cards.first().map(|held| Card::clone(&held.card)).unwrap_or_default();
        card.model = cards.iter().find_map(|held| held.card.model.clone());
        let turns = if self.call.grant.mission.is_some() {
            Flow::MISSION_MAX_TURNS
        } else {
            Flow::USUAL_MAX_TURNS
        };
        Ok(Flow::of_prompt(&card, parts.join("\n\n"), turns))
    }

    /// Adds a paragraph to the answer.
    pub async fn say(&self, text: &str) -> Result<(), String> {
        self.say_on(text, &mut true).await
    }

    /// Adds to the answer. If it `is_new`, the first text that is not empty begins a paragraph.
    pub(super) async fn say_on(&self, text: &str, is_new: &mut bool) -> Result<(), String> {
        if text.is_empty() {
            return Ok(());
        }
        let delta = {
            let answer = &mut self.log.lock().answer;
            if answer.len() + text.len() > MAX_ANSWER << 20 {
                return Err(format!("its answer is past the limit of {MAX_ANSWER} MiB"));
            }
            let delta = match (answer.len(), std::mem::take(is_new)) {
                (0, _) => json!({ "role": "assistant", "content": text }),
                (_, true) => json!({ "content": format!("\n\n{text}") }),
                (_, false) => json!({ "content": text }),
            };
            answer.push_str(delta["content"].as_str().unwrap_or_default());
            delta
        };
        self.send(delta, None).await.map_err(|fault| fault.to_string())
    }

    pub fn has_spoken(&self) -> bool {
        !self.log.lock().answer.is_empty()
    }

    /// Says what the session is to keep, given the whole answer.
    pub fn remember(&self, memory: impl FnOnce(&str) -> Option<MemoryUpdate>) {
        let mut log = self.log.lock();
        log.memory = memory(&log.answer);
    }

    /// Makes the call end as paused. The run begins again with `progress` once the approval is decided.
    pub async fn pause(&self, pause: Pause, progress: String) -> Result<(), String> {
        self.say(&pause.text).await?;
        self.relay.tell(|| json!({ "pause": pause })).await;
        self.transcript.want_input();
        let mut log = self.log.lock();
        (log.record.pause, log.progress) = (Some(pause), Some(progress));
        Ok(())
    }

    async fn send(&self, delta: Value, reason: Option<&str>) -> Result<(), Fault> {
        let choices = json!([{ "index": 0, "delta": delta, "finish_reason": reason }]);
        self.pass_on(self.transcript.take_choices(choices, None)?).await;
        Ok(())
    }

    async fn pass_on(&self, pieces: Vec<bytes::Bytes>) {
        for piece in pieces {
            self.relay.send(piece).await;
        }
    }

    async fn close(&self) -> Result<Ending, Fault> {
        let ((usage, cost), is_paused, is_cut_short) = {
            let log = self.log.lock();
            (log.record.totals(), log.record.pause.is_some(), log.is_cut_short)
        };
        let delta = if self.has_spoken() {
            json!({})
        } else {
            json!({ "role": "assistant", "content": "" })
        };
        self.send(delta, Some(if is_cut_short { "length" } else { "stop" })).await?;
        if let Some(usage) = usage {
            let usage = json!({ "prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens,
                                "total_tokens": usage.total(), "cost_usd": cost });
            self.pass_on(self.transcript.take_choices(json!([]), Some(("usage", usage)))?).await;
        }
        self.pass_on(self.transcript.close()?).await;
        Ok(if is_paused { Ending::Paused } else { Ending::Answered })
    }
}
