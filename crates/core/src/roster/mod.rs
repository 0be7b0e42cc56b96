//! Who is there, what they can do, and whether they are alive.

mod cards;
mod folder;
mod instances;
mod liveness;
mod members;
mod pulse;
mod queries;
mod reload;
mod reports;
mod spawn;
mod table;

pub(crate) use folder::Folder;
pub use folder::FolderStatus;
pub use instances::StartedInstance;
pub(crate) use pulse::Pulse;
pub use queries::AgentPage;
pub use spawn::Spawned;
pub(crate) use table::{Entry, Roster};
