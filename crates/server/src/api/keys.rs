//! Keys.

use axum::{body::Body, extract::State};
use fleetbook_model::{
    identity::{AgentId, KeyId},
    input,
    key::{EnrolmentRequest, IssuedKey, Key, KeyRequest, Rotation},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    extract::{Answer, Asking, Segments, Writing, created, ok},
    query::{Paging, Query, page_size},
};
use crate::{front::Shared, request};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct KeyList {
    /// Oldest first.
    pub items: Vec<Key>,
    pub next: Option<KeyId>,
}

/// List keys
#[utoipa::path(get, path = "/v1/keys", tag = "keys", params(Paging<KeyId>), responses((status = OK, description = "A page of keys, without their secrets.", body = KeyList)))]
pub async fn key_list(
    Asking { app, caller }: Asking,
    Query(query): Query<Paging<KeyId>>,
) -> Answer<KeyList> {
    let page = app.fleet.key_list(&caller, query.cursor, page_size(query.limit))?;
    ok(KeyList { items: page.keys, next: page.next })
}

/// Create a key
#[utoipa::path(post, path = "/v1/keys", tag = "keys", request_body = KeyRequest, responses((status = CREATED, description = "The key, with the secret that is shown this once.", body = IssuedKey)))]
pub async fn key_create(Writing { app, caller, body }: Writing) -> Answer<IssuedKey> {
    created(app.fleet.key_create(&caller, &body).await?)
}

/// Revoke a key
///
/// Its sessions end too, and the keys of its instances and sub-agents. Keys and tokens that it made
/// for agents and callers stay.
#[utoipa::path(delete, path = "/v1/keys/{id}", tag = "keys", params(("id" = KeyId, Path)), responses((status = OK, description = "The revoked key.", body = Key)))]
pub async fn key_revoke(
    Segments(id): Segments<KeyId>,
    Writing { app, caller, .. }: Writing,
) -> Answer<Key> {
    ok(app.fleet.key_revoke(&caller, id).await?)
}

/// Collect the key that comes with a card
///
/// It can be collected once.
#[utoipa::path(post, path = "/v1/agents/{id}/key", tag = "keys", params(("id" = String, Path)), responses((status = CREATED, description = "The key, with the secret that is shown this once.", body = IssuedKey)))]
pub async fn key_collect(
    Segments(id): Segments<AgentId>,
    Writing { app, caller, .. }: Writing,
) -> Answer<IssuedKey> {
    created(app.fleet.key_collect(&caller, id).await?)
}

/// Rotate an agent's key
///
/// The keys that were made or collected for it end at once, or after the overlap.
#[utoipa::path(post, path = "/v1/agents/{id}/key/rotation", tag = "keys", params(("id" = String, Path, description = "Its id, UUID or slug.")), request_body = Rotation, responses((status = CREATED, description = "The new key, with the secret that is shown this once.", body = IssuedKey)))]
pub async fn key_rotate(
    Segments(name): Segments<String>,
    Writing { app, caller, body }: Writing,
) -> Answer<IssuedKey> {
    created(app.fleet.key_rotate(&caller, name, &body).await?)
}

/// Make a token by which an agent fetches its own key
#[utoipa::path(post, path = "/v1/enrolments", tag = "keys", request_body = EnrolmentRequest, responses((status = CREATED, description = "The token, as `secret`. It works once.", body = IssuedKey)))]
pub async fn enrolment_create(Writing { app, caller, body }: Writing) -> Answer<IssuedKey> {
    created(app.fleet.enrolment_create(&caller, &body).await?)
}

#[derive(ToSchema)]
pub struct EnrolmentToken {
    token: String,
}

/// Trade an enrolment token for the agent's key
#[utoipa::path(post, path = "/v1/enrol", tag = "keys", security(()), request_body = EnrolmentToken, responses((status = CREATED, description = "The key, with the secret that is shown this once.", body = IssuedKey)))]
pub async fn enrol(State(app): State<Shared>, body: Body) -> Answer<IssuedKey> {
    let body = request::json(&request::body_bytes(body).await?)?;
    let EnrolmentToken { token } = input::read_request(&body, |body| EnrolmentToken {
        token: body.object().required("token", |token| token.trimmed(1..=1000)),
    })?;
    created(app.fleet.enrol(&token.as_str().into()).await?)
}
