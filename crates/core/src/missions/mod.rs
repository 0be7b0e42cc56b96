//! Missions: starting and steering them, and what their dispatcher and their agents can do.
//!
//! All of a mission's progress is in its tasks, and each change to one is committed before anything
//! follows from it. So a dispatcher keeps nothing, and a new one carries on after a restart. A turn
//! is an ordinary call, whose grant names the task and the mission's budget.
//!
//! What agents write goes to a layer in the database, over the project's tree. A task's layer joins
//! the mission's once it has been reviewed, and that reaches the tree only when the user accepts it.

mod accept;
mod control;
mod crew;
mod desk;
mod dispatchers;
mod files;
mod judging;
mod memory;
mod moves;
mod reading;
mod start;
mod table;
mod tools;
mod turns;

pub use desk::Desk;
pub(crate) use dispatchers::Dispatchers;
pub(crate) use table::Missions;
pub use table::Underway;
pub use turns::TurnEnd;
