//! `/ws`: pushes each change of the registry.

use std::time::Duration;

use axum::{
    Router,
    extract::{
        State,
        ws::{
            CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code,
            rejection::WebSocketUpgradeRejection,
        },
    },
    http::{HeaderMap, Uri},
    response::Response,
    routing::get,
};
use fleetbook_core::{Caller, Error, LoggedEvent, Watch};
use fleetbook_formats::veritas::record::Record;
use fleetbook_model::{event::Event, input, refusal::RefusalClass};
use serde_json::json;
use tokio::time::{Instant, interval_at, timeout};

use crate::{
    failure::Failure,
    front::{App, Shared},
    request,
};

const AUTHENTICATION_REQUIRED: u16 = 4001;
const PING_INTERVAL: Duration = Duration::from_secs(30);
/// A client that reads nothing for this long is dropped.
const SEND_PATIENCE: Duration = Duration::from_secs(60);
const MAX_MESSAGE_BYTES: usize = 16 * 1024;

pub fn router() -> Router<Shared> {
    Router::new().route("/ws", get(upgrade))
}

async fn upgrade(
    State(app): State<Shared>,
    uri: Uri,
    headers: HeaderMap,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, Failure> {
    // A browser cannot set a header on a WebSocket, so here alone a key may be in the query.
    let mut query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let key = query.find(|(name, _)| name == "api_key").map(|(_, key)| (*key).into());
    let admitted = request::authenticate(&app, &headers, key).await;
    let upgrade = match upgrade {
        Ok(upgrade) => upgrade
            .max_message_size(MAX_MESSAGE_BYTES)
            .max_frame_size(MAX_MESSAGE_BYTES)
            .read_buffer_size(4096),
        Err(cause) => {
            return Err(admitted.err().map_or_else(
                || Failure::bad_request("websocket_expected", cause.body_text()),
                Into::into,
            ));
        }
    };
    // The watch starts before the handshake ends, so that the client misses nothing after it.
    let opened = match admitted {
        Ok((caller, _)) => app.fleet.watch(&caller, None).await.map(|watch| (caller, watch)),
        Err(error) => Err(error),
    };
    let task = app.tasks.token();
    Ok(upgrade.on_upgrade(async move |mut socket| {
        let farewell = match opened {
            Ok((caller, watch)) => push(&app, &mut socket, &caller, watch).await,
            Err(error) => Some(farewell(&error)),
        };
        send(&mut socket, Message::Close(farewell)).await;
        drop(task);
    }))
}

/// Sends changes until one side ends. Returns why we did, if it was us.
async fn push(
    app: &App,
    socket: &mut WebSocket,
    caller: &Caller,
    mut watch: Watch,
) -> Option<CloseFrame> {
    let mut pings = interval_at(Instant::now() + PING_INTERVAL, PING_INTERVAL);
    loop {
        let sequence = watch.cursor().number;
        let messages = tokio::select! {
            () = app.stop.cancelled() => return Some(CloseFrame { code: close_code::AWAY, reason: "Server shutting down".into() }),
            _ = pings.tick() => vec![Message::Ping(Default::default())],
            received = socket.recv() => acknowledgement(app, &received?.ok()?, sequence).into_iter().collect(),
            events = watch.next() => match events {
                Ok(events) => events.iter().filter_map(|event| change(app, caller, event)).collect(),
                Err(error) => return Some(farewell(&error)),
            },
        };
        for message in messages {
            send(socket, message).await?;
        }
    }
}

async fn send(socket: &mut WebSocket, message: Message) -> Option<()> {
    timeout(SEND_PATIENCE, socket.send(message)).await.ok()?.ok()
}

fn acknowledgement(app: &App, received: &Message, sequence: i64) -> Option<Message> {
    let request = input::parse(received.to_text().ok()?).ok()?;
    let channel = request["channel"].as_str().filter(|_| request["type"] == "subscribe")?;
    let reply = json!({
        "type": format!("{channel}:subscribed"),
        "workspaceId": "local",
        "sequence": sequence,
        "timestamp": app.fleet.now(),
    });
    Some(Message::text(reply.to_string()))
}

/// The message for an event. Its record is the agent as it is now, and is absent if it has gone.
fn change(app: &App, caller: &Caller, event: &LoggedEvent) -> Option<Message> {
    let Event { kind, at, agent, cursor, .. } = serde_json::from_str(&event.body).ok()?;
    let agent = agent?;
    let mut message = json!({ "type": "agent:registry", "event": kind, "id": agent.id, "sequence": cursor.number, "timestamp": at });
    if let Some(sighting) =
        super::get(app, caller, agent.id).ok().filter(|now| now.agent.uuid == agent.uuid)
    {
        message["agent"] = serde_json::to_value(Record::new(&sighting)).ok()?;
    }
    let text = message.to_string();
    Some(Message::text(app.fleet.veil().map(|veil| veil.over(&text).into_owned()).unwrap_or(text)))
}

fn farewell(error: &Error) -> CloseFrame {
    match error {
        Error::Refused(refusal) if refusal.code().0 == RefusalClass::Unauthenticated => {
            CloseFrame { code: AUTHENTICATION_REQUIRED, reason: "Authentication required".into() }
        }
        _ => CloseFrame { code: close_code::AGAIN, reason: "List again, then reconnect".into() },
    }
}
