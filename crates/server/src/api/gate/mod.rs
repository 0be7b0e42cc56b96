//! The gate and the broker: messages, inboxes, approvals, switches and the audit log.

mod approvals;
mod audit;
mod inboxes;
mod messages;
mod oversight;
mod radius;

pub use inboxes::{Acknowledged, Acknowledgement};

use super::routing::{Routes, routes};

pub fn routes() -> Routes {
    routes![
        messages::message_send,
        messages::why_if,
        messages::why,
        inboxes::inbox_read,
        inboxes::inbox_stream,
        inboxes::inbox_acknowledge,
        inboxes::own_inbox_read,
        inboxes::own_inbox_stream,
        inboxes::own_inbox_acknowledge,
        approvals::approval_list,
        approvals::approval_get,
        approvals::approval_decide,
        oversight::switch_list,
        oversight::switch_set,
        oversight::switch_lift,
        radius::blast_radius,
        oversight::policy_get,
        oversight::sla_list,
        oversight::webhook_get,
        oversight::webhook_set,
        oversight::webhook_delete,
        audit::audit_list,
        audit::audit_export,
        audit::audit_verify,
    ]
}
