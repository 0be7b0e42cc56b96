//! Seeded cases, and ways to spoil text and JSON.

use std::{env, thread};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

/// Under this key, `serde_json` reads text as more JSON, and counts its depth anew.
pub const RESERVED: &str = "$serde_json::private::RawValue";

const SCRAPS: [&str; 22] = [
    "\n", "\"", "'", "\\", ":", ": ", ",", "{", "}", "[", "]", "- ", "\t", "#", "&a ", "*a", "é",
    "🦦", "\u{feff}", "\0", "\\ud83e", "1e400",
];

/// One case's source of choices. If the case fails, it says how to run that one first.
pub struct Dice {
    seed: u64,
    random: StdRng,
}

pub fn cases(count: u64) -> impl Iterator<Item = Dice> {
    let number = |name: &str| env::var(name).map_or(1, |it| it.parse::<u64>().expect(name));
    let first = number("FLEETBOOK_TEST_SEED");
    let seeds = (0..count * number("FLEETBOOK_TEST_ROUNDS")).map(move |it| first.wrapping_add(it));
    seeds.map(|seed| Dice { seed, random: StdRng::seed_from_u64(seed) })
}

impl Drop for Dice {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("This case comes first with FLEETBOOK_TEST_SEED={}", self.seed);
        }
    }
}

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.random.random_range(0..limit)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())].clone()
    }

    /// Up to `most` of `words`, joined.
    pub fn text(&mut self, words: &[&str], most: usize) -> String {
        (0..self.below(most + 1)).map(|_| self.pick(words)).collect()
    }

    /// `bytes`, cut into pieces that are mostly short and never empty.
    pub fn split<'a>(&mut self, mut bytes: &'a [u8]) -> Vec<&'a [u8]> {
        let mut pieces = Vec::new();
        while !bytes.is_empty() {
            let most = self.pick(&[1, 3, 60]).min(bytes.len());
            let (piece, rest) = bytes.split_at(1 + self.below(most));
            pieces.push(piece);
            bytes = rest;
        }
        pieces
    }

    /// `text` with a few spans cut out, doubled or replaced.
    pub fn spoil_text(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        for _ in 0..=self.below(3) {
            let start = text.floor_char_boundary(self.below(text.len() + 1));
            let end = text.floor_char_boundary(start + self.pick(&[0, 1, 2, 20]));
            let with = match self.below(4) {
                0 => String::new(),
                1 => text[start..end].repeat(2),
                _ => self.pick(&SCRAPS).to_owned(),
            };
            text.replace_range(start..end, &with);
        }
        text
    }

    /// A value of any type, and often one at an edge.
    pub fn junk(&mut self) -> Value {
        match self.below(8) {
            0 => json!([self.junk(), self.junk()]),
            1 => {
                Value::from_iter([(self.pick(&["", "id", "name", "text", RESERVED]), self.junk())])
            }
            2 => self.text(&SCRAPS, 4).into(),
            3 => {
                self.pick(&[json!(-1), json!(0.5), json!(1e300), json!(u64::MAX), json!(i64::MIN)])
            }
            _ => self.pick(&[json!(null), json!(true), json!(0), json!(""), json!([]), json!({})]),
        }
    }

    /// Replaces or removes one part of `value`.
    pub fn spoil(&mut self, value: &mut Value) {
        match value {
            Value::Array(items) if !items.is_empty() && !self.one_in(6) => {
                let place = self.below(items.len());
                self.spoil(&mut items[place]);
            }
            Value::Object(members) if !members.is_empty() && !self.one_in(8) => {
                let key = members.keys().nth(self.below(members.len())).unwrap().clone();
                match self.one_in(5) {
                    true => drop(members.shift_remove(&key)),
                    false => self.spoil(&mut members[&key]),
                }
            }
            _ => *value = self.junk(),
        }
    }

    /// `value` as text, in which its shape or its syntax may be spoilt.
    pub fn spoilt(&mut self, mut value: Value) -> String {
        for _ in 0..self.below(3) {
            self.spoil(&mut value);
        }
        if self.one_in(6) { self.spoil_text(&value.to_string()) } else { value.to_string() }
    }
}
