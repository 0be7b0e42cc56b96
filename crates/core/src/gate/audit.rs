//! Reading the audit log, recording refusals in it, checking its chain, and keeping it within its limit.

use std::{borrow::Cow, ops::RangeInclusive};

use fleetbook_model::{
    access::Ability,
    journal::{self, Entry, Facts, Filter, Link, Verification},
    policy::Limits,
    scrub,
    time::Timestamp,
};
use fleetbook_store::StoreError;

use crate::{Caller, Error, Fleet, Page, Veil, Window, draft::Draft};

const AT_ONCE: i64 = 2000;
/// How many entries one page reads, so a page may be short and still have a next.
const SCANNED: usize = 200_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AuditOrder {
    OldestFirst,
    NewestFirst,
}

/// An entry, and the text of it that the chain covers.
pub struct Recorded {
    pub entry: Entry,
    pub text: String,
}

impl Recorded {
    pub(crate) fn read(Link { text, .. }: Link) -> Result<Self, StoreError> {
        Ok(Self { entry: serde_json::from_str(&text).map_err(StoreError::damaged)?, text })
    }

    pub fn veil(&mut self, veil: &Veil) -> Result<(), StoreError> {
        if let Cow::Owned(text) = veil.over(&self.text) {
            *self = Self::read(Link { head: Default::default(), text })?;
        }
        Ok(())
    }
}

impl Fleet {
    pub async fn audit_list(
        &self,
        caller: &Caller,
        filter: &Filter,
        order: AuditOrder,
        window: &Window,
    ) -> Result<Page<Recorded>, Error> {
        self.read(caller, Ability::Oversee)?;
        let (actor, mut items) = (caller.actor(), Vec::new());
        let is_forward = order == AuditOrder::OldestFirst;
        let numbers = match window.start::<i64>()? {
            Some(after) if is_forward => after.saturating_add(1)..i64::MAX,
            before => 0..before.unwrap_or(i64::MAX),
        };
        let mut walk = self.audit_walk(numbers, filter.sought(actor), order).await?;
        let span = walk.left();
        while let Some(links) = walk.next().await? {
            for link in links {
                let (number, it) = (link.head.number, Recorded::read(link)?);
                if filter.matches(&it.entry) && it.entry.facts.is_shown_to(actor) {
                    items.push(it);
                }
                if items.len() >= window.limit {
                    let has_more = span.contains(&(number + if is_forward { 1 } else { -1 }));
                    return Ok(Page { items, next: has_more.then(|| number.to_string()) });
                }
            }
            if walk.count >= SCANNED && !walk.left().is_empty() {
                let last = if is_forward { walk.left().start - 1 } else { walk.left().end };
                return Ok(Page { items, next: Some(last.to_string()) });
            }
        }
        Ok(Page { items, next: None })
    }

    /// The number of the newest entry.
    pub fn audit_end(&self, caller: &Caller) -> Result<i64, Error> {
        Ok(self.read(caller, Ability::Oversee)?.journal.number)
    }

    /// When the entry `number` was written, if it is still kept.
    pub(crate) async fn audit_time(&self, number: i64) -> Result<Option<Timestamp>, StoreError> {
        let link = self.0.reader.read(move |tx| tx.journal(number..=number)).await?.pop();
        Ok(link.and_then(|link| link.at()))
    }

    pub async fn audit_verify(&self, caller: &Caller) -> Result<Verification, Error> {
        let known = self.read(caller, Ability::FleetRead)?.journal.number;
        let span = || self.0.reader.read(|tx| tx.journal_span());
        loop {
            let before = span().await?;
            let verification = self.chain_check(before.clone()).await?.finish(known);
            // What was pruned meanwhile would look missing.
            if verification.fault.is_none() || span().await?.start() == before.start() {
                return Ok(verification);
            }
        }
    }

    async fn chain_check(&self, span: RangeInclusive<i64>) -> Result<Verification, StoreError> {
        let mut verification = Verification::default();
        for first in span.clone().step_by(AT_ONCE as usize) {
            let last = (first + AT_ONCE - 1).min(*span.end());
            let links = self.0.reader.read(move |tx| tx.journal(first..=last)).await?;
            links.iter().for_each(|link| verification.check(link));
        }
        Ok(verification)
    }

    /// Drops the oldest entries, once there are a hundredth more than the limit. Recent ones
    /// stay, so that an agent cannot bury what it did under a flood of messages.
    pub(crate) async fn audit_prune(&self) -> Result<(), Error> {
        let Limits { audit_entries: kept, audit_window, .. } = self.state().policy().limits;
        let (first, last) = self.0.reader.read(|tx| tx.journal_span()).await?.into_inner();
        if last - first < kept + kept / 100 {
            return Ok(());
        }
        for start in (first..=last - kept).step_by(AT_ONCE as usize) {
            let through = (start + AT_ONCE - 1).min(last - kept);
            if self.audit_time(through).await?.is_some_and(|at| self.now().since(at) < audit_window)
            {
                break;
            }
            let prune = self.maintain(move |draft| {
                draft.tx.journal_prune(through);
                let subject = Some(through.to_string());
                Ok(draft.journal(journal::PRUNED, Facts { subject, ..Facts::default() }))
            });
            prune.await?;
        }
        Ok(())
    }

    /// A refused command leaves nothing behind, so its entry is a write of its own.
    pub(crate) async fn refusal_record(
        &self,
        caller: &Caller,
        kind: &'static str,
        cause: &str,
        facts: Facts,
    ) -> Result<(), Error> {
        let (agent, detail) = (caller.actor().agent().cloned(), Some(scrub::excerpt(cause)));
        let facts = Facts { agent, detail, ..facts };
        let record = move |draft: &mut Draft| Ok(draft.journal(kind, facts.clone()));
        self.write(&caller.anew(), Ability::RosterRead, record).await.map(drop)
    }
}
