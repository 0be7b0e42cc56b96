//! Tests of the doors, each against its own server in this process.
//!
//! A name that starts with a letter and a digit, such as `l1_`, proves the promise of that number.

mod a2a;
mod avatars;
mod bad_input;
mod board_api;
mod board_import;
mod browsers;
mod calls;
mod cards;
mod chronos;
mod containment;
mod contract;
mod discovery;
mod events;
mod flows;
mod folder;
mod gate;
mod idempotency;
mod imports;
mod instances;
mod keys;
mod library;
mod lithos;
mod liveness;
mod mcp;
mod meaning;
mod missions;
mod monitoring;
mod overload;
mod overview;
mod permissions;
mod plan;
mod redaction;
mod relay;
mod replicas;
mod reports;
mod scans;
mod search;
mod sessions;
mod spawns;
mod sso;
mod support;
mod teams;
mod tools;
mod veritas;
