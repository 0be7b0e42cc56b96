//! Every statement, as a method of [`crate::Tx`], grouped by table.

mod agents;
mod events;
mod keys;
mod replies;
mod revisions;

pub use agents::StoredAgent;
pub use events::LoggedEvent;
pub use keys::StoredKey;
pub use revisions::Revision;
