//! A request's stream, which a legacy server may close at any time and go on with in a GET.
//!
//! The request itself is never sent again.

use std::{collections::VecDeque, time::Duration};

use fleetbook_model::call::Fault;
use futures_util::{Stream, StreamExt, stream};
use tokio::time::sleep;

use super::{
    events::{self, Events},
    inbox::Received,
    link::{Link, Way},
};

/// How often a connection may break or be refused with no new event in between.
const TRIES: u32 = 3;

struct Reader<'a> {
    link: &'a Link,
    events: &'a mut Events,
    /// What is left of the last event.
    unread: VecDeque<Received>,
    last_id: Option<String>,
    pause: Duration,
    failures: u32,
}

/// The messages of `events`, and of each connection that takes its place there.
pub fn messages<'a>(
    link: &'a Link,
    events: &'a mut Events,
) -> impl Stream<Item = Result<Received, Fault>> + Send + 'a {
    let (unread, pause) = (VecDeque::new(), events::USUAL_PAUSE);
    let reader = Reader { link, events, unread, last_id: None, pause, failures: 0 };
    stream::unfold(reader, |mut reader| async move { Some((reader.next().await?, reader)) })
}

impl Reader<'_> {
    async fn next(&mut self) -> Option<Result<Received, Fault>> {
        loop {
            if let Some(message) = self.unread.pop_front() {
                return Some(Ok(message));
            }
            let fault = match self.events.next().await {
                Some(Ok(event)) => {
                    self.pause = events::pause(&event).unwrap_or(self.pause);
                    self.unread = events::messages_in(&event).into();
                    // An event that was cut off is to come again.
                    let is_whole =
                        !self.unread.is_empty() || event.data.is_none_or(|it| it.trim().is_empty());
                    if is_whole && event.id.is_some() && event.id != self.last_id {
                        (self.last_id, self.failures) = (event.id, 0);
                    }
                    continue;
                }
                Some(Err(fault)) => Some(fault),
                None => None,
            };
            self.failures += u32::from(fault.is_some());
            if !self.reopen().await {
                return fault.map(Err);
            }
        }
    }

    async fn reopen(&mut self) -> bool {
        let (link, last_id) = (self.link, self.last_id.clone().filter(|id| !id.is_empty()));
        let (Way::Http(endpoint), Some(id)) = (&link.way, last_id) else { return false };
        while self.failures < TRIES {
            sleep(self.pause).await;
            match endpoint.get(&link.server.http, Some(&id)).await {
                Ok(events) => {
                    *self.events = events;
                    return true;
                }
                Err(Fault::Status { status: 400..=406, .. }) => break,
                Err(_) => self.failures += 1,
            }
        }
        false
    }
}
