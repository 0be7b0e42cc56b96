//! Keeps on NATS a copy of the inbox of each agent that has a key.
//!
//! The inboxes here stay the record. Copying acknowledges nothing, so an agent that reads by
//! another door loses nothing, and whatever NATS loses is copied again.

use std::{
    collections::{BTreeMap, HashMap},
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
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use crate::{Error, Fleet, redaction::redact_messages};

/// The longest rest. No bell tells of an acknowledgement.
const REST: Duration = Duration::from_millis(25);
/// A round looks at every agent, so a larger fleet rests longer even while mail comes.
const REST_FOR_AGENT: Duration = Duration::from_micros(2);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// A key can expire with no event.
const RECHECK: Duration = Duration::from_secs(1);
/// For one inbox in one round, so that a backlog holds up no other.
const AT_ONCE: usize = 100;
/// How many of an inbox's numbers one round looks through for messages that have left.
const STRIDE: usize = 500;
const INBOXES_AT_ONCE: usize = 16;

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
    places: Places,
    /// The last message that was copied. Any that arrives has a higher number.
    copied: i64,
    is_behind: bool,
}

#[derive(Default)]
struct Places {
    /// Each copied message's place in the stream, by its number.
    all: BTreeMap<i64, u64>,
    /// How far the search for messages that have left has come. Most leave from the old end.
    swept: i64,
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
                Ok(()) => copier.rest().await,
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
        let (state, mut due, mut outcome) = (self.fleet.state(), Vec::new(), Ok(()));
        for (&agent, copy) in &mut self.copies {
            // The bell tells of arrivals, and the count of departures.
            copy.is_behind |= copy.bell.has_changed().unwrap_or(true)
                || state.post.count(Inbox::Agent(agent)) != copy.places.all.len();
            if copy.is_behind {
                due.push(copy.catch_up(self.fleet, self.link, agent));
            }
        }
        let mut results = stream::iter(due).buffer_unordered(INBOXES_AT_ONCE);
        while let Some(result) = results.next().await {
            match result {
                Ok(()) => {}
                Err(error @ CopyError::Nats(_)) => return Err(error),
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    async fn rest(&self) {
        let least = REST.min(REST_FOR_AGENT * self.fleet.state().roster.len() as u32);
        sleep(least).await;
        if !self.copies.values().any(|copy| copy.is_behind) {
            let _ = timeout(REST - least, self.fleet.0.shared.bells.any.notified()).await;
        }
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
            self.link.copies_delete(&Vec::from_iter(copy.places.all.into_values())).await?;
            self.link.inbox_close(agent).await?;
        }
        for (uuid, agent) in keyed {
            // An inbox that has its fill of waiters is tried again at the next listing.
            if !self.copies.contains_key(&uuid)
                && let Ok(bell) = shared.bells.listen(Inbox::Agent(uuid))
            {
                let token = nats::token(&agent.id, &agent.slug);
                self.link.inbox_open(uuid).await?;
                let copy = InboxCopy {
                    token,
                    bell,
                    places: Places::default(),
                    copied: 0,
                    is_behind: true,
                };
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
        let (mut page, state) =
            (fleet.inbox_page(inbox, self.copied, AT_ONCE).await?, fleet.state());
        if let Some(last) = page.items.last().map(|message| message.number) {
            let owner = state.roster.with_uuid(&agent).map(|it| &*it.agent);
            redact_messages(state.redactor_to(owner), &mut page.items);
            let bodies = page.items.iter().map(|it| body(it, link.max_bytes())).collect();
            let places = link.copies_put(agent, &self.token, bodies).await?;
            self.places.all.extend(page.items.iter().map(|it| it.number).zip(places));
            self.copied = last;
        }
        let is_even =
            |places: &Places| page.next.is_none() && state.post.count(inbox) == places.all.len();
        if !is_even(&self.places) {
            let all = state.post.waiting(inbox);
            let waiting = Vec::from_iter(all.range(self.places.swept + 1..).take(STRIDE).copied());
            link.copies_delete(&self.places.sweep(&waiting)).await?;
        }
        self.is_behind = !is_even(&self.places);
        if !self.is_behind {
            self.places.swept = 0;
        }
        Ok(())
    }
}

impl Places {
    /// Takes out those that have left, given the next stride of the inbox's numbers.
    fn sweep(&mut self, waiting: &[i64]) -> Vec<u64> {
        let through = waiting.get(STRIDE - 1).copied().unwrap_or(i64::MAX);
        let has_left = |number: &i64, _: &mut u64| waiting.binary_search(number).is_err();
        let gone = self.all.extract_if(self.swept + 1..=through, has_left).map(|it| it.1).collect();
        let has_more = self.all.last_key_value().is_some_and(|(last, _)| *last > through);
        self.swept = if has_more { through } else { 0 };
        gone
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stride_finds_what_has_left_it_and_the_last_starts_over() {
        let all = (1..=1200).map(|number| (number, number as u64)).collect();
        let mut places = Places { all, swept: 0 };
        // Those past 1,200 have not been copied yet.
        let inbox = (1..=2000).filter(|number| ![1, 501, 503, 1200].contains(number));
        for expected in [&[1, 501][..], &[503], &[1200], &[]] {
            let stride = inbox.clone().filter(|number| *number > places.swept).take(STRIDE);
            let stride = Vec::from_iter(stride);
            assert_eq!(places.sweep(&stride), expected);
        }
        assert_eq!((places.all.len(), places.swept), (1196, 502));
        assert_eq!(places.sweep(&[]).len(), 696);
    }
}
