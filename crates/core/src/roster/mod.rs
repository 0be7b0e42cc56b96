//! Who is there, what they can do, and whether they are alive.

mod cards;
mod edits;
mod enlist;
mod imports;
mod instances;
mod liveness;
mod members;
mod probes;
mod pulse;
mod queries;
mod reports;
mod roll_call;
mod spawn;
mod standing;
mod table;
mod teams;
mod texts;

pub use edits::AgentEdit;
pub use enlist::Enlistment;
pub use instances::StartedInstance;
pub(crate) use probes::Prober;
pub(crate) use pulse::{Hearing, Pulse};
pub use queries::AgentPage;
pub use spawn::Spawned;
pub(crate) use table::{Entry, Few, Roster};
pub use texts::Avatar;
