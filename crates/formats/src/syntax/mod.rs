//! From text to a value and its outline, a module for each syntax.

pub mod front_matter;
pub mod json;
pub mod repair;
pub mod toml;
pub mod yaml;
