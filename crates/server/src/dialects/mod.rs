//! The wire formats of the systems that Fleetbook replaces.

pub mod chronos;
pub mod lithos;
pub mod veritas;
