//! OpenAI's chat completions.

mod answer;
mod merge;
mod request;

pub(crate) use answer::{Answer, text};
pub use request::{Changes, Request};
