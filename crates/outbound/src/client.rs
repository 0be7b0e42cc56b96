//! The pooled HTTP client. It uses no proxy and follows no redirect, which would lead past the guard.

use std::{error::Error, iter, time::Duration};

use bytes::Bytes;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::{
    HeaderMap, Method, Request, Response, Uri,
    body::Incoming,
    header::{CONTENT_TYPE, HeaderValue, USER_AGENT},
};
use hyper_util::{
    client::legacy::{self, ResponseFuture},
    rt::{TokioExecutor, TokioTimer},
};

use crate::{DialError, Guard, connector::Connector};

/// Below the five seconds after which Node and uvicorn close an idle connection. A request that
/// crosses such a close is lost, and may not be sent again.
const IDLE: Duration = Duration::from_secs(4);
/// Bounds a reply's head, and what each open stream holds.
const MAX_BUFFER: usize = 64 * 1024;

pub(crate) const NO_URL: DialError = DialError::Url("is not a whole http:// or https:// URL");
pub(crate) const JSON: HeaderValue = HeaderValue::from_static("application/json");
const OUR_NAME: HeaderValue =
    HeaderValue::from_static(concat!("fleetbook/", env!("CARGO_PKG_VERSION")));

#[derive(Clone)]
pub(crate) struct Client(legacy::Client<Connector, Full<Bytes>>);

impl Client {
    pub fn new(guard: Guard) -> Self {
        let mut builder = legacy::Client::builder(TokioExecutor::new());
        builder.pool_timer(TokioTimer::new()).pool_idle_timeout(IDLE);
        Self(builder.http1_max_buf_size(MAX_BUFFER).build(Connector(guard)))
    }

    /// A POST of JSON if there is a body, and otherwise a GET.
    pub fn send(&self, uri: Uri, headers: HeaderMap, body: Option<Bytes>) -> ResponseFuture {
        self.request(if body.is_some() { Method::POST } else { Method::GET }, uri, headers, body)
    }

    pub fn delete(&self, uri: Uri, headers: HeaderMap) -> ResponseFuture {
        self.request(Method::DELETE, uri, headers, None)
    }

    pub fn request(
        &self,
        method: Method,
        uri: Uri,
        mut headers: HeaderMap,
        body: Option<Bytes>,
    ) -> ResponseFuture {
        headers.entry(USER_AGENT).or_insert(OUR_NAME);
        if body.is_some() {
            headers.entry(CONTENT_TYPE).or_insert(JSON);
        }
        let mut request = Request::new(Full::new(body.unwrap_or_default()));
        (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) =
            (method, uri, headers);
        self.0.request(request)
    }
}

/// A reply's body, of at most a stated size.
pub(crate) struct Body {
    frames: Limited<Incoming>,
    mebibytes: usize,
}

impl Body {
    pub fn of(response: Response<Incoming>, mebibytes: usize) -> Self {
        Self { frames: Limited::new(response.into_body(), mebibytes << 20), mebibytes }
    }

    /// The next bytes, or why there are none although the body has not ended.
    pub async fn next(&mut self) -> Result<Option<Bytes>, String> {
        while let Some(frame) = self.frames.frame().await {
            let frame = frame.map_err(|error| match error.is::<LengthLimitError>() {
                true => format!("it is over the limit of {} MiB", self.mebibytes),
                false => root_cause(&*error).to_string(),
            })?;
            if let Ok(data) = frame.into_data() {
                return Ok(Some(data));
            }
        }
        Ok(None)
    }

    /// `start` and all that follows. It is a copy, since a slice of the connection's buffer would
    /// keep all of that buffer in memory.
    pub async fn rest(mut self, start: &[u8]) -> Result<Bytes, String> {
        let mut all = start.to_vec();
        while let Some(data) = self.next().await? {
            all.extend_from_slice(&data);
        }
        Ok(all.into())
    }
}

pub(crate) fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    iter::successors(Some(error), |&cause| cause.source()).last().unwrap_or(error)
}
