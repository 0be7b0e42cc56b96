//! Veritas Kanban's records, its registry file and its list of keys.

pub mod keys;
pub mod record;
pub mod registry;

use fleetbook_model::report::Spelling;

pub const SPELLING: Spelling = Spelling {
    activity: "status",
    task_id: "currentTaskId",
    task_title: "currentTaskTitle",
    manifest: "providerRuntimeManifest",
    session_key: "sessionKey",
    instance: None,
    max_id_length: 50,
    allows_shorthand: false,
};
