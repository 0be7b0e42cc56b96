//! Built-in agents, and the dispatcher of missions.
//!
//! This crate carries out what the model's rules say comes next. It acts only through the core's
//! [`Run`] and [`Desk`], so it knows no door, no network and no store, and cannot get round the gate.

mod driver;
mod job;
mod mission;
mod talk;
mod tool_result;

use std::pin::Pin;

use fleetbook_core::{Desk, Engine, Run};
use fleetbook_model::call::Fault;

pub struct Runtime;

impl Engine for Runtime {
    fn run<'a>(
        &'a self,
        run: &'a Run<'a>,
    ) -> Pin<Box<dyn Future<Output = Result<(), Fault>> + Send + 'a>> {
        Box::pin(driver::drive(run))
    }

    fn dispatch<'a>(&'a self, desk: &'a Desk) -> Pin<Box<dyn Future<Output = ()> + Send + 'a>> {
        Box::pin(mission::dispatch(desk))
    }
}
