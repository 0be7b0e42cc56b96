//! Setting and lifting stop switches.

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    event::EventKind,
    gate::{Chart, Switch, SwitchKey},
    identity::AgentId,
    mail::MailRefusal,
    refusal::Refusal,
};
use serde_json::Value;

use crate::{Caller, Error, Fleet, state::State};

const AT_ONCE: usize = 1000;

impl Fleet {
    pub fn switch_list(&self, caller: &Caller) -> Result<Vec<Switch>, Refusal> {
        Ok(self.read(caller, Ability::FleetRead)?.switches.0.values().cloned().collect())
    }

    /// A switch that is already set stays as it is.
    pub async fn switch_set(&self, caller: &Caller, body: &Value) -> Result<Switch, Error> {
        caller.actor().require(Ability::Administer)?;
        let switch = Switch::read(body, caller.actor().name(), self.now())?;
        let set = self.write(caller, Ability::Administer, move |draft| {
            let state = draft.state();
            if let Some(set) = state.switches.0.get(&switch.key) {
                return Ok(set.clone());
            }
            if !state.gate().is_known(&switch.key, state.roster.iter().map(|it| &*it.agent)) {
                return Err(Refusal::from(MailRefusal::NothingToStop(switch.key.clone())).into());
            }
            if state.switches.0.len() >= Switch::MAX_COUNT && switch.key != SwitchKey::FLEET {
                return Err(
                    Refusal::LimitReached { what: "switches", limit: Switch::MAX_COUNT }.into()
                );
            }
            draft.switch_put(switch.clone());
            Ok(switch.clone())
        });
        self.with_standings(set.await?).await
    }

    pub async fn switch_lift(&self, caller: &Caller, body: &Value) -> Result<Switch, Error> {
        caller.actor().require(Ability::Administer)?;
        let key = SwitchKey::read(body)?;
        let lift = self.write(caller, Ability::Administer, move |draft| {
            let switch = draft.state().switches.0.get(&key).cloned();
            let switch =
                switch.ok_or_else(|| Refusal::from(MailRefusal::SwitchNotFound(key.clone())))?;
            draft.switch_delete(switch.clone());
            Ok(switch)
        });
        self.with_standings(lift.await?).await
    }

    /// The switch holds already, and the next sweep mends the standings if this fails.
    async fn with_standings(&self, switch: Switch) -> Result<Switch, Error> {
        let _ = self.standings_sweep().await;
        Ok(switch)
    }

    /// Makes each agent's standing show what the switches say. The gate asks the switches
    /// themselves, so it never waits for this.
    pub(crate) async fn standings_sweep(&self) -> Result<(), Error> {
        let state = self.state();
        let agents = state.roster.iter().map(|entry| &entry.agent);
        let stale =
            agents.filter(|it| state.gate().standing(it) != it.standing).map(|it| it.number);
        let mend = self.maintain_each(stale.collect(), AT_ONCE, |draft, number| {
            let Some(entry) = draft.state().roster.at(*number) else { return Ok(()) };
            let (standing, last_seen_at) =
                (draft.state().gate().standing(&entry.agent), entry.pulse.last_seen_at());
            if standing != entry.agent.standing {
                let agent = Agent { standing, last_seen_at, ..Agent::clone(&entry.agent) };
                draft.agent_put(EventKind::AgentUpdated, agent);
            }
            Ok(())
        });
        mend.await
    }
}

impl State {
    /// A stopped agent may report and read, but it neither changes the board nor spawns.
    pub fn check_running(&self, id: &AgentId) -> Result<(), Refusal> {
        let switch = self.agent(id).and_then(|agent| self.gate().switch_over(agent));
        switch.map_or(Ok(()), |switch| Err(MailRefusal::Stopped(switch.to_string()).into()))
    }
}
