//! The two protocols that agents speak, chat completions and A2A, and the translation between them.
//!
//! This crate is pure: it turns bytes into other bytes, and knows no clock or network.

pub mod a2a;
pub mod chat;
mod json;
mod labels;
mod prompt;
mod transcript;
mod translate;
mod usage;

pub use json::{error_message, parse};
pub use labels::Labels;
pub use prompt::Prompt;
pub use transcript::{Transcript, reply_text};
