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
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::front::Shared;

pub fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(tasks::board_get))
        .routes(routes!(tasks::task_list, tasks::task_create))
        .routes(routes!(tasks::task_get, tasks::task_update))
        .routes(routes!(tasks::task_spawn))
        .routes(routes!(tasks::task_complete))
        .routes(routes!(tasks::task_cancel))
        .routes(routes!(tasks::task_reopen))
        .routes(routes!(edges::task_children))
        .routes(routes!(edges::task_edge_list))
        .routes(routes!(edges::task_link, edges::task_unlink))
        .routes(routes!(claims::task_claim))
        .routes(routes!(claims::claim_renew))
        .routes(routes!(claims::claim_release))
        .routes(routes!(claims::task_claim_next))
        .routes(routes!(findings::finding_post))
        .routes(routes!(findings::finding_list))
        .routes(routes!(findings::finding_timeline))
        .routes(routes!(notes::note_list, notes::note_write))
        .routes(routes!(notes::note_read, notes::note_update, notes::note_delete))
        .routes(routes!(notes::note_access_list))
        .routes(routes!(note_edges::note_relations))
        .routes(routes!(note_edges::note_edge_list, note_edges::note_edge_upsert))
        .routes(routes!(agents::agent_archive))
        .routes(routes!(agents::agent_archive_idle))
        .routes(routes!(agents::agent_merge))
}
