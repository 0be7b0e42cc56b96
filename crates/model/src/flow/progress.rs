//! One run of a flow: what has been done, and what may be done next. All of it can be stored.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Action, Conversation, Flow, Memory, MemoryUpdate, Speaker, StepKind, Values, as_text,
    template::{Given, Source, size},
};
use crate::{input, time::Timestamp};

/// How much a run's steps may produce, together.
const MAX_MIB: usize = 64;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub conversation: Conversation,
    form: Value,
    state: Value,
    /// The names in `state` that this run has set.
    changed: BTreeSet<String>,
    /// The steps that have been led to, and by which.
    signalled: BTreeMap<usize, Vec<usize>>,
    running: BTreeSet<usize>,
    outputs: BTreeMap<usize, Value>,
    /// How often each loop has been reached, and how often any has gone back.
    passes: BTreeMap<usize, usize>,
    loops: usize,
    rounds: BTreeMap<usize, Rounds>,
    /// The step whose output is the answer, if nothing is said.
    last: Option<usize>,
    taken: usize,
    bytes: usize,
}

/// An `each` that is under way.
#[derive(Debug, Serialize, Deserialize)]
struct Rounds {
    items: Vec<Value>,
    /// One for each round that has begun.
    results: Vec<Value>,
}

#[derive(Debug, PartialEq)]
pub enum Turn {
    /// The step is now running. The others led to it.
    Begin(usize, Vec<usize>),
    /// An `each` has been through its items, and has this output.
    Close(usize, Value),
}

/// What a step has come to.
#[derive(Debug, Default)]
pub struct Done<'a> {
    pub output: Value,
    /// The steps that follow, in place of its `next`.
    pub branch: Option<&'a [usize]>,
}

impl Progress {
    /// The error says what is wrong with the caller's `messages`.
    pub fn new(flow: &Flow, messages: Vec<Value>, memory: Memory) -> Result<Self, String> {
        let start = &flow.start;
        let turns = if start.forgets { Vec::new() } else { memory.turns };
        let conversation =
            Conversation::new(messages, turns).ok_or("there is no message from a user")?;
        let form = start.form.as_ref().map(|form| {
            form.take(&conversation.question()).map_err(|why| {
                let names = form.names().collect::<Vec<_>>().join(", ");
                format!("it takes a JSON object with the fields {names}, and the message {why}")
            })
        });
        let mut state = start.state.clone();
        for (name, kept) in memory.state.into_iter().filter(|_| start.keeps_state) {
            state.get_mut(&name).into_iter().for_each(|value| *value = kept.clone());
        }
        Ok(Self {
            conversation,
            form: form.transpose()?.into(),
            state: state.into(),
            signalled: flow.graph.entry.map(|entry| (entry, Vec::new())).into_iter().collect(),
            ..Self::default()
        })
    }

    /// What can be done now, without waiting for a step that runs.
    pub fn turn(&mut self, flow: &Flow) -> Result<Option<Turn>, String> {
        while let Some(each) = self.rounds.keys().copied().find(|it| self.is_body_still(flow, *it))
        {
            if let Some(results) = self.round_begin(flow, each) {
                return Ok(Some(Turn::Close(each, results)));
            }
        }
        // Loops go last, so that what else this round has led to is running by then.
        let ready = self.signalled.keys().copied().filter(|step| self.is_ready(flow, *step));
        let Some(step) = ready.min_by_key(|it| flow.steps[*it].kind == StepKind::Loop) else {
            debug_assert!(
                self.signalled.is_empty() || self.running.len() > self.rounds.len(),
                "steps wait for each other"
            );
            return Ok(None);
        };
        self.taken += 1;
        if self.taken > flow.max_steps {
            return Err(format!(
                "it has taken the {} steps that `maxSteps` allows",
                flow.max_steps
            ));
        }
        self.running.insert(step);
        Ok(Some(Turn::Begin(step, self.signalled.remove(&step).unwrap_or_default())))
    }

    fn active(&self) -> impl Iterator<Item = usize> {
        self.running.iter().chain(self.signalled.keys()).copied()
    }

    /// Whether nothing else can be done before the one step that runs has ended.
    pub fn is_alone(&self) -> bool {
        self.active().count() == 1
    }

    fn is_ready(&self, Flow { graph, steps, .. }: &Flow, step: usize) -> bool {
        let is_held_up = match steps[step].action {
            Action::Loop { to: Some(to), .. } => {
                self.running.iter().any(|it| *it == to || graph.leads[to][*it])
            }
            _ => self.running.contains(&step),
        };
        !(is_held_up || graph.is_join[step] && self.active().any(|it| graph.is_before(it, step)))
    }

    fn is_body_still(&self, flow: &Flow, each: usize) -> bool {
        self.active().all(|step| flow.graph.within[step] != Some(each))
    }

    /// With no item left, this ends the `each` and returns its results.
    fn round_begin(&mut self, flow: &Flow, each: usize) -> Option<Value> {
        let rounds = self.rounds.get_mut(&each)?;
        let Action::Each { body, .. } = &flow.steps[each].action else { return None };
        if rounds.results.len() == rounds.items.len() {
            return self.rounds.remove(&each).map(|it| it.results.into());
        }
        rounds.results.push(Value::Null);
        let is_outside = |step: &usize| flow.graph.within[*step] != Some(each);
        self.outputs.retain(|step, _| is_outside(step));
        self.passes.retain(|step, _| is_outside(step));
        self.signal(each, body);
        None
    }

    fn signal(&mut self, from: usize, steps: &[usize]) {
        steps.iter().for_each(|step| self.signalled.entry(*step).or_default().push(from));
    }

    /// Begins the `each` at `step`, which runs until [`Turn::Close`]. `items` may be JSON in a text.
    pub fn each_begin(&mut self, step: usize, items: Value) -> Result<(), String> {
        let parsed = items.as_str().map(|text| input::parse(text).unwrap_or_default());
        let items = parsed.unwrap_or(items);
        self.count(&items)?;
        let Value::Array(items) = items else { return Err("its `items` are no list".to_owned()) };
        self.rounds.insert(step, Rounds { items, results: Vec::new() });
        Ok(())
    }

    /// Whether the loop at `step` goes back `to` an earlier step once more. If so, the loops inside
    /// it count afresh.
    pub fn loops_back(&mut self, flow: &Flow, step: usize, to: usize, max: usize) -> bool {
        let passes = self.passes.entry(step).or_default();
        *passes += 1;
        if *passes >= max {
            return false;
        }
        self.loops += 1;
        self.passes.retain(|other, _| match flow.steps[*other].action {
            Action::Loop { to: Some(its), .. } => !flow.graph.leads[to][its],
            _ => true,
        });
        true
    }

    pub fn finish(
        &mut self,
        flow: &Flow,
        place: usize,
        done: Done,
        now: Timestamp,
    ) -> Result<(), String> {
        let step = &flow.steps[place];
        self.count(&done.output)?;
        if !done.output.is_null() {
            let rounds = flow.graph.within[place].and_then(|each| self.rounds.get_mut(&each));
            rounds
                .and_then(|it| it.results.last_mut())
                .into_iter()
                .for_each(|it| *it = done.output.clone());
            let is_answer = match step.kind {
                StepKind::Model | StepKind::Agent | StepKind::Call => true,
                StepKind::Human | StepKind::Choose => false,
                _ => flow.is_last(place),
            };
            self.last = if is_answer { Some(place) } else { self.last };
        }
        // What a branch was taken on may be just what the caller must not get.
        let is_fork = matches!(step.kind, StepKind::Condition | StepKind::Choose | StepKind::Human);
        self.last.take_if(|_| is_fork && done.branch.is_some());
        self.outputs.insert(place, done.output);
        let set = step.set.iter();
        let set = set.map(|(name, tree)| Ok((name, tree.render(&self.values(flow, place, now))?)));
        for (name, value) in set.collect::<Result<Vec<_>, String>>()? {
            self.count(&value)?;
            self.state[name] = value;
            self.changed.insert(name.clone());
        }
        self.running.remove(&place);
        self.signal(place, done.branch.unwrap_or(&step.next));
        Ok(())
    }

    /// Adds to the conversation.
    pub fn hear(&mut self, speaker: Speaker, text: String) -> Result<(), String> {
        self.conversation.push(speaker, &text);
        self.count(&text.into())
    }

    /// Whether `step` is an `each` that is under way.
    pub fn is_repeating(&self, step: usize) -> bool {
        self.rounds.contains_key(&step)
    }

    /// Counts `value` against what a run may produce.
    fn count(&mut self, value: &Value) -> Result<(), String> {
        self.bytes += size(value);
        if self.bytes > MAX_MIB << 20 {
            return Err(format!("its steps have produced more than the limit of {MAX_MIB} MiB"));
        }
        match input::is_storable("", value) {
            true => Ok(()),
            false => Err("a value is nested too deeply, or has a reserved key".to_owned()),
        }
    }

    pub fn values<'a>(&'a self, flow: &Flow, step: usize, now: Timestamp) -> impl Values + use<'a> {
        let rounds = flow.graph.within[step].and_then(|each| self.rounds.get(&each));
        Scope { progress: self, step, rounds, now }
    }

    /// The answer of a run that has said nothing.
    pub fn last_output(&self) -> Cow<'_, str> {
        self.last.and_then(|step| self.outputs.get(&step)).map(as_text).unwrap_or_default()
    }

    /// What the session keeps, if anything.
    pub fn memory(&self, Flow { start, .. }: &Flow, answer: &str) -> Option<MemoryUpdate> {
        let mut update =
            if start.forgets { MemoryUpdate::default() } else { self.conversation.update(answer) };
        let changed = self.changed.iter().filter(|_| start.keeps_state);
        update.state.extend(changed.map(|name| (name.clone(), self.state[name].clone())));
        (!start.forgets || start.keeps_state).then_some(update)
    }
}

struct Scope<'a> {
    progress: &'a Progress,
    step: usize,
    rounds: Option<&'a Rounds>,
    now: Timestamp,
}

impl Values for Scope<'_> {
    fn get(&self, source: Source) -> Cow<'_, Value> {
        let Progress { conversation, form, state, outputs, loops, .. } = self.progress;
        let index = self.rounds.and_then(|it| it.results.len().checked_sub(1));
        let kept = match source {
            Source::Step(step) => outputs.get(&step),
            Source::Given(Given::Output) => outputs.get(&self.step),
            Source::Given(Given::Form) => Some(form),
            Source::Given(Given::State) => Some(state),
            Source::Given(Given::Item) => self.rounds.zip(index).map(|(it, at)| &it.items[at]),
            Source::Given(Given::Index) => return Cow::Owned(index.into()),
            Source::Given(Given::Loops) => return Cow::Owned((*loops).into()),
            Source::Given(Given::Now) => return Cow::Owned(self.now.to_string().into()),
            Source::Given(Given::Question) => return Cow::Owned(conversation.question().into()),
            Source::Given(Given::History) => return Cow::Owned(conversation.history().into()),
        };
        kept.map(Cow::Borrowed).unwrap_or_default()
    }
}
