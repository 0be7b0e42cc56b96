//! Flows: agents that Fleetbook runs itself, step by step.
//!
//! [`Flow::read`] checks a document and compiles it. [`Progress`] is one run of it, and decides what
//! comes next. The steps that have effects are carried out elsewhere.

mod condition;
mod conversation;
mod document;
mod graph;
mod http;
mod progress;
mod read;
mod record;
mod refusal;
mod shape;
mod template;
#[cfg(test)]
mod tests;
mod variables;
mod views;

pub use condition::Test;
pub use conversation::{Conversation, Memory, MemoryUpdate, message, text_of};
pub use document::{Checked, FlowLink, FlowText, Version};
use graph::Graph;
pub use http::{HttpRequest, HttpTemplate, Method};
pub use progress::{Done, Progress, Turn};
pub use record::{Pause, PausedRun, RunRecord, RunSource, StepRecord, StepState};
pub use refusal::FlowRefusal;
use serde_json::{Map, Value};
pub use shape::Fields;
pub use template::{Template, Tree, Values, as_text};
pub use views::{Blocks, FlowProblem, FlowSummary, FlowView, VersionView};

use crate::card::Card;

#[derive(Debug)]
pub struct Flow {
    /// Steps name each other by their places here.
    pub steps: Vec<Step>,
    pub start: Start,
    /// How many steps a run may take.
    pub max_steps: usize,
    graph: Graph,
}

#[derive(Debug)]
pub struct Step {
    pub id: String,
    pub kind: StepKind,
    pub label: Option<String>,
    /// What must be seen to before the flow is published.
    todo: Option<String>,
    pub action: Action,
    pub next: Vec<usize>,
    pub set: Vec<(String, Tree)>,
}

words! {
    StepKind {
        Start = "start",
        Model = "model",
        Agent = "agent",
        Tool = "tool",
        Call = "call",
        Condition = "condition",
        Choose = "choose",
        Loop = "loop",
        Each = "each",
        Http = "http",
        Human = "human",
        Notes = "notes",
        Reply = "reply",
        Comment = "comment",
    }
}

#[derive(Debug)]
pub enum Action {
    Start(Start),
    Model(Ask),
    Agent { ask: Ask, tools: Vec<String>, max_turns: usize },
    Tool { tool: String, arguments: Tree },
    Call { agent: String, prompt: Template },
    Condition { cases: Vec<(Test, Vec<usize>)>, otherwise: Vec<usize> },
    Choose { ask: Ask, cases: Vec<(String, Vec<usize>)> },
    Loop { to: Option<usize>, max: usize, text: Option<Template> },
    Each { items: Tree, body: Vec<usize> },
    Http(HttpTemplate),
    Human { prompt: Template, by: Answerer, otherwise: Vec<usize> },
    Notes { query: Template, limit: usize, tags: Vec<String> },
    Reply(Template),
    Comment,
}

words! {
    /// Who may answer a `human` step. An operator always may.
    #[derive(Default)]
    Answerer { #[default] Operator = "operator", Caller = "caller" }
}

#[derive(Debug, Clone, Default)]
pub struct Start {
    pub form: Option<Fields>,
    pub state: Map<String, Value>,
    pub forgets: bool,
    pub keeps_state: bool,
}

/// What a step asks a model.
#[derive(Debug, Default)]
pub struct Ask {
    pub model: Option<String>,
    /// Each with its role. The step's `system` is the first.
    pub messages: Vec<(Speaker, Template)>,
    pub prompt: Option<Template>,
    pub forgets: bool,
    pub temperature: Option<f64>,
    pub max_tokens: Option<i64>,
    pub output: Option<Fields>,
}

words! {
    Speaker { System = "system", Developer = "developer", User = "user", Assistant = "assistant" }
}

impl Flow {
    pub const MAX_LENGTH: usize = 500;
    pub const USUAL_MAX_STEPS: usize = 1000;
    pub const USUAL_MAX_TURNS: usize = 10;
    /// Work on files takes many more.
    pub const MISSION_MAX_TURNS: usize = 50;

    /// An agent that is only its card and its instructions, which are no template.
    pub fn of_prompt(card: &Card, instructions: String, max_turns: usize) -> Self {
        let ask = Ask {
            model: card.own_model().cloned(),
            messages: vec![(Speaker::System, Template::literal(instructions))],
            ..Ask::default()
        };
        let tools = card.allowed_tools().iter().map(ToString::to_string).collect();
        let steps = vec![Step {
            id: "agent".to_owned(),
            kind: StepKind::Agent,
            label: None,
            todo: None,
            action: Action::Agent { ask, tools, max_turns },
            next: Vec::new(),
            set: Vec::new(),
        }];
        Self::new(steps, Self::USUAL_MAX_STEPS)
    }

    fn new(steps: Vec<Step>, max_steps: usize) -> Self {
        let start = steps.iter().find_map(|step| match &step.action {
            Action::Start(start) => Some(start.clone()),
            _ => None,
        });
        Self { graph: Graph::new(&steps), start: start.unwrap_or_default(), steps, max_steps }
    }

    /// Whether what the step at `place` answers is part of the run's answer.
    pub fn speaks(&self, place: usize) -> bool {
        matches!(self.steps[place].kind, StepKind::Model | StepKind::Agent | StepKind::Call)
            && self.is_last(place)
    }

    fn is_last(&self, place: usize) -> bool {
        self.steps[place].next.is_empty() && self.graph.within[place].is_none()
    }
}

impl Step {
    /// The steps that it can lead to, but for a loop's way back.
    fn outlets(&self) -> Vec<usize> {
        let own: Vec<&Vec<usize>> = match &self.action {
            Action::Condition { cases, otherwise } => {
                cases.iter().map(|(_, next)| next).chain([otherwise]).collect()
            }
            Action::Choose { cases, .. } => cases.iter().map(|(_, next)| next).collect(),
            Action::Human { otherwise: next, .. } | Action::Each { body: next, .. } => vec![next],
            _ => Vec::new(),
        };
        own.into_iter().chain([&self.next]).flatten().copied().collect()
    }

    /// The gateway's tools that it names.
    fn tools(&self) -> &[String] {
        match &self.action {
            Action::Agent { tools, .. } => tools,
            Action::Tool { tool, .. } => std::slice::from_ref(tool),
            _ => &[],
        }
    }

    fn output(&self) -> Option<&Fields> {
        match &self.action {
            Action::Model(ask) | Action::Agent { ask, .. } => ask.output.as_ref(),
            _ => None,
        }
    }
}
