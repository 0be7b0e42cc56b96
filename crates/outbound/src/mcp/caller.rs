//! The client on whose behalf a server is called.

use fleetbook_wire::mcp::{
    message::METHOD_NOT_FOUND,
    revision::{CAPABILITIES_KEY, LOG_LEVEL_KEY},
};
use serde_json::{Map, Value, json};

use super::{Era, Invocation, Lane, Response};

/// Each request for input, and the capability that a client needs for it.
const INPUTS: [(&str, &str); 3] = [
    ("sampling/createMessage", "sampling"),
    ("elicitation/create", "elicitation"),
    ("roots/list", "roots"),
];

/// By default a legacy client that can give no input and wants no logs.
#[derive(Default, Clone)]
pub struct Client {
    pub era: Era,
    pub capabilities: Map<String, Value>,
    pub log_level: Option<String>,
    /// Without one, it shares a connection with all other such clients.
    pub lane: Option<Lane>,
    /// Its `Mcp-Param-*` headers. Those that the tool defines are made afresh from the arguments.
    pub headers: Vec<(String, String)>,
}

impl Client {
    /// As much as the parameters of a request say.
    pub fn of(era: Era, params: &Map<String, Value>) -> Self {
        let meta = params.get("_meta").unwrap_or(&Value::Null);
        Self {
            era,
            capabilities: meta[CAPABILITIES_KEY].as_object().cloned().unwrap_or_default(),
            log_level: meta[LOG_LEVEL_KEY].as_str().map(str::to_owned),
            ..Self::default()
        }
    }

    /// Some servers list a tool only to a client that could give it input.
    pub(super) fn capable() -> Self {
        let capabilities = [("sampling".into(), json!({})), ("elicitation".into(), json!({}))];
        Self { capabilities: Map::from_iter(capabilities), ..Self::default() }
    }

    /// Keeps the capabilities that a server may hear of.
    pub fn narrow(&mut self, allows_roots: bool) {
        self.capabilities.retain(|name, _| {
            INPUTS.iter().any(|(_, known)| known == name) && (allows_roots || name != "roots")
        });
    }

    pub(super) fn can_answer(&self, method: &str) -> bool {
        INPUTS.iter().any(|(own, needed)| *own == method && self.capabilities.contains_key(*needed))
    }
}

/// Takes what a server says to the client while a request is under way.
pub trait Peer: Sync {
    fn notify(&self, notification: Invocation) -> impl Future<Output = ()> + Send;

    /// The client's answer to a request for input. `None` declines it.
    fn ask(&self, request: Invocation) -> impl Future<Output = Option<Response>> + Send;
}

/// Drops notifications and declines requests.
pub struct NoPeer;

impl Peer for NoPeer {
    async fn notify(&self, _: Invocation) {}

    async fn ask(&self, _: Invocation) -> Option<Response> {
        None
    }
}

/// Our answer to a server's request that no client takes.
pub fn unaided(method: &str) -> Response {
    match method {
        "ping" => Response::of(&json!({})),
        _ => {
            Response::error(METHOD_NOT_FOUND, format!("The client cannot answer `{method}` here."))
        }
    }
}
