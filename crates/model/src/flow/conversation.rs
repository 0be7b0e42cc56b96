//! What a run's models are told of what has been said.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Ask, Speaker, Values, template::size};

/// Messages as chat completions write them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Conversation {
    /// The earlier turns, the caller's message, and what the steps have added.
    messages: Vec<Value>,
    /// How many come before the caller's message.
    earlier: usize,
    /// Whether the session supplied those, and not the caller.
    is_remembered: bool,
}

/// What a session keeps from one call for the next.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Memory {
    pub turns: Vec<Value>,
    pub state: Map<String, Value>,
}

/// What one run adds to its session's memory.
#[derive(Debug, Clone, Default)]
pub struct MemoryUpdate {
    turns: Vec<Value>,
    replaces_turns: bool,
    pub(super) state: Map<String, Value>,
}

impl Memory {
    pub const MAX_TURNS: usize = 40;
    const MAX_BYTES: usize = 256 * 1024;

    pub fn after(mut self, news: &MemoryUpdate) -> Self {
        self.state.extend(news.state.clone());
        let kept = self.turns.into_iter().filter(|_| !news.replaces_turns);
        let mut bytes = 0;
        let latest =
            kept.chain(news.turns.iter().cloned()).rev().take(Self::MAX_TURNS).take_while(|turn| {
                bytes += size(turn);
                bytes <= Self::MAX_BYTES
            });
        let latest: Vec<_> = latest.collect();
        Self {
            turns: latest.into_iter().rev().skip_while(|it| it["role"] != "user").collect(),
            ..self
        }
    }
}

pub fn message(role: impl Serialize, content: &str) -> Value {
    json!({ "role": role, "content": content })
}

/// A message's text, without its images and files.
pub fn text_of(message: &Value) -> String {
    match &message["content"] {
        Value::Array(parts) => {
            parts.iter().filter_map(|it| it["text"].as_str()).collect::<Vec<_>>().join("\n")
        }
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

fn is_instruction(message: &Value) -> bool {
    matches!(message["role"].as_str(), Some("system" | "developer"))
}

impl Conversation {
    /// `None` if the caller's `messages` have nothing from a user. If they have earlier turns of
    /// their own, those `remembered` are not used.
    pub fn new(mut messages: Vec<Value>, remembered: Vec<Value>) -> Option<Self> {
        let mut earlier = messages.iter().rposition(|it| it["role"] == "user")?;
        let is_remembered = messages.iter().filter(|it| !is_instruction(it)).count() == 1;
        if is_remembered {
            let count = remembered.len();
            messages.splice(earlier..earlier, remembered);
            earlier += count;
        }
        Some(Self { messages, earlier, is_remembered })
    }

    pub fn question(&self) -> String {
        text_of(&self.messages[self.earlier])
    }

    pub(super) fn history(&self) -> String {
        let turns = self.messages[..self.earlier].iter().filter(|it| !is_instruction(it));
        let line =
            |it: &Value| format!("{}: {}", it["role"].as_str().unwrap_or("user"), text_of(it));
        turns.map(line).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn push(&mut self, role: Speaker, content: &str) {
        if !content.is_empty() {
            self.messages.push(message(role, content));
        }
    }

    /// The messages for `ask`, and its prompt. Many models insist on instructions first, roles in
    /// turn, and a user last.
    pub fn for_model(
        &self,
        ask: &Ask,
        values: &impl Values,
    ) -> Result<(Vec<Value>, Option<String>), String> {
        let own = ask.messages.iter().map(|(role, text)| Ok(message(role, &text.render(values)?)));
        let mut all = own.collect::<Result<Vec<_>, String>>()?;
        let prompt = ask.prompt.as_ref().map(|it| it.render(values)).transpose()?;
        if !ask.forgets {
            all.extend_from_slice(&self.messages);
        } else if prompt.is_none() && !all.iter().any(|it| it["role"] == "user") {
            all.push(self.messages[self.earlier].clone());
        }
        all.extend(prompt.iter().map(|text| message("user", text)));
        all.sort_by_key(|it| !is_instruction(it));
        if let Some(last) = all.last_mut().filter(|it| is_plain(it) && it["role"] == "assistant") {
            last["role"] = "user".into();
        }
        all.dedup_by(|later, earlier| {
            let joins = later["role"] == earlier["role"] && is_plain(later) && is_plain(earlier);
            if let (true, Value::String(text)) = (joins, &mut earlier["content"]) {
                text.extend(["\n\n", later["content"].as_str().unwrap_or_default()]);
            }
            joins
        });
        Ok((all, prompt))
    }

    /// The turns to keep, once the caller has had `answer`. Only their text is kept.
    pub(super) fn update(&self, answer: &str) -> MemoryUpdate {
        let said =
            self.messages[if self.is_remembered { self.earlier } else { 0 }..=self.earlier].iter();
        let said = said.filter(|it| matches!(it["role"].as_str(), Some("user" | "assistant")));
        let turns =
            said.map(|it| message(&it["role"], &text_of(it))).chain([message("assistant", answer)]);
        MemoryUpdate {
            turns: turns.collect(),
            replaces_turns: !self.is_remembered,
            state: Map::new(),
        }
    }
}

fn is_plain(message: &Value) -> bool {
    message["content"].is_string() && message.as_object().is_some_and(|all| all.len() == 2)
}
