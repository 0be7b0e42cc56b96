//! The record of one step, which its acts add to.

use fleetbook_model::{
    flow::{Step, StepRecord, StepState},
    text::prefix,
};
use serde_json::json;

use super::Run;

/// How many of a run's steps have their outputs recorded.
const MAX_WITH_OUTPUT: usize = 1000;

#[derive(Clone, Copy)]
pub struct RunStep<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) id: &'a str,
    place: usize,
}

impl<'a> Run<'a> {
    pub async fn step_begin(&'a self, step: &'a Step, from: Vec<String>) -> RunStep<'a> {
        let record = StepRecord::begun(step, from, self.now());
        let place = {
            let steps = &mut self.log.lock().record.steps;
            steps.push(record);
            steps.len() - 1
        };
        let step = RunStep { run: self, id: &step.id, place };
        step.tell().await;
        step
    }
}

impl RunStep<'_> {
    pub async fn finish(self, output: &str) {
        let output = Some(prefix(output, StepRecord::MAX_OUTPUT).to_owned());
        self.edit(|it| {
            it.output = output.filter(|it| !it.is_empty() && self.place < MAX_WITH_OUTPUT)
        });
        self.end(StepState::Finished).await;
    }

    pub async fn fail(self, why: &str) {
        self.edit(|it| it.error = Some(prefix(why, 1000).to_owned()));
        self.end(StepState::Failed).await;
    }

    /// The error that `what` happened, in the `quoted` words of a model, a server or a tool. Those may
    /// repeat the step's data, so they are the step's output, and only for those who may see outputs.
    pub fn quoting(self, what: &str, quoted: &str) -> String {
        self.edit(|it| it.output = Some(prefix(quoted, StepRecord::MAX_OUTPUT).to_owned()));
        if self.run.shows_outputs { format!("{what}: {quoted}") } else { what.to_owned() }
    }

    /// As [`Self::quoting`], for an error that exists only as text, such as a call's stored one.
    /// All that follows its first colon counts as quoted.
    pub fn relaying(self, why: &str) -> String {
        why.split_once(": ")
            .map_or_else(|| why.to_owned(), |(what, quoted)| self.quoting(what, quoted))
    }

    pub async fn pause(self) {
        self.end(StepState::Paused).await;
    }

    pub fn note(self, note: String) {
        self.edit(|it| match &mut it.note {
            Some(known) if known.contains(&note) || known.len() > 1000 => {}
            Some(known) => known.extend([" ", &note]),
            None => it.note = Some(note),
        });
    }

    pub(super) fn edit<T>(self, edit: impl FnOnce(&mut StepRecord) -> T) -> T {
        edit(&mut self.run.log.lock().record.steps[self.place])
    }

    async fn end(self, state: StepState) {
        let now = self.run.now();
        self.edit(|it| {
            (it.state, it.duration_ms) = (state, Some(now.since(it.at).as_millis() as u64))
        });
        self.tell().await;
    }

    async fn tell(self) {
        let news = || {
            let mut record = self.edit(|it| it.clone());
            record.output.take_if(|_| !self.run.shows_outputs);
            json!({ "step": record })
        };
        self.run.relay.tell(news).await;
    }
}
