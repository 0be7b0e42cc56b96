//! Keeps on NATS a copy of the inbox of each agent that has a key.
//!
//! The inboxes here stay the record. Copying acknowledges nothing, so an agent that reads by
//! another door loses nothing, and whatever NATS loses is copied again.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    convert::Infallible,
    time::Duration,
};

use fleetbook_model::{
    event::EventCursor,
    identity::AgentUuid,
    mail::{Inbox, Message},
    time::RunningTime,
};
use fleetbook_outbound::{
    DialError,
    nats::{self, Link},
};
use serde_json::{Value, json};
use tokio::{sync::watch, time::sleep};

use crate::{Error, Fleet, redaction::redact_messages};

const REST: Duration = Duration::from_millis(25);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// A key can expire with no event.
const RECHECK: Duration = Duration::from_secs(1);
/// For one inbox in one round, so that a backlog holds up no other.
const AT_ONCE: usize = 100;

struct Copier<'a> {
    fleet: &'a Fleet,
    link: &'a Link,
    copies: HashMap<AgentUuid, InboxCopy>,
    /// When the agents were last listed.
    listed: Option<(EventCursor, RunningTime)>,
}

struct InboxCopy {
    token: String,
    bell: watch::Receiver<()>,
    /// Each copied message's place in the stream, by its number.
    places: BTreeMap<i64, u64>,
    is_behind: bool,
}

#[derive(Debug, thiserror::Error)]
enum CopyError {
    #[error(transparent)]
    Nats(#[from] DialError),
    #[error(transparent)]
    Fleet(#[from] Error),
}

impl Fleet {
    /// Runs until NATS fails.
    pub async fn inboxes_copy(&self, link: &Link) -> Result<Infallible, DialError> {
        // Earlier copies may have been acknowledged since, or be those of a deleted agent.
        link.inboxes_clear().await?;
        let mut copier = Copier { fleet: self, link, copies: HashMap::new(), listed: None };
        loop {
            match copier.round().await {
                Ok(()) => sleep(REST).await,
                Err(CopyError::Nats(error)) => return Err(error),
                Err(CopyError::Fleet(error)) => {
                    tracing::warn!(
                        error = &error as &dyn std::error::Error,
                        "Could not read an inbox for NATS"
                    );
                    sleep(REST_AFTER_FAILURE).await;
                }
            }
        }
    }
}

impl Copier<'_> {
    async fn round(&mut self) -> Result<(), CopyError> {
        self.agents_follow().await?;
        let (state, mut outcome) = (self.fleet.state(), Ok(()));
        for (&agent, copy) in &mut self.copies {
            let inbox = Inbox::Agent(agent);
            // The bell tells of arrivals, and the count of departures.
            copy.is_behind |= copy.bell.has_changed().unwrap_or(true)
                || state.post.count(inbox) != copy.places.len();
            if copy.is_behind {
                match copy.catch_up(self.fleet, self.link, agent).await {
                    Ok(()) => {}
                    Err(error @ CopyError::Nats(_)) => return Err(error),
                    Err(error) => outcome = Err(error),
                }
            }
        }
        outcome
    }

    async fn agents_follow(&mut self) -> Result<(), DialError> {
        let (state, shared) = (self.fleet.state(), &self.fleet.0.shared);
        let (now, running) = (self.fleet.now(), shared.clocks.running());
        if self.listed.is_some_and(|(seen, at)| seen == state.cursor && running.since(at) < RECHECK)
        {
            return Ok(());
        }
        self.listed = Some((state.cursor, running));
        let agents = state.roster.iter().map(|entry| &entry.agent);
        let keyed = agents.filter(|agent| {
            state.keys.agent_has_key(&agent.id, now) && state.gate().containment(agent).is_none()
        });
        let keyed: HashMap<_, _> = keyed.map(|agent| (agent.uuid, agent)).collect();
        let gone = Vec::from_iter(self.copies.extract_if(|agent, _| !keyed.contains_key(agent)));
        for (agent, copy) in gone {
            for &place in copy.places.values() {
                self.link.copy_delete(place).await?;
            }
            self.link.inbox_close(agent).await?;
        }
        for (uuid, agent) in keyed {
            // An inbox that has its fill of waiters is tried again at the next listing.
            if !self.copies.contains_key(&uuid)
                && let Ok(bell) = shared.bells.listen(Inbox::Agent(uuid))
            {
                let token = nats::token(&agent.id, &agent.slug);
                self.link.inbox_open(uuid).await?;
                let copy = InboxCopy { token, bell, places: BTreeMap::new(), is_behind: true };
                self.copies.insert(uuid, copy);
            }
        }
        Ok(())
    }
}

impl InboxCopy {
    async fn catch_up(
        &mut self,
        fleet: &Fleet,
        link: &Link,
        agent: AgentUuid,
    ) -> Result<(), CopyError> {
        let inbox = Inbox::Agent(agent);
        self.bell.mark_unchanged();
        let waiting = fleet.0.reader.read(move |tx| tx.deliveries(inbox, 0, i64::MAX)).await;
        let waiting = waiting.map_err(Error::from)?.into_iter().map(|(number, _)| number);
        let waiting = BTreeSet::from_iter(waiting);
        let gone = self.places.extract_if(.., |number, _| !waiting.contains(number));
        for (_, place) in Vec::from_iter(gone) {
            link.copy_delete(place).await?;
        }
        let Some(first) = waiting.iter().find(|number| !self.places.contains_key(number)) else {
            self.is_behind = false;
            return Ok(());
        };
        let (mut page, state) = (fleet.inbox_page(inbox, first - 1, AT_ONCE).await?, fleet.state());
        let owner =
            state.roster.named(&agent.to_string()).map(|it| &*it.agent).find(|it| it.uuid == agent);
        redact_messages(state.redactor_to(owner), &mut page.items);
        for message in page.items {
            if !self.places.contains_key(&message.number) {
                let place =
                    link.copy_put(agent, &self.token, body(&message, link.max_bytes())).await?;
                self.places.insert(message.number, place);
            }
        }
        Ok(())
    }
}

/// A message too long for the server goes without its payload, so that it blocks no other.
fn body(message: &Message, max_bytes: usize) -> String {
    let mut body = json!(message);
    let whole = body.to_string();
    if whole.len() <= max_bytes {
        return whole;
    }
    body["payload"] = Value::Null;
    body["payload_omitted"] = true.into();
    body.to_string()
}
