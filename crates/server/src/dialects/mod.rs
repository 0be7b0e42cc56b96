//! The wire formats of the systems that Fleetbook replaces.

pub mod veritas;
