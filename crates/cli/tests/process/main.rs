//! Tests of the real binary, in real time. Each has its own home, database and port.
//!
//! A name that starts with a letter and a digit, such as `l2_`, proves the promise of that number.

mod approvals;
mod backups;
mod board;
mod calls;
mod check;
mod connect;
mod connection;
mod crashes;
mod demo;
mod files;
mod flows;
mod folder;
mod full_disk;
mod governance;
mod help;
mod init;
mod keys;
mod layers;
mod lithos_import;
mod liveness;
mod logs;
mod mail_crashes;
mod mcp;
mod messages;
mod missions;
mod nats;
mod oversight;
mod promises;
mod replicas;
mod roster;
mod run;
mod spawn;
mod spending;
mod sso;
mod startup;
mod support;
mod switches;
mod terminal;
mod tls;
mod tools;
mod tour;
mod traces;
mod vault;
mod watch;
