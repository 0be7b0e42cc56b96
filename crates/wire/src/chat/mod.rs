//! OpenAI's chat completions.

mod answer;
mod mend;
mod merge;
mod request;

pub(crate) use answer::Answer;
pub use answer::text;
pub use mend::mended;
pub use request::{Changes, Request};
