//! Takes a run from its beginning to its answer or its pause.
//!
//! Only the driver changes the run's progress. A step that has an effect is given all that it needs
//! as a [`Job`], so any number run side by side, and one that must wait can be stored.

use std::collections::HashMap;

use fleetbook_core::{Beginning, Error, Run, RunStep};
use fleetbook_model::{
    call::Fault,
    flow::{Action, Answerer, Done, Flow, Pause, Progress, Turn, as_text},
};
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::job::{Job, Worked};

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    progress: Progress,
    held: Vec<Held>,
}

/// A step that waits for an approval.
#[derive(Serialize, Deserialize)]
struct Held {
    place: usize,
    approval: i64,
    job: Job,
}

struct Driver<'a> {
    run: &'a Run<'a>,
    flow: &'a Flow,
    progress: Progress,
    held: Vec<Held>,
    /// The records of the steps that are under way.
    steps: HashMap<usize, RunStep<'a>>,
    jobs: FuturesUnordered<BoxFuture<'a, (usize, Result<Worked<'a>, String>)>>,
}

pub async fn drive<'a>(run: &'a Run<'a>) -> Result<(), Fault> {
    let refused = |detail| Fault::refused(detail, None);
    let (flow, beginning) = run.begin().await.map_err(|error| match error {
        Error::Refused(refusal) => refused(refusal.to_string()),
        error => Fault::Failed(error.to_string()),
    })?;
    let Checkpoint { progress, held } = match beginning {
        Beginning::Fresh(messages, memory) => Checkpoint {
            progress: Progress::new(&flow, messages, memory).map_err(refused)?,
            held: Vec::new(),
        },
        Beginning::Resumed(text) => serde_json::from_str(&text).map_err(|error| {
            Fault::Failed(format!("its stored progress cannot be read: {error}"))
        })?,
    };
    let (steps, jobs) = Default::default();
    let mut driver = Driver { run, flow: &flow, progress, held: Vec::new(), steps, jobs };
    for Held { place, approval, job } in held {
        driver.record(place, &[]).await;
        driver.start(place, job, Some(approval));
    }
    driver.work().await.map_err(Fault::Failed)?;
    driver.end().await.map_err(Fault::Failed)
}

impl<'a> Driver<'a> {
    async fn work(&mut self) -> Result<(), String> {
        loop {
            // Steps that have no effect never wait, and a loop of them would hold up other requests.
            tokio::task::coop::consume_budget().await;
            let (place, result) = match self.progress.turn(self.flow)? {
                Some(Turn::Begin(place, from)) => {
                    self.record(place, &from).await;
                    (place, self.begin(place).await)
                }
                Some(Turn::Close(place, output)) => {
                    if !self.steps.contains_key(&place) {
                        self.record(place, &[]).await;
                    }
                    (place, self.finish(place, Done { output, branch: None }).await)
                }
                None => match self.jobs.next().await {
                    Some((place, Ok(worked))) => (place, self.take(place, worked).await),
                    Some((place, Err(why))) => (place, Err(why)),
                    None => return Ok(()),
                },
            };
            if let Err(why) = result {
                self.steps[&place].fail(&why).await;
                return Err(format!("at step `{}`: {why}", self.flow.steps[place].id));
            }
        }
    }

    async fn record(&mut self, place: usize, from: &[usize]) {
        let steps = &self.flow.steps;
        let from = from.iter().map(|it| steps[*it].id.clone()).collect();
        self.steps.insert(place, self.run.step_begin(&steps[place], from).await);
    }

    /// Does a step that has no effect, or starts the job of one that has.
    async fn begin(&mut self, place: usize) -> Result<(), String> {
        let (flow, now) = (self.flow, self.run.now());
        let done = match &flow.steps[place].action {
            Action::Start(_) | Action::Comment => Done::default(),
            Action::Condition { cases, otherwise } => {
                let values = self.progress.values(flow, place, now);
                let mut tried =
                    cases.iter().map(|(test, next)| Ok(test.holds(&values)?.then_some(next)));
                let taken = tried.find_map(Result::<_, String>::transpose).transpose()?;
                Done { output: Value::Null, branch: Some(taken.unwrap_or(otherwise)) }
            }
            Action::Loop { to: Some(to), max, .. }
                if self.progress.loops_back(flow, place, *to, *max) =>
            {
                Done { output: Value::Null, branch: Some(std::slice::from_ref(to)) }
            }
            Action::Loop { text: None, .. } => Done::default(),
            Action::Loop { text: Some(text), .. } | Action::Reply(text) => {
                let text = text.render(&self.progress.values(flow, place, now))?;
                self.run.say(&text).await?;
                Done { output: text.into(), branch: None }
            }
            Action::Each { items, .. } => {
                let items = items.render(&self.progress.values(flow, place, now))?;
                return self.progress.each_begin(place, items);
            }
            _ => {
                let job = Job::new(flow, place, &self.progress, now)?;
                self.start(place, job, None);
                return Ok(());
            }
        };
        self.finish(place, done).await
    }

    fn start(&mut self, place: usize, job: Job, approval: Option<i64>) {
        let work = job.work(self.steps[&place], &self.flow.steps[place].action, approval);
        self.jobs.push(work.map(move |worked| (place, worked)).boxed());
    }

    async fn take(&mut self, place: usize, worked: Worked<'a>) -> Result<(), String> {
        match worked {
            Worked::Waits(approval, job) => {
                self.held.push(Held { place, approval, job });
                self.steps[&place].pause().await;
                Ok(())
            }
            Worked::Done { done, turns, is_said } => {
                if self.flow.speaks(place) && !is_said {
                    self.run.say(&as_text(&done.output)).await?;
                }
                turns
                    .into_iter()
                    .try_for_each(|(speaker, text)| self.progress.hear(speaker, text))?;
                self.finish(place, done).await
            }
        }
    }

    async fn finish(&mut self, place: usize, done: Done<'_>) -> Result<(), String> {
        let output = as_text(&done.output).into_owned();
        self.progress.finish(self.flow, place, done, self.run.now())?;
        self.steps[&place].finish(&output).await;
        Ok(())
    }

    async fn end(self) -> Result<(), String> {
        let Self { run, flow, progress, held, steps, .. } = self;
        let Some(Held { place, approval, job }) = held.first() else {
            if !run.has_spoken() {
                run.say(&progress.last_output()).await?;
            }
            run.remember(|answer| progress.memory(flow, answer));
            return Ok(());
        };
        for (_, each) in steps.iter().filter(|(place, _)| progress.is_repeating(**place)) {
            each.pause().await;
        }
        let step = &flow.steps[*place];
        let (text, is_question, by) = match (job, &step.action) {
            (Job::Human(question), Action::Human { by, .. }) => (question.clone(), true, *by),
            _ => (format!("Waiting for approval {approval}."), false, Answerer::Operator),
        };
        let pause = Pause { approval: *approval, step: step.id.clone(), text, is_question, by };
        let checkpoint = serde_json::to_string(&Checkpoint { progress, held });
        run.pause(pause, checkpoint.expect("it has only text and numbers for keys")).await
    }
}
