//! Reads the files that people bring into the model, and writes them back.
//!
//! This crate knows syntax and places in a file. What a value may be is the model's rule, and
//! what is in force is the core's concern.

mod agents;
pub mod audit;
pub mod chronos;
mod document;
pub mod folder;
mod landmarks;
pub mod lithos;
pub mod mcp_config;
mod source;
mod syntax;
pub mod veritas;
pub mod write;

pub use agents::{Imported, flow_file, import_flow, read_a2a};
pub use source::text as file_text;
