//! What a step can do in the fleet. An error is a clause that says why not.

use std::{sync::Arc, time::Duration};

use fleetbook_model::{
    access::Ability,
    call::{CallId, CallRefusal, CallState, Door, Execution, Protocol},
    gate::{Act, Chart},
    journal::Facts,
    mail::{Approval, ApprovalState, Letter},
    mission::Assignment,
    notes::{Note, NoteFilter},
    refusal::Refusal,
    scrub,
    search::Search,
    text::{abridged, prefix},
    tools::{Reason, Tool, ToolRefusal},
};
use fleetbook_outbound::mcp::{NoPeer, Response};
use fleetbook_wire::{Prompt, chat};
use serde_json::{Map, Value, json};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::RunStep;
use crate::{Error, Order, ToolOrder, Wanted, draft::Draft};

pub enum Acted<T> {
    Done(T),
    /// It can be done once this approval is given.
    Waits(i64),
}

/// An agent's answer, and its call.
pub struct Said {
    pub call: CallId,
    pub text: Acted<String>,
}

pub(super) fn cause(error: impl Into<Error>) -> String {
    match error.into() {
        Error::Refused(Refusal::Call(CallRefusal::Unanswered(_, outcome))) => {
            outcome.error.unwrap_or_default()
        }
        Error::Refused(refusal) => refusal.to_string().trim_end_matches('.').to_owned(),
        error => {
            tracing::error!(
                error = &error as &dyn std::error::Error,
                "A step could not be recorded"
            );
            "the database is unavailable".to_owned()
        }
    }
}

impl RunStep<'_> {
    /// The model's message. `body` is a chat request. If it `speaks`, its text joins the answer as it comes.
    pub async fn model(
        self,
        name: Option<&str>,
        mut body: Value,
        speaks: bool,
    ) -> Result<Value, String> {
        let (run, fleet) = (self.run, self.run.fleet);
        let (streams, assignment) = (speaks && run.streams, run.call.grant.mission.as_deref());
        if let Some(Assignment { max_tokens, .. }) = assignment {
            let written = run.log.lock().record.totals().0.map_or(0, |it| it.output_tokens);
            let left = Some(max_tokens.saturating_sub(written)).filter(|it| *it > 0);
            let left = left.ok_or_else(|| {
                format!("it has written the {max_tokens} tokens that it may in a turn")
            })?;
            body["max_tokens"] =
                body["max_tokens"].as_u64().map_or(left, |own| own.min(left)).into();
        }
        let prompt =
            Prompt::read(Protocol::Chat, body.to_string().into(), Some(streams)).map_err(cause)?;
        let (to, terms) = {
            let state = fleet.state();
            let (spec, note) = fleet
                .0
                .shared
                .models(&state)
                .choose(name)
                .map_err(|it| cause(Refusal::from(it)))?;
            note.into_iter().for_each(|note| self.note(note));
            let most = assignment.and(body["max_tokens"].as_u64());
            let terms =
                most.map(|most| state.worst_case(Some(&spec.model), prompt.body().len(), most));
            (format!("model:{}", spec.name), terms.unwrap_or_default())
        };
        let order = || Order {
            step: Some(self.id.to_owned()),
            terms: terms.clone(),
            ..Order::new(&to, prompt.clone(), Door::Flow)
        };
        let call = fleet.call_open_in(&run.caller, assignment, order).await.map_err(cause)?;
        let (live, mut is_new) = (Arc::clone(&call.live), true);
        self.edit(|it| it.calls.push(call.id()));
        let answer = if streams {
            let (sender, mut pieces) = mpsc::channel(8);
            let listening = async {
                while let Some(Ok(piece)) = pieces.recv().await {
                    let chunk: bytes::Bytes = piece;
                    let chunk = fleetbook_wire::parse(&chunk).unwrap_or_default();
                    run.say_on(&chat::text(&chunk["choices"][0]["delta"]), &mut is_new).await?;
                }
                Ok::<_, String>(())
            };
            tokio::try_join!(async { Ok(call.answer_through(Some(sender)).await) }, listening)?.0
        } else {
            call.answer().await
        };
        if let Some((outcome, _)) = live.end.get().filter(|(it, _)| it.charged.is_some()) {
            self.edit(|it| it.count(outcome.model.clone(), outcome.usage, outcome.cost_usd));
        }
        let mut reply =
            fleetbook_wire::parse(&answer.map_err(|it| self.relaying(&cause(it)))?.reply)
                .unwrap_or_default();
        let choice = reply.pointer_mut("/choices/0").filter(|it| it["message"].is_object());
        let choice = choice.ok_or("the model's reply has no message")?;
        if choice["finish_reason"] == "length" {
            self.note("The model stopped at its limit of tokens.".to_owned());
            run.log.lock().is_cut_short |= speaks;
        }
        if speaks && !streams {
            run.say(&chat::text(&choice["message"])).await?;
        }
        Ok(choice["message"].take())
    }

    pub async fn call(self, to: &str, text: &str) -> Result<Said, String> {
        let order = Order::new(to, Prompt::of_text(text, false), Door::Flow);
        let call = self.run.fleet.call_open(&self.run.caller, order).await.map_err(cause)?;
        self.edit(|it| it.calls.push(call.id()));
        // On a task of its own, so that a chain of flows does not nest on one stack.
        let answer = AbortOnDropHandle::new(tokio::spawn(call.answer())).await;
        let answer =
            answer.map_err(|_| "the call was cut")?.map_err(|it| self.relaying(&cause(it)))?;
        said(answer.execution(&self.run.caller))
    }

    /// The rest of the answer to a call whose run had paused.
    pub async fn call_follow(self, paused: CallId) -> Result<Said, String> {
        let (fleet, caller) = (self.run.fleet, &self.run.caller);
        fleet.run_resume(paused).await.map_err(cause)?;
        let mut execution =
            fleet.execution_get(caller, paused, Duration::ZERO).await.map_err(cause)?;
        if let Some(next) = execution.run.as_ref().and_then(|run| run.continued_by) {
            self.edit(|it| it.calls.push(next));
            let patience = self.run.call.time_left(fleet.now());
            execution = fleet.execution_get(caller, next, patience).await.map_err(cause)?;
        } else if execution.state == CallState::Paused {
            return Err(format!("`{}` cannot go on now", execution.agent));
        }
        said(execution).map_err(|why| self.relaying(&why))
    }

    /// The tools that `names` cover. A name that covers none is an error, unless the caller has
    /// narrowed the run's tools.
    pub async fn tools(self, names: &[String]) -> Result<Vec<Arc<Tool>>, String> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let covers = |name: &String, tool: &Tool| {
            *name == tool.dotted || name.strip_suffix(".*") == Some(&*tool.server)
        };
        let mut tools =
            self.run.fleet.tool_list(&self.run.caller, None).await.map_err(cause)?.tools;
        tools.retain(|tool| names.iter().any(|name| covers(name, tool)));
        let missing = names.iter().find(|name| !tools.iter().any(|tool| covers(name, tool)));
        let barred = self.run.call.grant.mission.iter().flat_map(|it| &it.barred);
        tools.retain(|tool| !barred.clone().any(|it| it.forbids(&tool.dotted)));
        match missing {
            Some(name) if self.run.call.grant.tools.is_none() => Err(format!(
                "the gateway offers it no tool `{name}`; see `fleetbook server list` and the card's `allowedTools`"
            )),
            _ => Ok(tools),
        }
    }

    /// The tool's result, as MCP has it.
    pub async fn tool(self, name: &str, arguments: Value) -> Result<Acted<Value>, String> {
        let order = ToolOrder {
            wanted: Wanted::Dotted(name.to_owned()),
            params: Map::from_iter([("arguments".to_owned(), arguments)]),
            client: Default::default(),
            door: Door::Flow,
            patience: Duration::ZERO,
        };
        match self.run.fleet.tool_use(&self.run.caller, order, &NoPeer).await {
            Ok(Response::Result { needs_input: true, .. }) => {
                Err(format!("`{name}` asks for input, which a flow cannot give"))
            }
            Ok(Response::Result { json, .. }) => fleetbook_wire::parse(json.get().as_bytes())
                .map(Acted::Done)
                .map_err(|it| format!("`{name}` {it}")),
            Ok(Response::Error { message, .. }) => Ok(Acted::Done(
                json!({ "isError": true, "content": [{ "type": "text", "text": message }] }),
            )),
            Err(Error::Refused(Refusal::Tool(ToolRefusal::Call {
                reason: Reason::NeedsApproval,
                approval: Some(id),
                ..
            }))) => Ok(Acted::Waits(id)),
            Err(error) => Err(format!("`{name}`: {}", cause(error))),
        }
    }

    /// The definitions of the tools that the run has because it is a turn in a mission.
    pub fn mission_tools(self) -> Vec<Value> {
        self.run.fleet.mission_tool_list(&self.run.caller)
    }

    pub async fn mission_tool(self, name: &str, arguments: &Value) -> Result<Acted<Value>, String> {
        let result =
            self.run.fleet.mission_tool(&self.run.caller, name, arguments).await.map_err(cause)?;
        let pending = result["approval"].as_i64().filter(|_| result["approved"].is_null());
        Ok(pending.map_or(Acted::Done(result), Acted::Waits))
    }

    /// Best first, and only those that the agent may read.
    pub async fn notes(
        self,
        query: &str,
        limit: usize,
        tags: &[String],
    ) -> Result<Vec<Arc<Note>>, String> {
        let text = prefix(query.trim(), Search::MAX_TEXT).to_owned();
        if text.is_empty() {
            return Ok(Vec::new());
        }
        let notes = NoteFilter { tags: tags.to_vec(), ..NoteFilter::default() };
        let search = Search { text, notes, limit, ..Search::default() };
        let hits = self.run.fleet.note_search(&self.run.caller, search, 0.0, None).await;
        Ok(hits.map_err(cause)?.into_iter().map(|hit| hit.note).collect())
    }

    /// Asks a person, and returns the approval that will hold the answer.
    pub async fn ask(self, question: &str) -> Result<i64, String> {
        let (step, question) =
            (self.id.to_owned(), scrub::own_keys(prefix(question, 100_000)).into_owned());
        let ask = self.run.fleet.write_plain(&self.run.caller, Ability::Mail, move |draft| {
            let act = Act { names: vec!["flow.question".to_owned()], ..Act::default() };
            let facts =
                Facts { excerpt: Some(scrub::excerpt(&question)), ..draft.step_facts(&step) };
            let number = draft.journal("run.asked", facts);
            draft.step_approval(
                number,
                &step,
                act,
                json!({ "question": question }),
                abridged(&question, 500),
            )
        });
        ask.await.map_err(cause)
    }

    /// An approval that has been decided, or `None` while it is pending.
    pub async fn decision(self, id: i64) -> Result<Option<Approval>, String> {
        let found = self.run.fleet.0.reader.read(move |tx| tx.approval(id)).await.map_err(cause)?;
        match found.ok_or_else(|| format!("approval {id} is no longer kept"))? {
            it if it.state == ApprovalState::Pending => Ok(None),
            it if it.state == ApprovalState::Expired => Err(it.end()),
            it => Ok(Some(it)),
        }
    }
}

fn said(execution: Execution) -> Result<Said, String> {
    let Execution { id: call, state, text, error, run, agent, .. } = execution;
    match (state, run.and_then(|run| run.pause)) {
        (CallState::Paused, Some(pause)) => Ok(Said { call, text: Acted::Waits(pause.approval) }),
        (CallState::Finished, _) if let Some(text) = text => {
            Ok(Said { call, text: Acted::Done(text) })
        }
        _ => Err(error.unwrap_or_else(|| format!("`{agent}` gave no answer that could be read"))),
    }
}

impl Draft<'_, '_> {
    pub(super) fn step_facts(&self, step: &str) -> Facts {
        Facts {
            agent: self.actor().agent().cloned(),
            call: self.under().map(|call| call.id),
            subject: Some(step.to_owned()),
            revision: self.state().revision_number(),
            ..Facts::default()
        }
    }

    /// Asks a person for leave to go on at `step`, under the entry `number`.
    pub(super) fn step_approval(
        &mut self,
        number: i64,
        step: &str,
        act: Act,
        payload: Value,
        cause: String,
    ) -> Result<i64, Error> {
        let state = self.state().clone();
        let agent =
            self.actor().agent().and_then(|id| state.agent(id)).ok_or(Refusal::KeyInvalid)?;
        let letter =
            Letter { subtype: act.names.concat(), payload: payload.into(), ..Letter::default() };
        let approval = Approval::new(number, agent, letter, act, cause, self.now);
        self.approval_open(Approval { step: Some(step.to_owned()), ..approval }, None)?;
        Ok(number)
    }
}
