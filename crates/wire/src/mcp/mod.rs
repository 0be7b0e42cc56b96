//! What both ends of the Model Context Protocol must agree on.

pub mod logging;
pub mod message;
pub mod mirror;
pub mod result;
pub mod revision;
pub mod subscription;
