//! `fleetbook inbox` and `fleetbook ack`.

use std::time::Duration;

use anyhow::ensure;
use fleetbook_model::{
    mail::{Message, Priority, SenderKind},
    time::Timestamp,
};
use fleetbook_server::api::{Acknowledged, Acknowledgement};
use futures_util::StreamExt;
use serde_json::json;
use sse_stream::SseByteStream;

use super::wording;
use crate::{
    client::{Client, ClientError, Connection},
    output::{self, Pipe, print_line},
    session::Options,
    text,
};

const ACKNOWLEDGED_AT_ONCE: usize = 1000;

#[derive(clap::Args)]
pub struct Arguments {
    /// Whose inbox [default: the key's own, which for an operator is the one for humans]
    #[arg(env = "FLEETBOOK_AGENT_ID", hide_env_values = true)]
    agent: Option<String>,

    /// If it is empty, wait this long for a message, such as 30s; at most 5m
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    wait: Option<Duration>,

    /// Go on printing messages as they arrive
    #[arg(long, conflicts_with = "wait")]
    follow: bool,

    /// Acknowledge each message once it is printed
    #[arg(long)]
    ack: bool,

    /// Print JSON; with --follow, one message on each line
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct AckArguments {
    /// The messages' numbers
    #[arg(required = true, value_name = "NUMBER")]
    numbers: Vec<i64>,

    #[command(flatten)]
    options: Options,
}

struct Inbox<'a> {
    client: &'a Client,
    owner: Option<&'a str>,
}

struct Follower<'a> {
    inbox: Inbox<'a>,
    ack: bool,
    json: bool,
    /// The newest message that was printed. A stream repeats what is not acknowledged. The time
    /// tells a repeat from a new message with an old number, after a backup is restored.
    printed: Option<(i64, Timestamp)>,
    /// `None` until a stream has opened. Only a server that was once there is waited for.
    is_connected: Option<bool>,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { agent, wait, follow, ack, json, connection } = arguments;
    let client =
        if wait.is_some() { Client::for_long_calls(connection) } else { Client::new(connection) }?;
    let inbox = Inbox { client: &client, owner: agent.as_deref() };
    if follow {
        return Follower { inbox, ack, json, printed: None, is_connected: None }.run().await;
    }
    let query = [("wait_seconds", wait.map(|wait| wait.as_millis().div_ceil(1000).to_string()))];
    let messages = client.list_at::<Message>(&inbox.path(None), &query, usize::MAX).await?.items;
    let shown = match json {
        true => text::json(&serde_json::to_string_pretty(&messages)?) + "\n",
        false => messages.iter().map(described).collect(),
    };
    if shown.is_empty() {
        output::note("No messages.");
    }
    if output::print_part(&shown)? == Pipe::Open && ack {
        inbox.acknowledge(&Vec::from_iter(messages.iter().map(|it| it.number))).await?;
    }
    Ok(())
}

pub async fn ack(AckArguments { numbers, options }: AckArguments) -> anyhow::Result<()> {
    let session = options.open()?;
    let inbox = Inbox { client: &session.client, owner: session.agent() };
    let acknowledged = inbox.acknowledge(&numbers).await?;
    session.print(json!(Acknowledged { acknowledged }), |Acknowledged { acknowledged }| {
        let absent = text::list(numbers.iter().filter(|it| !acknowledged.contains(it)));
        if !absent.is_empty() {
            output::note(&format!("This inbox does not hold {absent}."));
        }
        print_line(&format!("Acknowledged {}.", text::counted(acknowledged.len(), "message")))
    })
}

impl<'a> Inbox<'a> {
    fn path(&self, below: Option<&'a str>) -> Vec<&'a str> {
        let owner = self.owner.into_iter().flat_map(|id| ["agents", id]);
        owner.chain(["inbox"]).chain(below).collect()
    }

    /// Returns the numbers that the inbox still held.
    async fn acknowledge(&self, numbers: &[i64]) -> Result<Vec<i64>, ClientError> {
        let mut held = Vec::new();
        for part in numbers.chunks(ACKNOWLEDGED_AT_ONCE) {
            let request = self.client.post(&self.path(Some("ack")))?;
            let request = request.body(&Acknowledgement { numbers: part.to_vec() });
            held.extend(request.reply::<Acknowledged>().await?.acknowledged);
        }
        Ok(held)
    }
}

impl Follower<'_> {
    async fn run(mut self) -> anyhow::Result<()> {
        loop {
            match self.follow().await {
                Ok(Pipe::Closed) => return Ok(()),
                Ok(Pipe::Open) => {}
                Err(error) => {
                    let is_passing = error.downcast_ref().is_some_and(ClientError::is_passing);
                    ensure!(is_passing && self.is_connected.is_some(), error);
                }
            }
            if self.is_connected.replace(false) == Some(true) {
                output::note("Lost the server; trying again.");
            }
            tokio::time::sleep(Duration::from_millis(rand::random_range(250..1000))).await;
        }
    }

    /// Prints what one connection brings.
    async fn follow(&mut self) -> anyhow::Result<Pipe> {
        let response = self.inbox.client.get(&self.inbox.path(Some("stream")))?.send().await?;
        self.is_connected = Some(true);
        output::note("Waiting for messages.");
        let mut frames = SseByteStream::new(response.bytes_stream());
        while let Some(Ok(frame)) = frames.next().await {
            let Some(data) = frame.data else { continue };
            let message: Message = serde_json::from_str(&data)?;
            let (number, sent_at) = (message.number, message.sent_at);
            if self.printed.is_none_or(|(last, at)| number > last || sent_at > at) {
                let shown = if self.json { text::json(&data) + "\n" } else { described(&message) };
                if output::print_part(&shown)? == Pipe::Closed {
                    return Ok(Pipe::Closed);
                }
                self.printed = Some((number, sent_at));
            }
            if self.ack {
                self.inbox.acknowledge(&[number]).await?;
            }
        }
        Ok(Pipe::Open)
    }
}

fn described(message: &Message) -> String {
    let Message { number, from, from_kind, subtype, priority, payload, .. } = message;
    // An agent can have any name, so the kind of sender comes before it.
    let sender = match from_kind {
        SenderKind::Fleetbook => "Fleetbook".to_owned(),
        kind => format!("the {kind} `{from}`"),
    };
    let facts = [
        ("Sent", text::relative(message.sent_at, text::now())),
        ("To", text::optional(message.to.as_ref())),
        ("Priority", text::optional(Some(priority).filter(|it| **it != Priority::Normal))),
        ("Action", text::optional(message.action.as_ref())),
        ("Amount", text::optional(message.amount_usd)),
        ("Modifies", text::list(&message.modifies)),
        ("In reply to", text::optional(message.in_reply_to.as_ref())),
        ("Approved by", text::optional(message.approved_by.as_ref())),
    ];
    let body = match payload["text"].as_str().filter(|_| *from_kind == SenderKind::Fleetbook) {
        Some(sentence) => format!("  {}\n", text::line(sentence)),
        None => wording::payload(payload),
    };
    text::section(&format!("Message {number}: {subtype} from {sender}"), &facts) + &body + "\n"
}
