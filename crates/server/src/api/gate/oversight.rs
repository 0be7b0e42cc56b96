//! What an operator oversees the fleet with: switches, the policy, SLAs and the webhook.

use axum::http::StatusCode;
use fleetbook_core::{Page, WebhookSecret, WebhookStatus};
use fleetbook_model::{
    gate::{Switch, SwitchKey, SwitchRequest},
    mail::webhook::WebhookRequest,
    policy::Policy,
    sla::SlaReport,
};

use crate::{
    api::{
        extract::{Answer, Asking, Writing, ok},
        query::{Paging, Query},
    },
    failure::Failure,
};

/// List the stop switches that are set
#[utoipa::path(get, path = "/v1/switches", tag = "switches", responses((status = OK, description = "All of them, in one page.", body = Page<Switch>)))]
pub async fn switch_list(Asking { app, caller }: Asking) -> Answer<Page<Switch>> {
    ok(Page { items: app.fleet.switch_list(&caller)?, next: None })
}

/// Set a stop switch
///
/// It holds from this reply on, across restarts, until it is resumed.
#[utoipa::path(post, path = "/v1/switches", tag = "switches", request_body = SwitchRequest, responses((status = OK, description = "The switch. One that was set already stays as it was, unless this is stricter.", body = Switch)))]
pub async fn switch_set(Writing { app, caller, body }: Writing) -> Answer<Switch> {
    ok(app.fleet.switch_set(&caller, &body).await?)
}

/// Lift a stop switch
#[utoipa::path(post, path = "/v1/switches/resume", tag = "switches", request_body = SwitchKey, responses((status = OK, description = "The switch, as it was.", body = Switch)))]
pub async fn switch_lift(Writing { app, caller, body }: Writing) -> Answer<Switch> {
    ok(app.fleet.switch_lift(&caller, &body).await?)
}

/// Get the policy in force
#[utoipa::path(get, path = "/v1/policy", tag = "fleet", responses((status = OK, description = "The rules of `policy.toml` and the built-in ones, in the order in which they are tried.", body = Policy)))]
pub async fn policy_get(Asking { app, caller }: Asking) -> Answer<Policy> {
    ok(app.fleet.policy(&caller)?)
}

/// List how agents keep their SLAs
#[utoipa::path(get, path = "/v1/sla", tag = "fleet", params(Paging<String>), responses((status = OK, description = "A page of the agents whose cards have an `sla`.", body = Page<SlaReport>)))]
pub async fn sla_list(
    Asking { app, caller }: Asking,
    Query(paging): Query<Paging<String>>,
) -> Answer<Page<SlaReport>> {
    ok(app.fleet.sla_list(&caller, &paging.into())?)
}

/// Get the webhook's status
#[utoipa::path(get, path = "/v1/webhook", tag = "approvals", responses((status = OK, description = "Where it is, and what is still to be posted.", body = WebhookStatus)))]
pub async fn webhook_get(Asking { app, caller }: Asking) -> Answer<WebhookStatus> {
    ok(app.fleet.webhook_get(&caller)?)
}

/// Set the webhook
///
/// It hears of each approval and each message for a human, signed as Standard Webhooks says.
#[utoipa::path(put, path = "/v1/webhook", tag = "approvals", request_body = WebhookRequest, responses((status = OK, description = "The new signing secret, which is shown this once.", body = WebhookSecret)))]
pub async fn webhook_set(Writing { app, caller, body }: Writing) -> Answer<WebhookSecret> {
    ok(app.fleet.webhook_set(&caller, &body).await?)
}

/// Remove the webhook
#[utoipa::path(delete, path = "/v1/webhook", tag = "approvals", responses((status = NO_CONTENT, description = "It is gone, with what was still to be posted.")))]
pub async fn webhook_delete(Writing { app, caller, .. }: Writing) -> Result<StatusCode, Failure> {
    app.fleet.webhook_delete(&caller).await?;
    Ok(StatusCode::NO_CONTENT)
}
