//! Gathers an agent's blast radius from the audit log, the inboxes and the board.

use std::{cmp::Reverse, collections::HashSet};

use fleetbook_model::{
    access::{Ability, Actor},
    gate::Chart,
    identity::AgentId,
    mail::Inbox,
    notes::{AccessFilter, Note},
    radius::{Consumer, EffectKind, PartyKind, Radius, Uptake},
    refusal::Refusal,
    time::Timestamp,
};

use super::{AuditOrder, Recorded};
use crate::{Caller, Error, Fleet, state::State};

const FINDINGS_AT_ONCE: i64 = 50_000;
const ROWS_AT_ONCE: i64 = 5000;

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
        name: &str,
        since: Timestamp,
        until: Option<Timestamp>,
    ) -> Result<Radius, Error> {
        let (state, actor) = (&self.read(caller, Ability::Oversee)?, caller.actor());
        let id = state.id_meant(actor, name)?;
        // No other name leads to a removed agent whose id has become another's slug.
        if state.roster.get(&id).is_some_and(|it| *it.agent.slug == *name)
            && state.roster.get(&name.into()).is_none()
            && let Some(former) = self.radius_of(state, actor, name.into(), since, until).await?
        {
            return Ok(former);
        }
        let radius = self.radius_of(state, actor, id.clone(), since, until).await?;
        Ok(radius.ok_or(Refusal::AgentNotFound(id))?)
    }

    async fn radius_of(
        &self,
        state: &State,
        actor: Actor<'_>,
        id: AgentId,
        since: Timestamp,
        until: Option<Timestamp>,
    ) -> Result<Option<Radius>, Error> {
        let seen = state.seen(actor, &id);
        let below = seen.iter().flat_map(|it| state.roster.descendants(&it.agent));
        let others = below.map(|it| it.id.clone()).filter(|it| *it != id);
        let family = [id.clone()].into_iter().chain(others).collect();
        if !actor.covers(None) && seen.is_err() {
            return Ok(None);
        }
        let radius = Radius::new(id, since);
        let mut inquiry = Inquiry { fleet: self, state, actor, family, until, radius };
        inquiry.add_acts().await?;
        inquiry.mark_unread();
        inquiry.add_findings().await?;
        inquiry.add_notes().await?;
        let has_acted = !inquiry.radius.effects.is_empty() || inquiry.radius.refused > 0;
        Ok((seen.is_ok() || has_acted).then(|| inquiry.radius.finished()))
    }
}

impl Inquiry<'_> {
    fn spans(&self, at: Timestamp) -> bool {
        self.radius.since <= at && self.until.is_none_or(|until| at < until)
    }

    async fn add_acts(&mut self) -> Result<(), Error> {
        let sought = self.radius.sought(&self.family, self.until);
        let mut walk = self.fleet.audit_walk(0..i64::MAX, sought, AuditOrder::NewestFirst).await?;
        let oldest = self.fleet.audit_time(walk.left().start).await?;
        self.radius.recorded_from =
            oldest.filter(|at| walk.left().start > 1 && self.radius.since < *at);
        while let Some(links) = walk.next().await? {
            for link in links {
                let Recorded { entry, .. } = Recorded::read(link)?;
                if self.spans(entry.at)
                    && entry.facts.is_shown_to(self.actor)
                    && self.radius.take_entry(entry, &self.family).is_break()
                {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn mark_unread(&mut self) {
        for effect in self.radius.effects.iter_mut().filter(|it| it.kind == EffectKind::Message) {
            let Some(number) = effect.number else { continue };
            for consumer in &mut effect.consumers {
                // What a removed agent left unread has gone to the operators' inbox.
                let inbox = Inbox::of(self.state.agent(&consumer.name.as_str().into()));
                if self.state.post.holds(inbox, number) {
                    consumer.uptake = Uptake::Waiting;
                }
            }
        }
    }

    async fn add_findings(&mut self) -> Result<(), Error> {
        let (reader, since) = (&self.fleet.0.reader, self.radius.since);
        let mut before =
            reader.read(|tx| tx.findings_before(i64::MAX, 1)).await?.pop().map_or(0, |it| it.0 + 1);
        while before > 1 {
            let (rows, family) = (before - FINDINGS_AT_ONCE..before, self.family.clone());
            before = rows.start;
            for finding in
                reader.read(move |tx| tx.findings_by(&family, rows.clone(), since)).await?
            {
                let task = self.state.board.get(&finding.task_id);
                if self.spans(finding.created_at)
                    && self.radius.take_finding(finding, task).is_break()
                {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// A note keeps who has changed it and when it last changed, but not which of them did that.
    async fn add_notes(&mut self) -> Result<(), Error> {
        let (state, now, since) = (self.state, self.fleet.now(), self.radius.since);
        let mut notes: Vec<_> =
            state.notes.all().values().filter(|it| since <= it.updated_at).collect();
        notes.sort_by_key(|it| Reverse(it.updated_at));
        for note in notes {
            let by =
                note.contributors.iter().chain([&note.author]).find(|id| self.family.contains(id));
            let is_before = self.until.is_none_or(|until| note.created_at < until);
            let Some(by) = by.filter(|_| is_before && state.shows(note, self.actor, now)) else {
                continue;
            };
            let readers = self.readers(note).await?;
            if self.radius.take_note(note, by, readers).is_break() {
                break;
            }
        }
        Ok(())
    }

    async fn readers(&self, note: &Note) -> Result<Vec<Consumer>, Error> {
        let (mut before, mut names) = ((i64::MAX, 0), HashSet::new());
        loop {
            let (doc_id, after) = (Some(note.id.clone()), Some(self.radius.since));
            let filter = AccessFilter { agent_id: None, doc_id, after };
            let read =
                self.fleet.0.reader.read(move |tx| tx.accesses(&filter, before, ROWS_AT_ONCE));
            let accesses = read.await?;
            names.extend(accesses.iter().map(|it| it.agent_id.clone()));
            match accesses.get(ROWS_AT_ONCE as usize - 1) {
                Some(last) => before = (last.timestamp.micros(), last.id),
                None => break,
            }
        }
        let kind = |id: &AgentId| self.state.agent(id).map_or(PartyKind::Key, |_| PartyKind::Agent);
        Ok(names.iter().map(|id| Consumer::new(kind(id), id)).collect())
    }
}
