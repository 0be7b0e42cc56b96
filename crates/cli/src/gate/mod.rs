//! The commands for the gate and the broker: messages, approvals, switches and the audit log.

pub mod approvals;
pub mod audit;
pub mod confirm;
pub mod events;
pub mod inbox;
mod letter;
pub mod policy;
pub mod radius;
pub mod send;
pub mod sla;
pub mod switches;
pub mod webhook;
pub mod why;
mod wording;

pub use letter::dollars;
