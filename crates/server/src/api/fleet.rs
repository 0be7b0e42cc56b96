//! The fleet folder.

use fleetbook_core::FolderStatus;
use fleetbook_model::{
    declaration::{FileProblem, SkippedFile},
    time::Timestamp,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::extract::{Answer, Asking, Writing, ok};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct FleetStatus {
    /// The server's fleet folder, if it was given one.
    pub folder: Option<String>,
    /// Whether edits apply as they are saved.
    pub reloads: bool,
    pub revision: Option<i64>,
    pub applied_at: Option<Timestamp>,
    /// How many cards from files are in force.
    pub cards: usize,
    /// How many cards the last loading added, changed or removed.
    pub changed: usize,
    /// From the last loading. A file with an error keeps its last good card.
    pub problems: Vec<FileProblem>,
    pub skipped: Vec<SkippedFile>,
}

impl From<FolderStatus> for FleetStatus {
    fn from(status: FolderStatus) -> Self {
        let FolderStatus {
            folder,
            reloads,
            revision,
            applied_at,
            cards,
            changed,
            problems,
            skipped,
        } = status;
        let folder = folder.map(|path| path.display().to_string());
        Self { folder, reloads, revision, applied_at, cards, changed, problems, skipped }
    }
}

/// Get the fleet's revision and the problems in its files
#[utoipa::path(get, path = "/v1/fleet", tag = "fleet", responses((status = OK, description = "The fleet folder's status.", body = FleetStatus)))]
pub async fn fleet_get(Asking { app, caller }: Asking) -> Answer<FleetStatus> {
    ok(app.fleet.folder_status(&caller)?.into())
}

/// Read the server's fleet folder now, and apply it
#[utoipa::path(post, path = "/v1/fleet/apply", tag = "fleet", responses((status = OK, description = "The fleet folder's status.", body = FleetStatus)))]
pub async fn fleet_apply(Writing { app, caller, .. }: Writing) -> Answer<FleetStatus> {
    ok(app.fleet.folder_apply(&caller).await?.into())
}
