//! What a door asks of the gateway, and the part of that which is judged.

use std::{sync::Arc, time::Duration};

use fleetbook_model::{
    call::Door,
    policy::has_other_spelling,
    refusal::Refusal,
    tools::{ServerSlug, Tool},
};
use fleetbook_outbound::mcp::Client;
use serde_json::{Map, Value};

use super::Servers;

const STATE: &str = "requestState";
/// The parameters that differ between the tries and the rounds of one request.
const PASSING: [&str; 3] = ["_meta", "inputResponses", STATE];

/// What a door asks for.
pub struct ToolOrder {
    pub wanted: Wanted,
    /// Whole, as `tools/call` or the method has them. They are judged as they will be sent.
    pub params: Map<String, Value>,
    pub client: Client,
    pub door: Door,
    /// How long a call that was made before, and still waits for approval, waits for it now.
    pub patience: Duration,
}

#[derive(Debug, Clone)]
pub enum Wanted {
    /// A tool's name on `/mcp`.
    Exposed(String),
    /// `server.tool`.
    Dotted(String),
    /// Any other method of a server, such as `resources/read`. It takes all of that server.
    Method { server: ServerSlug, method: String },
}

impl Wanted {
    /// The server, and the tool's own name or the method. With no server to be told, that is empty.
    pub(super) fn find<'a>(
        &'a self,
        servers: &'a Servers,
    ) -> (&'a str, &'a str, Option<&'a Arc<Tool>>) {
        match self {
            Self::Exposed(name) => match servers.tool(name).filter(|it| it.exposed == *name) {
                Some(tool) => (&tool.server, tool.name(), Some(tool)),
                None => ("", name, None),
            },
            Self::Dotted(name) => match name.split_once('.') {
                Some((server, bare)) => (server, bare, servers.tool(name)),
                None => ("", name, None),
            },
            Self::Method { server, method } => (server, method, None),
        }
    }

    pub(super) fn is_method(&self) -> bool {
        matches!(self, Self::Method { .. })
    }
}

/// An order as the writer sees it.
pub(super) struct Ticket {
    pub wanted: Wanted,
    /// A tool's arguments, or a method's parameters.
    pub arguments: Value,
    /// What the server gave when it stopped an earlier round for input.
    pub state: Option<Value>,
    pub door: Door,
}

impl Ticket {
    /// Takes a tool's arguments out of `params`.
    pub fn read(
        wanted: Wanted,
        params: &mut Map<String, Value>,
        door: Door,
    ) -> Result<Self, Refusal> {
        // A server that reads keys in any case would take `Name` for the tool to run.
        if let Some(key) =
            ["name", "arguments", STATE].iter().find(|it| has_other_spelling(params, it))
        {
            return Err(Refusal::invalid(key, "is also given in another spelling"));
        }
        let arguments = if wanted.is_method() {
            let lasting = params.iter().filter(|(key, _)| !PASSING.contains(&key.as_str()));
            lasting.map(|(key, value)| (key.clone(), value.clone())).collect()
        } else {
            match params.swap_remove("arguments") {
                None | Some(Value::Null) => Map::new().into(),
                Some(arguments @ Value::Object(_)) => arguments,
                Some(_) => return Err(Refusal::invalid("arguments", "must be an object")),
            }
        };
        Ok(Self { wanted, arguments, state: params.get(STATE).cloned(), door })
    }
}
