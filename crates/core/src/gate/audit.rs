//! Reading the audit log, checking its chain, and keeping it within its limit.

use fleetbook_model::{
    access::Ability,
    journal::{self, Entry, Facts, Filter, Link, Verification},
    policy::Limits,
};
use fleetbook_store::StoreError;

use crate::{Caller, Error, Fleet, Page, Window};

const AT_ONCE: i64 = 2000;
/// How many entries one page looks through. The log has no index but its order, which keeps
/// writing it cheap, so a page may be short and still have a next.
const SCANNED: i64 = 200_000;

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
    pub(super) fn read(Link { text, .. }: Link) -> Result<Self, StoreError> {
        Ok(Self { entry: serde_json::from_str(&text).map_err(StoreError::damaged)?, text })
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
        self.read(caller, Ability::FleetRead)?;
        let (mut first, mut last) = self.0.reader.read(|tx| tx.journal_span()).await?.into_inner();
        match (window.start::<i64>()?, order) {
            (Some(after), AuditOrder::OldestFirst) => first = first.max(after.saturating_add(1)),
            (Some(before), AuditOrder::NewestFirst) => last = last.min(before.saturating_sub(1)),
            (None, _) => {}
        }
        let (needles, mut items, mut scanned) = (filter.needles(), Vec::new(), 0);
        while first <= last {
            let step = (scanned + window.limit as i64).clamp(1, AT_ONCE) - 1;
            let numbers = match order {
                AuditOrder::OldestFirst => first..=last.min(first + step),
                AuditOrder::NewestFirst => first.max(last - step)..=last,
            };
            match order {
                AuditOrder::OldestFirst => first = numbers.end() + 1,
                AuditOrder::NewestFirst => last = numbers.start() - 1,
            }
            let mut links = self.0.reader.read(move |tx| tx.journal(numbers.clone())).await?;
            if order == AuditOrder::NewestFirst {
                links.reverse();
            }
            let mut links = links.into_iter().peekable();
            while let Some(link) = links.next() {
                let number = link.head.number;
                if needles.iter().all(|needle| link.text.contains(needle)) {
                    items
                        .extend(Some(Recorded::read(link)?).filter(|it| filter.matches(&it.entry)));
                }
                scanned += 1;
                if items.len() >= window.limit || scanned >= SCANNED {
                    let has_more = links.peek().is_some() || first <= last;
                    return Ok(Page { items, next: has_more.then(|| number.to_string()) });
                }
            }
        }
        Ok(Page { items, next: None })
    }

    pub async fn audit_verify(&self, caller: &Caller) -> Result<Verification, Error> {
        let _unpruned = self.0.journal_start.read().await;
        let known = self.read(caller, Ability::FleetRead)?.journal.number;
        let span = self.0.reader.read(|tx| tx.journal_span()).await?;
        let mut verification = Verification::default();
        for first in span.clone().step_by(AT_ONCE as usize) {
            let last = (first + AT_ONCE - 1).min(*span.end());
            let links = self.0.reader.read(move |tx| tx.journal(first..=last)).await?;
            links.iter().for_each(|link| verification.check(link));
        }
        Ok(verification.finish(known))
    }

    /// Drops the oldest entries, once there are a hundredth more than the limit. Recent ones
    /// stay, so that an agent cannot bury what it did under a flood of messages.
    pub(crate) async fn audit_prune(&self) -> Result<(), Error> {
        let Ok(_pruning) = self.0.journal_start.try_write() else { return Ok(()) };
        let Limits { audit_entries: kept, audit_window, .. } = self.state().policy().limits;
        let (first, last) = self.0.reader.read(|tx| tx.journal_span()).await?.into_inner();
        if last - first < kept + kept / 100 {
            return Ok(());
        }
        for start in (first..=last - kept).step_by(AT_ONCE as usize) {
            let through = (start + AT_ONCE - 1).min(last - kept);
            let newest = self.0.reader.read(move |tx| tx.journal(through..=through)).await?.pop();
            let newest = newest.map(Recorded::read).transpose()?;
            if newest.is_some_and(|newest| self.now().since(newest.entry.at) < audit_window) {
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
}
