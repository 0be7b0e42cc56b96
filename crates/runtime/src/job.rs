//! The work of a step that has an effect, with its templates filled in.

use fleetbook_core::{Acted, RunStep, Said};
use fleetbook_model::{
    call::CallId,
    flow::{Action, Done, Flow, HttpRequest, Progress, Speaker},
    input,
    mail::{Approval, ApprovalState},
    time::Timestamp,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{talk::Talk, tool_result};

/// What is approved is what is stored here, so it is not filled in again after a pause.
#[derive(Serialize, Deserialize)]
pub enum Job {
    Talk(Talk),
    Tool(Value),
    /// A prompt, and the call in which the agent's own run has paused.
    Call(String, Option<CallId>),
    Http(HttpRequest),
    Human(String),
    Notes(String),
}

pub enum Worked<'a> {
    Done {
        done: Done<'a>,
        /// What it adds to the conversation.
        turns: Vec<(Speaker, String)>,
        /// Whether its output has joined the answer already.
        is_said: bool,
    },
    Waits(i64, Job),
}

impl Worked<'_> {
    fn output(output: Value) -> Self {
        Self::Done { done: Done { output, branch: None }, turns: Vec::new(), is_said: false }
    }
}

impl Job {
    pub fn new(
        flow: &Flow,
        place: usize,
        progress: &Progress,
        now: Timestamp,
    ) -> Result<Self, String> {
        let values = progress.values(flow, place, now);
        Ok(match &flow.steps[place].action {
            Action::Model(ask) | Action::Agent { ask, .. } | Action::Choose { ask, .. } => {
                let (messages, prompt) = progress.conversation.for_model(ask, &values)?;
                // The tokens of two steps would be mixed up, and JSON is checked before it is said.
                let is_live = flow.speaks(place) && progress.is_alone() && ask.output.is_none();
                Self::Talk(Talk::new(messages, prompt, is_live))
            }
            Action::Tool { arguments, .. } => Self::Tool(arguments.render(&values)?),
            Action::Call { prompt, .. } => Self::Call(prompt.render(&values)?, None),
            Action::Http(request) => Self::Http(request.render(&values)?),
            Action::Human { prompt, .. } => Self::Human(prompt.render(&values)?),
            Action::Notes { query, .. } => Self::Notes(query.render(&values)?),
            _ => unreachable!("the driver does the steps that have no effect"),
        })
    }

    /// `approval` is what it has waited for.
    pub async fn work<'a>(
        self,
        step: RunStep<'a>,
        action: &'a Action,
        approval: Option<i64>,
    ) -> Result<Worked<'a>, String> {
        let decided = match approval {
            Some(id) => match step.decision(id).await? {
                None => return Ok(Worked::Waits(id, self)),
                decided => decided,
            },
            None => None,
        };
        let refusal =
            decided.as_ref().filter(|it| it.state != ApprovalState::Approved).map(Approval::end);
        Ok(match (self, action) {
            (Self::Talk(talk), _) => talk.work(step, action, refusal).await?,
            (Self::Human(question), Action::Human { otherwise, .. }) => match decided {
                None => Worked::Waits(step.ask(&question).await?, Self::Human(question)),
                Some(Approval { reason, .. }) => {
                    let feedback = reason.unwrap_or_default();
                    let output = json!({ "approved": refusal.is_none(), "feedback": feedback });
                    let done = Done { output, branch: refusal.map(|_| &otherwise[..]) };
                    Worked::Done { done, turns: vec![(Speaker::User, feedback)], is_said: false }
                }
            },
            (Self::Call(prompt, paused), Action::Call { agent, .. }) => {
                let Said { call, text } = match paused {
                    Some(paused) => step.call_follow(paused).await?,
                    None => step.call(agent, &prompt).await?,
                };
                match text {
                    Acted::Waits(approval) => {
                        Worked::Waits(approval, Self::Call(prompt, Some(call)))
                    }
                    Acted::Done(text) => Worked::Done {
                        done: Done { output: text.as_str().into(), branch: None },
                        turns: vec![(Speaker::Assistant, text)],
                        is_said: false,
                    },
                }
            }
            _ if let Some(why) = refusal => return Err(why),
            (Self::Tool(arguments), Action::Tool { tool, .. }) => {
                match step.tool(tool, arguments.clone()).await? {
                    Acted::Waits(approval) => Worked::Waits(approval, Self::Tool(arguments)),
                    Acted::Done(result) => Worked::output(
                        tool_result::output(result)
                            .map_err(|why| step.quoting(&format!("`{tool}` failed"), &why))?,
                    ),
                }
            }
            (Self::Http(request), _) => match step.http(&request, decided).await? {
                Acted::Waits(approval) => Worked::Waits(approval, Self::Http(request)),
                Acted::Done(text) => Worked::output(input::parse(&text).unwrap_or(text.into())),
            },
            (Self::Notes(query), Action::Notes { limit, tags, .. }) => {
                let notes = step.notes(&query, *limit, tags).await?;
                let each: Vec<_> =
                    notes.iter().map(|it| format!("# {}\n\n{}", it.title, it.content)).collect();
                Worked::output(each.join("\n\n").into())
            }
            _ => return Err("its stored progress is another step's".to_owned()),
        })
    }
}
