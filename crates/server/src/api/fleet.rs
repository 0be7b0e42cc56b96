//! The fleet folder and the scanned ones, and the servers that run the fleet.

use fleetbook_core::{FolderStatus, Page};
use fleetbook_model::cluster::ReplicaView;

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

/// List the servers that share the database
#[utoipa::path(get, path = "/v1/replicas", tag = "fleet", responses((status = OK, description = "All of them, oldest first, on one page.", body = Page<ReplicaView>)))]
pub async fn replica_list(Asking { app, caller }: Asking) -> Answer<Page<ReplicaView>> {
    ok(Page { items: app.fleet.replica_list(&caller)?, next: None })
}
