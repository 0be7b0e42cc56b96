//! Carries the OIDC library's requests over the guarded client.

use std::{error::Error, iter, time::Duration};

use fleetbook_model::sso::{self, SsoFault, SsoRefusal};
use futures_util::future::BoxFuture;
use openidconnect::{AsyncHttpClient, HttpRequest, HttpResponse};
use url::Url;

use crate::{
    DialError, Guard,
    client::{Body, Client, NO_URL},
    endpoint::within,
};

const PATIENCE: Duration = Duration::from_secs(5);
const MAX_REPLY_MIB: usize = 1;

pub(super) struct Transport {
    guard: Guard,
    client: Client,
}

impl Transport {
    pub fn new(guard: Guard) -> Self {
        Self { guard, client: Client::new(guard) }
    }

    async fn exchange(&self, request: HttpRequest) -> Result<HttpResponse, DialError> {
        let (head, body) = request.into_parts();
        let url = Url::parse(&head.uri.to_string()).map_err(|_| NO_URL)?;
        self.guard.check(&url)?;
        check_protected(&url)?;
        let body = (!body.is_empty()).then(|| body.into());
        let response = self.client.request(head.method, head.uri, head.headers, body).await;
        let response = response.map_err(|error| DialError::of(&error))?;
        if response.status().is_server_error() {
            return Err(DialError::Status(response.status()));
        }
        let mut reply = HttpResponse::default();
        (*reply.status_mut(), *reply.headers_mut()) =
            (response.status(), response.headers().clone());
        let body = Body::of(response, MAX_REPLY_MIB).rest(&[]).await;
        *reply.body_mut() = body.map_err(DialError::Unreachable)?.into();
        Ok(reply)
    }
}

impl<'c> AsyncHttpClient<'c> for Transport {
    type Error = DialError;
    type Future = BoxFuture<'c, Result<HttpResponse, DialError>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(within(PATIENCE, self.exchange(request)))
    }
}

pub(super) fn check_protected(url: &Url) -> Result<(), DialError> {
    sso::is_protected(url).then_some(()).ok_or(DialError::Url("must start with https://"))
}

/// The provider failed us at `step`.
pub(super) fn unavailable(step: &str, error: &(dyn Error + 'static)) -> SsoFault {
    let causes = iter::successors(Some(error), |&cause| cause.source()).map(ToString::to_string);
    SsoRefusal::Unavailable.because(format!("{step}: {}", causes.collect::<Vec<_>>().join(": ")))
}
