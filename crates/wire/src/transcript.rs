//! Folds what an agent sends back, and says it in the caller's protocol.

use bytes::Bytes;
use fleetbook_model::call::{Fault, Protocol, Reading};
use parking_lot::Mutex;

use crate::{Prompt, chat, json};

/// The names under which the caller knows a call.
#[derive(Debug, Clone)]
pub struct Labels {
    pub call: String,
    /// The id of the A2A task that the caller sees.
    pub task: String,
    /// A2A's `contextId`.
    pub session: String,
    /// The agent's slug, which is the `model` of replies that we make up.
    pub agent: String,
    /// In Unix seconds.
    pub created: i64,
}

/// Each `take` returns the pieces to pass on, which are none unless the caller streams.
pub struct Transcript {
    labels: Labels,
    streams: bool,
    wants_usage: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    reading: Reading,
    chat: Option<chat::Answer>,
}

impl Transcript {
    pub fn new(prompt: &Prompt, labels: Labels) -> Self {
        let wants_usage = matches!(prompt, Prompt::Chat(request) if request.wants_usage);
        Self { labels, streams: prompt.streams(), wants_usage, state: Mutex::default() }
    }

    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    pub fn reading(&self) -> Reading {
        self.state.lock().reading.clone()
    }

    /// The whole reply so far: a `chat.completion`, or an A2A 1.0 `SendMessageResponse`.
    pub fn reply(&self) -> Option<Bytes> {
        self.state.lock().chat.as_ref().map(chat::Answer::bytes)
    }

    /// Takes a whole `chat.completion`.
    pub fn take_completion(&self, body: Bytes) -> Result<Vec<Bytes>, Fault> {
        let state = &mut *self.state.lock();
        let answer = state.chat.insert(chat::Answer::whole(body, &mut state.reading)?);
        if !self.streams {
            return Ok(Vec::new());
        }
        let (chunk, usage) = answer.chunks()?;
        Ok([Some(chunk), usage.filter(|_| self.wants_usage)]
            .iter()
            .flatten()
            .map(json::bytes)
            .collect())
    }

    /// Takes a `chat.completion.chunk`.
    pub fn take_chunk(&self, text: String) -> Result<Vec<Bytes>, Fault> {
        let state = &mut *self.state.lock();
        let chunk = chat::Answer::read_chunk(&text, &mut state.reading)?;
        state.chat.get_or_insert_with(|| chat::Answer::empty(&self.labels)).fold(&chunk);
        let is_usage = json::items(&chunk["choices"]).is_empty() && !chunk["usage"].is_null();
        let is_sent = self.streams && (self.wants_usage || !is_usage);
        Ok(is_sent.then(|| json::bytes(&chunk)).into_iter().collect())
    }

    /// Whether the agent has said that its answer is over.
    pub fn has_stopped(&self) -> bool {
        self.state.lock().chat.as_ref().is_some_and(chat::Answer::has_stopped)
    }

    /// Ends an answer that came to its end.
    pub fn close(&self) -> Result<Vec<Bytes>, Fault> {
        Ok(Vec::new())
    }
}

/// The text of the answer in a reply of [`Transcript::reply`].
pub fn reply_text(_protocol: Protocol, reply: &[u8]) -> String {
    chat::text(&json::parse(reply).unwrap_or_default()["choices"][0]["message"])
}
