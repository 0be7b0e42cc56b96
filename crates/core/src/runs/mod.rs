//! Calls that Fleetbook answers itself.
//!
//! An [`Engine`] is given a [`Run`], which is all that it has of the fleet. Each act through it is an
//! ordinary one by the agent, under the call's grant: a model is asked by a call below this one, and
//! a tool is used through the gateway. So nothing here judges or pays for anything a second way.
//!
//! A run that must wait for a person ends its call, and is stored with its approval. Once that is
//! decided it goes on as a new call, so nothing is held open, or lost at a restart, meanwhile.

mod acts;
mod http;
mod pauses;
mod run;
mod step;
mod table;

use std::pin::Pin;

pub use acts::{Acted, Said};
use fleetbook_model::call::Fault;
pub(crate) use pauses::Reply;
pub(crate) use run::RunLog;
pub use run::{Beginning, Run};
pub use step::RunStep;
pub(crate) use table::Pauses;

use crate::Desk;

pub trait Engine: Send + Sync {
    /// Dropping the future ends the run.
    fn run<'a>(
        &'a self,
        run: &'a Run<'a>,
    ) -> Pin<Box<dyn Future<Output = Result<(), Fault>> + Send + 'a>>;

    /// Runs a mission until it has ended.
    fn dispatch<'a>(&'a self, desk: &'a Desk) -> Pin<Box<dyn Future<Output = ()> + Send + 'a>>;
}
