//! Writes a card in another format, and says what that format cannot hold.

mod a2a;
mod a2a_served;
pub mod allowed;
mod claude;
pub mod schema;
pub mod starter;

use fleetbook_model::card::{Card, Format};
use serde_json::{Map, Value};

use crate::syntax::yaml;

pub struct Written {
    pub text: String,
    /// The fields that the format has no place for.
    pub left_out: Vec<String>,
    /// What else the reader should know.
    pub notes: Vec<String>,
}

pub use a2a::a2a;
pub use a2a_served::a2a_served;
pub use claude::claude;

/// Fleetbook's own card, which holds everything.
pub fn card(card: &Card) -> Written {
    Written { text: json(&card.stated().into()), left_out: Vec::new(), notes: Vec::new() }
}

/// A card's fields, which a writer takes one by one. What is left cannot be written.
struct Unwritten {
    own: Map<String, Value>,
    original: Map<String, Value>,
}

impl Unwritten {
    fn new(card: &Card) -> Self {
        let mut own = card.stated();
        own.shift_remove("original");
        if card.name == *card.id {
            own.shift_remove("name");
        }
        Self {
            own,
            original: card.original.as_ref().map(|it| it.fields.clone()).unwrap_or_default(),
        }
    }

    fn take(&mut self, key: &str) -> Option<Value> {
        self.own.shift_remove(key)
    }

    fn mark_written(&mut self, keys: &[&str]) {
        self.own.retain(|key, _| !keys.contains(&&**key));
    }

    /// What the card's own file said beyond the card, if that file had this `format`.
    fn take_original(&mut self, card: &Card, format: Format) -> Map<String, Value> {
        let is_same = card.original.as_ref().is_some_and(|original| original.format == format);
        if is_same { std::mem::take(&mut self.original) } else { Map::new() }
    }

    fn finish(self, text: String, notes: Vec<String>) -> Written {
        let left_out = self.own.into_iter().chain(self.original).map(|(key, _)| key).collect();
        Written { text, left_out, notes }
    }
}

fn json(value: &Value) -> String {
    format!("{value:#}\n")
}

fn markdown(matter: &Value, body: &str) -> String {
    let body = if body.is_empty() { String::new() } else { format!("\n{body}\n") };
    format!("---\n{}---\n{body}", yaml::write(matter))
}
