//! Flows as operators keep them, and the models that they use.

mod compiled;
mod editing;
mod models;
mod reading;

pub(crate) use compiled::Compiled;
pub use editing::FlowSave;
pub use models::GivenModel;
