//! The caller, the path and the body of a native request, and the form of a reply.

use std::sync::Arc;

use axum::{
    body::{Body, Bytes},
    extract::{FromRequest, FromRequestParts, Path, Request},
    http::{HeaderValue, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use fleetbook_core::Caller;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{failure::Failure, front::Shared, request};

/// A request that reads.
pub struct Asking {
    pub app: Shared,
    pub caller: Caller,
}

impl FromRequestParts<Shared> for Asking {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Shared) -> Result<Self, Failure> {
        let (caller, _) = request::authenticate(app, &parts.headers, None).await?;
        Ok(Self { app: Arc::clone(app), caller })
    }
}

/// A request that writes. Its body is read only once its key has been accepted.
pub struct Writing<B = Value> {
    pub app: Shared,
    pub caller: Caller,
    pub body: B,
}

impl FromRequest<Shared> for Writing {
    type Rejection = Failure;

    async fn from_request(request: Request, app: &Shared) -> Result<Self, Failure> {
        Self::read(request, app, |_| Ok(request::MAX_BODY_MIB)).await
    }
}

impl Writing {
    /// `limit` gives the largest body, in MiB, that the caller may send.
    pub async fn read(
        request: Request,
        app: &Shared,
        limit: fn(&Caller) -> Result<usize, Failure>,
    ) -> Result<Self, Failure> {
        let Writing { app, caller, body } = Writing::unparsed(request, app, limit).await?;
        Ok(Self { app, caller, body: request::json(&body)? })
    }
}

impl Writing<Bytes> {
    /// For a body too large to hold as a tree of values.
    pub async fn unparsed(
        request: Request,
        app: &Shared,
        limit: fn(&Caller) -> Result<usize, Failure>,
    ) -> Result<Self, Failure> {
        let (parts, body) = request.into_parts();
        let (caller, credential) = request::authenticate(app, &parts.headers, None).await?;
        let bytes = request::body_within(body, limit(&caller)?).await?;
        let caller = request::once(caller, &credential, &parts, &bytes)?;
        Ok(Self { app: Arc::clone(app), caller, body: bytes })
    }
}

/// The variable parts of the path.
pub struct Segments<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Shared> for Segments<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Shared) -> Result<Self, Failure> {
        let cause = match Path::from_request_parts(parts, app).await {
            Ok(Path(value)) => return Ok(Self(value)),
            Err(cause) => cause,
        };
        // The path is read before the key, but a caller with no key hears only of that.
        Asking::from_request_parts(parts, app).await?;
        Err(Failure::bad_request("malformed_path", cause.body_text()))
    }
}

/// A JSON reply. It may hold a secret, or be out of date at once, so it is never cached.
pub struct Reply<T>(pub StatusCode, pub T);

pub type Answer<T> = Result<Reply<T>, Failure>;

pub fn ok<T>(body: T) -> Answer<T> {
    Ok(Reply(StatusCode::OK, body))
}

pub fn created<T>(body: T) -> Answer<T> {
    Ok(Reply(StatusCode::CREATED, body))
}

impl<T: Serialize> IntoResponse for Reply<T> {
    fn into_response(self) -> Response {
        let mut text = Vec::with_capacity(1024);
        serde_json::to_writer(&mut text, &self.1).expect("replies have only text keys");
        let headers = [
            (header::CONTENT_TYPE, HeaderValue::from_static("application/json")),
            (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
        ];
        (self.0, headers, Body::from(text)).into_response()
    }
}
