//! Redaction of a stream, in which what is sought may be spread over several pieces.
//!
//! No piece is split or merged. Each is held until enough text has followed it, and then goes out
//! without its part of whatever was found.

use std::{
    collections::{HashMap, VecDeque},
    ops::Range,
};

use serde_json::Value;

use super::{Redactor, Span, replaced};

/// The fields whose text goes on from one piece to the next, in chat completions and in A2A.
const RUNNING: [&str; 6] =
    ["reasoning_content", "reasoning", "content", "refusal", "arguments", "text"];
/// How much text must follow a piece, and how much before it is looked at again.
const MARGIN: usize = 128;
/// A word, or something that was found, holds its pieces back up to this length.
const MAX_HELD: usize = 16 * 1024;

pub struct Pieces {
    redactor: Redactor,
    lanes: HashMap<String, Lane>,
    held: VecDeque<(Value, Places)>,
}

/// For each running text of a piece: its lane, and its place in that.
type Places = Vec<(String, Range<usize>)>;

/// One running text.
#[derive(Default)]
struct Lane {
    /// Its end, which begins `start` bytes into it.
    tail: String,
    start: usize,
    /// How much of it has gone out, and how much may.
    sent: usize,
    safe: usize,
    /// How long it was when it was last searched, and what `tail` then held.
    searched: usize,
    spans: Vec<Span>,
}

impl Pieces {
    pub fn new(redactor: Redactor) -> Self {
        Self { redactor, lanes: HashMap::new(), held: VecDeque::new() }
    }

    /// Takes the next piece, and returns those that may go out now.
    pub fn push(&mut self, mut piece: Value) -> Vec<Value> {
        let mut places = Vec::new();
        each_running(&mut piece, "", &mut |name, text| {
            for earlier in before(&name).filter(|_| !text.is_empty()) {
                let open = self.lanes.get_mut(&earlier).filter(|it| it.safe < it.end());
                open.into_iter().for_each(|it| it.search(&self.redactor, true));
            }
            let lane = self.lanes.entry(name.clone()).or_default();
            let start = lane.end();
            lane.tail += text;
            places.push((name, start..lane.end()));
            // Searching less often as there is more to search keeps the work in proportion to the text.
            if lane.end() - lane.searched > lane.tail.len() / 16 {
                lane.search(&self.redactor, false);
            }
        });
        self.held.push_back((piece, places));
        self.release()
    }

    /// Returns all that is still held.
    pub fn finish(&mut self) -> Vec<Value> {
        self.lanes.values_mut().for_each(|lane| lane.search(&self.redactor, true));
        self.release()
    }

    fn release(&mut self) -> Vec<Value> {
        let mut free = Vec::new();
        while let Some((mut piece, places)) = self.held.pop_front_if(|(_, places)| {
            places.iter().all(|(name, it)| it.is_empty() || it.end <= self.lanes[name].safe)
        }) {
            let mut places = places.into_iter();
            each_running(&mut piece, "", &mut |_, text| {
                let Some((lane, place)) =
                    places.next().and_then(|(name, it)| Some((self.lanes.get_mut(&name)?, it)))
                else {
                    return;
                };
                *text = replaced(
                    &lane.tail,
                    place.start - lane.start..place.end - lane.start,
                    &lane.spans,
                );
                lane.sent = place.end;
            });
            // Its other fields, and a text that only followed another in its lane.
            self.redactor.data(&mut piece);
            free.push(piece);
        }
        free
    }
}

impl Lane {
    fn end(&self) -> usize {
        self.start + self.tail.len()
    }

    fn search(&mut self, redactor: &Redactor, is_whole: bool) {
        let sent = self.sent - self.start;
        let open =
            self.spans.iter().find(|it| it.start < sent && sent.saturating_sub(MARGIN) < it.end);
        let first = open.map_or(sent, |it| it.start).saturating_sub(MARGIN);
        self.start += self.tail.drain(..self.tail.floor_char_boundary(first)).as_str().len();
        (self.spans, self.searched) = (redactor.find(&self.tail), self.end());
        let cut = self.tail.floor_char_boundary(self.tail.len().saturating_sub(MARGIN));
        // A key or an address that has not ended yet may not look like one so far.
        let word = self.tail[..cut].trim_end_matches(|it: char| it.is_ascii_graphic()).len();
        let is_open =
            self.tail[cut..].bytes().all(|it| it.is_ascii_graphic()) && cut - word < MAX_HELD;
        let safe = if is_whole {
            self.tail.len()
        } else if is_open {
            word
        } else {
            cut
        };
        self.safe = self.safe.max(self.start + safe);
    }
}

/// The lanes that have ended once `lane` has text: a model thinks, then speaks, then calls tools.
fn before(lane: &str) -> impl Iterator<Item = String> {
    let (choice, field) = lane.split_once('/').unwrap_or_default();
    let count = if field == "content" { 2 } else { 3 * usize::from(field.ends_with("arguments")) };
    RUNNING[..count].iter().map(move |field| format!("{choice}/{field}"))
}

/// A lane is named by its field, and by the `index` or `artifactId` of each object that it is in.
fn each_running(value: &mut Value, lane: &str, visit: &mut impl FnMut(String, &mut String)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| each_running(it, lane, visit)),
        Value::Object(members) => {
            let id = ["index", "artifactId"].iter().find_map(|key| members.get(*key));
            let lane = id.map_or_else(|| lane.to_owned(), |id| format!("{lane}{id}/"));
            for (name, member) in members {
                match member {
                    Value::String(text) if RUNNING.contains(&name.as_str()) => {
                        visit(format!("{lane}{name}"), text)
                    }
                    other => each_running(other, &lane, visit),
                }
            }
        }
        _ => {}
    }
}
