//! Makes each agent's standing show what the switches say. The gate asks the switches themselves, so
//! it never waits for this.

use std::sync::Arc;

use fleetbook_model::{agent::Agent, event::EventKind};
use imbl::ordmap::DiffItem;

use crate::{
    Error, Fleet,
    roster::{Entry, Few},
    state::State,
};

const AT_ONCE: usize = 1000;

impl Fleet {
    /// Returns the state that it has swept, from which the next sweep can go on.
    pub(crate) async fn standings_sweep(&self, swept: Option<&State>) -> Result<Arc<State>, Error> {
        let state = self.state();
        let entries = match state.switches.0.is_empty() {
            true => Vec::from_iter(state.roster.few(Few::Frozen)),
            false => (swept.and_then(|swept| state.changed_alone(swept)))
                .unwrap_or_else(|| Vec::from_iter(state.roster.iter())),
        };
        let agents = entries.into_iter().map(|entry| &entry.agent);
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
        mend.await.map(|()| state)
    }
}

impl State {
    /// The agents that have changed since `old`, unless a change could bear on others' standing too.
    fn changed_alone<'a>(&'a self, old: &'a Self) -> Option<Vec<&'a Entry>> {
        if !self.switches.is(&old.switches) || self.revision_number() != old.revision_number() {
            return None;
        }
        let alone = |change| match change {
            DiffItem::<_, Entry>::Add(_, new) => new.agent.declared_card().is_none().then_some(new),
            DiffItem::Update { old: (_, old), new: (_, new) } => (old.agent.uuid == new.agent.uuid
                && old.agent.has_card_of(&new.agent))
            .then_some(new),
            DiffItem::Remove(..) => None,
        };
        old.roster.entries().diff(self.roster.entries()).map(alone).collect()
    }
}
