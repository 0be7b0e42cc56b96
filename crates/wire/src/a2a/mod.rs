//! The Agent2Agent protocol. Only `convert` and `rest03` know any shapes but those of 1.0.

mod answer;
mod card;
pub mod convert;
mod request;
pub mod rest03;
mod state;
mod version;

pub(crate) use answer::Answer;
pub use card::{Binding, Interface, interfaces};
pub use request::Request;
pub use state::State;
pub use version::{Method, Version};
