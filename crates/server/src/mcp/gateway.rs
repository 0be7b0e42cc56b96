//! The tools of the MCP servers, beside our own.

use std::{sync::Arc, time::Duration};

use fleetbook_core::{Caller, Error, ToolOrder, Wanted};
use fleetbook_model::{call::Door, tools::Tool};
use fleetbook_outbound::mcp::{Client, Era, Peer, Response};
use fleetbook_wire::mcp::result;
use serde_json::{Map, Value, json};

use super::Output;
use crate::{failure::Failure, front::App};

pub const SEARCH: &str = "fleet_tool_search";
pub const CALL: &str = "fleet_tool_call";
const FOUND: usize = 10;
/// Well within the minute after which most clients give up on a call.
pub const APPROVAL_PATIENCE: Duration = Duration::from_secs(25);

/// Whether `name` is the gateway's to answer. None of our own tools has `__` in its name, and a
/// name that was cut within its server's slug ends in a hash.
pub fn takes(name: &str) -> bool {
    name.contains("__") || name == SEARCH || name == CALL || name.len() > 40
}

/// Appends the caller's tools to a JSON list that is still open.
pub async fn list(app: &App, caller: &Caller, era: Era, json: &mut Vec<u8>) -> Result<(), Error> {
    let listing = app.fleet.tool_list(caller, None).await?;
    if listing.is_searched {
        for definition in search_pair() {
            comma(json);
            json.extend(definition.to_string().bytes());
        }
    } else {
        write_all(&listing.tools, |tool| &tool.exposed, era, json);
    }
    Ok(())
}

pub fn write_all(tools: &[Arc<Tool>], name: fn(&Tool) -> &str, era: Era, json: &mut Vec<u8>) {
    for tool in tools {
        comma(json);
        match era {
            Era::Modern => tool.write(name(tool), json),
            Era::Legacy => tool.write_legacy(name(tool), json),
        }
    }
}

pub fn comma(json: &mut Vec<u8>) {
    json.extend((json.last() != Some(&b'[')).then_some(b','));
}

fn search_pair() -> [Value; 2] {
    [
        json!({
            "name": SEARCH,
            "description": format!("Find among your many tools those that fit a need. It gives the best {FOUND}, each with its arguments. Use one with `{CALL}`."),
            "inputSchema": { "type": "object", "required": ["query"], "properties": {
                "query": { "type": "string", "description": "What you want to do, in a few words." },
            } },
            "annotations": { "readOnlyHint": true, "openWorldHint": false },
        }),
        json!({
            "name": CALL,
            "description": format!("Use a tool that `{SEARCH}` has found."),
            "inputSchema": { "type": "object", "required": ["name"], "properties": {
                "name": { "type": "string", "description": "The tool's `name`." },
                "arguments": { "type": "object", "description": "As its `inputSchema` has them." },
            } },
        }),
    ]
}

/// What a server answered, or what we answer in its place.
pub enum Answer {
    Relayed(Response),
    Own(Output),
}

impl Answer {
    /// A server's answer to a call, as a client of `era` can read it.
    pub fn relayed(mut response: Response, era: Era) -> Self {
        if let (Response::Result { json, .. }, Era::Legacy) = (&mut response, era) {
            *json = result::legacy(std::mem::take(json));
        }
        Self::Relayed(response)
    }

    pub fn response(self, era: Era) -> Response {
        match self {
            Self::Relayed(response) => response,
            Self::Own(output) => output.response(era),
        }
    }
}

pub async fn call(
    app: &App,
    caller: &Caller,
    client: Client,
    mut name: String,
    mut params: Map<String, Value>,
    peer: &impl Peer,
) -> Answer {
    let given = |params: &Map<String, Value>, key| {
        params.get("arguments")?.get(key)?.as_str().map(str::to_owned)
    };
    let missing = |key| {
        Answer::Own(Output::prose_error(format!("Invalid arguments: `{key}` must be a string.")))
    };
    if name == SEARCH {
        let Some(query) = given(&params, "query") else { return missing("query") };
        return Answer::Own(search(app, caller, &query).await.unwrap_or_else(refused));
    }
    if name == CALL {
        let Some(inner) = given(&params, "name") else { return missing("name") };
        let arguments = params["arguments"].get_mut("arguments").map(Value::take);
        (name, params["arguments"]) = (inner, arguments.unwrap_or_default());
    }
    let (wanted, patience, era) = (Wanted::Exposed(name), APPROVAL_PATIENCE, client.era);
    let order = ToolOrder { wanted, params, client, door: Door::Mcp, patience };
    let used = app.fleet.tool_use(caller, order, peer);
    used.await.map_or_else(|error| Answer::Own(refused(error)), |it| Answer::relayed(it, era))
}

pub fn order(wanted: Wanted, params: Map<String, Value>, era: Era, door: Door) -> ToolOrder {
    ToolOrder {
        wanted,
        client: Client::of(era, &params),
        params,
        door,
        patience: APPROVAL_PATIENCE,
    }
}

async fn search(app: &App, caller: &Caller, query: &str) -> Result<Output, Error> {
    let found = Tool::search(app.fleet.tool_list(caller, None).await?.tools, query);
    let tools: Vec<_> = found.iter().take(FOUND).map(|tool| tool.value(&tool.exposed)).collect();
    Ok(Output::json(&json!({ "tools": tools })))
}

/// As a result, so that the model reads it. It has no structured content, which a client would check
/// against the tool's own schema.
pub fn refused(error: Error) -> Output {
    let Failure { code, detail, facts, .. } = error.into();
    let facts: Map<_, _> = [("code".to_owned(), code.into())].into_iter().chain(facts).collect();
    Output::prose_error(detail).with_meta(json!({ "fleetbook/refusal": facts }))
}
