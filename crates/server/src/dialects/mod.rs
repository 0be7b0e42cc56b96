//! The wire formats of the systems that Fleetbook replaces.

pub mod lithos;
pub mod veritas;
