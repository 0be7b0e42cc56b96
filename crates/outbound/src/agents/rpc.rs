//! One A2A request, in the version and binding of a route. Its callers know only 1.0.

use fleetbook_model::call::Fault;
use fleetbook_wire::a2a::{Binding, Method, Version, convert, rest03};
use futures_util::{StreamExt, stream::BoxStream};
use hyper::header::HeaderValue;
use serde_json::{Value, json};
use url::Url;

use super::{
    Target,
    http::{self, Rejection, Reply},
    route::Route,
};
use crate::client::Client;

/// Bad parameters, an operation or a media type that it lacks, and an extension that it requires.
const REFUSALS: [i64; 4] = [-32602, -32004, -32005, -32008];
/// An unknown version or method. The official servers of 0.2 call the latter an invalid request.
const OTHER_VERSION: [i64; 3] = [-32009, -32601, -32600];

pub struct Answer {
    /// The result, or a stream's first event.
    pub first: Value,
    pub rest: Option<BoxStream<'static, Result<Value, Fault>>>,
}

pub struct Failure {
    pub fault: Fault,
    /// The agent does not speak this version, so nothing ran.
    pub is_version: bool,
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self { fault, is_version: false }
    }
}

pub async fn ask(
    client: &Client,
    target: &Target,
    route: &Route,
    method: Method,
    params: Value,
) -> Result<Answer, Failure> {
    let (url, body) = match route.binding {
        Binding::JsonRpc => (route.url.clone(), Some(json_rpc(route, method, params))),
        Binding::HttpJson => http_json(route, method, params),
    };
    let mut headers = http::headers(http::accept(method == Method::Stream), &target.headers)?;
    headers.insert("a2a-version", HeaderValue::from_static(route.version.as_str()));
    let body = body.map(|body| body.to_string().into());
    let response = http::send(client, url.as_str(), headers, body).await?;
    if !response.status().is_success() {
        let rejection = Rejection::read(response).await;
        let is_version = fleetbook_wire::parse(&rejection.body).is_ok_and(|it| is_version(&it));
        return Err(Failure { fault: rejection.into(), is_version });
    }
    let dialect = (route.binding, route.version);
    match Reply::read(response).await? {
        Reply::Whole(body) => Ok(Answer { first: result(&body, dialect)?, rest: None }),
        Reply::Events(mut events) => {
            let first = events.next().await.ok_or_else(http::cut_short)??;
            let rest = events.map(move |data| {
                result(data?.as_bytes(), dialect).map_err(|failure| match failure.fault {
                    // The agent has begun, so this is no refusal.
                    Fault::Status { detail, .. } => Fault::Failed(detail),
                    fault => fault,
                })
            });
            Ok(Answer { first: result(first.as_bytes(), dialect)?, rest: Some(rest.boxed()) })
        }
    }
}

fn json_rpc(route: &Route, method: Method, mut params: Value) -> Value {
    match (route.version, &route.tenant) {
        (Version::V03, _) if matches!(method, Method::Send | Method::Stream) => {
            params = convert::request(params, Version::V03);
        }
        (Version::V1, Some(tenant)) => params["tenant"] = tenant.as_str().into(),
        _ => {}
    }
    json!({ "jsonrpc": "2.0", "id": 1, "method": method.name(route.version), "params": params })
}

fn http_json(route: &Route, method: Method, params: Value) -> (Url, Option<Value>) {
    let is_old = route.version == Version::V03;
    let id = params["id"].as_str().unwrap_or_default().to_owned();
    let message = || Some(if is_old { rest03::request(params) } else { params });
    let (tail, body) = match method {
        Method::Send => (vec!["message:send".into()], message()),
        Method::Stream => (vec!["message:stream".into()], message()),
        Method::Get => (vec!["tasks".into(), id], None),
        Method::List => (vec!["tasks".into()], None),
        Method::Cancel => (vec!["tasks".into(), id + ":cancel"], Some(json!({}))),
        Method::Subscribe => (vec!["tasks".into(), id + ":subscribe"], None),
    };
    let mut url = route.url.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(if is_old { Some("v1") } else { route.tenant.as_deref() });
        path.extend(tail);
    }
    (url, body)
}

/// A `StreamResponse` of 1.0. A task on its own is wrapped like one.
fn result(body: &[u8], dialect: (Binding, Version)) -> Result<Value, Failure> {
    let mut reply = fleetbook_wire::parse(body)?;
    if !reply["error"].is_null() {
        let detail = fleetbook_wire::error_message(&reply["error"]);
        let fault = match reply["error"]["code"].as_i64() {
            Some(code) if REFUSALS.contains(&code) => {
                Fault::refused(detail, fleetbook_wire::error_code(&reply))
            }
            _ => Fault::Failed(detail),
        };
        return Err(Failure { fault, is_version: is_version(&reply) });
    }
    match dialect {
        (Binding::JsonRpc, _) => {
            reply = reply.get_mut("result").map(Value::take).unwrap_or_default()
        }
        (Binding::HttpJson, Version::V03) => rest03::reply(&mut reply),
        (Binding::HttpJson, Version::V1) => {}
    }
    Ok(convert::event(reply, Version::V1))
}

fn is_version(reply: &Value) -> bool {
    reply["error"]["code"].as_i64().is_some_and(|code| OTHER_VERSION.contains(&code))
}
