mod answers;
mod mcp;
mod requests;
mod versions;

use fleetbook_model::call::Protocol;
use fleetbook_wire::{Labels, Prompt};
use serde_json::Value;

fn labels() -> Labels {
    let [call, task, session, agent] = ["call", "task", "session", "slug"].map(String::from);
    Labels { call, task, session, agent, created: 1 }
}

fn prompt(protocol: Protocol, body: &Value, streams: bool) -> Prompt {
    Prompt::read(protocol, body.to_string().into(), Some(streams)).unwrap()
}

fn value(bytes: impl AsRef<[u8]>) -> Value {
    serde_json::from_slice(bytes.as_ref()).unwrap()
}
