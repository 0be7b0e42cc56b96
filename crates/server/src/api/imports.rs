//! Other registries' files, in and out.

use axum::{extract::Request, http::header, response::IntoResponse};
use fleetbook_core::{Error, StoreError};
use fleetbook_model::{
    access::Ability,
    board::import::{BoardImport, BoardImportReport},
    import::ImportReport,
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    extract::{Answer, Asking, Writing, ok},
    query::Query,
};
use crate::failure::Failure;

const MAX_FILE_MIB: usize = 64;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ImportQuery {
    /// Only say what would happen.
    dry_run: bool,
}

/// Import a Veritas registry
///
/// The body is `agent-registry.json`, of at most 64 MiB. One bad record refuses the whole. A record
/// is skipped if Fleetbook has heard from that agent since, so an import can be repeated.
#[utoipa::path(post, path = "/v1/imports/veritas", tag = "imports", params(ImportQuery), request_body = Object, responses((status = OK, description = "What was done with each agent.", body = ImportReport)))]
pub async fn veritas_import(
    Asking { app, .. }: Asking,
    Query(query): Query<ImportQuery>,
    request: Request,
) -> Answer<ImportReport> {
    // Only one who may import can make us hold so large a body.
    let writing = Writing::read(request, &app, |caller| {
        caller.actor().require(Ability::Administer)?;
        Ok(MAX_FILE_MIB)
    });
    let Writing { caller, body, .. } = writing.await?;
    ok(match query.dry_run {
        true => app.fleet.veritas_import_plan(&caller, body)?,
        false => app.fleet.veritas_import(&caller, body).await?,
    })
}

/// Import a board
///
/// The body, of at most 512 MiB, is what `fleetbook import lithos` reads from a data folder. One bad
/// record refuses the whole. Only what is new, or newer than ours, is taken, so an import can be
/// repeated.
#[utoipa::path(post, path = "/v1/imports/board", tag = "imports", params(ImportQuery), request_body = BoardImport, responses((status = OK, description = "How much was taken.", body = BoardImportReport)))]
pub async fn board_import(
    Asking { app, .. }: Asking,
    Query(query): Query<ImportQuery>,
    request: Request,
) -> Answer<BoardImportReport> {
    let writing = Writing::unparsed(request, &app, |caller| {
        caller.actor().require(Ability::Administer)?;
        Ok(BoardImport::MAX_MIB)
    });
    let Writing { caller, body, .. } = writing.await?;
    let parsing = tokio::task::spawn_blocking(move || board(&body));
    let import = parsing.await.map_err(|_| Error::from(StoreError::Panicked))??;
    ok(app.fleet.board_import(&caller, import, query.dry_run).await?)
}

fn board(body: &[u8]) -> Result<BoardImport, Failure> {
    let malformed = |cause: &dyn std::fmt::Display| {
        Failure::bad_request("malformed_json", format!("The body is not a board: {cause}."))
    };
    fleetbook_model::input::check_keys(body).map_err(|cause| malformed(&cause))?;
    let mut json = serde_json::Deserializer::from_slice(body);
    let import = serde_path_to_error::deserialize(&mut json).map_err(|cause| malformed(&cause))?;
    json.end().map_err(|cause| malformed(&cause))?;
    Ok(import)
}

/// Export the roster as a Veritas registry
#[utoipa::path(get, path = "/v1/exports/veritas", tag = "imports", responses((status = OK, description = "`agent-registry.json`, with every agent that has reported.", body = Object)))]
pub async fn veritas_export(Asking { app, caller }: Asking) -> Result<impl IntoResponse, Failure> {
    let headers = [(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")];
    Ok((headers, app.fleet.veritas_export(&caller)?))
}
