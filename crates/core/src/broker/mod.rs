//! The broker: messages pass the gate, are routed and recorded, and wait in inboxes.

mod approvals;
mod bells;
mod copier;
mod escalation;
mod inbox;
mod monitor;
mod plan;
mod post;
mod relay;
mod send;
mod upkeep;
mod webhook;

pub use approvals::ApprovalFilter;
pub(crate) use bells::Bells;
pub use inbox::{Mailbox, Subscription};
pub(crate) use post::Post;
pub use relay::Bounce;
pub(crate) use webhook::{Courier, WEBHOOK};
pub use webhook::{WebhookSecret, WebhookStatus};
