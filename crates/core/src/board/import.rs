//! Bringing another board across, all or nothing.

use std::{collections::HashSet, sync::Arc};

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    board::{
        Edge, Entry, FindingPlace,
        import::{BoardAgent, BoardImport, BoardImportReport},
    },
    event::{BoardChange, EventKind},
    notes::{AccessFilter, Note, Owner},
    refusal::Refusal,
};
use fleetbook_store::tables::FindingKey;

use crate::{Caller, Error, Fleet, draft::Draft, roster::Pulse};

impl Fleet {
    /// Takes what is new, or newer than ours, so an import can be repeated.
    pub async fn board_import(
        &self,
        caller: &Caller,
        mut import: BoardImport,
        is_dry_run: bool,
    ) -> Result<BoardImportReport, Error> {
        caller.actor().require(Ability::Administer)?;
        import.check()?;
        // Findings are compared a task at a time, and their index then grows at one end only.
        import.findings.sort_by(|left, right| left.task_id.cmp(&right.task_id));
        let work = self.write(caller, Ability::Administer, move |draft| {
            let before = draft.state().clone();
            let mut report = BoardImportReport { dry_run: is_dry_run, ..Default::default() };
            for agent in &import.agents {
                report.agents += usize::from(draft.board_agent_import(agent)?);
            }
            draft.tasks_import(&import, &mut report)?;
            draft.notes_import(&import, &mut report)?;
            draft.findings_import(&import, &mut report)?;
            if is_dry_run {
                draft.undo(before);
            } else if report.has_news() {
                draft.board_record(
                    EventKind::BoardImported,
                    String::new(),
                    BoardChange::by(&draft.actor().name().into()),
                );
            }
            Ok(report)
        });
        work.await
    }
}

impl Draft<'_, '_> {
    fn board_agent_import(&mut self, imported: &BoardAgent) -> Result<bool, Refusal> {
        let (kind, mut agent) = match self.state().roster.get(&imported.id) {
            None => (EventKind::AgentCreated, self.agent_new(&imported.id)?),
            Some(own)
                if own.agent.merged_into.is_none()
                    && own.agent.is_behind(own.pulse.last_seen_at(), imported.last_seen_at) =>
            {
                (EventKind::AgentUpdated, Agent::clone(&own.agent))
            }
            Some(_) => return Ok(false),
        };
        agent.import(imported, self.now);
        self.agent_put_with(
            kind,
            agent,
            Pulse::imported(&self.shared.clocks, imported.last_seen_at),
        );
        Ok(true)
    }

    /// A task's edges and claims come with it, so what was deleted or released here stays so.
    fn tasks_import(
        &mut self,
        import: &BoardImport,
        report: &mut BoardImportReport,
    ) -> Result<(), Refusal> {
        let before = self.state().board.clone();
        for task in &import.tasks {
            let entry = self.state().board.with_imported_task(task)?;
            report.tasks += self.store_counted(entry);
        }
        let after = self.state().board.clone();
        let is_news = |id| {
            before.get(id).map(|it| it.task.updated_at)
                != after.get(id).map(|it| it.task.updated_at)
        };
        let mut passed_over = 0;
        for edge in &import.edges {
            let Edge { from_task_id: from, to_task_id: to, kind, .. } = edge;
            match self.state().board.with_imported_edge(edge) {
                Ok(entry) if is_news(from) || is_news(to) => {
                    report.edges += self.store_counted(entry)
                }
                Ok(entry) => passed_over += usize::from(entry.is_some()),
                Err(cause) => report
                    .warnings
                    .push(format!("The `{kind}` edge from {from} to {to} was left out: {cause}")),
            }
        }
        for claim in &import.claims {
            match self.state().board.with_imported_claim(claim, self.fence(), self.now) {
                Ok(entry) if is_news(&claim.task_id) => report.claims += self.store_counted(entry),
                Ok(entry) => {
                    passed_over += usize::from(entry.is_some() && self.now < claim.expires_at)
                }
                Err(cause) => report
                    .warnings
                    .push(format!("A claim of `{}` was left out: {cause}", claim.agent)),
            }
        }
        if passed_over > 0 {
            report.warnings.push(format!(
                "Edges and live claims left out, because their tasks are no newer than ours and \
                 they may have been removed here: {passed_over}."
            ));
        }
        Ok(())
    }

    fn store_counted(&mut self, entry: Option<Entry>) -> usize {
        entry.map(|entry| self.task_store(entry)).into_iter().count()
    }

    /// There may be millions, so they are not held back, and nothing may be refused after them.
    fn findings_import(
        &mut self,
        import: &BoardImport,
        report: &mut BoardImportReport,
    ) -> Result<(), Error> {
        for findings in import.findings.chunk_by(|left, right| left.task_id == right.task_id) {
            let key = FindingKey::Task(findings[0].task_id.to_string());
            let own = self.tx.findings(&key, FindingPlace(-1, 0), i64::MAX)?;
            let mut ids: HashSet<_> = own.iter().map(|(_, own)| &own.id).collect();
            for finding in findings.iter().filter(|finding| ids.insert(&finding.id)) {
                self.tx.finding_insert(finding);
                report.findings += 1;
            }
            if report.dry_run { self.tx.discard() } else { self.tx.spill()? }
        }
        Ok(())
    }

    /// A private note keeps its owner. A new one's author joins the roster if need be, so that it has one.
    fn imported_owner(
        &mut self,
        note: &Note,
        report: &mut BoardImportReport,
    ) -> Result<Owner, Refusal> {
        let own = self.state().notes.get(&note.id);
        if let Some(own) = own.filter(|own| own.is_private() && own.author == note.author) {
            return Ok(own.owner);
        }
        if note.is_private() && self.state().roster.get(&note.author).is_none() {
            let author = self.agent_new(&note.author)?;
            self.agent_put(EventKind::AgentCreated, author);
            report.agents += 1;
        }
        Ok(Owner::of(self.state().roster.get(&note.author).map(|entry| &*entry.agent)))
    }

    fn notes_import(
        &mut self,
        import: &BoardImport,
        report: &mut BoardImportReport,
    ) -> Result<(), Error> {
        for note in &import.notes {
            if self.state().notes.get(&note.id).is_none_or(|own| own.updated_at < note.updated_at) {
                let owner = self.imported_owner(note, report)?;
                self.note_store(Arc::new(Note { owner, ..note.clone() }));
                report.notes += 1;
            }
        }
        for edge in &import.note_edges {
            let own =
                self.tx.note_edge([&edge.from_id, &edge.to_id, &edge.kind, &edge.namespace])?;
            if own.is_none_or(|own| own.updated_at < edge.updated_at) {
                self.tx.note_edge_put(edge);
                report.note_edges += 1;
            }
        }
        // The reader is left out of the comparison, since a merge may have changed it.
        let mut known = HashSet::new();
        for note in import.accesses.iter().map(|access| &access.doc_id).collect::<HashSet<_>>() {
            let own = self.tx.accesses(
                &AccessFilter { doc_id: Some(note.clone()), ..AccessFilter::default() },
                (i64::MAX, 0),
                i64::MAX,
            )?;
            known.extend(own.into_iter().map(|own| (note, own.timestamp, own.operation)));
        }
        for access in import
            .accesses
            .iter()
            .filter(|it| !known.contains(&(&it.doc_id, it.timestamp, it.operation)))
        {
            self.tx.access_insert(access);
            report.accesses += 1;
        }
        Ok(())
    }
}
