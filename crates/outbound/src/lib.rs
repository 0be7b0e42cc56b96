//! Everything that Fleetbook dials, and the guard that each connection passes. Also the projects
//! that missions work on.
//!
//! This crate knows nothing of the fleet's state, and decides nothing about who may call what.

pub mod agents;
mod client;
mod connector;
mod embeddings;
mod endpoint;
mod guard;
pub mod mcp;
pub mod nats;
mod otlp;
mod peer;
pub mod project;
pub mod sso;
mod webhook;

pub use agents::{Agents, Sink, Target};
pub use embeddings::Embedder;
pub use endpoint::DialError;
pub use guard::Guard;
pub use otlp::Collector;
pub use peer::{PeerError, Peers};
pub use webhook::Webhook;
