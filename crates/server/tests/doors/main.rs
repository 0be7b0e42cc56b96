//! Tests of the doors, each against its own server in this process.

mod contract;
