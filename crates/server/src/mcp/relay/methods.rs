//! The methods of a relayed server. Its tools are the pinned ones, whatever it lists now.

use std::{sync::Arc, time::Duration};

use fleetbook_core::{Caller, Error, ToolOrder, Wanted};
use fleetbook_model::{
    call::Door,
    tools::{ServerSlug, Tool},
};
use fleetbook_outbound::mcp::{Client, Era, Invocation, Peer, Request, Response};
use fleetbook_wire::mcp::{
    logging::LEVELS,
    message::{INTERNAL, INVALID_PARAMS, METHOD_NOT_FOUND},
    result,
    revision::{self, FLEETBOOK, SERVER_KEY},
};
use serde_json::{Map, Value, json, value::RawValue};
use tokio::time::timeout;

use super::Session;
use crate::{
    failure::Failure,
    front::{App, Shared},
    mcp::{gateway, methods::ONE_PAGE},
};

/// The capabilities that the relay passes on.
const RELAYED: [&str; 4] = ["prompts", "resources", "completions", "logging"];
const MAX_SUBSCRIPTIONS: usize = 256;
const MAX_URI_BYTES: usize = 4096;
/// How long a subscription waits for the session's GET stream to take it up.
const SUBSCRIBE_PATIENCE: Duration = Duration::from_secs(2);

/// A client and the server that it has reached.
pub struct Relayed {
    pub app: Shared,
    pub caller: Caller,
    pub slug: ServerSlug,
    pub session: Option<Arc<Session>>,
    pub client: Client,
}

impl Relayed {
    pub async fn answer(&self, request: Invocation, peer: &impl Peer) -> Response {
        let (era, session) = (self.client.era, self.session.as_deref());
        let answer = match (request.method.as_str(), era, session) {
            ("tools/call", ..) => return self.call(request.params, peer).await,
            ("tools/list", ..) => self.list(&request).await,
            ("server/discover", Era::Modern, _) => self.discover().await,
            ("ping", Era::Legacy, _) => Ok(Response::of(&json!({}))),
            ("logging/setLevel", Era::Legacy, Some(session)) => {
                self.set_level(session, request, peer).await
            }
            ("resources/subscribe" | "resources/unsubscribe", Era::Legacy, Some(session)) => {
                self.subscribe(session, request, peer).await
            }
            ("resources/read" | "prompts/get", ..) => {
                let wanted = Wanted::Method { server: self.slug.clone(), method: request.method };
                self.act(wanted, request.params, peer).await
            }
            (
                "prompts/list"
                | "resources/list"
                | "resources/templates/list"
                | "completion/complete",
                ..,
            ) => self.forward(request, self.client.clone(), peer).await,
            (method, ..) => {
                Ok(Response::error(METHOD_NOT_FOUND, format!("There is no method `{method}`.")))
            }
        };
        answer.unwrap_or_else(refused)
    }

    pub async fn forward(
        &self,
        Invocation { method, params }: Invocation,
        client: Client,
        peer: &impl Peer,
    ) -> Result<Response, Error> {
        let request = Request { method: &method, params, definition: None, client };
        self.app.fleet.server_request(&self.caller, &self.slug, request, peer).await
    }

    pub async fn tools(&self) -> Result<Vec<Arc<Tool>>, Error> {
        Ok(self.app.fleet.tool_list(&self.caller, Some(&self.slug)).await?.tools)
    }

    async fn act(
        &self,
        wanted: Wanted,
        params: Map<String, Value>,
        peer: &impl Peer,
    ) -> Result<Response, Error> {
        let (client, patience) = (self.client.clone(), gateway::APPROVAL_PATIENCE);
        let order = ToolOrder { wanted, params, client, door: Door::Mcp, patience };
        self.app.fleet.tool_use(&self.caller, order, peer).await
    }

    async fn call(&self, params: Map<String, Value>, peer: &impl Peer) -> Response {
        let Some(name) = params.get("name").and_then(Value::as_str) else {
            return Response::error(INVALID_PARAMS, "`name` must be a string.");
        };
        let used = self.act(Wanted::Dotted(format!("{}.{name}", self.slug)), params, peer).await;
        let era = self.client.era;
        match used {
            Ok(response) => gateway::Answer::relayed(response, era).response(era),
            Err(error) => gateway::refused(error).response(era),
        }
    }

    async fn list(&self, request: &Invocation) -> Result<Response, Error> {
        if request.params.get("cursor").is_some_and(|cursor| !cursor.is_null()) {
            return Ok(Response::error(INVALID_PARAMS, ONE_PAGE));
        }
        let mut json = br#"{"tools":["#.to_vec();
        gateway::write_all(&self.tools().await?, Tool::name, self.client.era, &mut json);
        json.extend_from_slice(b"]}");
        Ok(self.own("tools/list", serde_json::from_slice(&json).expect("definitions are JSON")))
    }

    async fn discover(&self) -> Result<Response, Error> {
        let (mut result, server) = greeting(&self.app, &self.caller, &self.slug).await?;
        result["supportedVersions"] = json!(revision::SUPPORTED);
        result["_meta"] = json!({ SERVER_KEY: server });
        Ok(self.own(
            "server/discover",
            serde_json::value::to_raw_value(&result).expect("it is a value"),
        ))
    }

    fn own(&self, method: &str, json: Box<RawValue>) -> Response {
        let json = if self.client.era == Era::Modern { result::modern(method, json) } else { json };
        Response::Result { json, is_error: false, needs_input: false }
    }

    async fn set_level(
        &self,
        session: &Session,
        request: Invocation,
        peer: &impl Peer,
    ) -> Result<Response, Error> {
        let level = request.params.get("level").and_then(Value::as_str);
        let Some(level) = level.filter(|level| LEVELS.contains(level)) else {
            let message = format!("`level` must be one of {}.", LEVELS.join(", "));
            return Ok(Response::error(INVALID_PARAMS, message));
        };
        *session.log_level.lock() = Some(level.into());
        self.forward(request, self.client.clone(), peer).await
    }

    async fn subscribe(
        &self,
        session: &Session,
        request: Invocation,
        peer: &impl Peer,
    ) -> Result<Response, Error> {
        let uri = request.params.get("uri").and_then(Value::as_str);
        let Some(uri) = uri.filter(|uri| uri.len() <= MAX_URI_BYTES).map(str::to_owned) else {
            let message = format!("`uri` must be a string of at most {MAX_URI_BYTES} bytes.");
            return Ok(Response::error(INVALID_PARAMS, message));
        };
        let adds = request.method == "resources/subscribe";
        if adds && session.wanted.borrow().resource_subscriptions.len() >= MAX_SUBSCRIPTIONS {
            let message = format!("A session has at most {MAX_SUBSCRIPTIONS} subscriptions.");
            return Ok(Response::error(INVALID_PARAMS, message));
        }
        let response = self.forward(request, self.client.clone(), peer).await?;
        if matches!(response, Response::Result { .. }) {
            session.wanted.send_if_modified(|filter| match adds {
                true => filter.resource_subscriptions.insert(uri.clone()),
                false => filter.resource_subscriptions.remove(&uri),
            });
            let mut heard = session.heard.subscribe();
            let is_taken_up = heard.wait_for(|heard| {
                heard.as_ref().is_none_or(|it| it.resource_subscriptions.contains(&uri) == adds)
            });
            drop(timeout(SUBSCRIBE_PATIENCE, is_taken_up).await);
        }
        Ok(response)
    }
}

pub async fn initialize(app: &App, caller: &Caller, slug: &str, request: &Invocation) -> Response {
    let Some(version) = request.params.get("protocolVersion").and_then(Value::as_str) else {
        return Response::error(INVALID_PARAMS, "`protocolVersion` must be a string.");
    };
    greeting(app, caller, slug).await.map_or_else(refused, |(mut result, server)| {
        result["protocolVersion"] = revision::negotiate(version).into();
        result["serverInfo"] = server;
        Response::of(&result)
    })
}

/// What both eras' greetings share, and who the server is.
async fn greeting(app: &App, caller: &Caller, slug: &str) -> Result<(Value, Value), Error> {
    let hello = app.fleet.server_hello(caller, slug).await?;
    // What a caller may use can change, even if the server's tools never do.
    let mut result = json!({ "capabilities": { "tools": { "listChanged": true } } });
    for (name, value) in
        RELAYED.iter().filter_map(|name| Some((name, hello.capabilities.get(name)?)))
    {
        result["capabilities"][name] = value.clone();
    }
    hello.instructions.into_iter().for_each(|text| result["instructions"] = text.into());
    Ok((result, hello.implementation.unwrap_or_else(|| json!(FLEETBOOK))))
}

/// For a method whose result has no `isError`.
pub fn refused(error: Error) -> Response {
    let Failure { status, code, detail, facts, .. } = error.into();
    let facts: Map<_, _> = [("code".to_owned(), code.into())].into_iter().chain(facts).collect();
    let code = if status.is_server_error() { INTERNAL } else { INVALID_PARAMS };
    Response::Error { code, message: detail, data: Some(facts.into()) }
}
