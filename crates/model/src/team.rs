//! Teams: the part of the fleet that a key may be confined to.

use std::collections::BTreeSet;

use crate::{input::Field, refusal::Refusal};

/// The names under `[teams]` in `fleetbook.toml`.
pub type TeamNames = BTreeSet<String>;

const MAX_PER_KEY: usize = 100;

pub fn read_name(field: &Field) -> String {
    field.text(1..=200)
}

/// The teams of one key, sorted and without repeats.
pub fn read_names(field: &Field, name: impl Fn(&Field) -> String) -> Vec<String> {
    field.list(1..=MAX_PER_KEY, name).into_iter().collect::<TeamNames>().into_iter().collect()
}

/// A team that `fleetbook.toml` refers to, and so must declare.
pub fn read_declared(field: &Field, declared: &TeamNames) -> String {
    let (name, is_sound) = field.sound(read_name);
    if is_sound && !declared.contains(&name) {
        field.refuse(format!("names the unknown team `{name}`; declare it as `[teams.{name}]`"));
    }
    name
}

pub fn unknown(field: &str, team: &str) -> Refusal {
    let why = format!("names the unknown team `{team}`; a team is declared, or is on a card");
    Refusal::invalid(field, why)
}
