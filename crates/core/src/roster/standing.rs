//! Disabling an agent, and enabling it again.

use fleetbook_model::{
    access::Ability, agent::Agent, event::EventKind, identity::AgentId, presence::Standing,
    view::Sighting,
};

use crate::{Caller, Error, Fleet, draft::Draft};

impl Fleet {
    /// A disabled agent is neither called nor probed, and may not send or call. Its open calls end.
    pub async fn agent_enable(
        &self,
        caller: &Caller,
        name: String,
        is_enabled: bool,
    ) -> Result<Sighting, Error> {
        let command = move |draft: &mut Draft| {
            let id = AgentId::from(&*name);
            // A disabled agent is listed by its id, so that always enables it.
            let is_listed = draft.seen(&id).is_ok_and(|it| it.agent.standing == Standing::Disabled);
            let meant = match is_enabled && is_listed {
                true => id,
                false => draft.state().id_meant(draft.actor(), &name)?,
            };
            draft.agent_enable(&meant, is_enabled)
        };
        match is_enabled {
            true => self.write(caller, Ability::Manage, command).await,
            false => self.write_revoking(caller, command).await,
        }
    }
}

impl Draft<'_, '_> {
    pub fn agent_enable(&mut self, id: &AgentId, is_enabled: bool) -> Result<Sighting, Error> {
        let mut entry = self.seen(id)?.clone();
        if (entry.agent.standing != Standing::Disabled) != is_enabled {
            let (kind, standing) = match is_enabled {
                true => (EventKind::AgentEnabled, Standing::Active),
                false => (EventKind::AgentDisabled, Standing::Disabled),
            };
            let agent = Agent {
                standing,
                last_seen_at: entry.pulse.last_seen_at(),
                ..Agent::clone(&entry.agent)
            };
            entry = self
                .agent_put(kind, Agent { standing: self.state().gate().standing(&agent), ..agent });
        }
        Ok(self.sighting(&entry))
    }
}
