//! Setting and lifting stop switches.

use fleetbook_model::{
    access::{Ability, Actor},
    gate::{Chart, Scope, Switch, SwitchKey},
    identity::AgentId,
    mail::MailRefusal,
    refusal::Refusal,
};
use serde_json::Value;

use crate::{Caller, Error, Fleet, state::State};

impl Fleet {
    /// With a `key`, only the switch that [`Self::switch_lift`] would take it for.
    pub fn switch_list(
        &self,
        caller: &Caller,
        key: Option<&SwitchKey>,
    ) -> Result<Vec<Switch>, Refusal> {
        let (state, actor) = (self.read(caller, Ability::Oversee)?, caller.actor());
        let named = match key {
            Some(key) => Vec::from_iter(state.switch_meant(actor, key)?),
            None => state.switches.0.values().collect(),
        };
        let is_shown = |it: &&Switch| {
            it.key == SwitchKey::FLEET || actor.covers(state.gate().team_under(&it.key))
        };
        Ok(named.into_iter().filter(is_shown).cloned().collect())
    }

    /// A switch that is already set stays as it is, unless this one is stricter.
    pub async fn switch_set(&self, caller: &Caller, body: &Value) -> Result<Switch, Error> {
        caller.actor().require(Ability::Manage)?;
        let switch = Switch::read(body, caller.actor(), self.now())?;
        check_scope(caller, &switch.key)?;
        let set = self.write_revoking(caller, move |draft| {
            let state = draft.state();
            let key = state.switch_key_meant(draft.actor(), &switch.key)?;
            let switch = Switch { key, ..switch.clone() };
            let is_own = draft.actor().covers(state.gate().team_under(&switch.key));
            let set = state.switches.0.get(&switch.key).filter(|_| is_own);
            if let Some(set) = set.cloned() {
                let stricter = switch.over(&set);
                stricter.iter().for_each(|it| draft.switch_put(it.clone()));
                return Ok(stricter.unwrap_or(set));
            }
            if !is_own
                || !state.gate().is_known(&switch.key, state.roster.iter().map(|it| &*it.agent))
            {
                return Err(Refusal::from(MailRefusal::NothingToStop(switch.key.clone())).into());
            }
            if switch.key != SwitchKey::FLEET {
                Refusal::check_limit("switches", state.switches.0.len(), Switch::MAX_COUNT)?;
            }
            draft.switch_put(switch.clone());
            Ok(switch)
        });
        self.with_standings(set.await?).await
    }

    pub async fn switch_lift(&self, caller: &Caller, body: &Value) -> Result<Switch, Error> {
        caller.actor().require(Ability::Manage)?;
        let key = SwitchKey::read(body)?;
        check_scope(caller, &key)?;
        let lift = self.write(caller, Ability::Manage, move |draft| {
            let (state, actor) = (draft.state(), draft.actor());
            let switch = state.switch_meant(actor, &key)?.cloned();
            let switch = switch.filter(|it| actor.covers(state.gate().team_under(&it.key)));
            let switch =
                switch.ok_or_else(|| Refusal::from(MailRefusal::SwitchNotFound(key.clone())))?;
            if !switch.by_team && !actor.covers(None) {
                return Err(Refusal::SwitchOfFleet.into());
            }
            draft.switch_delete(switch.clone());
            Ok(switch)
        });
        self.with_standings(lift.await?).await
    }

    /// The switch holds already, and the next sweep mends the standings if this fails.
    async fn with_standings(&self, switch: Switch) -> Result<Switch, Error> {
        let _ = self.standings_sweep(None).await;
        Ok(switch)
    }
}

/// Any other scope can reach past a team.
fn check_scope(caller: &Caller, key: &SwitchKey) -> Result<(), Refusal> {
    let is_narrow = matches!(key.scope, Scope::Agent | Scope::Team);
    if is_narrow { Ok(()) } else { caller.actor().require(Ability::Administer) }
}

impl State {
    /// A switch is listed under its agent's id, so that always names it.
    fn switch_meant(&self, actor: Actor, key: &SwitchKey) -> Result<Option<&Switch>, Refusal> {
        match self.switches.0.get(key) {
            Some(listed) if actor.covers(self.gate().team_under(key)) => Ok(Some(listed)),
            _ => Ok(self.switches.0.get(&self.switch_key_meant(actor, key)?)),
        }
    }

    fn switch_key_meant(&self, actor: Actor, key: &SwitchKey) -> Result<SwitchKey, Refusal> {
        let target = match key.scope {
            Scope::Agent | Scope::Subtree => self.id_meant(actor, &key.target)?.to_string(),
            _ => key.target.clone(),
        };
        Ok(SwitchKey { scope: key.scope, target })
    }

    /// A contained agent reads nothing, so its streams end too. Its acts still reach the gate, which
    /// records their denial.
    pub fn check_uncontained(&self, actor: Actor, ability: Ability) -> Result<(), Refusal> {
        if self.switches.0.is_empty() || !ability.only_reads() {
            return Ok(());
        }
        let switch = self.own(actor).and_then(|agent| self.gate().containment(agent));
        switch.map_or(Ok(()), |switch| Err(MailRefusal::Stopped(switch.to_string()).into()))
    }

    /// A stopped agent may report and read, but it neither changes the board nor spawns.
    pub fn check_running(&self, id: &AgentId) -> Result<(), Refusal> {
        let switch = self.agent(id).and_then(|agent| self.gate().switch_over(agent));
        switch.map_or(Ok(()), |switch| Err(MailRefusal::Stopped(switch.to_string()).into()))
    }
}
