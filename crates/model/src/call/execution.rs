//! A call as people see it: its record, its outcome and its steps.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{Call, CallId, CallState, Door, Grant, Outcome, Protocol, Terms, Usage};
use crate::{
    access::{Ability, Actor},
    budget::Spend,
    flow::RunRecord,
    identity::{AgentId, AgentUuid},
    money::Money,
    text::diff,
    time::Timestamp,
    tools::ToolCallView,
};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Execution {
    pub id: CallId,
    /// Its verdict's entry in the audit log.
    pub number: i64,
    pub state: CallState,
    pub agent: AgentId,
    pub agent_uuid: AgentUuid,
    pub team: Option<String>,
    /// The name of the caller's key.
    pub caller: String,
    /// The agents whose calls led to this one, outermost first.
    pub chain: Vec<AgentId>,
    pub parent: Option<CallId>,
    pub door: Door,
    /// What `request` and `response` are written in.
    pub protocol: Protocol,
    pub session: String,
    /// The A2A task that it belongs to.
    pub task: CallId,
    pub trace_id: String,
    pub replay_of: Option<CallId>,
    pub approval: Option<i64>,
    pub terms: Terms,
    pub grant: Grant,
    pub created_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// From when it was sent to its end.
    pub duration_ms: Option<u64>,
    pub steps: Vec<Step>,
    pub model: Option<String>,
    /// `null` if the agent reported none.
    pub usage: Option<Usage>,
    /// `null` if it is unknown.
    pub cost_usd: Option<Money>,
    /// What was set aside in the budgets, and what they were debited in the end.
    pub reserved: Spend,
    pub charged: Option<Spend>,
    pub error: Option<String>,
    /// For a call to a model, that model's name in the fleet. `agent` is then the one that asked it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fleet_model: Option<String>,
    /// For a built-in agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Box<RunRecord>>,
    /// The answer's text, so far. A list leaves out this and the next two.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Value>)]
    pub request: Option<Box<RawValue>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Value>)]
    pub response: Option<Box<RawValue>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = ExecutionStep)]
pub struct Step {
    /// `judged`, `approved`, `sent`, `first_piece`, `delegated`, `model`, `tool`, or the state that it ended in.
    pub name: String,
    pub at: Timestamp,
    /// Who approved it, whom it called, or the tool and how that ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The call that it made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<CallId>,
    /// The number of the tool call that it made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_call: Option<i64>,
}

impl Step {
    fn new(name: &str, at: Timestamp) -> Self {
        Self { name: name.to_owned(), at, detail: None, call: None, tool_call: None }
    }
}

impl Execution {
    pub fn new(call: &Call, outcome: Option<&Outcome>) -> Self {
        let start = call.start.as_ref();
        let state = outcome.map_or(call.state(), |outcome| outcome.state);
        let step = Step::new;
        let approved = start.filter(|start| start.approved_by.is_some());
        let steps = [
            Some(step("judged", call.at)),
            approved.map(|it| Step { detail: it.approved_by.clone(), ..step("approved", it.at) }),
            start.map(|start| step("sent", start.at)),
            outcome.and_then(|it| it.first_piece_at).map(|at| step("first_piece", at)),
            outcome.map(|it| step(crate::Word::word(state), it.at)),
        ];
        Self {
            id: call.id,
            number: call.id.number(),
            state,
            agent: call.agent.clone(),
            agent_uuid: call.agent_uuid,
            team: call.team.clone(),
            caller: call.caller.clone(),
            chain: call.grant.chain.clone(),
            parent: call.parent,
            door: call.door,
            protocol: call.protocol,
            session: call.session(),
            task: call.task_id(),
            trace_id: call.trace_id(),
            replay_of: call.replay_of,
            approval: call.approval,
            terms: call.terms.clone(),
            grant: call.grant.clone(),
            created_at: call.at,
            ended_at: outcome.map(|it| it.at),
            duration_ms: outcome.and_then(|it| it.duration_ms(call)),
            steps: steps.into_iter().flatten().collect(),
            model: outcome.and_then(|it| it.model.clone()),
            usage: outcome.and_then(|it| it.usage),
            cost_usd: outcome.and_then(|it| it.cost_usd),
            reserved: call.act.spend().unwrap_or_default(),
            charged: outcome.and_then(|it| it.charged),
            error: outcome.and_then(|it| it.error.clone()),
            fleet_model: call.model.as_ref().map(|model| model.name.clone()),
            run: call.run.as_deref().map(|source| RunRecord::new(source).into()),
            text: None,
            request: None,
            response: None,
        }
    }

    /// A step can have read what the run's caller may not.
    pub fn shown_to(mut self, actor: Actor) -> Self {
        if !actor.may_in(Ability::Oversee, self.team.as_deref()) {
            self.run.iter_mut().flat_map(|run| &mut run.steps).for_each(|step| step.output = None);
        }
        self
    }

    /// Adds a step for a call that was made under this one.
    pub fn note_delegation(&mut self, child: &Call) {
        let (name, detail) = match &child.model {
            Some(model) => ("model", model.name.clone()),
            None => ("delegated", child.agent.to_string()),
        };
        self.note(Step { detail: Some(detail), call: Some(child.id), ..Step::new(name, child.at) });
    }

    /// Adds a step for a tool call that was made under this one.
    pub fn note_tool(&mut self, ToolCallView { call, outcome }: &ToolCallView) {
        let detail = Some(format!("{}.{}: {}", call.server, call.tool, outcome.state));
        self.note(Step { detail, tool_call: Some(call.number), ..Step::new("tool", call.at) });
    }

    fn note(&mut self, step: Step) {
        let last = self.steps.len() - usize::from(!self.state.is_open());
        let place = self.steps[..last].partition_point(|it| it.at <= step.at);
        self.steps.insert(place, step);
    }
}

impl Outcome {
    /// Nobody knows how long a call ran whose end was not seen.
    pub fn duration_ms(&self, call: &Call) -> Option<u64> {
        let start = call.start.as_ref().filter(|_| self.state != CallState::Unknown)?;
        Some(self.at.since(start.at).as_millis() as u64)
    }
}

#[derive(Debug, Clone, Default)]
pub struct ExecutionFilter {
    pub agent: Option<AgentId>,
    /// Any of these.
    pub states: Vec<CallState>,
    pub team: Option<String>,
    pub session: Option<String>,
    pub protocol: Option<Protocol>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// Only those that the asker made.
    pub is_own: bool,
}

impl ExecutionFilter {
    pub fn matches(&self, call: &Call, state: CallState) -> bool {
        !call.is_step()
            && self.agent.as_ref().is_none_or(|agent| *agent == call.agent)
            && (self.states.is_empty() || self.states.contains(&state))
            && (self.team.is_none() || self.team == call.team)
            && self.session.as_ref().is_none_or(|session| *session == call.session())
            && self.protocol.is_none_or(|protocol| protocol == call.protocol)
            && self.since.is_none_or(|since| since <= call.at)
            && self.until.is_none_or(|until| call.at < until)
    }
}

/// A replay beside its original. Each change is the replay's figure less the original's, and is
/// `null` if either is unknown.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Comparison {
    pub original: Execution,
    pub replay: Execution,
    pub is_same_text: bool,
    /// The answers' texts, as a unified diff.
    pub diff: String,
    pub duration_change_ms: Option<i64>,
    pub tokens_change: Option<i64>,
    pub cost_change_usd: Option<f64>,
}

impl Comparison {
    pub fn new(original: Execution, replay: Execution) -> Self {
        let change = |figure: fn(&Execution) -> Option<u64>| {
            Some(figure(&replay)? as i64 - figure(&original)? as i64)
        };
        let [before, after] = [&original, &replay].map(|it| it.text.as_deref().unwrap_or_default());
        let diff = diff(before, after);
        Self {
            is_same_text: original.text == replay.text,
            diff,
            duration_change_ms: change(|it| it.duration_ms),
            tokens_change: change(|it| it.usage.map(Usage::total)),
            cost_change_usd: change(|it| it.cost_usd.map(Money::micros)).map(|it| it as f64 / 1e6),
            original,
            replay,
        }
    }
}
