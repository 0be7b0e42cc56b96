//! The commands for the shared board: `task`, `finding`, `note`, and `agent archive` and `merge`.

pub mod agents;
mod claims;
pub mod events;
mod fields;
pub mod findings;
mod note_views;
pub mod notes;
mod task_views;
pub mod tasks;

use clap::{Args, Subcommand};
pub use fields::short;

use crate::session;
pub use crate::session::Options;

/// A command whose options may come before or after its subcommand.
#[derive(Args)]
#[command(mut_args(|option| option.global(true)))]
pub struct Arguments<C: Subcommand> {
    #[command(flatten)]
    options: Options,

    #[command(subcommand)]
    command: C,
}
