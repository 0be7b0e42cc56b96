//! The doors: the native API, MCP, the dialects and the dashboard, over HTTP; and NATS.
//!
//! A door translates between a wire format and the core, and does nothing else. It holds no rule,
//! no SQL and no state.

mod a2a;
pub mod api;
mod calling;
mod dashboard;
mod dialects;
mod event_stream;
mod failure;
mod front;
mod listener;
pub mod mcp;
mod monitoring;
pub mod nats;
mod oauth;
mod openai;
mod request;
mod site;
mod tls;
mod veil;

pub use dialects::{chronos::routes as chronos_routes, veritas::routes as veritas_routes};
pub use listener::serve;
pub use site::Site;
pub use tls::{Tls, TlsError};
