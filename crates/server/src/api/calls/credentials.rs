//! The vault's credentials. No route gives a secret back.

use axum::http::StatusCode;
use fleetbook_core::Page;
use fleetbook_model::vault::{CredentialRequest, HeldCredential};

use crate::{
    api::{
        extract::{Answer, Asking, Segments, Writing, created, ok},
        query::{Paging, Query},
    },
    failure::Failure,
};

/// List credentials
#[utoipa::path(get, path = "/v1/credentials", tag = "vault", params(Paging<String>), responses((status = OK, description = "A page of credentials, without their secrets.", body = Page<HeldCredential>)))]
pub async fn credential_list(
    Asking { app, caller }: Asking,
    Query(paging): Query<Paging<String>>,
) -> Answer<Page<HeldCredential>> {
    ok(app.fleet.credential_list(&caller, &paging.into())?)
}

/// Store a credential
#[utoipa::path(post, path = "/v1/credentials", tag = "vault", request_body = CredentialRequest, responses((status = CREATED, description = "The credential, without its secrets.", body = HeldCredential)))]
pub async fn credential_create(Writing { app, caller, body }: Writing) -> Answer<HeldCredential> {
    created(app.fleet.credential_set(&caller, None, &body).await?)
}

/// Get a credential
#[utoipa::path(get, path = "/v1/credentials/{name}", tag = "vault", params(("name" = String, Path, description = "Its name or its id.")), responses((status = OK, description = "The credential, without its secrets.", body = HeldCredential)))]
pub async fn credential_get(
    Segments(name): Segments<String>,
    Asking { app, caller }: Asking,
) -> Answer<HeldCredential> {
    ok(app.fleet.credential_get(&caller, &name)?)
}

/// Change a credential
///
/// New secrets are used from the next call on.
#[utoipa::path(patch, path = "/v1/credentials/{name}", tag = "vault", params(("name" = String, Path, description = "Its name or its id.")), request_body = CredentialRequest, responses((status = OK, description = "The credential, without its secrets.", body = HeldCredential)))]
pub async fn credential_change(
    Segments(name): Segments<String>,
    Writing { app, caller, body }: Writing,
) -> Answer<HeldCredential> {
    ok(app.fleet.credential_set(&caller, Some(name), &body).await?)
}

/// Delete a credential
///
/// A call to an agent whose card names it fails from then on.
#[utoipa::path(delete, path = "/v1/credentials/{name}", tag = "vault", params(("name" = String, Path, description = "Its name or its id.")), responses((status = NO_CONTENT, description = "It is gone.")))]
pub async fn credential_delete(
    Segments(name): Segments<String>,
    Writing { app, caller, .. }: Writing,
) -> Result<StatusCode, Failure> {
    app.fleet.credential_delete(&caller, name).await?;
    Ok(StatusCode::NO_CONTENT)
}
