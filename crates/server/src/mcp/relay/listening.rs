//! What a server says unasked: on `subscriptions/listen`, or on a legacy client's GET stream.

use std::{sync::Arc, time::Duration};

use fleetbook_core::Error;
use fleetbook_model::tools::Tool;
use fleetbook_outbound::mcp::{Client, Invocation, Peer, Response};
use fleetbook_wire::mcp::{
    message::INVALID_PARAMS,
    subscription::{ACKNOWLEDGED, Filter, ID_KEY, LISTEN, TOOLS_CHANGED, is_change},
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{sync::Notify, time::sleep};

use super::{
    Session, Visit,
    methods::{Relayed, refused},
};
use crate::mcp::{
    live::{self, Voice},
    rpc::Id,
};

/// How often a stream looks for a change in the tools that its caller may use.
const RECHECK: Duration = Duration::from_millis(500);
const LISTEN_AGAIN: Duration = Duration::from_secs(1);

/// A modern client's, whose every message names the request that opened it.
struct Subscription<'a> {
    voice: &'a Voice,
    id: Value,
    wants_tools: bool,
    acknowledged: Notify,
}

pub async fn subscription(
    relayed: &Relayed,
    id: &Id,
    request: Invocation,
    voice: &Voice,
) -> Response {
    let Some(Ok(filter)) = request.params.get("notifications").map(Filter::deserialize) else {
        return Response::error(INVALID_PARAMS, "`notifications` must be a filter.");
    };
    let (wants_tools, acknowledged) = (filter.tools_list_changed, Notify::new());
    let peer = Subscription { voice, id: json!(id), wants_tools, acknowledged };
    let listening = async {
        let known = relayed.tools().await?;
        let tools = async {
            peer.acknowledged.notified().await;
            watch_tools(relayed, known, &peer).await
        };
        tokio::select! {
            end = relayed.forward(filter.as_params_of(LISTEN), relayed.client.clone(), &peer) => end,
            error = tools, if wants_tools => Err(error),
        }
    };
    match listening.await.unwrap_or_else(refused) {
        Response::Result { .. } => {
            Response::of(&json!({ "resultType": "complete", "_meta": { ID_KEY: id } }))
        }
        error => error,
    }
}

impl Peer for Subscription<'_> {
    async fn notify(&self, mut notification: Invocation) {
        if notification.method == ACKNOWLEDGED {
            let granted = notification.params.get("notifications").map(Filter::deserialize);
            let granted = granted.and_then(Result::ok).unwrap_or_default();
            notification = Filter { tools_list_changed: self.wants_tools, ..granted }
                .as_params_of(ACKNOWLEDGED);
            self.acknowledged.notify_one();
        } else if !is_change(&notification.method) {
            return;
        }
        notification.set_meta(ID_KEY, self.id.clone());
        self.voice.notify(notification).await;
    }

    async fn ask(&self, _: Invocation) -> Option<Response> {
        None
    }
}

/// A legacy client's, for one state of its subscriptions.
struct Listener<'a> {
    voice: &'a Voice,
    session: &'a Session,
    filter: &'a Filter,
}

pub async fn stream(visit: Visit<'_>, session: Arc<Session>) -> axum::response::Response {
    let mut client = Client::default();
    session.equip(&mut client);
    let (ended, slug) = (session.ended.child_token(), visit.slug.clone());
    *session.stream.lock() = Some(ended.clone().drop_guard());
    let known = visit.app.fleet.tool_list(&visit.caller, Some(&slug)).await;
    // The session's level may change while this is open, and the server itself is told of that.
    let asker = visit.asker(None, Client { log_level: Some("debug".into()), ..client });
    live::answer(visit.app, asker, Invocation::default(), async move |app, caller, _, client, voice| {
        let relayed = Relayed { app, caller, slug, session: Some(Arc::clone(&session)), client };
        tokio::select! {
            () = ended.cancelled() => {}
            _ = watch_tools(&relayed, known.map(|it| it.tools).unwrap_or_default(), &voice) => {}
            () = keep_listening(&relayed, &session, &voice) => {}
        }
        Response::of(&json!({}))
    })
    .await
}

/// Outlasts the upstream server's restarts, and ends when the caller may no longer use it.
async fn keep_listening(relayed: &Relayed, session: &Session, voice: &Voice) {
    let mut wanted = session.wanted.subscribe();
    let _open = Hearing::begin(session);
    while relayed.app.fleet.server_admits(&relayed.caller, &relayed.slug).is_ok() {
        let resources = wanted.borrow_and_update().clone();
        let filter =
            Filter { prompts_list_changed: true, resources_list_changed: true, ..resources };
        let peer = Listener { voice, session, filter: &filter };
        let listening = async {
            let _ =
                relayed.forward(filter.as_params_of(LISTEN), relayed.client.clone(), &peer).await;
            sleep(LISTEN_AGAIN).await;
        };
        tokio::select! {
            () = listening => {}
            _ = wanted.changed() => {}
        }
    }
}

/// Marks a session as having a stream, until it is dropped.
struct Hearing<'a>(&'a Session);

impl<'a> Hearing<'a> {
    fn begin(session: &'a Session) -> Self {
        session.heard.send_replace(Some(Filter::default()));
        Self(session)
    }
}

impl Drop for Hearing<'_> {
    fn drop(&mut self) {
        self.0.heard.send_replace(None);
    }
}

impl Peer for Listener<'_> {
    async fn notify(&self, mut notification: Invocation) {
        if notification.method == ACKNOWLEDGED {
            self.session.heard.send_replace(Some(self.filter.clone()));
            return;
        }
        if let Some(Value::Object(meta)) = notification.params.get_mut("_meta") {
            meta.shift_remove(ID_KEY);
        }
        self.voice.notify(notification).await;
    }

    async fn ask(&self, request: Invocation) -> Option<Response> {
        self.voice.ask(request).await
    }
}

/// A card, an operator's acceptance or a withheld tool changes the list, and the server knows nothing of it.
async fn watch_tools(relayed: &Relayed, mut known: Vec<Arc<Tool>>, peer: &impl Peer) -> Error {
    loop {
        sleep(RECHECK).await;
        match relayed.tools().await {
            Ok(tools) if tools == known => {}
            Ok(tools) => {
                known = tools;
                peer.notify(Invocation::new(TOOLS_CHANGED, Value::Null)).await;
            }
            Err(error) => return error,
        }
    }
}
