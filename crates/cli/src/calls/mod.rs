//! The commands for calls: making them, their records, what they cost, and the vault.

pub mod call;
pub mod credentials;
pub mod endpoints;
mod execution_views;
pub mod executions;
mod run_views;
pub mod slug;
pub mod spending;
mod terms;
pub mod wording;
