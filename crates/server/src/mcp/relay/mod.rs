//! `/mcp/servers/{slug}`: one upstream server whole, under its own names.

mod listening;
mod methods;
mod sessions;

use std::sync::Arc;

use axum::{
    http::{HeaderMap, Method, StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use fleetbook_core::Caller;
use fleetbook_model::{
    refusal::Refusal,
    tools::{ServerSlug, ToolRefusal},
};
use fleetbook_outbound::mcp::{Client, Era};
use fleetbook_wire::mcp::subscription::LISTEN;
use sessions::Session;
pub use sessions::Sessions;
use uuid::Uuid;

use super::{
    forward, headers,
    live::{self, Asker},
    revision::era_of,
    rpc::{Id, Invocation, Message, Rejection},
    streamable,
};
use crate::{failure::Failure, front::Shared};

pub const BASE: &str = "/mcp/servers/";
/// For a legacy client that has not chosen.
const LOG_LEVEL: &str = "info";

/// One HTTP request to the relay.
struct Visit<'a> {
    app: &'a Shared,
    caller: Caller,
    slug: ServerSlug,
    headers: &'a HeaderMap,
}

pub async fn handle(
    app: &Shared,
    caller: Caller,
    parts: &Parts,
    body: &[u8],
) -> Result<Response, Failure> {
    let named = parts.uri.path().strip_prefix(BASE).unwrap_or_default();
    let missing = |_| Refusal::from(ToolRefusal::ServerNotFound(named.into()));
    let slug = ServerSlug::parse(named).map_err(missing)?;
    let visit = Visit { app, caller, slug, headers: &parts.headers };
    if parts.method == Method::POST {
        return visit.post(body).await;
    }
    app.fleet.server_admits(&visit.caller, &visit.slug)?;
    match (&parts.method, visit.session()?) {
        (&Method::GET, Some((_, session))) => Ok(listening::stream(visit, session).await),
        (&Method::DELETE, Some((id, _))) => {
            app.mcp.relayed.end(visit.owner(), id);
            Ok(StatusCode::NO_CONTENT.into_response())
        }
        _ => Ok(super::wrong_method("POST", parts.method.clone(), parts.uri.clone()).await),
    }
}

impl Visit<'_> {
    async fn post(self, body: &[u8]) -> Result<Response, Failure> {
        let (id, request) = match Message::read(body) {
            Ok(Message::Request(id, request)) => (id, request),
            Ok(other) => return self.take(other),
            Err(rejection) => return Ok(rejection.into_response()),
        };
        let era = match era_of(&request, Some(self.headers)) {
            Ok(era) => era,
            Err(error) => return Ok(Rejection(Some(id), error).into_response()),
        };
        let (fleet, is_call) = (&self.app.fleet, request.method == "tools/call");
        let admitted = fleet.server_admits(&self.caller, &self.slug);
        // A call goes on to the gate, so that its refusal is recorded.
        let is_admitted = if is_call { admitted.is_ok() } else { admitted.map(|()| true)? };
        let mut client = headers::client(era, &request, self.headers);
        let session = match era {
            Era::Legacy if request.method == "initialize" => return self.open(id, request).await,
            Era::Legacy => self.session()?.map(|(_, session)| session),
            Era::Modern if is_admitted => {
                client.narrow(true);
                Some(self.app.mcp.relayed.implied(
                    self.owner(),
                    &client.capabilities,
                    fleet.now(),
                )?)
            }
            Era::Modern => None,
        };
        session.iter().for_each(|session| session.equip(&mut client));
        if is_call
            && let Some(name) = request.params.get("name").and_then(|name| name.as_str())
            && let Some(tool) =
                fleet.tool_with_headers(&self.caller, &format!("{}.{name}", self.slug))
            && let Err(error) = headers::check_parameters(&tool, &request, era, self.headers)
        {
            return Ok(Rejection(Some(id), error).into_response());
        }
        let (slug, listens) = (self.slug.clone(), request.method == LISTEN && era == Era::Modern);
        let asker = self.asker(Some(id.clone()), client);
        Ok(live::answer(
            self.app,
            asker,
            request,
            async move |app, caller, request, client, voice| {
                let relayed = methods::Relayed { app, caller, slug, session, client };
                match listens {
                    true => listening::subscription(&relayed, &id, request, &voice).await,
                    false => relayed.answer(request, &voice).await,
                }
            },
        )
        .await)
    }

    /// Takes a message that gets no response.
    fn take(&self, message: Message) -> Result<Response, Failure> {
        if let (Message::Notification(it), Some((_, session))) = (&message, self.session()?)
            && it.method == "notifications/roots/list_changed"
        {
            session.lane.tell_roots_changed();
        }
        Ok(streamable::take(self.app, &self.caller, self.headers, message))
    }

    async fn open(self, id: Id, request: Invocation) -> Result<Response, Failure> {
        let (app, session) = (self.app, forward::handle(self.app));
        let greeting = methods::initialize(app, &self.caller, &self.slug, &request).await;
        let is_open = matches!(greeting, fleetbook_outbound::mcp::Response::Result { .. });
        let mut response = live::whole(Era::Legacy, Some(&id), greeting);
        if is_open {
            let capabilities = request.params.get("capabilities").and_then(|it| it.as_object());
            let mut client = Client {
                capabilities: capabilities.cloned().unwrap_or_default(),
                ..Client::default()
            };
            client.narrow(true);
            app.mcp.relayed.open(self.owner(), session, &client.capabilities, app.fleet.now())?;
            headers::set_session(response.headers_mut(), session);
        }
        Ok(response)
    }

    /// The session that the request names. Another key's looks the same as one that has ended.
    fn session(&self) -> Result<Option<(Uuid, Arc<Session>)>, Failure> {
        if !self.headers.contains_key(headers::SESSION) {
            return Ok(None);
        }
        let find =
            |id| Some((id, self.app.mcp.relayed.find(self.owner(), id, self.app.fleet.now())?));
        headers::session(self.headers).and_then(find).map(Some).ok_or_else(|| {
            let detail = "This key has no such session. Send `initialize` again.";
            Failure::new(StatusCode::NOT_FOUND, "session_not_found", detail)
        })
    }

    fn owner(&self) -> (&Caller, &str) {
        (&self.caller, &self.slug)
    }

    fn asker(&self, id: Option<Id>, client: Client) -> Asker<'_> {
        Asker {
            caller: self.caller.clone(),
            headers: self.headers,
            server: Some(&self.slug),
            id,
            client,
        }
    }
}

impl Session {
    /// Adds what a legacy client said earlier, and a modern one says in each request.
    fn equip(&self, client: &mut Client) {
        client.lane = Some(self.lane.clone());
        if client.era == Era::Legacy {
            client.capabilities = self.capabilities.clone();
            client.log_level = self.log_level.lock().clone().or_else(|| Some(LOG_LEVEL.into()));
        }
    }
}
