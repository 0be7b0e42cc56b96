//! `fleetbook watch`: the event log as it grows, with no gap that is not announced.

use std::time::Duration;

use fleetbook_model::{
    event::{Event, EventCursor, EventKind},
    presence::PresenceState,
    view::AgentSummary,
};
use futures_util::StreamExt;
use serde_json::json;
use sse_stream::{Sse, SseByteStream};

use crate::{
    agents, board,
    client::{Client, ClientError, Connection},
    gate,
    output::{self, Pipe},
    text,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Start after this event's cursor [default: from now]
    #[arg(long, value_name = "CURSOR")]
    after: Option<EventCursor>,

    /// Print the roster first, and then every change to it
    #[arg(long, conflicts_with = "after")]
    list: bool,

    /// Print one JSON object on each line
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

struct Watch {
    client: Client,
    json: bool,
    /// The last event that was printed, or that the printed roster reflects.
    cursor: Option<EventCursor>,
    needs_roster: bool,
    link: Link,
}

#[derive(PartialEq)]
enum Link {
    /// A server that was never there is an error. One that goes away is waited for.
    NeverOpened,
    Open,
    Lost,
}

/// Why one connection's events ended.
enum End {
    Dropped,
    CursorGone,
    PipeClosed,
}

pub async fn run(Arguments { after, list, json, connection }: Arguments) -> anyhow::Result<()> {
    let client = Client::new(connection)?;
    let mut watch =
        Watch { client, json, cursor: after, needs_roster: list, link: Link::NeverOpened };
    loop {
        let end =
            watch.follow().await.or_else(|error| match error.downcast_ref::<ClientError>() {
                Some(cause) if cause.code() == Some("cursor_gone") => Ok(End::CursorGone),
                Some(cause) if cause.is_passing() && watch.link != Link::NeverOpened => {
                    Ok(End::Dropped)
                }
                _ => Err(error),
            })?;
        match end {
            End::PipeClosed => return Ok(()),
            End::CursorGone => {
                output::note(
                    "The server no longer has the events that follow; listing the roster again.",
                );
                watch.needs_roster = true;
            }
            End::Dropped if watch.link == Link::Open => {
                output::note("Lost the server; trying again.");
                watch.link = Link::Lost;
            }
            End::Dropped => {}
        }
        // Watchers that were dropped together come back spread out.
        tokio::time::sleep(Duration::from_millis(rand::random_range(250..1000))).await;
    }
}

impl Watch {
    /// Prints what one connection brings.
    async fn follow(&mut self) -> anyhow::Result<End> {
        if self.needs_roster && self.print_roster().await? == Pipe::Closed {
            return Ok(End::PipeClosed);
        }
        let request = self.client.get(&["events"])?;
        let response = request.with(|http| http.query(&[("after", self.cursor)])).send().await?;
        let mut messages = SseByteStream::new(response.bytes_stream());
        while let Some(Ok(Sse { event, data, id, .. })) = messages.next().await {
            if event.as_deref() == Some("list_again") {
                return Ok(End::CursorGone);
            }
            self.cursor = id.map(|id| id.parse()).transpose()?.or(self.cursor);
            if self.link != Link::Open {
                output::note(&format!("Watching after {}.", text::optional(self.cursor)));
                self.link = Link::Open;
            }
            let Some(data) = data else { continue };
            let line = if self.json { text::json(&data) } else { event_line(&data) };
            if output::print_part(&(line + "\n"))? == Pipe::Closed {
                return Ok(End::PipeClosed);
            }
        }
        anyhow::ensure!(self.link != Link::NeverOpened, "the server sent no event stream");
        Ok(End::Dropped)
    }

    async fn print_roster(&mut self) -> anyhow::Result<Pipe> {
        let everyone = [("archived", "true".to_owned())];
        let roster = self.client.list::<AgentSummary>("agents", &everyone).await?;
        (self.cursor, self.needs_roster) = (roster.events_cursor, false);
        if self.json {
            let line = json!({ "cursor": self.cursor, "type": "roster", "agents": roster.items });
            output::print_part(&(text::json(&line.to_string()) + "\n"))
        } else if roster.items.is_empty() {
            output::print_part("No agents.\n")
        } else {
            output::print_part(&agents::roster(&roster.items))
        }
    }
}

fn event_line(data: &str) -> String {
    // A newer server has kinds of event that this version cannot lay out.
    let Ok(event) = serde_json::from_str(data) else { return text::line(data) };
    let Event {
        kind,
        at,
        actor,
        agent,
        key,
        revision,
        board,
        approval,
        switch,
        credential,
        server,
        ..
    } = event;
    let mut parts = Vec::new();
    if let Some(agent) = &agent {
        let has_lapsed = agent.presence.state == PresenceState::Lapsed;
        let detail = if has_lapsed { text::reason(agent) } else { text::task(agent) };
        let detail = (!detail.is_empty()).then(|| format!(" ({detail})"));
        parts.push(format!("{}: {}{}", agent.id, text::status(agent), text::optional(detail)));
    }
    parts.extend(key.map(|key| format!("{}: {} key ({})", key.name, key.role, key.kind)));
    parts.extend(revision.map(|number| format!("revision {number}")));
    parts.extend(board.iter().flat_map(|change| board::events::parts(change)));
    parts.extend(approval.as_deref().map(gate::events::approval));
    parts.extend(switch.as_deref().map(gate::events::switch));
    parts.extend(credential.map(|credential| credential.name));
    parts.extend(server.map(|slug| slug.to_string()));
    // A claim runs out by nobody's doing, so its holder is not named as the cause.
    let worker = board.filter(|it| kind != EventKind::ClaimExpired && *it.by != *actor);
    parts.push(match worker.filter(|change| !change.by.is_empty()) {
        Some(change) => format!("by {actor} as {}", change.by),
        None => format!("by {actor}"),
    });
    text::line(&format!("{at}  {kind:<18}  {}", parts.join("  ")))
}
