//! JSON-RPC 2.0, as MCP narrows it: no null ids, and parameters by name.

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
pub use fleetbook_wire::mcp::message::Invocation;
use fleetbook_wire::mcp::{message as upstream, revision::BATCHING};
use serde::Serialize;
use serde_json::{Map, Value};

use super::batch::MAX_MESSAGES;
use crate::request;

pub enum Message {
    Request(Id, Invocation),
    Notification(Invocation),
    /// An answer to a request of the server's.
    Response(Option<Id>, upstream::Response),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Id {
    Number(serde_json::Number),
    Text(String),
}

impl Id {
    fn read(value: Value) -> Option<Self> {
        match value {
            Value::Number(number) if !number.is_f64() => Some(Self::Number(number)),
            Value::String(text) => Some(Self::Text(text)),
            _ => None,
        }
    }
}

/// The request that a notification cancels.
pub fn cancelled(notification: &Invocation) -> Option<Id> {
    let id = notification.params.get("requestId");
    Id::read(id.filter(|_| notification.method == "notifications/cancelled")?.clone())
}

impl Message {
    pub fn read(bytes: &[u8]) -> Result<Self, Rejection> {
        let reject = |id, code, message: &str| Rejection(id, RpcError::new(code, message));
        let invalid = |id, message| Err(reject(id, Code::InvalidRequest, message));
        if bytes.is_empty() {
            return Err(reject(None, Code::Parse, "The body is empty."));
        }
        let mut members = match request::json(bytes) {
            Ok(Value::Object(members)) => members,
            Ok(Value::Array(_)) => {
                let advice = format!(
                    "Send one message at a time. A batch is read only in revision {BATCHING}, not over \
                     /sse, and has 1 to {MAX_MESSAGES} messages other than `initialize`."
                );
                return Err(reject(None, Code::InvalidRequest, &advice));
            }
            Ok(_) => return invalid(None, "A message must be an object."),
            Err(failure) => return Err(reject(None, Code::Parse, &failure.detail)),
        };
        let id = members.swap_remove("id").map(Id::read);
        if members.get("jsonrpc").is_none_or(|version| version != "2.0") {
            return invalid(id.flatten(), "`jsonrpc` must be \"2.0\".");
        }
        let method = match members.swap_remove("method") {
            Some(Value::String(method)) => method,
            None if members.contains_key("result") != members.contains_key("error") => {
                let response = match members.swap_remove("error") {
                    Some(error) => upstream::Response::of_error(error),
                    None => upstream::Response::of(&members["result"]),
                };
                return Ok(Self::Response(id.flatten(), response));
            }
            _ => return invalid(id.flatten(), "`method` must be a string."),
        };
        let params = match members.swap_remove("params") {
            Some(Value::Object(params)) => params,
            None | Some(Value::Null) => Map::new(),
            Some(_) => return invalid(id.flatten(), "`params` must be an object."),
        };
        match id {
            Some(Some(id)) => Ok(Self::Request(id, Invocation { method, params })),
            Some(None) => invalid(None, "`id` must be a string or an integer."),
            None => Ok(Self::Notification(Invocation { method, params })),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    Parse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    Internal = -32603,
    HeaderMismatch = -32020,
    UnsupportedVersion = -32022,
}

#[derive(Debug)]
pub struct RpcError {
    pub code: Code,
    pub message: String,
    pub data: Option<Box<Value>>,
}

impl RpcError {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None }
    }

    /// The response that carries this error, on one line.
    pub fn reply(&self, id: Option<&Id>) -> String {
        upstream::write_error(id, self.code as i64, &self.message, self.data.as_deref().cloned())
    }
}

/// A message that is refused before any method sees it, with its id if that could be read.
pub struct Rejection(pub Option<Id>, pub RpcError);

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        respond(StatusCode::BAD_REQUEST, self.1.reply(self.0.as_ref()).into_bytes())
    }
}

pub(super) fn respond(status: StatusCode, reply: Vec<u8>) -> Response {
    let mut response = Response::new(reply.into());
    *response.status_mut() = status;
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
