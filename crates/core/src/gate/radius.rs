//! Gathers an agent's blast radius from the audit log, the inboxes and the board.

use std::collections::{HashMap, HashSet};

use fleetbook_model::{
    access::{Ability, Actor},
    gate::Chart,
    identity::AgentId,
    mail::Inbox,
    notes::AccessFilter,
    radius::{Consumer, EffectKind, PartyKind, Radius, Uptake},
    time::Timestamp,
};

use super::{AuditOrder, Recorded};
use crate::{Caller, Error, Fleet, state::State};

const FINDINGS_AT_ONCE: i64 = 50_000;

/// One question about one agent.
struct Inquiry<'a> {
    fleet: &'a Fleet,
    state: &'a State,
    actor: Actor<'a>,
    /// The agent, its instances and its sub-agents.
    family: Vec<AgentId>,
    until: Option<Timestamp>,
    radius: Radius,
}

impl Fleet {
    /// It works for an agent that has been removed, too, unless the caller is confined to teams.
    pub async fn blast_radius(
        &self,
        caller: &Caller,
        id: AgentId,
        since: Timestamp,
        until: Option<Timestamp>,
    ) -> Result<Radius, Error> {
        let (state, actor) = (&self.read(caller, Ability::Oversee)?, caller.actor());
        let seen = state.seen(actor, &id);
        let below = seen.iter().flat_map(|it| state.roster.descendants(&it.agent));
        let others = below.map(|it| it.id.clone()).filter(|it| *it != id);
        let family = [id.clone()].into_iter().chain(others).collect();
        if !actor.covers(None) {
            seen.clone()?;
        }
        let radius = Radius::new(id, since);
        let mut inquiry = Inquiry { fleet: self, state, actor, family, until, radius };
        inquiry.add_acts().await?;
        inquiry.mark_unread().await?;
        inquiry.add_findings().await?;
        inquiry.add_notes().await?;
        if inquiry.radius.effects.is_empty() && inquiry.radius.refused == 0 {
            seen?;
        }
        Ok(inquiry.radius.finished())
    }
}

impl Inquiry<'_> {
    fn spans(&self, at: Timestamp) -> bool {
        self.radius.since <= at && self.until.is_none_or(|until| at < until)
    }

    async fn add_acts(&mut self) -> Result<(), Error> {
        let sought = self.radius.sought(&self.family, self.until);
        let mut walk = self.fleet.audit_walk(sought, AuditOrder::NewestFirst).await?;
        let oldest = self.fleet.audit_time(walk.left.start).await?;
        self.radius.recorded_from =
            oldest.filter(|at| walk.left.start > 1 && self.radius.since < *at);
        while let Some(links) = walk.next().await? {
            for link in links {
                let Recorded { entry, .. } = Recorded::read(link)?;
                if self.spans(entry.at) && entry.facts.is_shown_to(self.actor) {
                    self.radius.take_entry(entry, &self.family);
                }
                if self.radius.effects.len() > Radius::MAX_EFFECTS {
                    self.radius.effects.pop();
                    self.radius.is_partial = true;
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    async fn mark_unread(&mut self) -> Result<(), Error> {
        let mut waiting: HashMap<Inbox, HashSet<i64>> = HashMap::new();
        for effect in self.radius.effects.iter_mut().filter(|it| it.kind == EffectKind::Message) {
            for consumer in &mut effect.consumers {
                let inbox = Inbox::of(self.state.agent(&consumer.name.as_str().into()));
                if self.state.post.count(inbox) > 0 && !waiting.contains_key(&inbox) {
                    let read =
                        self.fleet.0.reader.read(move |tx| tx.deliveries(inbox, 0, i64::MAX));
                    waiting.insert(inbox, read.await?.into_iter().map(|it| it.0).collect());
                }
                if waiting.get(&inbox).zip(effect.number).is_some_and(|(all, it)| all.contains(&it))
                {
                    consumer.uptake = Uptake::Waiting;
                }
            }
        }
        Ok(())
    }

    async fn add_findings(&mut self) -> Result<(), Error> {
        let (reader, since, mut count) = (&self.fleet.0.reader, self.radius.since, 0);
        let mut before =
            reader.read(|tx| tx.findings_before(i64::MAX, 1)).await?.pop().map_or(0, |it| it.0 + 1);
        while before > 1 {
            let (rows, family) = (before - FINDINGS_AT_ONCE..before, self.family.clone());
            before = rows.start;
            for finding in
                reader.read(move |tx| tx.findings_by(&family, rows.clone(), since)).await?
            {
                if !self.spans(finding.created_at) {
                    continue;
                }
                if count == Radius::MAX_EFFECTS {
                    self.radius.is_partial = true;
                    return Ok(());
                }
                let task = self.state.board.get(&finding.task_id);
                self.radius.take_finding(finding, task);
                count += 1;
            }
        }
        Ok(())
    }

    /// A note keeps who has changed it and when it last changed, but not which of them did that.
    async fn add_notes(&mut self) -> Result<(), Error> {
        let (state, now, since) = (self.state, self.fleet.now(), self.radius.since);
        let mut count = 0;
        for note in state.notes.all().values().filter(|it| since <= it.updated_at) {
            let by =
                note.contributors.iter().chain([&note.author]).find(|id| self.family.contains(id));
            let is_before = self.until.is_none_or(|until| note.created_at < until);
            let Some(by) = by.filter(|_| is_before && state.shows(note, self.actor, now)) else {
                continue;
            };
            if count == Radius::MAX_EFFECTS {
                self.radius.is_partial = true;
                break;
            }
            let filter =
                AccessFilter { agent_id: None, doc_id: Some(note.id.clone()), after: Some(since) };
            let read =
                self.fleet.0.reader.read(move |tx| tx.accesses(&filter, (i64::MAX, 0), i64::MAX));
            let readers = read.await?.into_iter().map(|access| {
                let is_agent = state.agent(&access.agent_id).is_some();
                Consumer::new(
                    if is_agent { PartyKind::Agent } else { PartyKind::Key },
                    &access.agent_id,
                )
            });
            self.radius.take_note(note, by, readers.collect());
            count += 1;
        }
        Ok(())
    }
}
