//! The two protocols that agents speak, chat completions and A2A, and the translation between them.
//! Also the parts of MCP that its server and its client share.
//!
//! This crate is pure: it turns bytes into other bytes, and knows no clock or network.

pub mod a2a;
pub mod chat;
mod json;
mod labels;
pub mod mcp;
mod prompt;
mod transcript;
mod translate;
mod usage;

pub use json::{error_code, error_message, parse};
pub use labels::Labels;
pub use prompt::Prompt;
pub use transcript::{Transcript, reply_text};
