//! One exchange with an agent, whose reply is one document or a stream of them.

use std::io;

use bytes::Bytes;
use fleetbook_model::call::Fault;
use futures_util::{StreamExt, TryStreamExt, stream, stream::BoxStream};
use hyper::{
    HeaderMap, Response, StatusCode, Uri,
    body::Incoming,
    header::{self, HeaderName, HeaderValue},
};
use sse_stream::SseByteStream;
use url::Url;

use crate::client::{Body, Client, JSON, NO_URL, root_cause};

const MAX_REPLY_MIB: usize = 64;
const MAX_ERROR_MIB: usize = 1;
const BOM: &[u8] = "\u{feff}".as_bytes();
const EVENTS: HeaderValue = HeaderValue::from_static("text/event-stream");
/// How a body is framed and encoded is the client's business.
const OURS: [HeaderName; 3] =
    [header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::ACCEPT_ENCODING];

pub enum Reply {
    Whole(Bytes),
    /// The data of each server-sent event.
    Events(BoxStream<'static, Result<String, Fault>>),
}

pub fn cut_short() -> Fault {
    Fault::Garbled("its stream ended before its answer did".into())
}

pub fn accept(streams: bool) -> HeaderValue {
    if streams { EVENTS } else { JSON }
}

pub fn headers(accept: HeaderValue, given: &[(String, String)]) -> Result<HeaderMap, Fault> {
    let mut headers = HeaderMap::with_capacity(given.len() + 6);
    headers.insert(header::ACCEPT, accept);
    for (name, value) in given {
        let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value))
        else {
            return Err(Fault::Unreachable(format!("the header `{name}` cannot be sent")));
        };
        if !OURS.contains(&name) {
            headers.insert(name, value);
        }
    }
    Ok(headers)
}

pub async fn send(
    client: &Client,
    url: &str,
    headers: HeaderMap,
    body: Option<Bytes>,
) -> Result<Response<Incoming>, Fault> {
    let uri = uri(url).ok_or_else(|| Fault::Unreachable(NO_URL.to_string()))?;
    client.send(uri, headers, body).await.map_err(fault)
}

pub fn fault(error: hyper_util::client::legacy::Error) -> Fault {
    let why = root_cause(&error).to_string();
    if error.is_connect() { Fault::Unreachable(why) } else { Fault::Garbled(why) }
}

pub fn uri(url: &str) -> Option<Uri> {
    // The slower reader also encodes spaces and international names.
    let uri: Uri = url.parse().ok().or_else(|| Url::parse(url).ok()?.as_str().parse().ok())?;
    matches!(uri.scheme_str(), Some("http" | "https")).then_some(uri)
}

/// A reply whose status is no success.
pub struct Rejection {
    status: StatusCode,
    retry_after: Option<String>,
    /// It redirects as servers do to add a slash to a path.
    wants_slash: bool,
    pub body: Bytes,
}

impl Rejection {
    pub async fn read(response: Response<Incoming>) -> Self {
        let status = response.status();
        let retry_after = response.headers().get(header::RETRY_AFTER);
        let retry_after = retry_after.and_then(|value| value.to_str().ok()).map(str::to_owned);
        let location = response.headers().get(header::LOCATION);
        let wants_slash = matches!(status.as_u16(), 307 | 308)
            && location.is_some_and(|it| it.as_bytes().ends_with(b"/"));
        // These bodies may quote a part of our credential, or a URL.
        let body = match status.as_u16() {
            300..=399 | 401 | 403 => Bytes::new(),
            _ => Body::of(response, MAX_ERROR_MIB).rest(&[]).await.unwrap_or_default(),
        };
        Self { status, retry_after, wants_slash, body }
    }
}

impl From<Rejection> for Fault {
    fn from(Rejection { status, retry_after, wants_slash, body }: Rejection) -> Self {
        let reply = fleetbook_wire::parse(&body);
        let code = reply.as_ref().ok().and_then(fleetbook_wire::error_code);
        let detail = match reply {
            Ok(error) => fleetbook_wire::error_message(&error),
            Err(_) if wants_slash => {
                "a redirect, which is never followed; the URL may lack a `/` at its end".into()
            }
            Err(_) if status.is_redirection() => "a redirect, which is never followed".into(),
            Err(_) if body.is_empty() => status.canonical_reason().unwrap_or_default().into(),
            Err(_) => String::from_utf8_lossy(&body).into_owned(),
        };
        Self::Status { status: status.as_u16(), code, detail, retry_after }
    }
}

impl Reply {
    /// Goes by the first bytes, since agents often give the wrong content type.
    pub async fn read(response: Response<Incoming>) -> Result<Self, Fault> {
        let mut body = Body::of(response, MAX_REPLY_MIB);
        let start = loop {
            let data = body.next().await.map_err(Fault::Garbled)?;
            let data = data.ok_or_else(|| Fault::Garbled("it is empty".into()))?;
            // By the byte, since a byte order mark may come in pieces.
            let is_padding = |byte: &u8| byte.is_ascii_whitespace() || BOM.contains(byte);
            if let Some(at) = data.iter().position(|byte| !is_padding(byte)) {
                break data.slice(at..);
            }
        };
        // A comment, or the fields `data`, `event`, `id` and `retry`.
        match start[0] {
            b':' | b'd' | b'e' | b'i' | b'r' => Ok(Self::Events(events(start, body))),
            _ => body.rest(&start).await.map(Self::Whole).map_err(Fault::Garbled),
        }
    }
}

fn events(start: Bytes, body: Body) -> BoxStream<'static, Result<String, Fault>> {
    let rest = stream::try_unfold(body, |mut body| async move {
        Ok::<_, io::Error>(body.next().await.map_err(io::Error::other)?.map(|data| (data, body)))
    });
    // Some agents leave out the blank line after their last event.
    let end = Bytes::from_static(b"\n\n");
    let all = stream::iter([Ok(start)]).chain(rest).chain(stream::iter([Ok(end)]));
    SseByteStream::new(all)
        .map_err(|error| Fault::Garbled(root_cause(&error).to_string()))
        .try_filter_map(|event| {
            let data = event.data.filter(|data| !data.trim().is_empty());
            std::future::ready(match (event.event.as_deref(), data) {
                (Some("ping"), _) => Ok(None),
                (Some("error"), Some(data)) => Ok(Some(as_error(data))),
                (_, data) => Ok(data),
            })
        })
        .boxed()
}

/// The data of an event named `error`, in the form that errors have in both protocols.
fn as_error(data: String) -> String {
    match fleetbook_wire::parse(data.as_bytes()) {
        Ok(value) if value.get("error").is_some() => data,
        other => serde_json::json!({ "error": other.unwrap_or(data.into()) }).to_string(),
    }
}
