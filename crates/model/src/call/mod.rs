//! Calls: one agent, or a person, asks an agent and waits for its answer.

mod reading;

pub use reading::{Fault, Protocol, Reading, Usage};
