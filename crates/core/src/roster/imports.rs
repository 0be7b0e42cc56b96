//! Bringing a Veritas registry across, and writing one.

use fleetbook_formats::veritas::registry;
use fleetbook_model::{
    access::Ability,
    agent::Agent,
    discovery::AgentFilter,
    event::EventKind,
    import::{ImportReport, ImportedAgent},
    journal::Facts,
    refusal::Refusal,
};
use serde_json::Value;

use super::{Entry, Pulse};
use crate::{Caller, Error, Fleet, draft::Draft, state::State};

impl Fleet {
    /// Says what [`Self::veritas_import`] would do.
    pub fn veritas_import_plan(
        &self,
        caller: &Caller,
        file: Value,
    ) -> Result<ImportReport, Refusal> {
        let state = self.read(caller, Ability::Administer)?;
        let (agents, warnings) = registry::read(file)?;
        Ok(ImportReport { dry_run: true, warnings, ..state.import_plan(&agents) })
    }

    /// Imports every record that is news, or none.
    pub async fn veritas_import(
        &self,
        caller: &Caller,
        file: Value,
    ) -> Result<ImportReport, Error> {
        caller.actor().require(Ability::Administer)?;
        let (agents, warnings) = registry::read(file)?;
        let import = self.write(caller, Ability::Administer, move |draft| {
            let report = draft.state().import_plan(&agents);
            agents.iter().try_for_each(|imported| draft.agent_import(imported))?;
            let (created, updated) = (report.created.len(), report.updated.len());
            if created + updated > 0 {
                let detail = Some(format!("{created} agents created and {updated} updated"));
                draft.journal("registry.imported", Facts { detail, ..Facts::default() });
            }
            Ok(ImportReport { warnings: warnings.clone(), ..report })
        });
        import.await
    }

    /// Only for an operator, since nobody else sees every session key.
    pub fn veritas_export(&self, caller: &Caller) -> Result<String, Refusal> {
        caller.actor().require(Ability::Administer)?;
        let everyone = self.agent_list(caller, &AgentFilter::default(), None, usize::MAX)?;
        Ok(registry::write(&everyone.sightings, self.now()))
    }
}

fn is_news(imported: &ImportedAgent, entry: &Entry) -> bool {
    entry.agent.is_behind(entry.pulse.last_seen_at(), imported.last_seen_at)
}

impl State {
    fn import_plan(&self, agents: &[ImportedAgent]) -> ImportReport {
        let mut report = ImportReport::default();
        for imported in agents {
            let list = match self.roster.get(&imported.registration.id) {
                None => &mut report.created,
                Some(entry) if is_news(imported, entry) => &mut report.updated,
                Some(_) => &mut report.kept,
            };
            list.push(imported.registration.id.clone());
        }
        report
    }
}

impl Draft<'_, '_> {
    fn agent_import(&mut self, imported: &ImportedAgent) -> Result<(), Refusal> {
        let id = &imported.registration.id;
        let (kind, agent) = match self.state().roster.get(id) {
            None => (EventKind::AgentCreated, self.agent_new(id)?),
            Some(entry) if is_news(imported, entry) => {
                (EventKind::AgentUpdated, Agent::clone(&entry.agent))
            }
            Some(_) => return Ok(()),
        };
        let pulse = Pulse::imported(&self.shared.clocks, imported.last_seen_at);
        self.agent_put_with(kind, imported.over(agent, self.now), pulse);
        Ok(())
    }
}
