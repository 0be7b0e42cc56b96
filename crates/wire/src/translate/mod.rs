//! Says in one protocol what was said in the other, as well as it can be said.

pub mod parts;
pub mod request;
pub mod to_a2a;
pub mod to_chat;
