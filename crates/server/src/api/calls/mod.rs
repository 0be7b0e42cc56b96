//! Calls, their records, what they cost, and the vault.

mod credentials;
mod endpoints;
mod executions;
mod making;
mod spending;

pub(super) use endpoints::Enabling;

use super::routing::{Routes, routes};

pub fn routes() -> Routes {
    routes![
        making::call_make,
        making::execution_replay,
        executions::execution_list,
        executions::execution_get,
        executions::execution_tree,
        executions::execution_cancel,
        executions::execution_compare,
        spending::spend_report,
        spending::budget_list,
        spending::usage_list,
        spending::activity_get,
        credentials::credential_list,
        credentials::credential_create,
        credentials::credential_get,
        credentials::credential_change,
        credentials::credential_delete,
        endpoints::agent_enable,
        endpoints::slug_hand,
        endpoints::agent_probe,
        endpoints::agent_last_probe,
    ]
}
