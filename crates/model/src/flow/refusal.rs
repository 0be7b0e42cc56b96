//! Why a flow is not changed or run, or a model not used.

use crate::{identity::AgentId, refusal::RefusalClass};

#[derive(Debug, Clone, thiserror::Error)]
pub enum FlowRefusal {
    #[error("There is no flow `{0}`.")]
    NotFound(String),
    #[error("The flow has no version {0}.")]
    VersionNotFound(i64),
    #[error("The draft has been changed since you read it. Load it again.")]
    Changed,
    #[error("`{0}` is a flow that has not been published. Publish it, or call its draft.")]
    NotPublished(AgentId),
    #[error("The card of `{0}` belongs to its flow. Edit that flow.")]
    OwnsCard(AgentId),
    #[error("No run of this flow waits for an answer in this session.")]
    NothingWaits,
    #[error("Several runs wait in this session. Decide each by its approval's number.")]
    SeveralWait,
    #[error("The run waits for an answer. Send `yes`, `no` or `no: FEEDBACK`.")]
    WantsDecision,
    #[error("The run waits for approval {0}, which this caller may not decide.")]
    MayNotAnswer(i64),
    #[error(
        "No model is configured. Start the server with FLEETBOOK_MODEL_URL (such as http://127.0.0.1:11434/v1) and FLEETBOOK_MODEL, or add `[models.NAME]` to fleetbook.toml."
    )]
    NoModel,
    #[error("There is no model `{0}`.")]
    ModelNotFound(String),
    #[error(
        "The model `{0}` bills, and `paid_apis_enabled` is off. To use it, set `paid_apis_enabled = true` in fleetbook.toml."
    )]
    PaidApisOff(String),
    #[error("A model is used by an agent, whose budgets pay for it. Use an agent's key.")]
    ModelNeedsAgent,
}

impl FlowRefusal {
    pub(crate) fn code(&self) -> (RefusalClass, &'static str) {
        use RefusalClass::{Conflict, Forbidden, NotFound};
        match self {
            Self::NotFound(_) => (NotFound, "flow_not_found"),
            Self::VersionNotFound(_) => (NotFound, "version_not_found"),
            Self::Changed => (Conflict, "flow_changed"),
            Self::NotPublished(_) => (Conflict, "not_published"),
            Self::OwnsCard(_) => (Conflict, "card_owned_by_flow"),
            Self::NothingWaits => (Conflict, "nothing_waits"),
            Self::SeveralWait => (Conflict, "several_wait"),
            Self::WantsDecision => (Conflict, "decision_needed"),
            Self::MayNotAnswer(_) => (Forbidden, "may_not_decide"),
            Self::NoModel => (Conflict, "no_model"),
            Self::ModelNotFound(_) => (NotFound, "model_not_found"),
            Self::PaidApisOff(_) => (Forbidden, "paid_apis_off"),
            Self::ModelNeedsAgent => (Forbidden, "model_needs_agent"),
        }
    }
}
