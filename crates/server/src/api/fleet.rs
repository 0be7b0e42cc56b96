//! The fleet folder and the scanned ones.

use fleetbook_core::FolderStatus;

use super::extract::{Answer, Asking, Writing, ok};

/// Get the fleet's revision and the problems in its files
#[utoipa::path(get, path = "/v1/fleet", tag = "fleet", responses((status = OK, description = "The folders' status.", body = FolderStatus)))]
pub async fn fleet_get(Asking { app, caller }: Asking) -> Answer<FolderStatus> {
    ok(app.fleet.folder_status(&caller)?)
}

/// Read the server's folders now, and apply them
#[utoipa::path(post, path = "/v1/fleet/apply", tag = "fleet", responses((status = OK, description = "The folders' status.", body = FolderStatus)))]
pub async fn fleet_apply(Writing { app, caller, .. }: Writing) -> Answer<FolderStatus> {
    ok(app.fleet.folder_apply(&caller).await?)
}
