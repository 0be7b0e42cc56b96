//! A turn: the call in which an agent does its part of a task.

use std::time::Duration;

use fleetbook_model::{
    call::{CallId, CallRefusal, CallState, Door, Execution, Protocol, Terms, Usage},
    gate::{Chart, Check},
    identity::AgentId,
    mail::MailRefusal,
    mission::{Assignment, Mission, MissionRefusal, MissionTask},
    refusal::Refusal,
};
use fleetbook_wire::Prompt;
use serde_json::{Value, json};

use super::Desk;
use crate::{Caller, Error, Fleet, OpenCall, Order, draft::Draft, state::State};

/// What a model's template may add to a request, in tokens.
const OVERHEAD: u64 = 512;

pub enum TurnEnd {
    Answered(AgentId, String),
    /// Its run has paused for this approval.
    Waits(i64),
    Failed(String),
    /// It was cut off, and may have had its effects.
    Cut(String),
    /// It cannot be taken while a stop holds.
    Stopped(String),
}

impl Desk {
    /// Calls `agent` with `messages`. The task has the call as its `turn` before anything is sent.
    pub async fn turn_take(
        &self,
        task: usize,
        agent: &AgentId,
        messages: Vec<Value>,
    ) -> Result<TurnEnd, Error> {
        let (assignment, terms, prompt) = {
            let state = self.fleet.state();
            let (underway, duties) = (state.missions.require(self.id)?, state.duties(agent));
            let max_tokens = duties.max_tokens.unwrap_or(state.settings().missions.turn_tokens);
            // A worker gains nothing by delegating.
            let above = underway.lineage(task).skip(1).filter_map(|it| it.assignee.as_ref());
            let bound = above.map(|id| state.duties(id).permissions).chain([duties.permissions]);
            let barred = bound.flat_map(|it| state.policy().missions.barred(it)).collect();
            let body = json!({ "messages": messages, "max_tokens": max_tokens }).to_string();
            let card = state.agent(agent).and_then(|it| it.card());
            let model = card.and_then(|it| it.own_model()).map(String::as_str);
            let terms = state.worst_case(model, body.len(), max_tokens);
            let assignment = Assignment {
                mission: self.id,
                task,
                agent: agent.clone(),
                budget: underway.mission.budget,
                max_tokens,
                barred,
            };
            (assignment, terms, Prompt::read(Protocol::Chat, body.into(), None)?)
        };
        let order = || Order {
            terms: terms.clone(),
            assignment: Some(assignment.clone()),
            ..Order::new(agent.to_string(), prompt.clone(), Door::Mission)
        };
        let call = match self.fleet.call_open_in(&self.caller, Some(&assignment), order).await {
            Ok(call) => call,
            Err(Error::Refused(refusal)) => {
                return match &refusal {
                    Refusal::Mission(_) => Err(refusal.into()),
                    Refusal::Mail(MailRefusal::Denied { verdict, .. })
                        if verdict.has(Check::Stop) =>
                    {
                        Ok(TurnEnd::Stopped(verdict.cause()))
                    }
                    Refusal::Call(CallRefusal::Disabled(id)) => {
                        Ok(TurnEnd::Stopped(format!("`{id}` is disabled")))
                    }
                    _ => Ok(TurnEnd::Failed(refusal.to_string())),
                };
            }
            Err(error) => return Err(error),
        };
        let id = call.id();
        match call.answer().await {
            Ok(answer) => Ok(ended(answer.execution(&self.caller))),
            Err(_) => self.turn_follow(id).await,
        }
    }

    /// Waits for the end of the turn that began with the call `first`, through any pauses of its run.
    pub async fn turn_follow(&self, first: CallId) -> Result<TurnEnd, Error> {
        let (fleet, mut resumed) = (&self.fleet, None);
        loop {
            let Some(latest) = fleet.0.reader.read(move |tx| tx.task_call(first)).await? else {
                return Ok(TurnEnd::Cut("its call is no longer kept".to_owned()));
            };
            let id = latest.call.id;
            match ended(fleet.execution_get(&self.caller, id, Duration::MAX).await?) {
                TurnEnd::Waits(approval) if !fleet.state().post.pending.contains_key(&approval) => {
                    if resumed.replace(id) == Some(id) {
                        return Ok(TurnEnd::Stopped(format!(
                            "`{}` cannot go on now",
                            latest.call.agent
                        )));
                    }
                    fleet.run_resume(id).await?;
                }
                end => return Ok(end),
            }
        }
    }
}

fn ended(Execution { state, agent, text, error, run, usage, grant, .. }: Execution) -> TurnEnd {
    let (limit, written) =
        (grant.mission.map_or(0, |it| it.max_tokens), usage.map_or(0, |it| it.output_tokens));
    match (state, run.and_then(|run| run.pause)) {
        (CallState::Paused, Some(pause)) => TurnEnd::Waits(pause.approval),
        (CallState::Finished, _) if written > limit => TurnEnd::Failed(format!(
            "`{agent}` wrote {written} tokens, and its budget for a turn is {limit}"
        )),
        (CallState::Finished, _) => TurnEnd::Answered(agent, text.unwrap_or_default()),
        (CallState::Unknown | CallState::Cancelled, _) => TurnEnd::Cut(format!(
            "the turn of `{agent}` was cut off: {}",
            error.unwrap_or_default()
        )),
        _ => TurnEnd::Failed(error.unwrap_or_default()),
    }
}

impl State {
    /// Terms that reserve the most that a request of `bytes` can cost, since no token is shorter than a byte.
    pub fn worst_case(&self, model: Option<&str>, bytes: usize, max_tokens: u64) -> Terms {
        let usage = Usage { input_tokens: bytes as u64 + OVERHEAD, output_tokens: max_tokens };
        let reserve_usd = model.and_then(|model| self.settings().prices.cost(model, usage));
        Terms { reserve_usd, reserve_tokens: Some(usage.total()), ..Terms::default() }
    }
}

impl Fleet {
    /// As [`Self::call_open`]. In a `mission`, a call that its budget denies is tried again when
    /// other calls give back what they have reserved. With none to wait for, the mission is paused.
    pub(crate) async fn call_open_in(
        &self,
        caller: &Caller,
        mission: Option<&Assignment>,
        order: impl Fn() -> Order,
    ) -> Result<OpenCall, Error> {
        let Some(&Assignment { mission: id, budget, .. }) = mission else {
            return self.call_open(caller, order()).await;
        };
        let account = Mission::account(id);
        loop {
            let before = self.state().calls.ledger.totals(&account);
            let opened = self.call_open(caller, order()).await;
            match &opened {
                Err(Error::Refused(Refusal::Mail(MailRefusal::Denied { verdict, .. })))
                    if verdict.is_mission_short() => {}
                _ => return opened,
            }
            let (after, holders) = {
                let calls = &self.state().calls;
                (calls.ledger.totals(&account), calls.holding(&account))
            };
            if before != after {
                continue;
            } else if holders.is_empty() {
                let why = "its budget does not cover the next request; resume it with a larger one";
                let hold = self.maintain(move |draft| {
                    // The turn may have begun before the budget was raised.
                    if draft.state().missions.require(id)?.mission.budget == budget {
                        draft.mission_hold(id, why.to_owned())?;
                    }
                    Ok(())
                });
                hold.await?;
                return opened;
            }
            self.calls_wait_any(holders).await;
        }
    }
}

impl Draft<'_, '_> {
    pub fn turn_begin(&mut self, assignment: &Assignment, call: CallId) -> Result<(), Refusal> {
        let Assignment { mission, task, agent, .. } = assignment;
        if !self.state().missions.require(*mission)?.mission.is_moving()
            || self.state().term().is_none()
        {
            return Err(MissionRefusal::Paused.into());
        }
        let now = self.state().cursor.number;
        self.mission_task_edit(*mission, *task, |task: &mut MissionTask| {
            (task.turn, task.hydrated) = (Some(call), Vec::new());
            task.since = task.since.or(task.is_writing().then_some(now));
            format!("is with `{agent}`")
        })
    }
}
