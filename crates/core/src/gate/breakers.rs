//! Follows the audit log and the day's costs, and freezes an agent that trips a breaker.

use std::collections::HashMap;

use fleetbook_model::{
    agent::Agent,
    call::usage::{Spender, Tally},
    gate::{Chart, Scope, Switch, SwitchKey},
    identity::AgentId,
    journal::Facts,
    mail::{Notice, Routing},
    money::Money,
    policy::Meter,
    sieve::Sought,
    time::{Day, Timestamp},
};
use fleetbook_store::tables::StoredCall;
use serde_json::json;

use super::{AuditOrder, Recorded, walk::Walk};
use crate::{Error, Fleet, draft::Draft, state::State, upkeep::Job};

const TRIPPED: &str = "breaker.tripped";
const CALLS_AT_ONCE: usize = 1000;

pub(crate) struct Breakers {
    fleet: Fleet,
    meter: Meter,
    /// The last entry that has been counted.
    counted: i64,
    /// Each agent's cost on that day, when it was last looked at.
    costs: Option<(Day, HashMap<Spender, Money>)>,
    /// Who has tripped one and why, until that is committed.
    tripped: Vec<(AgentId, String)>,
}

impl Breakers {
    pub fn new(fleet: Fleet) -> Self {
        let counted = fleet.state().journal.number;
        Self { fleet, meter: Meter::default(), counted, costs: None, tripped: Vec::new() }
    }

    /// Counts again from what is stored, so that no restart, new leader or edit forgets anything.
    async fn recall(&self, state: &State) -> Result<Meter, Error> {
        let (mut meter, now) = (Meter::new(&state.policy().breakers), self.fleet.now());
        // An agent that was resumed started from nothing.
        let mut trips = HashMap::<AgentId, Timestamp>::new();
        // Who answered for each instance and sub-agent, which may be gone by now.
        let mut owners = HashMap::<AgentId, AgentId>::new();
        let numbers = 0..state.journal.number + 1;
        let mut walk =
            self.fleet.audit_walk(numbers, Sought::default(), AuditOrder::NewestFirst).await?;
        'log: while let Some(links) = walk.next().await? {
            // An entry that was tampered with must not keep the breakers from working.
            for Recorded { entry, .. } in links.into_iter().flat_map(Recorded::read) {
                if !meter.reaches(entry.at, now) {
                    break 'log;
                }
                if let Facts { agent: Some(agent), owner: Some(owner), .. } = &entry.facts {
                    owners.entry(agent.clone()).or_insert_with(|| owner.clone());
                }
                let owner = charged(&entry.facts).and_then(|id| state.answerable(id));
                let Some(owner) = owner.filter(|it| !trips.contains_key(&it.id)) else { continue };
                if entry.kind == TRIPPED {
                    trips.insert(owner.id.clone(), entry.at);
                }
                meter.recall_entry(&owner.id, &entry);
            }
        }
        let mut before = meter.counts_money().then_some(state.journal.number + 1);
        while let Some(number) = before {
            let read =
                self.fleet.0.reader.read(move |tx| tx.calls_before(None, number, CALLS_AT_ONCE));
            let calls = read.await?;
            before = calls
                .last()
                .filter(|it| meter.reaches(it.call.at, now))
                .map(|it| it.call.id.number());
            // One that ends after `state` is counted as it ends.
            for StoredCall { call, outcome } in
                calls.iter().filter(|it| state.calls.get(it.call.id).is_none())
            {
                let owner = state.answerable(owners.get(&call.agent).unwrap_or(&call.agent));
                let (Some(outcome), Some(owner)) = (outcome, owner) else { continue };
                if let Some(cost) = Tally::of_call(call, outcome).cost_usd
                    && trips.get(&owner.id).is_none_or(|at| *at < outcome.at)
                {
                    meter.recall_spending(&owner.id, cost, outcome.at);
                }
            }
        }
        Ok(meter.recalled())
    }

    async fn count_acts(&mut self, state: &State) -> Result<(), Error> {
        let numbers = self.counted + 1..state.journal.number + 1;
        let mut walk = Walk::new(&self.fleet, numbers, Sought::default(), AuditOrder::OldestFirst);
        while let Some(links) = walk.next().await? {
            for link in links {
                self.counted = link.head.number;
                let Recorded { entry, .. } = Recorded::read(link)?;
                let Some(owner) = charged(&entry.facts).and_then(|id| state.watched(id)) else {
                    continue;
                };
                let why = self.meter.count_entry(&owner.id, &entry);
                self.tripped.extend(why.map(|why| (owner.id.clone(), why)));
            }
        }
        Ok(())
    }

    fn count_costs(&mut self, state: &State) {
        let (today, now) = (state.calls.day, self.fleet.now());
        let is_first = self.costs.is_none();
        self.costs.take_if(|(day, _)| *day != today);
        let (_, known) = self.costs.get_or_insert_with(|| (today, HashMap::new()));
        let risen = state.calls.tallies.select(|spender, tally| {
            let cost = tally.cost_usd.filter(|it| known.get(spender) != Some(it))?;
            Some((spender.clone(), cost))
        });
        for (spender, cost) in risen {
            let before = known.insert(spender.clone(), cost).unwrap_or_default();
            let Some(owner) = state.watched(&spender.agent).filter(|_| !is_first) else { continue };
            let more = Money::from_micros(cost.micros().saturating_sub(before.micros()));
            let why = self.meter.count_spending(&owner.id, more, now);
            self.tripped.extend(why.map(|why| (owner.id.clone(), why)));
        }
    }
}

impl Job for Breakers {
    async fn tick(&mut self) -> Result<(), Error> {
        let state = self.fleet.state();
        let breakers = &state.policy().breakers;
        if breakers.is_empty() {
            (self.meter, self.counted) = (Meter::default(), state.journal.number);
        } else {
            // A restore takes the log back.
            if !self.meter.is_of(breakers) || self.counted > state.journal.number {
                self.meter = self.recall(&state).await?;
                (self.counted, self.costs) = (state.journal.number, None);
            }
            self.meter.slide(self.fleet.now());
            self.count_costs(&state);
        }
        if self.counted < state.journal.number {
            self.count_acts(&state).await?;
        }
        if !self.tripped.is_empty() {
            let trip = |draft: &mut Draft, (id, why): &(AgentId, String)| {
                draft.trip(id, why);
                Ok(())
            };
            self.fleet.maintain_each(self.tripped.clone(), 100, trip).await?;
            // Once it is resumed it starts from nothing, whatever it did before the freeze took hold.
            self.tripped.drain(..).for_each(|(id, _)| self.meter.forget(&id));
            self.fleet.standings_sweep(None).await?;
        }
        Ok(())
    }
}

/// Whom an entry counts against.
fn charged(facts: &Facts) -> Option<&AgentId> {
    facts.owner.as_ref().or(facts.agent.as_ref())
}

impl State {
    fn answerable(&self, id: &AgentId) -> Option<&Agent> {
        Some(self.gate().chart.owner(self.agent(id)?))
    }

    /// Who answers for `id`, unless it is stopped already.
    fn watched(&self, id: &AgentId) -> Option<&Agent> {
        self.answerable(id).filter(|it| self.gate().switch_over(it).is_none())
    }
}

impl Draft<'_, '_> {
    fn trip(&mut self, id: &AgentId, why: &str) {
        let state = self.state().clone();
        let Some(agent) = state.watched(id) else { return };
        self.switch_put(Switch {
            key: SwitchKey { scope: Scope::Agent, target: id.to_string() },
            reason: Some(why.to_owned()),
            since: None,
            by: "fleetbook".to_owned(),
            by_team: false,
            at: self.now,
        });
        let text = format!("`{id}` is frozen, since {why}.");
        self.notify(
            Notice::new(TRIPPED, json!({ "text": text, "subject": id })),
            &Routing { has_human: true, ..state.gate().watchers(agent) },
            Facts { agent: Some(id.clone()), ..Facts::default() },
        );
    }
}
