//! Folds what an agent sends back, and says it in the caller's protocol.

use bytes::Bytes;
use fleetbook_model::call::{Fault, Protocol, Reading};
use parking_lot::Mutex;
use serde_json::Value;

use crate::{
    Labels, Prompt,
    a2a::{self, State},
    chat,
    json::{self, items},
    translate::{parts, to_a2a, to_chat},
};

/// Each `take` returns the pieces to pass on, which are none unless the caller streams.
pub struct Transcript {
    labels: Labels,
    protocol: Protocol,
    streams: bool,
    wants_usage: bool,
    heard: Mutex<Heard>,
}

/// An answer is kept in the agent's protocol, so only one of `chat` and `a2a` is ever set.
#[derive(Default)]
struct Heard {
    reading: Reading,
    chat: Option<(chat::Answer, to_a2a::Teller)>,
    a2a: Option<Box<(a2a::Answer, to_chat::Teller)>>,
    is_closed: bool,
    /// Whether a chat answer is a question, which its task waits on.
    wants_input: bool,
}

impl Transcript {
    pub fn new(prompt: &Prompt, labels: Labels) -> Self {
        Self {
            labels,
            protocol: prompt.protocol(),
            streams: prompt.streams(),
            wants_usage: matches!(prompt, Prompt::Chat(request) if request.wants_usage),
            heard: Mutex::default(),
        }
    }

    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    pub fn reading(&self) -> Reading {
        self.heard.lock().reading.clone()
    }

    /// The whole reply so far: a `chat.completion`, or an A2A 1.0 `SendMessageResponse`.
    pub fn reply(&self) -> Option<Bytes> {
        let Heard { reading, chat, a2a, is_closed, wants_input } = &*self.heard.lock();
        if let Some((answer, _)) = chat {
            let state = if *is_closed { last_state(*wants_input) } else { State::Working };
            return Some(match self.protocol {
                Protocol::Chat => answer.bytes(),
                Protocol::A2a => {
                    json::bytes(&to_a2a::reply(&answer.value().ok()?, state, &self.labels, reading))
                }
            });
        }
        let response = Some(&a2a.as_ref()?.0.response).filter(|it| !it.is_null())?;
        Some(match self.protocol {
            Protocol::Chat => {
                json::bytes(&to_chat::reply(response, *is_closed, &self.labels, reading))
            }
            Protocol::A2a => json::bytes(response),
        })
    }

    /// Takes a whole `chat.completion`.
    pub fn take_completion(&self, body: Bytes) -> Result<Vec<Bytes>, Fault> {
        let Heard { reading, chat, .. } = &mut *self.heard.lock();
        let (answer, teller) =
            chat.insert((chat::Answer::whole(body, reading)?, Default::default()));
        if !self.streams {
            return Ok(Vec::new());
        }
        let (chunk, usage) = answer.chunks()?;
        Ok(match self.protocol {
            Protocol::Chat => self.pieces([chunk].into_iter().chain(usage)),
            Protocol::A2a => self.pieces(teller.tell(&chunk, &self.labels)),
        })
    }

    /// Takes a `chat.completion.chunk`.
    pub fn take_chunk(&self, text: String) -> Result<Vec<Bytes>, Fault> {
        let Heard { reading, chat, .. } = &mut *self.heard.lock();
        let chunk = chat::Answer::read_chunk(&text, reading)?;
        let (answer, teller) =
            chat.get_or_insert_with(|| (chat::Answer::empty(&self.labels), Default::default()));
        answer.fold(&chunk)?;
        Ok(match self.protocol {
            Protocol::A2a => self.pieces(teller.tell(&chunk, &self.labels)),
            Protocol::Chat if !self.is_wanted(&chunk) => Vec::new(),
            // JSON has line breaks only between its tokens.
            Protocol::Chat if text.contains('\n') => vec![text.replace('\n', " ").into()],
            Protocol::Chat => vec![text.into()],
        })
    }

    /// Takes an A2A 1.0 `StreamResponse` or `SendMessageResponse`.
    pub fn take_event(&self, event: Value) -> Result<Vec<Bytes>, Fault> {
        let Heard { reading, a2a, .. } = &mut *self.heard.lock();
        let (answer, teller) = &mut **a2a.get_or_insert_default();
        let events = answer.take(event, &self.labels, reading)?;
        Ok(match self.protocol {
            _ if !self.streams => Vec::new(),
            Protocol::Chat => {
                self.pieces(events.iter().filter_map(|it| teller.tell(it, &self.labels)))
            }
            Protocol::A2a => self.pieces(events),
        })
    }

    /// Takes the artifacts and history of the whole task in a `StreamResponse`, and passes nothing on.
    pub fn take_past(&self, event: Value) {
        let Heard { reading, a2a, .. } = &mut *self.heard.lock();
        if let Some((answer, _)) = a2a.as_deref_mut() {
            answer.take_past(event, &self.labels, reading);
        }
    }

    /// Takes the next part of an answer of our own making. `more` are members for its chunk.
    pub fn take_choices(
        &self,
        choices: Value,
        more: Option<(&str, Value)>,
    ) -> Result<Vec<Bytes>, Fault> {
        let mut chunk = self.labels.completion("chat.completion.chunk", choices);
        more.into_iter().for_each(|(name, value)| chunk[name] = value);
        self.take_chunk(chunk.to_string())
    }

    /// Leaves the task of a chat answer waiting for its caller.
    pub fn want_input(&self) {
        self.heard.lock().wants_input = true;
    }

    /// Whether the agent has said that its answer is over.
    pub fn has_stopped(&self) -> bool {
        let Heard { chat, a2a, .. } = &*self.heard.lock();
        chat.as_ref().is_some_and(|(answer, _)| answer.has_stopped())
            || a2a.as_ref().is_some_and(|it| it.0.has_stopped)
    }

    /// Ends an answer that came to its end, unless it is empty or its task failed.
    pub fn close(&self) -> Result<Vec<Bytes>, Fault> {
        let Heard { reading, chat, a2a, is_closed, wants_input } = &mut *self.heard.lock();
        let last = match (chat, a2a.as_deref_mut()) {
            (Some((answer, teller)), _) if answer.has_choices() => match self.protocol {
                Protocol::Chat => Vec::new(),
                Protocol::A2a => {
                    teller.close(&answer.value()?, last_state(*wants_input), &self.labels, reading)
                }
            },
            (_, Some((answer, teller))) => {
                succeeded(&answer.response["task"])?;
                match self.protocol {
                    Protocol::Chat => teller.close(&answer.response, &self.labels, reading),
                    Protocol::A2a => Vec::new(),
                }
            }
            _ => return Err(Fault::Garbled("its stream held no answer".into())),
        };
        *is_closed = true;
        Ok(self.pieces(last))
    }

    fn pieces(&self, all: impl IntoIterator<Item = Value>) -> Vec<Bytes> {
        all.into_iter().filter(|it| self.is_wanted(it)).map(|it| json::bytes(&it)).collect()
    }

    /// A caller that did not ask for the usage may take for granted that each chunk has a choice.
    fn is_wanted(&self, piece: &Value) -> bool {
        let is_usage = items(&piece["choices"]).is_empty() && !piece["usage"].is_null();
        self.streams && (self.protocol == Protocol::A2a || self.wants_usage || !is_usage)
    }
}

fn last_state(wants_input: bool) -> State {
    if wants_input { State::InputRequired } else { State::Completed }
}

fn succeeded(task: &Value) -> Result<(), Fault> {
    let state = State::of(task);
    if !state.is_failure() {
        return Ok(());
    }
    let why = parts::lines(items(&task["status"]["message"]["parts"]));
    Err(Fault::Failed(match state {
        _ if why.is_empty() => format!("its task ended as {}", state.word()),
        State::Failed => why,
        _ => format!("its task was {}: {why}", state.word()),
    }))
}

/// The text of the answer in what [`Transcript::reply`] gave.
pub fn reply_text(protocol: Protocol, reply: &[u8]) -> String {
    let reply = json::parse(reply).unwrap_or_default();
    match protocol {
        Protocol::Chat => chat::text(&reply["choices"][0]["message"]),
        Protocol::A2a => to_chat::text(&reply),
    }
}
