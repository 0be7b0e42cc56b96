//! The shared board: who is working on what, and what they found.
//!
//! A write is made by a [`Worker`], and counts as a sign of that agent's life. Ids are resolved
//! before the write and everything exclusive is decided inside it.

mod accesses;
mod agents;
mod claims;
mod edges;
mod findings;
mod import;
mod notes;
mod privacy;
mod queries;
mod tasks;
mod worker;

pub use agents::{BoardAgentFilter, Enrolled};
pub use claims::Claimed;
pub use notes::{NoteHit, NoteReading};
pub use queries::BoardStats;
pub use tasks::TaskChanged;
pub use worker::Worker;

fn fresh_id() -> String {
    uuid::Uuid::new_v4().to_string()
}
