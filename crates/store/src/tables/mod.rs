//! Every statement, as a method of [`crate::Tx`], grouped by table.

mod accesses;
mod agents;
mod events;
mod findings;
mod keys;
mod library;
mod notes;
mod replies;
mod revisions;
mod tasks;
mod texts;

pub use agents::StoredAgent;
pub use events::LoggedEvent;
pub use findings::FindingKey;
pub use keys::StoredKey;
pub use library::Shelved;
pub use revisions::Revision;
