//! The identity provider: its metadata and keys, the code flow, and the signatures of its tokens.

mod code_flow;
mod discovery;
mod jwt;
mod transport;

pub use code_flow::CodeFlow;
pub use discovery::Provider;
pub use jwt::Jwt;
