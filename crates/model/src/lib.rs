//! Fleetbook's vocabulary and every rule about it.
//!
//! This crate is pure: it knows no clock, disk, network or source of randomness. Time and fresh
//! identifiers come in as arguments.

#[macro_use]
mod text_id;
#[macro_use]
mod words;

pub mod access;
pub mod agent;
pub mod authority;
pub mod avatar;
pub mod board;
pub mod budget;
pub mod call;
pub mod card;
pub mod cluster;
pub mod declaration;
pub mod discovery;
pub mod egress;
pub mod event;
pub mod fiche;
pub mod flow;
pub mod gate;
pub mod identity;
pub mod import;
pub mod input;
pub mod journal;
pub mod key;
pub mod library;
pub mod mail;
pub mod manifest;
pub mod mission;
pub mod models;
pub mod money;
pub mod notes;
pub mod org;
pub mod plan;
pub mod policy;
pub mod presence;
pub mod probe;
pub mod profile;
pub mod radius;
pub mod redact;
pub mod refusal;
pub mod report;
pub mod restore;
pub mod scrub;
pub mod search;
pub mod settings;
pub mod sieve;
pub mod sla;
pub mod spawn;
pub mod sso;
pub mod staged;
pub mod team;
pub mod text;
pub mod time;
pub mod tools;
pub mod vault;
pub mod view;

pub use words::{UnknownWord, Word};
