//! A model that plays every agent of a team.

use std::sync::{Arc, Mutex};

use axum::{Json, http::StatusCode};
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use super::task;
use crate::support::{
    agent::{Incoming, MockAgent, completion},
    items, text,
};

pub struct Script {
    pub url: String,
    seen: Arc<Mutex<Vec<Turn>>>,
    held: Arc<Mutex<Vec<Incoming>>>,
    _player: AbortOnDropHandle<()>,
}

/// One request to the model.
#[derive(Clone)]
pub struct Turn {
    pub agent: String,
    pub system: String,
    pub context: Value,
    /// What its tools have given so far.
    pub results: Vec<String>,
    pub body: Value,
}

pub enum Say {
    Json(Value),
    Text(&'static str),
    Tool(&'static str, Value),
    Fail,
    /// No answer, until [`Script::release`].
    Hold,
}

pub fn report(content: &str) -> Say {
    Say::Json(json!({ "kind": "done", "outputs": [{ "kind": "report", "content": content }] }))
}

pub fn verdict(verdict: &str) -> Say {
    Say::Json(json!({ "kind": "done", "verdict": verdict, "reasons": "As I see it." }))
}

pub fn plan<const N: usize>(tasks: [Value; N]) -> Say {
    Say::Json(json!({ "kind": "done", "tasks": Vec::from(tasks) }))
}

impl Script {
    pub async fn start(script: impl Fn(&Turn) -> Option<Say> + Send + 'static) -> Self {
        let mut mock = MockAgent::manual().await;
        let (url, seen, held) = (mock.url.clone(), Arc::default(), Arc::default());
        let (log, waiting): (Arc<Mutex<Vec<_>>>, Arc<Mutex<Vec<_>>>) =
            (Arc::clone(&seen), Arc::clone(&held));
        let player = tokio::spawn(async move {
            loop {
                let call = mock.next().await;
                let turn = Turn::of(&call.seen.body);
                let say = script(&turn).unwrap_or_else(|| turn.usual());
                waiting.lock().unwrap().extend(say.to(call));
                log.lock().unwrap().push(turn);
            }
        });
        Self { url, seen, held, _player: AbortOnDropHandle::new(player) }
    }

    /// The requests so far for turns called `name`.
    pub fn turns(&self, name: &str) -> Vec<Turn> {
        self.seen.lock().unwrap().iter().filter(|it| it.name() == name).cloned().collect()
    }

    pub fn agents(&self, name: &str) -> Vec<String> {
        self.turns(name).into_iter().map(|it| it.agent).collect()
    }

    /// The oldest request that is held.
    pub fn release(&self) -> Incoming {
        self.held.lock().unwrap().remove(0)
    }
}

impl Say {
    /// Gives `call` back if it is to be held.
    pub fn to(self, call: Incoming) -> Option<Incoming> {
        match self {
            Self::Json(answer) => call.answer(&answer.to_string()),
            Self::Text(text) => call.answer(text),
            Self::Fail => call.respond(StatusCode::BAD_REQUEST),
            Self::Hold => return Some(call),
            Self::Tool(name, arguments) => {
                let mut reply = completion("Let me see.");
                let function = json!({ "name": name, "arguments": arguments.to_string() });
                reply["choices"][0]["message"]["tool_calls"] =
                    json!([{ "id": "c", "type": "function", "function": function }]);
                call.respond(Json(reply));
            }
        }
        None
    }
}

impl Turn {
    pub fn of(body: &Value) -> Self {
        let said = |role: &'static str| {
            let own = items(&body["messages"]).iter().filter(move |it| it["role"] == role);
            own.map(|it| text(&it["content"]))
        };
        let system: String = said("system").collect();
        // A fiche's own words come after those of the one that it extends.
        let agent = system.rsplit("You are <").next().unwrap().split('>').next().unwrap();
        Self {
            agent: agent.to_owned(),
            context: serde_json::from_str(&said("user").next().unwrap()).unwrap(),
            results: said("tool").collect(),
            body: body.clone(),
            system,
        }
    }

    pub fn name(&self) -> &str {
        self.context["task"]["turn"].as_str().unwrap()
    }

    pub fn key(&self) -> &str {
        self.context["task"]["id"].as_str().unwrap()
    }

    /// The next of `steps`, one for each tool result so far.
    pub fn steps<const N: usize>(&self, steps: [Say; N]) -> Option<Say> {
        steps.into_iter().nth(self.results.len())
    }

    fn usual(&self) -> Say {
        match self.name() {
            "plan" => plan([task("a", json!({}))]),
            "route" => {
                Say::Json(json!({ "kind": "done", "agent": self.context["candidates"][0]["id"] }))
            }
            "review" | "evaluate" => verdict("pass"),
            "remember" => Say::Json(json!({ "kind": "done", "keep": [0] })),
            _ => report(&format!("Done with {}.", self.key())),
        }
    }
}
