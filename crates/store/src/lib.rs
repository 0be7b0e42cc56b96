//! Fleetbook's SQL, migrations and group commit, on SQLite or PostgreSQL.
//!
//! Every statement is written once, in [`tables`], in the SQL that both databases share. This
//! crate holds no rules: it does not know who may write, or what a change means.

mod driver;
mod error;
pub mod lithos;
mod migrations;
mod reader;
mod reserve;
pub mod tables;
#[cfg(feature = "testing")]
pub mod testing;
mod transaction;
pub mod transfer;
mod worker;
mod writer;

pub use driver::{Location, Sharing};
pub use error::{CommandError, StoreError};
pub use reader::Reader;
pub use transaction::Tx;
pub use worker::Progress;
pub use writer::{View, Writer};
