//! Flows, and the models that they use.

mod documents;
mod keeping;
mod versions;

use fleetbook_core::Page;
use fleetbook_model::models::ModelView;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::extract::{Answer, Asking, ok};
use crate::front::Shared;

pub fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(keeping::flow_list, keeping::flow_create))
        .routes(routes!(keeping::flow_get, keeping::flow_save, keeping::flow_delete))
        .routes(routes!(versions::flow_publish))
        .routes(routes!(versions::flow_rollback))
        .routes(routes!(versions::version_list))
        .routes(routes!(versions::version_get))
        .routes(routes!(documents::flow_file))
        .routes(routes!(documents::flow_check))
        .routes(routes!(documents::flow_import))
        .routes(routes!(model_list))
}

/// List the fleet's models
///
/// An agent sees those that its card allows.
#[utoipa::path(get, path = "/v1/fleet/models", tag = "flows", responses((status = OK, description = "All of them, on one page.", body = Page<ModelView>)))]
async fn model_list(Asking { app, caller }: Asking) -> Answer<Page<ModelView>> {
    ok(Page { items: app.fleet.model_list(&caller)?, next: None })
}
