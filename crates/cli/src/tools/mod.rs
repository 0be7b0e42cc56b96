//! The commands for the tool gateway: its servers, their tools, and who may use which.

mod accept;
pub mod allow;
mod folder;
mod import;
pub mod records;
mod server_views;
pub mod servers;
pub mod using;
