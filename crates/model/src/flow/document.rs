//! A flow as it is written and stored: a card that has `steps`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{Action, Blocks, Flow, FlowProblem, Tree};
use crate::{
    card::Card,
    identity::AgentId,
    input::{self, Field, Issue, Severity, Step},
    text::TextId,
    time::Timestamp,
};

/// Where a card's flow is among the stored texts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FlowLink {
    pub draft: FlowText,
    /// What callers get.
    pub published: Option<TextId>,
    /// A file's flow has none.
    pub version: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct FlowText {
    /// The document, as JSON.
    pub id: TextId,
    /// What it was converted from, for clients that expect that back.
    pub original: Option<TextId>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Version {
    pub number: i64,
    pub at: Timestamp,
    pub by: String,
    pub text: FlowText,
}

impl FlowLink {
    pub fn of_file(id: TextId) -> Self {
        Self { draft: FlowText { id, original: None }, published: Some(id), version: None }
    }
}

/// A document that has been read. While `issues` has an error, the rest is only a best guess.
pub struct Checked {
    card: Card,
    pub flow: Flow,
    pub issues: Vec<Issue>,
    /// What has yet to be filled in. A draft may have these, and a flow that runs may not.
    pub gaps: Vec<Issue>,
}

impl Checked {
    pub fn new(document: &Value, id: &AgentId) -> Self {
        let mut read = None;
        let (_, issues) = input::read(document, |it| read = Some((card(it, id), Flow::read(it))));
        let (card, flow) = read.expect("the reader has run");
        Self { gaps: flow.gaps(), card, flow, issues }
    }

    pub fn errors(&self) -> Vec<Issue> {
        self.issues.iter().filter(|it| it.severity == Severity::Error).cloned().collect()
    }

    pub fn problems(&self) -> Vec<FlowProblem> {
        let blocks = |it: &Issue| (it.severity == Severity::Error).then_some(Blocks::Save);
        let issues = self.issues.iter().map(|it| FlowProblem::new(it, blocks(it)));
        issues
            .chain(self.gaps.iter().map(|it| FlowProblem::new(it, Some(Blocks::Publish))))
            .collect()
    }

    /// By step.
    pub fn variables(&self) -> Map<String, Value> {
        let steps = self.flow.steps.iter().enumerate();
        steps.map(|(place, step)| (step.id.clone(), self.flow.variables(place).into())).collect()
    }

    /// Where it lists no tools or delegates, those that its steps and `draft`'s name. A run uses only
    /// what its own steps name, so its callers gain nothing by the draft.
    pub fn card(&self, draft: &Flow) -> Card {
        let steps = || self.flow.steps.iter().chain(&draft.steps);
        let own = || self.flow.steps.iter().flat_map(|step| step.tools());
        // Naming a tool lowers its risk, which a draft must not do for the published `server.*`.
        let is_covered =
            |name: &str| own().filter_map(|it| it.strip_suffix('*')).any(|it| name.starts_with(it));
        let drafted = draft.steps.iter().flat_map(|step| step.tools()).filter(|it| !is_covered(it));
        let tools = own().chain(drafted).filter(|it| it.contains('.'));
        let agents = steps().filter_map(|step| match &step.action {
            Action::Call { agent, .. } => Some(agent).filter(|it| !it.is_empty()),
            _ => None,
        });
        let card = self.card.clone();
        Card {
            allowed_tools: card.allowed_tools.or_else(|| listed(tools)),
            delegates: card.delegates.or_else(|| listed(agents)),
            ..card
        }
    }
}

fn listed<'a, T: DeserializeOwned>(names: impl Iterator<Item = &'a String>) -> Option<Vec<T>> {
    let names = Some(names.collect::<BTreeSet<_>>()).filter(|it| !it.is_empty())?;
    serde_json::from_value(json!(names)).ok()
}

fn card(field: &Field, id: &AgentId) -> Card {
    for key in ["id", "endpoints", "instructions", "extends"] {
        field.get(key).value().into_iter().for_each(|_| field.get(key).refuse("is not for a flow"));
    }
    Card::read_with(field, |object| {
        ["steps", "maxSteps"].into_iter().for_each(|key| _ = object.optional(key, |_| ()));
        id.clone()
    })
}

impl Flow {
    fn gaps(&self) -> Vec<Issue> {
        let mut gaps = Vec::new();
        let reached = self.steps.iter().enumerate().filter(|(it, _)| self.graph.is_reached(*it));
        for (_, step) in reached {
            let mut lacks = |key: &str, message: String| {
                gaps.push(Issue::at(&["steps", &step.id, key], Severity::Error, message));
            };
            step.todo.iter().for_each(|what| {
                lacks("todo", format!("must be seen to, and then removed: {what}"))
            });
            let missing = match &step.action {
                Action::Tool { tool, .. } if tool.is_empty() => Some("tool"),
                Action::Call { agent, .. } if agent.is_empty() => Some("agent"),
                Action::Condition { cases, .. } if cases.is_empty() => Some("cases"),
                Action::Choose { cases, .. } if cases.is_empty() => Some("cases"),
                Action::Loop { to: None, .. } => Some("to"),
                Action::Each { items: Tree::Plain(_), .. } => Some("items"),
                Action::Each { body, .. } if body.is_empty() => Some("do"),
                Action::Http(http) if http.url.is_none() => Some("url"),
                Action::Reply(text) if text.fixed_start() == ("", true) => Some("text"),
                _ => None,
            };
            missing.into_iter().for_each(|key| lacks(key, "has yet to be filled in".to_owned()));
            let key = if matches!(step.action, Action::Tool { .. }) { "tool" } else { "tools" };
            for name in step.tools().iter().filter(|it| !it.contains('.') && missing.is_none()) {
                lacks(
                    key,
                    format!(
                        "names `{name}`, which is no gateway tool: register an MCP server that does its work, and write `SERVER.TOOL`"
                    ),
                );
            }
            let Action::Choose { cases, .. } = &step.action else { continue };
            for (place, (when, _)) in cases.iter().enumerate() {
                if when.is_empty() || cases[..place].iter().any(|(other, _)| other == when) {
                    let why = "needs a `when` of its own".to_owned();
                    let mut gap = Issue::at(&["steps", &step.id, "cases"], Severity::Error, why);
                    gap.path.push(Step::Index(place));
                    gaps.push(gap);
                }
            }
        }
        gaps
    }
}
