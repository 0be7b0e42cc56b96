//! What an agent answers at the end of its turn. What cannot be read counts for nothing.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Block, Brief, Duty, MissionTask, Plan, Proposal, Stage};
use crate::{
    authority::RiskTier,
    identity::AgentId,
    input::{self, Field, Object},
};

#[derive(Debug, Clone)]
pub enum TaskResult {
    /// With what it proposes to remember.
    Done(Answer, Vec<String>),
    Blocked(Block),
    NeedsValidation(String, RiskTier),
    Delegate(AgentId, Brief),
}

/// What a turn that is done has produced, which depends on what it was for.
#[derive(Debug, Clone)]
pub enum Answer {
    Outputs(Vec<Artifact>),
    Plan(Plan),
    Routing(Routing),
    Verdict(Judgement, String),
    /// The places of the proposals to keep.
    Keep(Vec<usize>),
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Artifact {
    pub kind: ArtifactKind,
    pub content: String,
}

words! {
    /// A `report` is Markdown that begins with a summary of at most two lines.
    ArtifactKind { Report = "report", Diff = "diff" }
}

#[derive(Debug, Clone)]
pub struct Routing {
    pub agent: AgentId,
    pub skills: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Review {
    pub by: AgentId,
    pub verdict: Judgement,
    pub reasons: String,
}

words! {
    Judgement { Pass = "pass", NeedsWork = "needs_work", Block = "block" }
}

words! {
    Kind { Done = "done", Blocked = "blocked", NeedsValidation = "needsValidation", Delegate = "delegate" }
}

impl TaskResult {
    /// Reads the answer to the turn that `task` is at. The error follows "its answer".
    pub fn read(task: &MissionTask, text: &str) -> Result<Self, String> {
        input::read_text(text, |field| {
            let mut object = field.object();
            let prose = |it: &Field| prose(it, 10_000);
            match object.required("kind", |it| it.word()) {
                Kind::Done => {
                    let candidates =
                        object.nullable("memoryCandidates", |it| it.list(0..=20, Proposal::read));
                    Self::Done(Answer::read(task, &mut object), candidates.unwrap_or_default())
                }
                Kind::Blocked => Self::Blocked(Block {
                    reason: object.required("reason", prose),
                    suggested_next: object.required("suggested_next", prose),
                }),
                Kind::NeedsValidation => {
                    let (action, risk) = read_validation(&mut object);
                    Self::NeedsValidation(action, risk)
                }
                Kind::Delegate => {
                    let (to, subtask) = read_delegation(&mut object);
                    Self::Delegate(to, subtask)
                }
            }
        })
    }
}

/// A weak model copies the `...` of the form that it is shown.
pub(super) fn prose(field: &Field, most: usize) -> String {
    let (text, is_sound) = field.sound(|it| it.trimmed(1..=most));
    if is_sound && !text.contains(char::is_alphanumeric) {
        field.refuse("must be in words of your own");
    }
    text
}

/// Whatever is worth asking about is at least high.
pub(super) fn read_validation(object: &mut Object) -> (String, RiskTier) {
    let action = object.required("action", |it| prose(it, 2000));
    (action, object.required("risk", RiskTier::read).max(RiskTier::High))
}

pub(super) fn read_delegation(object: &mut Object) -> (AgentId, Brief) {
    (
        object.required("to", AgentId::read),
        object.required("subtask", |it| Brief::read(&mut it.object())),
    )
}

impl Answer {
    fn read(task: &MissionTask, object: &mut Object) -> Self {
        match (task.stage, task.duty) {
            (Stage::Route, _) => Self::Routing(Routing {
                agent: object.required("agent", AgentId::read),
                skills: object
                    .nullable("skills", |it| it.list(0..=5, |it| it.text(1..=200)))
                    .unwrap_or_default(),
            }),
            (Stage::Review, _) | (_, Duty::Evaluate) => Self::Verdict(
                object.required("verdict", judgement),
                object.required("reasons", reasons),
            ),
            (_, Duty::Plan) => Self::Plan(object.required("tasks", Plan::read)),
            (_, Duty::Remember) => Self::Keep(object.required("keep", |list| {
                list.list(0..=Proposal::MAX_COUNT, |it| {
                    it.integer(0..=Proposal::MAX_COUNT as i64) as usize
                })
            })),
            _ => Self::Outputs(
                object.required("outputs", |it| it.list(1..=20, |it| Artifact::read(it, task))),
            ),
        }
    }
}

/// Models often write a list, which becomes a line for each.
fn reasons(field: &Field) -> String {
    const MOST: usize = 5000;
    if !field.value().is_some_and(Value::is_array) {
        return prose(field, MOST);
    }
    let text = field.list(1..=100, |it| prose(it, MOST)).join("\n");
    if text.encode_utf16().count() > MOST {
        field.refuse(format!("must have at most {MOST} characters in all"));
    }
    text
}

/// MultiAgentOS's fiches write it in capitals.
fn judgement(field: &Field) -> Judgement {
    let word = field.value().and_then(Value::as_str).and_then(|it| it.to_lowercase().parse().ok());
    word.unwrap_or_else(|| field.word())
}

impl Artifact {
    fn read(field: &Field, task: &MissionTask) -> Self {
        let mut object = field.object();
        let kind = object.required("kind", |it| it.word());
        if kind == ArtifactKind::Diff && !task.is_writing() {
            field.refuse("is a diff, and this turn changes no files");
        }
        let content = object.required("content", |field| {
            let most = if kind == ArtifactKind::Diff { 1 << 20 } else { 50_000 };
            let (content, is_sound) = field.sound(|it| it.text(1..=most));
            if is_sound && kind == ArtifactKind::Report && summary(&content).is_none() {
                field.refuse(
                    "must begin with a summary of one or two short lines, and then a blank line",
                );
            }
            content
        });
        Self { kind, content }
    }
}

/// A report's first paragraph, if that is as it should be.
pub(super) fn summary(report: &str) -> Option<Vec<&str>> {
    let lines: Vec<_> =
        report.trim_start().lines().take_while(|it| !it.trim().is_empty()).take(3).collect();
    let is_prose = |line: &&str| {
        line.contains(char::is_alphanumeric)
            && !line.starts_with(['#', '|'])
            && !line.starts_with("```")
            && line.chars().count() <= 400
    };
    Some(lines).filter(|lines| (1..=2).contains(&lines.len()) && lines.iter().all(is_prose))
}
