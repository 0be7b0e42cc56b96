//! Makes the roster and the library agree with the files.

use std::{collections::BTreeMap, sync::Arc};

use fleetbook_formats::folder::{Files, Verdict};
use fleetbook_model::{
    card::HeldCard, declaration::InForce, identity::AgentId, policy::Policy, refusal::Refusal,
    settings::Settings, tools::ServerSource,
};

use super::status::Findings;
use crate::{draft::Draft, state::State};

impl State {
    pub(super) fn in_force(&self) -> InForce<'_> {
        let agents = || self.roster.iter().map(|entry| &entry.agent);
        let declared = agents().filter_map(|agent| agent.declared_card());
        InForce {
            cards: declared.chain(self.library.agents.values().map(|held| &**held)).collect(),
            skills: self.library.skills.values().collect(),
            derived: agents()
                .filter(|agent| agent.origin.is_some())
                .map(|agent| &*agent.id)
                .collect(),
            reserves: Some(Box::new(|id| self.roster.reserves(id))),
            servers: (self.servers.all().values())
                .filter(|entry| entry.server.source == ServerSource::Api)
                .map(|entry| &*entry.server.slug)
                .collect(),
        }
    }
}

impl Draft<'_, '_> {
    pub(crate) fn files_apply(&mut self, files: &Files) -> Result<Findings, Refusal> {
        let before = self.state().clone();
        let Verdict { cards, skills, settings, policy, problems, skipped } =
            files.judge(&before.in_force());
        let is_on_roster =
            |id: &AgentId, held: &HeldCard| !held.is_library() || before.is_active(id);
        let from_files = before.roster.iter().filter_map(|entry| entry.agent.card.as_deref());
        let gone = from_files.filter(|held| held.file.is_some()).map(|held| &held.card.id);
        let gone = gone.filter(|id| !cards.get(*id).is_some_and(|held| is_on_roster(id, held)));
        let mut changes: Vec<_> = gone.map(|id| (id.clone(), None)).collect();
        for (id, held) in cards.iter().filter(|(id, held)| is_on_roster(id, held)) {
            if before.roster.get(id).and_then(|entry| entry.agent.card.as_deref()) != Some(held) {
                changes.push((id.clone(), Some(held.clone())));
            }
        }
        for (id, card) in &changes {
            self.card_declare(id, card.clone())?;
        }

        let shelved = cards.into_iter().filter(|(_, held)| held.is_library());
        let shelved: BTreeMap<_, _> = shelved.map(|(id, held)| (id, Arc::new(held))).collect();
        let changed = changes.len()
            + self.shelf_replace(|library| &mut library.agents, shelved)
            + self.shelf_replace(|library| &mut library.skills, skills);
        let last = (before.revision.is_some() || !files.has_fleet_folder).then(|| before.policy());
        let policy = policy.unwrap_or_else(|| Policy::kept(last));
        let settings = Settings { policy, ..settings.unwrap_or_else(|| before.settings().clone()) };
        self.servers_follow(&settings.servers)?;
        if changed > 0 || before.revision.is_none() || settings != *before.settings() {
            self.revision_add(settings, &changes);
            self.vouched_keys_review(before.settings().sso.as_deref());
        }
        Ok(Findings::new(files.read_count, changed, problems, skipped))
    }
}
