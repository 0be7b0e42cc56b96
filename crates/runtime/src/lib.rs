//! Built-in agents.
//!
//! This crate carries out what the model's rules say comes next. It acts only through the core's
//! [`Run`], so it knows no door, no network and no store, and cannot get round the gate.

mod driver;
mod job;
mod talk;
mod tool_result;

use std::pin::Pin;

use fleetbook_core::{Engine, Run};
use fleetbook_model::call::Fault;

pub struct Flows;

impl Engine for Flows {
    fn run<'a>(
        &'a self,
        run: &'a Run<'a>,
    ) -> Pin<Box<dyn Future<Output = Result<(), Fault>> + Send + 'a>> {
        Box::pin(driver::drive(run))
    }
}
