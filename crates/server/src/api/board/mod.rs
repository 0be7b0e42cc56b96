//! The shared board: tasks, claims, edges, findings and notes.

mod agents;
mod claims;
mod edges;
mod findings;
mod note_edges;
mod notes;
mod request;
mod tasks;

pub use agents::{AgentArchived, AgentMerged, IdleArchived};
pub use claims::ClaimNext;
pub use notes::NoteSummary;

use super::routing::{Routes, routes};

pub fn routes() -> Routes {
    routes![
        tasks::board_get,
        tasks::task_list,
        tasks::task_create,
        tasks::task_get,
        tasks::task_update,
        tasks::task_spawn,
        tasks::task_complete,
        tasks::task_cancel,
        tasks::task_reopen,
        edges::task_children,
        edges::task_edge_list,
        edges::task_link,
        edges::task_unlink,
        claims::task_claim,
        claims::claim_renew,
        claims::claim_release,
        claims::task_claim_next,
        findings::finding_post,
        findings::finding_list,
        findings::finding_timeline,
        notes::note_list,
        notes::note_write,
        notes::note_read,
        notes::note_update,
        notes::note_delete,
        notes::note_access_list,
        note_edges::note_relations,
        note_edges::note_edge_list,
        note_edges::note_edge_upsert,
        agents::agent_archive,
        agents::agent_archive_idle,
        agents::agent_merge,
    ]
}
