//! What an operator oversees the fleet with: switches, the policy, SLAs and the webhook.

use axum::http::StatusCode;
use fleetbook_core::{Page, WebhookSecret, WebhookStatus};
use fleetbook_model::{
    gate::{Scope, Switch, SwitchKey, SwitchRequest},
    mail::webhook::WebhookRequest,
    policy::Policy,
    refusal::Refusal,
    sla::SlaReport,
};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    api::{
        extract::{Answer, Asking, Writing, ok},
        query::{Paging, Query},
    },
    failure::Failure,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SwitchQuery {
    /// Only the switch that resuming this scope and `target` would lift.
    #[param(inline)]
    scope: Option<Scope>,
    target: Option<String>,
}

/// List the stop switches that are set
#[utoipa::path(get, path = "/v1/switches", tag = "switches", params(SwitchQuery), responses((status = OK, description = "All of them, in one page.", body = Page<Switch>)))]
pub async fn switch_list(
    Asking { app, caller }: Asking,
    Query(SwitchQuery { scope, target }): Query<SwitchQuery>,
) -> Answer<Page<Switch>> {
    if scope.is_none() && target.is_some() {
        return Err(Refusal::invalid("scope", "is required with `target`").into());
    }
    let key = scope.map(|scope| SwitchKey { scope, target: target.unwrap_or_default() });
    ok(Page { items: app.fleet.switch_list(&caller, key.as_ref())?, next: None })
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
