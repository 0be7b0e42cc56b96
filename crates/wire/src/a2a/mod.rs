//! The Agent2Agent protocol. Only `convert` and `rest03` know any shapes but those of 1.0.

mod answer;
mod card;
pub mod convert;
mod request;
pub mod rest03;
mod state;
pub mod task;
mod version;

pub(crate) use answer::Answer;
pub use card::{Binding, Interface, interfaces};
pub use request::{EXTENSIONS, Request, Wishes, read_history_length};
pub use state::State;
pub use version::{Method, Version};
