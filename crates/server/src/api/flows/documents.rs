//! A flow as a document: checked, read from a file, or written as one.

use std::collections::BTreeMap;

use axum::{
    http::header,
    response::{IntoResponse, Response},
};
use fleetbook_formats::{Imported, import_flow};
use fleetbook_model::{
    access::Ability,
    flow::{Checked, FlowProblem},
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::{
    api::{
        body,
        extract::{Answer, Asking, Segments, Writing, ok},
    },
    failure::Failure,
};

/// Get a flow's draft as a file
#[utoipa::path(get, path = "/v1/flows/{id}/file", tag = "flows", params(("id" = String, Path)), responses((status = OK, description = "What a file in `flows/` would hold.", body = Object, content_type = "application/yaml")))]
pub async fn flow_file(
    Segments(id): Segments<String>,
    Asking { app, caller }: Asking,
) -> Result<Response, Failure> {
    let text = fleetbook_formats::flow_file(&app.fleet.flow_get(&caller, &id).await?.flow);
    let headers = [(header::CONTENT_TYPE, "application/yaml"), (header::CACHE_CONTROL, "no-store")];
    Ok((headers, text).into_response())
}

#[derive(Deserialize, ToSchema)]
pub struct FlowCheckRequest {
    flow: Value,
}

#[derive(Serialize, ToSchema)]
pub struct FlowCheck {
    problems: Vec<FlowProblem>,
    /// By step: the variables that it may use.
    #[schema(value_type = BTreeMap<String, Vec<String>>)]
    variables: Map<String, Value>,
}

/// Check a flow
///
/// Nothing is saved.
#[utoipa::path(post, path = "/v1/flow-check", tag = "flows", request_body = FlowCheckRequest, responses((status = OK, description = "What is wrong with it, if anything.", body = FlowCheck)))]
pub async fn flow_check(Writing { caller, body, .. }: Writing) -> Answer<FlowCheck> {
    caller.actor().require(Ability::FleetRead)?;
    let FlowCheckRequest { flow } = body::read(&body)?;
    let checked = Checked::new(&flow, &"flow".into());
    ok(FlowCheck { problems: checked.problems(), variables: checked.variables() })
}

#[derive(Deserialize, ToSchema)]
pub struct FlowImportRequest {
    /// Of a Chronos or Flowise export, or of a YAML or JSON file of ours.
    text: String,
    /// For a flow that has none.
    name: Option<String>,
    /// From the other system's tools and nodes to gateway tools, URLs or agents.
    #[serde(default)]
    map: BTreeMap<String, String>,
}

#[derive(Serialize, ToSchema)]
pub struct FlowImport {
    flow: Value,
    problems: Vec<FlowProblem>,
}

/// Read a flow from a file's text
///
/// Nothing is saved.
#[utoipa::path(post, path = "/v1/flow-import", tag = "flows", request_body = FlowImportRequest, responses((status = OK, description = "The flow in our form, and what it lacks.", body = FlowImport)))]
pub async fn flow_import(Writing { caller, body, .. }: Writing) -> Answer<FlowImport> {
    caller.actor().require(Ability::FleetRead)?;
    let FlowImportRequest { text, name, map } = body::read(&body)?;
    let Imported { flow, problems } = import_flow(&text, name.as_deref(), &map)?;
    ok(FlowImport { flow, problems })
}
