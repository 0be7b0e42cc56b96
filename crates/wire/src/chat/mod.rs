//! OpenAI's chat completions.

mod answer;
mod merge;
mod request;

pub(crate) use answer::Answer;
pub use answer::text;
pub use request::{Changes, Request};
