//! Redaction of what goes to a tool, and of what comes back to its agent.

use fleetbook_model::{
    redact::{Recipient, Redactor},
    tools::ToolCall,
};
use fleetbook_wire::mcp::message::Response;
use serde_json::{Map, Value, value::to_raw_value};

use crate::state::State;

/// These say what is called, or are the server's own and must come back to it as they are.
const SPARED: [&str; 3] = ["name", "_meta", "requestState"];

pub(super) struct Redactors {
    to_tool: Option<Redactor>,
    to_agent: Option<Redactor>,
}

impl Redactors {
    pub fn of(state: &State, call: &ToolCall) -> Self {
        let (name, agent) = (format!("{}.{}", call.server, call.tool), call.agent.as_ref());
        Self {
            to_tool: state.policy().redaction.for_forwarding([Recipient::Tool(&name)]),
            to_agent: state.redactor_to(agent.and_then(|id| Some(&*state.roster.get(id)?.agent))),
        }
    }

    pub fn request(&self, params: &mut Map<String, Value>) {
        self.to_tool.iter().for_each(|it| _ = it.data_but(params, &SPARED));
    }

    pub fn response(&self, mut response: Response) -> Response {
        let Some(redactor) = &self.to_agent else { return response };
        match &mut response {
            Response::Result { json, .. } => {
                let mut result = serde_json::from_str(json.get()).unwrap_or_default();
                redactor.data_but(&mut result, &SPARED);
                *json = to_raw_value(&result).expect("a value can be written");
            }
            Response::Error { message, data, .. } => {
                *message = redactor.text(message).into_owned();
                data.iter_mut().for_each(|it| _ = redactor.data(it));
            }
        }
        response
    }
}
