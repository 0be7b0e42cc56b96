//! The Agent2Agent protocol. Everything here is in the shapes of 1.0, but for `version`.

mod request;

pub use request::Request;
