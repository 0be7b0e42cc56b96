//! Tools on Chronos's MCP gateway: named `server.tool`, and refused with a `cause`.

use fleetbook_core::{Caller, Error, Wanted};
use fleetbook_model::call::Door;
use fleetbook_outbound::mcp::{Era, NoPeer};
use serde_json::{Map, Value, json};

use crate::{
    failure::Failure,
    front::App,
    mcp::{
        Output,
        gateway::{self, Answer},
        rpc::{Code, RpcError},
    },
};

pub async fn list(app: &App, caller: &Caller, era: Era, json: &mut Vec<u8>) -> Result<(), Error> {
    let tools = app.fleet.tool_list(caller, None).await?.tools;
    gateway::write_all(&tools, |tool| &tool.dotted, era, json);
    Ok(())
}

pub async fn call(
    app: &App,
    caller: &Caller,
    era: Era,
    name: String,
    mut params: Map<String, Value>,
) -> Result<Answer, RpcError> {
    let error = |code, message, cause: &str, facts: Vec<(String, Value)>| {
        let data: Map<_, _> =
            [("cause".to_owned(), cause.into())].into_iter().chain(facts).collect();
        RpcError { data: Some(Box::new(data.into())), ..RpcError::new(code, message) }
    };
    if !name.contains('.') {
        return Err(error(
            Code::InvalidParams,
            "`name` must be `server.tool`.".to_owned(),
            "invalid-params",
            Vec::new(),
        ));
    }
    let call = params
        .get_mut("_meta")
        .and_then(Value::as_object_mut)
        .and_then(|it| it.shift_remove("chronosCallId"));
    let caller = serving(app, caller, call.as_ref().and_then(Value::as_str));
    let order = gateway::order(Wanted::Dotted(name), params, era, Door::Chronos);
    let Failure { code, detail, facts, .. } =
        match app.fleet.tool_use(&caller, order, &NoPeer).await {
            Ok(response) => return Ok(Answer::relayed(response, era)),
            Err(error) => error.into(),
        };
    let (number, cause) = match code {
        "server_failed" | "server_timed_out" => {
            return Ok(Answer::Own(
                Output::prose_error(detail).with_meta(json!({ "cause": "mcp-transport" })),
            ));
        }
        "invalid_request" => (Code::InvalidParams, "invalid-params"),
        "server_not_found" => (Code::MethodNotFound, "mcp-server-not-found"),
        "tool_not_allowed" | "tool_not_found" | "tool_withheld" | "denied" | "not_approved"
        | "approval_pending" => (Code::MethodNotFound, "tool-not-allowed"),
        "server_disabled" => (Code::Internal, "mcp-server-disabled"),
        "circuit_open" => (Code::Internal, "mcp-server-unhealthy"),
        _ => (Code::Internal, "internal"),
    };
    Err(error(
        number,
        detail,
        cause,
        [("code".to_owned(), code.into())].into_iter().chain(facts).collect(),
    ))
}

/// `caller` under the grant of the call that it names. Chronos's agents may name any, so one that is
/// not theirs or not running counts as none, and is not recorded.
pub fn serving(app: &App, caller: &Caller, call: Option<&str>) -> Caller {
    call.and_then(|call| app.fleet.grant_assume(caller.clone(), call).ok())
        .unwrap_or_else(|| caller.clone())
}
