//! The two protocols that agents speak, chat completions and A2A, and the translation between them.
//!
//! This crate is pure: it turns bytes into other bytes, and knows no clock or network.

pub mod a2a;
pub mod chat;
mod json;
mod prompt;
mod transcript;
mod usage;

pub use json::{error_message, parse};
pub use prompt::Prompt;
pub use transcript::{Labels, Transcript, reply_text};
