//! The commands for flows, and for the models that they use.

mod files;
mod import;
pub mod keeping;
pub mod models;
mod views;
