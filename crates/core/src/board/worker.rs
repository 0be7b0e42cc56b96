//! Who a write to the board is by.

use fleetbook_model::{
    access::{Ability, Role},
    identity::AgentId,
    refusal::Refusal,
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Caller, Error, Fleet, draft::Draft, state::State};

/// A caller, and the agent that it acts as. Only [`Fleet::worker`] makes one.
#[derive(Clone)]
pub struct Worker {
    pub(super) caller: Caller,
    pub(super) id: AgentId,
    /// False for an operator who acts under its key's name, and is on no roster.
    pub(super) is_agent: bool,
}

impl Worker {
    pub fn id(&self) -> &AgentId {
        &self.id
    }

    /// Its agent may have been merged into another while it waited.
    pub(super) fn id_in(&self, state: &State) -> AgentId {
        let is_named = self.is_agent && self.caller.actor().agent().is_none();
        if is_named { state.successor(&self.id) } else { &self.id }.clone()
    }

    pub(super) fn require_agent(&self) -> Result<(), Refusal> {
        if self.is_agent { Ok(()) } else { Err(Refusal::invalid("agent", "is required")) }
    }
}

impl Fleet {
    /// An `agent` key acts as its own agent, whichever is `named`. Other keys act as the one that
    /// they name, or as the one that it was merged into.
    pub fn worker(&self, caller: &Caller, named: Option<AgentId>) -> Result<Worker, Refusal> {
        let (state, actor) = (self.read(caller, Ability::BoardUse)?, caller.actor());
        let (id, is_agent) = match (actor.agent(), named) {
            (Some(own), _) => (own.clone(), true),
            (None, Some(named)) => (state.successor(&named).clone(), true),
            (None, None) if actor.role() == Role::Operator => (actor.name().into(), false),
            (None, None) => return Err(Refusal::invalid("agent", "is required")),
        };
        if !is_agent && state.roster.get(&id).is_some_and(|it| !actor.covers(it.agent.team())) {
            return Err(Refusal::NameReserved(id.to_string()));
        }
        if is_agent && state.speak_for(actor, &id, false, self.now())?.is_none() {
            id.check_length()?;
        }
        Ok(Worker { caller: caller.clone(), id, is_agent })
    }

    /// Commits a worker's command. Even one that is refused shows that its agent is there.
    pub(super) async fn work<T>(
        &self,
        worker: &Worker,
        command: impl Fn(&mut Draft, &AgentId) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
    {
        let own = worker.clone();
        let done = self.write(&worker.caller, Ability::BoardUse, move |draft| {
            let id = own.id_in(draft.state());
            if own.is_agent {
                draft.touch(&id)?;
                draft.state().check_running(&id)?;
            }
            command(draft, &id)
        });
        let done = done.await;
        if let Err(Error::Refused(_)) = done {
            self.touch(worker).await?;
        }
        done
    }

    /// Counts a sign of life from a worker that has nothing to write.
    pub(super) async fn touch(&self, worker: &Worker) -> Result<(), Error> {
        let (state, now) = (self.read(&worker.caller, Ability::BoardUse)?, self.now());
        if !worker.is_agent {
            return Ok(());
        }
        let entry = state.speak_for(worker.caller.actor(), &worker.id_in(&state), false, now)?;
        let shared = &self.0.shared;
        let is_heard = entry.is_some_and(|entry| {
            entry.agent.after_write(now).is_none()
                && entry.pulse.renew(&shared.clocks, shared.timeout_of(&state, &entry.agent), now)
        });
        if !is_heard {
            let own = worker.clone();
            let touch = move |draft: &mut Draft| Ok(draft.touch(&own.id_in(draft.state()))?);
            self.write(&worker.caller.anew(), Ability::BoardUse, touch).await?;
        }
        Ok(())
    }
}

impl State {
    /// The agent that `id` was merged into, or else `id` itself.
    pub(super) fn successor<'a>(&'a self, id: &'a AgentId) -> &'a AgentId {
        let next = |id: &&AgentId| {
            Some(&self.roster.get(self.roster.get(id)?.agent.merged_into.as_ref()?)?.agent.id)
        };
        // An agent is only merged into one that is not merged itself, so there is no cycle.
        std::iter::successors(Some(id), next).last().unwrap_or(id)
    }
}
