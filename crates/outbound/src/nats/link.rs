//! One connection to NATS. Whoever loses it opens another, so the guard judges every address.

use std::{fmt::Display, net::SocketAddr, time::Duration};

use async_nats::{
    ConnectOptions, Event,
    jetstream::{
        self, AckKind,
        consumer::pull,
        stream::{self, DiscardPolicy, RetentionPolicy},
    },
};
use fleetbook_model::{identity::AgentUuid, key::KeySecret};
use futures_util::{StreamExt, future::try_join_all, stream::ReadyChunks};
use tokio::sync::watch;

use super::{Address, INBOX_STREAM, OUTBOX_STREAM, copy_subject, inbox_subject, outbox_subject};
use crate::{DialError, Guard};

const OUTBOX_CONSUMER: &str = "fleetbook";
const MAX_LETTER_BYTES: i32 = 1024 * 1024;
const MAX_WAITING_PER_OUTBOX: i64 = 10_000;
const TAKEN_AT_ONCE: usize = 100;
const DELETED_AT_ONCE: usize = 16;
const SET_ASIDE_FOR: Duration = Duration::from_secs(60);

pub struct Link {
    context: jetstream::Context,
    outboxes: stream::Stream,
    inboxes: stream::Stream,
    is_lost: watch::Receiver<bool>,
}

/// What agents have published, oldest first.
pub struct Outbox(ReadyChunks<pull::Stream>);

/// One publication to an outbox. NATS keeps it until it is settled.
pub struct Parcel {
    /// The same at each redelivery, and different in a stream that was made again.
    pub id: String,
    message: jetstream::Message,
}

impl Link {
    /// Connects, and makes the streams if they are missing.
    pub async fn open(address: &Address, guard: Guard) -> Result<Self, DialError> {
        let mut failure = failed("its name has no address");
        for socket in address.resolve(guard).await? {
            let (lost, is_lost) = watch::channel(false);
            match connect(address, socket, lost).await {
                Ok(client) => return Self::prepare(jetstream::new(client), is_lost).await,
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    async fn prepare(
        context: jetstream::Context,
        is_lost: watch::Receiver<bool>,
    ) -> Result<Self, DialError> {
        let outboxes = stream::Config {
            name: OUTBOX_STREAM.to_owned(),
            subjects: vec![outbox_subject("*")],
            retention: RetentionPolicy::WorkQueue,
            max_message_size: MAX_LETTER_BYTES,
            max_messages_per_subject: MAX_WAITING_PER_OUTBOX,
            discard: DiscardPolicy::New,
            discard_new_per_subject: true,
            // All senders share the stream's `Nats-Msg-Id`s, so its window is the least allowed.
            duplicate_window: Duration::from_millis(100),
            ..Default::default()
        };
        let inboxes = stream::Config {
            name: INBOX_STREAM.to_owned(),
            subjects: vec![copy_subject("*")],
            ..Default::default()
        };
        let no_stream = |error| failed(format!("JetStream gave no stream: {error}"));
        let outboxes = context.get_or_create_stream(outboxes).await.map_err(no_stream)?;
        let inboxes = context.get_or_create_stream(inboxes).await.map_err(no_stream)?;
        Ok(Self { context, outboxes, inboxes, is_lost })
    }

    /// Waits for the connection to break.
    pub async fn lost(&self) -> DialError {
        let _ = self.is_lost.clone().wait_for(|is_lost| *is_lost).await;
        failed("the connection was lost")
    }

    pub async fn outbox(&self) -> Result<Outbox, DialError> {
        // A new consumer gets what an earlier one left unsettled at once, and in order. If the old
        // one stays, that comes when its wait is over.
        let _ = self.outboxes.delete_consumer(OUTBOX_CONSUMER).await;
        let config = pull::Config {
            durable_name: Some(OUTBOX_CONSUMER.to_owned()),
            ack_wait: Duration::from_secs(10 * 60),
            ..Default::default()
        };
        let consumer = self.outboxes.create_consumer(config).await.map_err(failed)?;
        let pulls = consumer.stream().max_messages_per_batch(TAKEN_AT_ONCE);
        let pulls = pulls.expires(Duration::from_secs(30)).heartbeat(Duration::from_secs(10));
        Ok(Outbox(pulls.messages().await.map_err(failed)?.ready_chunks(TAKEN_AT_ONCE)))
    }

    pub async fn inboxes_clear(&self) -> Result<(), DialError> {
        self.inboxes.purge().await.map(drop).map_err(failed)
    }

    /// Makes the consumer that the agent pulls from. It may not make one itself, since whoever
    /// makes a consumer chooses what it reads and where that goes.
    pub async fn inbox_open(&self, agent: AgentUuid) -> Result<(), DialError> {
        let config = pull::Config {
            durable_name: Some(agent.to_string()),
            filter_subject: copy_subject(agent),
            ..Default::default()
        };
        self.inboxes.create_consumer(config).await.map(drop).map_err(failed)
    }

    pub async fn inbox_close(&self, agent: AgentUuid) -> Result<(), DialError> {
        self.inboxes.delete_consumer(&agent.to_string()).await.map(drop).map_err(failed)
    }

    /// The longest body that the server takes.
    pub fn max_bytes(&self) -> usize {
        self.context.client().max_payload()
    }

    /// Returns the copies' places in the stream, once all are stored. An agent's account maps a copy
    /// to the agent's subject; on a server with no such accounts, the second publication does.
    pub async fn copies_put(
        &self,
        agent: AgentUuid,
        token: &str,
        bodies: Vec<String>,
    ) -> Result<Vec<u64>, DialError> {
        let (mut sent, mut places) = (Vec::new(), Vec::new());
        for body in bodies {
            let stored = self.context.publish(copy_subject(agent), body.clone().into()).await;
            sent.push((stored.map_err(failed)?, body));
        }
        for (stored, body) in sent {
            places.push(stored.await.map_err(failed)?.sequence);
            self.context
                .client()
                .publish(inbox_subject(token), body.into())
                .await
                .map_err(failed)?;
        }
        Ok(places)
    }

    pub async fn copies_delete(&self, places: &[u64]) -> Result<(), DialError> {
        for part in places.chunks(DELETED_AT_ONCE) {
            let each = Vec::from_iter(part.iter().map(|place| self.inboxes.delete_message(*place)));
            try_join_all(each).await.map_err(failed)?;
        }
        Ok(())
    }
}

async fn connect(
    address: &Address,
    socket: SocketAddr,
    lost: watch::Sender<bool>,
) -> Result<async_nats::Client, DialError> {
    // The client is given only the address that was judged, so its one retry goes nowhere else.
    let options = ConnectOptions::new()
        .name("fleetbook")
        .ignore_discovered_servers()
        .max_reconnects(1)
        .event_callback(move |event| {
            if matches!(event, Event::Disconnected | Event::Closed) {
                lost.send_replace(true);
            }
            async {}
        });
    let options = match address.is_tls {
        true => options.require_tls(true).tls_server_name(address.bare_host()),
        false => options,
    };
    let options = match (address.user.clone(), address.password.clone()) {
        (user, Some(password)) => options.user_and_password(user, password),
        (token, None) if !token.is_empty() => options.token(token),
        _ => options,
    };
    options.connect(format!("{}://{socket}", address.scheme())).await.map_err(failed)
}

impl Outbox {
    /// Waits for at least one.
    pub async fn next(&mut self) -> Result<Vec<Parcel>, DialError> {
        let messages = self.0.next().await.ok_or_else(|| failed("the outbox was closed"))?;
        let parcels = messages.into_iter().map(|message| {
            let message = message.map_err(failed)?;
            let info = message.info().map_err(failed)?;
            let stored_at = info.published.unix_timestamp_nanos();
            Ok(Parcel { id: format!("nats-{stored_at}-{}", info.stream_sequence), message })
        });
        parcels.collect()
    }
}

impl Parcel {
    /// Whose outbox it was published to, which proves nothing about who published it.
    pub fn token(&self) -> &str {
        self.message.subject.split('.').nth(1).unwrap_or_default()
    }

    /// From the `Authorization` header, with or without `Bearer`.
    pub fn key(&self) -> Option<KeySecret> {
        let mut headers = self.message.headers.as_ref()?.iter();
        let (_, values) =
            headers.find(|(name, _)| name.to_string().eq_ignore_ascii_case("authorization"))?;
        values.first()?.as_str().split_whitespace().next_back().map(KeySecret::from)
    }

    pub fn body(&self) -> &[u8] {
        &self.message.payload
    }

    /// Takes it out of the stream.
    pub async fn settle(&self) -> Result<(), DialError> {
        self.message.ack().await.map_err(failed)
    }

    /// Leaves it in the stream, to come again in a minute.
    pub async fn set_aside(&self) -> Result<(), DialError> {
        self.message.ack_with(AckKind::Nak(Some(SET_ASIDE_FOR))).await.map_err(failed)
    }
}

/// The client never sees the URL's password, so its errors cannot hold it.
fn failed(cause: impl Display) -> DialError {
    DialError::Unreachable(cause.to_string())
}
