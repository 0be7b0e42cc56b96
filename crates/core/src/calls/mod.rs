//! The one call path: judge, record, reserve, send, relay, settle.
//!
//! A call is open from its verdict to its outcome, and all that time it is in the state. Whatever
//! ends it (its answer, its caller leaving, a revocation) does so with one command, which also
//! settles its money and ends its grant. The task that runs the call only follows the state.

mod activity;
mod admit;
mod aim;
mod ending;
mod grants;
mod order;
mod postings;
mod progress;
mod records;
mod relay;
mod running;
mod spending;
mod starting;
mod table;
mod target;
mod tasks;
mod telemetry;
mod upkeep;
mod waiting;

pub(crate) use admit::Admission;
pub(crate) use grants::GrantKey;
pub use order::Order;
pub(crate) use postings::{Posted, Postings};
pub(crate) use relay::Relay;
pub use running::{Answer, OpenCall, Pieces};
pub(crate) use spending::Takings;
pub(crate) use table::{Calls, Live, Open};
pub use telemetry::CallTotals;
pub(crate) use telemetry::Telemetry;
