//! Calls, their records, what they cost, and the vault.

mod credentials;
mod endpoints;
mod executions;
mod making;
mod spending;

pub(super) use endpoints::Enabling;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::front::Shared;

pub fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(making::call_make))
        .routes(routes!(making::execution_replay))
        .routes(routes!(executions::execution_list))
        .routes(routes!(executions::execution_get))
        .routes(routes!(executions::execution_tree))
        .routes(routes!(executions::execution_cancel))
        .routes(routes!(executions::execution_compare))
        .routes(routes!(spending::spend_report))
        .routes(routes!(spending::budget_list))
        .routes(routes!(spending::usage_list))
        .routes(routes!(spending::activity_get))
        .routes(routes!(credentials::credential_list, credentials::credential_create))
        .routes(routes!(
            credentials::credential_get,
            credentials::credential_change,
            credentials::credential_delete
        ))
        .routes(routes!(endpoints::agent_enable))
        .routes(routes!(endpoints::slug_hand))
        .routes(routes!(endpoints::agent_probe, endpoints::agent_last_probe))
}
