//! The running fleet: state in memory, changes through the one writer, and upkeep.
//!
//! Every operation is a method of [`Fleet`] that takes a [`Caller`]. Reads come from an immutable
//! snapshot of the state. A write is a command that edits a draft of it; the draft's rows and
//! events are committed, and only then does it become the snapshot.
//!
//! This crate knows no wire protocol, and holds no SQL.

mod access;
mod board;
mod broker;
mod calls;
mod census;
pub mod clock;
mod cluster;
mod draft;
mod fleet;
mod flows;
mod folder;
mod gate;
mod index;
mod library;
mod mirror;
mod missions;
mod paging;
mod plan;
mod recent;
mod redaction;
mod retry;
mod roster;
mod runs;
mod scan;
mod search;
mod sight;
mod state;
mod tools;
mod upkeep;
mod vault;
mod watch;

pub use access::{Caller, Credential, Idempotency, KeyPage, Preparation, SignInEnd, SignInStart};
pub use board::{
    BoardAgentFilter, BoardStats, Claimed, Enrolled, NoteHit, NoteReading, TaskChanged, Worker,
};
pub use broker::{ApprovalFilter, Bounce, Mailbox, Subscription, WebhookSecret, WebhookStatus};
pub use calls::{Answer, CallTotals, OpenCall, Order, Pieces};
pub use fleet::{Fleet, Options, StartError, Vitals};
pub use fleetbook_store::{
    CommandError as Error, Location, Sharing, StoreError, lithos, tables::LoggedEvent, transfer,
};
pub use flows::{FlowSave, GivenModel};
pub use folder::FolderStatus;
pub use gate::{AuditOrder, CardLine, Explanation, Recorded};
pub use missions::{Desk, TurnEnd, Underway};
pub use paging::{Page, Window};
pub use recent::{Part, RECENT_ROWS};
pub use redaction::Veil;
pub use roster::{AgentEdit, AgentPage, Avatar, Enlistment, Spawned, StartedInstance};
pub use runs::{Acted, Beginning, Engine, Run, RunStep, Said};
pub use tools::{ServerEdit, ServerHealth, ServerView, TOOL_LOG, ToolListing, ToolOrder, Wanted};
pub use upkeep::Upkeep;
pub use vault::{Seal, SealingKey};
pub use watch::Watch;
