//! Every statement, as a method of [`crate::Tx`], grouped by table.

mod agents;
mod events;
mod keys;
mod library;
mod replies;
mod revisions;
mod texts;

pub use agents::StoredAgent;
pub use events::LoggedEvent;
pub use keys::StoredKey;
pub use library::Shelved;
pub use revisions::Revision;
