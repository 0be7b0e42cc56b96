//! Every statement, as a method of [`crate::Tx`], grouped by table.

mod accesses;
mod agents;
mod approvals;
mod calls;
mod events;
mod findings;
mod flows;
mod health;
mod journal;
mod keys;
mod library;
mod messages;
mod missions;
mod notes;
mod numbered;
mod replies;
mod revisions;
mod secrets;
mod spending;
mod switches;
mod tasks;
mod texts;
mod tools;

pub use agents::StoredAgent;
pub use calls::StoredCall;
pub use events::LoggedEvent;
pub use findings::FindingKey;
pub use keys::StoredKey;
pub use library::Shelved;
pub use missions::{ChangeOutline, Layer};
pub use numbered::Numbered;
pub use revisions::Revision;
pub use secrets::SealedSecret;
