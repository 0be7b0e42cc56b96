//! Reads the files and settings that people bring into the model.
//!
//! This crate knows syntax and places in a file. What a value may be is the model's rule, and
//! what is in force is the core's concern.

mod document;
mod fleet;
mod json;
mod source;
mod toml;
pub mod veritas_keys;
mod walk;

pub use fleet::{FleetFiles, Verdict};
pub use walk::{FolderError, fleet_folder};
