//! The tool gateway: the MCP servers, the tools that they offer, and who may use which.

mod catalogue;
mod definition;
mod legacy;
mod limits;
mod names;
mod pass;
mod ranking;
mod reach;
mod record;
mod refusal;
mod server;

pub use catalogue::{Acceptance, Catalogue, Tool, ToolState, ToolView};
pub use definition::Definition;
pub use limits::{Breaker, Bucket};
pub use pass::{Leave, Pass};
pub use reach::Reach;
pub use record::{ToolCall, ToolCallFilter, ToolCallState, ToolCallView, ToolOutcome};
pub use refusal::{Reason, ToolRefusal};
use serde_json::Value;
pub use server::{Server, ServerSlug, ServerSource, ServerSpec, Setting, Transport};
use sha2::{Digest, Sha256};

/// The order of an object's keys makes no difference to it.
pub fn digest(mut value: Value) -> String {
    value.sort_all_objects();
    hex::encode(Sha256::digest(value.to_string()))
}
