//! A step's exchange with a model: one question, a choice, or a loop of tool calls.

use std::{collections::VecDeque, sync::Arc};

use fleetbook_core::{Acted, RunStep};
use fleetbook_model::{
    flow::{Action, Ask, Done, Fields, Speaker, as_text, message},
    input,
    mission::MissionTool,
    text::abridged,
    tools::Tool,
};
use fleetbook_wire::chat;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    job::{Job, Worked},
    tool_result,
};

const MAX_CALLS_IN_TURN: usize = 100;
/// Of the results that one step's tools give, together.
const MAX_RESULTS_MIB: usize = 16;

#[derive(Default, Serialize, Deserialize)]
pub struct Talk {
    messages: Vec<Value>,
    prompt: Option<String>,
    /// Whether its text joins the answer as it comes.
    is_live: bool,
    /// What the model has said in each turn.
    texts: Vec<String>,
    /// The tool calls of the last turn that have no result yet.
    calls: VecDeque<ToolCall>,
    result_bytes: usize,
}

#[derive(Serialize, Deserialize)]
struct ToolCall {
    id: String,
    name: String,
    arguments: Value,
}

impl Talk {
    pub fn new(messages: Vec<Value>, prompt: Option<String>, is_live: bool) -> Self {
        Self { messages, prompt, is_live, ..Self::default() }
    }

    /// `refusal` says why the tool call that it has waited for is not to be made.
    pub async fn work<'a>(
        mut self,
        step: RunStep<'a>,
        action: &'a Action,
        mut refusal: Option<String>,
    ) -> Result<Worked<'a>, String> {
        let (ask, names, max_turns) = match action {
            Action::Choose { ask, cases } => return self.choose(step, ask, cases).await,
            Action::Agent { ask, tools, max_turns } => (ask, &tools[..], *max_turns),
            Action::Model(ask) => (ask, &[][..], 1),
            _ => return Err("its stored progress is another step's".to_owned()),
        };
        let tools = step.tools(names).await?;
        let own =
            if matches!(action, Action::Agent { .. }) { step.mission_tools() } else { Vec::new() };
        // A turn's answer must be JSON, so what the model says on the way is no part of it.
        let is_turn = !own.is_empty();
        self.is_live &= !is_turn;
        let functions: Vec<_> = tools.iter().map(|tool| function(tool)).chain(own).collect();
        if let Some(fields) = ask.output.as_ref().filter(|_| self.texts.is_empty()) {
            self.instruct(&format!(
                "Answer with only JSON that fits this schema: {}",
                fields.schema()
            ));
        }
        loop {
            while let Some(call) = self.calls.front() {
                // A mission's tool gives a person's refusal as its own result.
                let result = match refusal.take().filter(|_| !MissionTool::is_named(&call.name)) {
                    Some(why) => Err(why),
                    None => match call.make(step, &tools).await {
                        Ok(Acted::Waits(approval)) => {
                            return Ok(Worked::Waits(approval, Job::Talk(self)));
                        }
                        Ok(Acted::Done(result)) if MissionTool::is_named(&call.name) => {
                            Ok(result.to_string())
                        }
                        Ok(Acted::Done(result)) => tool_result::text(&result),
                        Err(why) => Err(why),
                    },
                };
                self.take_result(step, result)?;
            }
            let body = self.body(ask, ask.output.as_ref(), &functions);
            self.take_reply(&step.model(ask.model.as_deref(), body, self.is_live).await?)?;
            if self.calls.is_empty() {
                if is_turn {
                    self.texts.drain(..self.texts.len() - 1);
                }
                return self.done(step, ask);
            } else if self.texts.len() >= max_turns {
                return Err(format!(
                    "the model still calls tools after the {max_turns} turns that it may take"
                ));
            }
        }
    }

    async fn choose<'a>(
        mut self,
        step: RunStep<'a>,
        ask: &Ask,
        cases: &'a [(String, Vec<usize>)],
    ) -> Result<Worked<'a>, String> {
        let options: Vec<_> = cases.iter().map(|(when, _)| when.clone()).collect();
        let how = r#"Say which of these fits best. Answer with only JSON, as {"choice": "ITS EXACT WORDS"}."#;
        self.instruct(&format!("{how}\n- {}", options.join("\n- ")));
        let fields = Fields::choice("choice", options);
        let text = chat::text(
            &step.model(ask.model.as_deref(), self.body(ask, Some(&fields), &[]), false).await?,
        );
        // A server that has no structured output may give the words alone.
        let choice = match cases.iter().any(|(when, _)| when == text.trim()) {
            true => text.trim().into(),
            false => structured(step, &fields, &text)?["choice"].take(),
        };
        let branch = cases.iter().find(|(when, _)| choice == **when).map(|(_, next)| &next[..]);
        Ok(Worked::Done {
            done: Done { output: choice, branch },
            turns: Vec::new(),
            is_said: false,
        })
    }

    fn instruct(&mut self, text: &str) {
        let first = self.messages.first_mut().filter(|it| it["role"] == "system");
        match first.map(|it| &mut it["content"]) {
            Some(Value::String(own)) => own.extend(["\n\n", text]),
            _ => self.messages.insert(0, message(Speaker::System, text)),
        }
    }

    fn body(&self, ask: &Ask, output: Option<&Fields>, functions: &[Value]) -> Value {
        let format = output.map(|fields| {
            json!({ "type": "json_schema", "json_schema": { "name": "output", "strict": true, "schema": fields.schema() } })
        });
        let tools: Vec<_> =
            functions.iter().map(|it| json!({ "type": "function", "function": it })).collect();
        let members = [
            ("messages", json!(self.messages)),
            ("temperature", json!(ask.temperature)),
            ("max_tokens", json!(ask.max_tokens)),
            ("response_format", format.into()),
            ("tools", Some(tools).filter(|it| !it.is_empty()).into()),
        ];
        members.into_iter().filter(|(_, value)| !value.is_null()).collect()
    }

    fn take_reply(&mut self, reply: &Value) -> Result<(), String> {
        let asked = reply["tool_calls"].as_array().map_or(&[][..], Vec::as_slice);
        if asked.len() > MAX_CALLS_IN_TURN {
            return Err(format!("the model made more than {MAX_CALLS_IN_TURN} tool calls at once"));
        }
        let mut reply = reply.clone();
        self.texts.push(chat::text(&reply));
        for (place, call) in asked.iter().enumerate() {
            let call = ToolCall::read(call, || format!("call_{}_{place}", self.texts.len()))?;
            reply["tool_calls"][place]["id"] = call.id.as_str().into();
            self.calls.push_back(call);
        }
        // Some servers want their own members back, such as a signature of the model's reasoning.
        reply["role"] = "assistant".into();
        self.messages.push(reply);
        Ok(())
    }

    /// The model is told of a tool that failed or was refused, and may try another way.
    fn take_result(&mut self, step: RunStep, result: Result<String, String>) -> Result<(), String> {
        let Some(ToolCall { id, name, .. }) = self.calls.pop_front() else { return Ok(()) };
        let text = result.unwrap_or_else(|why| {
            step.note(format!("The model was told that `{}` failed.", abridged(&name, 100)));
            format!("Error: {why}")
        });
        self.result_bytes += text.len();
        if self.result_bytes > MAX_RESULTS_MIB << 20 {
            return Err(format!("its tools' results are past the limit of {MAX_RESULTS_MIB} MiB"));
        }
        self.messages.push(json!({ "role": "tool", "tool_call_id": id, "content": text }));
        Ok(())
    }

    fn done<'a>(mut self, step: RunStep, ask: &Ask) -> Result<Worked<'a>, String> {
        let output = match &ask.output {
            Some(fields) => structured(step, fields, &self.texts.pop().unwrap_or_default())?,
            None => {
                self.texts.retain(|text| !text.is_empty());
                self.texts.join("\n\n").into()
            }
        };
        let asked = self.prompt.map(|prompt| (Speaker::User, prompt));
        let turns =
            asked.into_iter().chain([(Speaker::Assistant, as_text(&output).into())]).collect();
        Ok(Worked::Done { done: Done { output, branch: None }, turns, is_said: self.is_live })
    }
}

fn structured(step: RunStep, fields: &Fields, text: &str) -> Result<Value, String> {
    fields.take(text).map_err(|why| step.relaying(&format!("the model's answer {why}")))
}

fn function(tool: &Tool) -> Value {
    let mut definition = tool.value(&tool.exposed);
    let description = definition["description"].as_str().unwrap_or_default().to_owned();
    let mut parameters = definition["inputSchema"].take();
    // MCP lets a tool with no arguments leave them out, and OpenAI refuses the whole request for that.
    if parameters["properties"].is_null() {
        parameters["properties"] = json!({});
    }
    json!({ "name": tool.exposed, "description": description, "parameters": parameters })
}

impl ToolCall {
    /// Some servers give no id, and some give the arguments as an object rather than as text.
    fn read(call: &Value, id: impl FnOnce() -> String) -> Result<Self, String> {
        let name =
            call["function"]["name"].as_str().ok_or("the model made a tool call with no name")?;
        let arguments = match &*as_text(&call["function"]["arguments"]) {
            text if text.trim().is_empty() => json!({}),
            text => input::parse(text).map_err(|error| {
                format!(
                    "the model's arguments for `{}` are not JSON ({error})",
                    abridged(name, 100)
                )
            })?,
        };
        let id = call["id"].as_str().filter(|it| !it.is_empty()).map_or_else(id, str::to_owned);
        Ok(Self { id, name: name.to_owned(), arguments })
    }

    /// The card may allow more than this step does.
    async fn make(&self, step: RunStep<'_>, tools: &[Arc<Tool>]) -> Result<Acted<Value>, String> {
        if MissionTool::is_named(&self.name) {
            return step.mission_tool(&self.name, &self.arguments).await;
        }
        let tool =
            tools.iter().find(|tool| tool.exposed == self.name).ok_or("there is no such tool")?;
        step.tool(&tool.dotted, self.arguments.clone()).await
    }
}
