//! Receiving. A message stays in its inbox, and is given out again, until it is acknowledged.

use std::{collections::BTreeSet, time::Duration};

use fleetbook_model::{
    access::Ability,
    identity::AgentId,
    journal::Facts,
    mail::{Inbox, Message, Notice, Posted, Routing},
    refusal::Refusal,
    time::RunningTime,
};
use tokio::{
    sync::watch,
    time::{Instant, timeout, timeout_at},
};

use crate::{Caller, Error, Fleet, Page, Window, draft::Draft, redaction::redact_messages};

const PAGE_BYTES: i64 = 8 * 1024 * 1024;
const MAX_ACKNOWLEDGED: usize = 1000;
const STREAMED_AT_ONCE: usize = 100;
/// How often a quiet reader checks that its key still stands, and looks for others' writes.
const RECHECK: Duration = Duration::from_secs(1);

/// A caller's access to one inbox. Only [`Fleet::mailbox`] makes one.
#[derive(Clone)]
pub struct Mailbox {
    fleet: Fleet,
    caller: Caller,
    inbox: Inbox,
    owner: Option<AgentId>,
}

/// Everything in an inbox, then what arrives, and from time to time what is still unacknowledged.
pub struct Subscription {
    mailbox: Mailbox,
    bell: watch::Receiver<()>,
    /// The last message that has been given out.
    sent: i64,
    /// When the last round of redelivery began, and what had been sent by then.
    round: (RunningTime, i64),
    /// What is left of this round: past the first number, and up to the second.
    again: Option<(i64, i64)>,
}

impl Fleet {
    /// The inbox of `named`. With none, an agent's key gets its own, and any other the human's.
    pub fn mailbox(&self, caller: &Caller, named: Option<&AgentId>) -> Result<Mailbox, Refusal> {
        let state = self.read(caller, Ability::MailRead)?;
        let owner = state.sender(caller.actor(), named)?;
        if owner.is_none() {
            caller.actor().require(Ability::FleetRead)?;
        }
        let (inbox, owner) = (Inbox::of(owner), owner.map(|agent| agent.id.clone()));
        Ok(Mailbox { fleet: self.clone(), caller: caller.clone(), inbox, owner })
    }

    /// Oldest first, in up to [`PAGE_BYTES`].
    pub(super) async fn inbox_page(
        &self,
        inbox: Inbox,
        after: i64,
        limit: usize,
    ) -> Result<Page<Message>, Error> {
        let waiting = self.state().post.waiting(inbox);
        let numbers = Vec::from_iter(waiting.range(after + 1..).take(limit).copied());
        if numbers.is_empty() {
            return Ok(Page::default());
        }
        let found = self.0.reader.read(move |tx| tx.messages(&numbers, PAGE_BYTES)).await?;
        let last = found.last().map(|it| it.message.number);
        let next = last.filter(|last| waiting.get_max() != Some(last)).map(|it| it.to_string());
        Ok(Page { items: found.into_iter().map(|it| it.message).collect(), next })
    }
}

impl Mailbox {
    pub const MAX_WAIT: Duration = Duration::from_secs(300);

    /// Waits up to `patience` for there to be a message. Dropping the future ends the wait.
    pub async fn read(&self, window: &Window, patience: Duration) -> Result<Page<Message>, Error> {
        if patience > Self::MAX_WAIT {
            return Err(Refusal::invalid("wait_seconds", "must be at most 300").into());
        }
        let (after, deadline) = (window.start()?.unwrap_or(0), Instant::now() + patience);
        if patience.is_zero() {
            return self.page(after, window.limit).await;
        }
        let mut bell = self.fleet.0.shared.bells.listen(self.inbox)?;
        loop {
            bell.mark_unchanged();
            let page = self.page(after, window.limit).await?;
            if !page.items.is_empty() || Instant::now() >= deadline {
                return Ok(page);
            }
            let _ = timeout_at(deadline.min(Instant::now() + RECHECK), bell.changed()).await;
        }
    }

    pub fn subscribe(self) -> Result<Subscription, Refusal> {
        let shared = &self.fleet.0.shared;
        let (bell, round) = (shared.bells.listen(self.inbox)?, (shared.clocks.running(), 0));
        Ok(Subscription { mailbox: self, bell, sent: 0, round, again: None })
    }

    /// Takes messages out of the inbox, and returns the numbers of those that it held.
    pub async fn acknowledge(&self, numbers: Vec<i64>) -> Result<Vec<i64>, Error> {
        if numbers.len() > MAX_ACKNOWLEDGED {
            return Err(Refusal::invalid("numbers", "must have at most 1000 items").into());
        }
        let (inbox, owner, numbers) =
            (self.inbox, self.owner.clone(), BTreeSet::from_iter(numbers));
        let acknowledge = self.fleet.write(&self.caller, Ability::Mail, move |draft| {
            draft.touch_own()?;
            let mut held = Vec::new();
            for &number in &numbers {
                if draft.delivery_set(inbox, number, false) {
                    held.push(number);
                    if let Some(by) = &owner
                        && let Some(posted) = draft.tx.message(number)?
                    {
                        draft.receipt_send(&posted, by);
                    }
                }
            }
            if !held.is_empty() {
                let listed: Vec<_> = held.iter().map(i64::to_string).collect();
                let (agent, detail) =
                    (owner.clone(), Some(format!("entries {}", listed.join(", "))));
                draft.journal("message.acknowledged", Facts { agent, detail, ..Facts::default() });
            }
            Ok(held)
        });
        acknowledge.await
    }

    /// The key is checked after the page is read, so that nothing later than a revocation is sent.
    async fn page(&self, after: i64, limit: usize) -> Result<Page<Message>, Error> {
        let mut page = self.fleet.inbox_page(self.inbox, after.min(i64::MAX - 1), limit).await?;
        self.fleet.catch_up().await?;
        let (state, actor) =
            (self.fleet.read(&self.caller, Ability::MailRead)?, self.caller.actor());
        if let Some(id) = self.owner.as_ref().filter(|_| actor.teams().is_some()) {
            state.seen(actor, id)?;
        }
        redact_messages(state.redactor_to(state.own(actor)), &mut page.items);
        Ok(page)
    }
}

impl Subscription {
    /// Waits for the next messages. Dropping the future loses none.
    pub async fn next(&mut self) -> Result<Vec<Message>, Error> {
        loop {
            self.bell.mark_unchanged();
            let fleet = &self.mailbox.fleet;
            let now = fleet.0.shared.clocks.running();
            if self.again.is_none()
                && now.since(self.round.0) >= fleet.state().policy().limits.redelivery
            {
                self.again = Some((0, self.round.1));
                self.round = (now, self.sent);
            }
            let (after, through) = self.again.unwrap_or((self.sent, i64::MAX));
            let mut items = self.mailbox.page(after, STREAMED_AT_ONCE).await?.items;
            items.retain(|message| message.number <= through);
            match (items.last(), self.again) {
                (None, Some(_)) => self.again = None,
                (None, None) => _ = timeout(RECHECK, self.bell.changed()).await,
                (Some(last), again) => {
                    self.again = again.map(|_| (last.number, through));
                    self.sent = self.sent.max(last.number);
                    return Ok(items);
                }
            }
        }
    }
}

impl Draft<'_, '_> {
    fn receipt_send(&mut self, Posted { message, sender, .. }: &Posted, by: &AgentId) {
        if !message.wants_receipt || message.to.as_ref() != Some(by) {
            return;
        }
        let state = self.state().clone();
        let routing = match sender {
            Some(Inbox::Agent(uuid)) => Routing {
                agents: state.same_agent(&message.from, *uuid).into_iter().collect(),
                has_human: false,
            },
            _ => Routing::one(None),
        };
        let (agent, subject) = (Some(by.clone()), Some(message.id.clone()));
        self.notify(
            Notice::of_receipt(message, by),
            &routing,
            Facts { agent, subject, ..Facts::default() },
        );
    }
}
