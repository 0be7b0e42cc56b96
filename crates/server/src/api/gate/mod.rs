//! The gate and the broker: messages, inboxes, approvals, switches and the audit log.

mod approvals;
mod audit;
mod inboxes;
mod messages;
mod oversight;
mod radius;

pub use inboxes::{Acknowledged, Acknowledgement};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::front::Shared;

pub fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(messages::message_send))
        .routes(routes!(messages::why_if))
        .routes(routes!(messages::why))
        .routes(routes!(inboxes::inbox_read))
        .routes(routes!(inboxes::inbox_stream))
        .routes(routes!(inboxes::inbox_acknowledge))
        .routes(routes!(inboxes::own_inbox_read))
        .routes(routes!(inboxes::own_inbox_stream))
        .routes(routes!(inboxes::own_inbox_acknowledge))
        .routes(routes!(approvals::approval_list))
        .routes(routes!(approvals::approval_get))
        .routes(routes!(approvals::approval_decide))
        .routes(routes!(oversight::switch_list, oversight::switch_set))
        .routes(routes!(oversight::switch_lift))
        .routes(routes!(radius::blast_radius))
        .routes(routes!(oversight::policy_get))
        .routes(routes!(oversight::sla_list))
        .routes(routes!(oversight::webhook_get, oversight::webhook_set, oversight::webhook_delete))
        .routes(routes!(audit::audit_list))
        .routes(routes!(audit::audit_export))
        .routes(routes!(audit::audit_verify))
}
