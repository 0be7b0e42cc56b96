//! Flows, and the models that they use.

mod documents;
mod keeping;
mod versions;

use fleetbook_core::Page;
use fleetbook_model::models::ModelView;

use super::{
    extract::{Answer, Asking, ok},
    routing::{Routes, routes},
};

pub fn routes() -> Routes {
    routes![
        keeping::flow_list,
        keeping::flow_create,
        keeping::flow_get,
        keeping::flow_save,
        keeping::flow_delete,
        versions::flow_publish,
        versions::flow_rollback,
        versions::version_list,
        versions::version_get,
        documents::flow_file,
        documents::flow_check,
        documents::flow_import,
        self::model_list,
    ]
}

/// List the fleet's models
///
/// An agent sees those that its card allows.
#[utoipa::path(get, path = "/v1/fleet/models", tag = "flows", responses((status = OK, description = "All of them, on one page.", body = Page<ModelView>)))]
async fn model_list(Asking { app, caller }: Asking) -> Answer<Page<ModelView>> {
    ok(Page { items: app.fleet.model_list(&caller)?, next: None })
}
