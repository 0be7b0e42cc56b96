//! What a server sends to a client. A result stays as it was written.

use fleetbook_model::{call::Fault, input};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json, value::RawValue};

use crate::json::{error_message, not_json};

pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const INTERNAL: i64 = -32603;
/// What the legacy era says in place of [`INVALID_PARAMS`] when a resource does not exist.
pub const NO_RESOURCE: i64 = -32002;
/// Only 2025-11-25 has it: the user must first visit the URLs in its data.
pub const NEEDS_VISIT: i64 = -32042;
pub const HEADER_MISMATCH: i64 = -32020;
pub const MISSING_CAPABILITY: i64 = -32021;

pub const CANCELLED: &str = "notifications/cancelled";

/// A request or a notification, without its envelope.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
pub struct Invocation {
    pub method: String,
    /// Whole, with the members that we do not know.
    #[serde(default)]
    pub params: Map<String, Value>,
}

impl Invocation {
    /// `params` counts only if it is an object.
    pub fn new(method: &str, params: Value) -> Self {
        let params = if let Value::Object(params) = params { params } else { Map::new() };
        Self { method: method.into(), params }
    }

    pub fn meta(&self, key: &str) -> Option<&Value> {
        self.params.get("_meta")?.get(key)
    }

    pub fn set_meta(&mut self, key: &str, value: Value) {
        match self.params.get_mut("_meta") {
            Some(Value::Object(meta)) => drop(meta.insert(key.into(), value)),
            _ => drop(self.params.insert("_meta".into(), json!({ key: value }))),
        }
    }

    /// The whole message: a request if it has an id, and otherwise a notification.
    pub fn write(self, id: Option<Value>) -> String {
        let mut message = json!({ "jsonrpc": "2.0", "method": self.method });
        message["params"] = self.params.into();
        if let Some(id) = id {
            message["id"] = id;
        }
        message.to_string()
    }
}

#[derive(Debug)]
pub enum Response {
    Result { json: Box<RawValue>, is_error: bool, needs_input: bool },
    Error { code: i64, message: String, data: Option<Value> },
}

impl Response {
    /// A result of our own making.
    pub fn of(result: &Value) -> Self {
        let json = serde_json::value::to_raw_value(result).expect("a value can be written");
        Self::Result { json, is_error: false, needs_input: false }
    }

    pub fn error(code: i64, message: impl Into<String>) -> Self {
        Self::Error { code, message: message.into(), data: None }
    }

    /// The whole message that answers the request `id`, on one line.
    pub fn write(self, id: impl Serialize) -> Vec<u8> {
        match self {
            Self::Result { json, .. } => {
                let mut text = write_result(id, json);
                // A line break would end the message on stdio. In JSON it can only be white space.
                text.iter_mut().filter(|it| matches!(it, b'\n' | b'\r')).for_each(|it| *it = b' ');
                text
            }
            Self::Error { code, message, data } => write_error(id, code, &message, data).into(),
        }
    }

    fn of_result(json: &RawValue) -> Result<Self, Fault> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Flags {
            is_error: Option<bool>,
            result_type: Option<String>,
        }
        if !json.get().starts_with('{') {
            return Err(Fault::Garbled("its result is not an object".into()));
        }
        let flags: Flags = serde_json::from_str(json.get()).map_err(not_json)?;
        Ok(Self::Result {
            json: json.to_owned(),
            is_error: flags.is_error == Some(true),
            needs_input: flags.result_type.as_deref() == Some("input_required"),
        })
    }

    /// Reads the `error` of a response.
    pub fn of_error(mut error: Value) -> Self {
        Self::Error {
            code: error["code"].as_i64().unwrap_or(INTERNAL),
            message: error_message(&error),
            data: error.get_mut("data").map(Value::take),
        }
    }
}

#[derive(Debug)]
pub enum Message {
    /// With the number of the request that it answers, if it names one.
    Response(Option<u64>, Result<Response, Fault>),
    Request(Value, Invocation),
    Notification(Invocation),
}

impl Message {
    /// The message in `bytes`, or those of a batch, each with its size. What is no message is left out.
    pub fn read_all(bytes: &[u8]) -> Vec<(Self, usize)> {
        let sized = |bytes: &[u8]| Some((Self::read(bytes).ok()?, bytes.len()));
        match members(bytes) {
            Some(members) => members.into_iter().filter_map(sized).collect(),
            None => Vec::from_iter(sized(bytes)),
        }
    }

    pub fn read(bytes: &[u8]) -> Result<Self, Fault> {
        #[derive(Deserialize)]
        struct Envelope<'a> {
            id: Option<Value>,
            method: Option<String>,
            params: Option<Map<String, Value>>,
            #[serde(borrow)]
            result: Option<&'a RawValue>,
            error: Option<Value>,
        }
        // Serde would also read a list as one.
        if !bytes.trim_ascii_start().starts_with(b"{") {
            return Err(not_json("it does not start with `{`"));
        }
        let Envelope { id, method, params, result, error } =
            input::decode(bytes).map_err(not_json)?;
        if let Some(method) = method {
            let invocation = Invocation { method, params: params.unwrap_or_default() };
            return Ok(match id {
                Some(id) => Self::Request(id, invocation),
                None => Self::Notification(invocation),
            });
        }
        let response = match (error, result) {
            (Some(error), _) => Ok(Response::of_error(error)),
            (None, Some(result)) => Response::of_result(result),
            (None, None) => Err(Fault::Garbled("it has neither a result nor an error".into())),
        };
        Ok(Self::Response(id.as_ref().and_then(number), response))
    }
}

/// The members of a batch, from either side, as they were written.
pub fn members(bytes: &[u8]) -> Option<Vec<&[u8]>> {
    if !bytes.trim_ascii_start().starts_with(b"[") {
        return None;
    }
    let members: Vec<&RawValue> = input::decode(bytes).ok()?;
    Some(members.into_iter().map(|member| member.get().as_bytes()).collect())
}

/// The response that carries `result`.
pub fn write_result(id: impl Serialize, result: impl Serialize) -> Vec<u8> {
    #[derive(Serialize)]
    struct Reply<I, T> {
        jsonrpc: &'static str,
        id: I,
        result: T,
    }
    let mut text = Vec::with_capacity(1024);
    serde_json::to_writer(&mut text, &Reply { jsonrpc: "2.0", id, result })
        .expect("results have only text keys");
    text
}

/// The response that carries an error, on one line.
pub fn write_error(id: impl Serialize, code: i64, message: &str, data: Option<Value>) -> String {
    let mut error = json!({ "code": code, "message": message });
    data.into_iter().for_each(|data| error["data"] = data);
    json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string()
}

/// One of our ids. Some servers hand a number back as text.
pub fn number(id: &Value) -> Option<u64> {
    id.as_u64().or_else(|| id.as_str()?.parse().ok())
}
