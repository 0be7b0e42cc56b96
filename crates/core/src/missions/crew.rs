//! Who does what in a mission.

use std::{iter, sync::Arc};

use fleetbook_model::{
    agent::Agent,
    card::{CardSource, HeldCard},
    fiche::Duties,
    identity::AgentId,
    mission::{Mission, MissionTask, Seat, Stage},
};

use crate::state::State;

/// How many fiches may extend one another. It also ends a cycle.
const MAX_BASES: usize = 8;

impl State {
    /// An agent on the roster or in the library that can be called. One that a scanned folder only
    /// describes is no member, unless an overlay vouches for it.
    pub(super) fn member(&self, id: &AgentId) -> Option<Arc<Agent>> {
        let on_roster =
            self.roster.get(id).map(|it| Arc::clone(&it.agent)).filter(|it| it.card.is_some());
        let agent =
            on_roster.or_else(|| Some(Agent::dormant(self.library.agents.get(id)?).into()))?;
        (agent.is_callable() && agent.declared_card().is_some_and(HeldCard::is_vouched_for))
            .then_some(agent)
    }

    /// The card of `id`, and each that the one before extends.
    pub fn cards_of<'a>(&'a self, id: &AgentId) -> impl Iterator<Item = &'a HeldCard> + use<'a> {
        let card = move |id: &AgentId| {
            let on_roster = self.roster.get(id).and_then(|it| it.agent.card.as_deref());
            on_roster.or_else(|| self.library.agents.get(id).map(|it| &**it))
        };
        // What is only scanned can neither borrow a fleet's prompt nor lend one.
        let base = move |held: &&HeldCard| {
            card(&Duties::base(&held.card)?).filter(|base| {
                (base.source == CardSource::Scan) == (held.source == CardSource::Scan)
            })
        };
        iter::successors(card(id), base).take(MAX_BASES)
    }

    pub(super) fn duties(&self, id: &AgentId) -> Duties {
        Duties::of(self.cards_of(id).map(|held| &*held.card))
    }

    /// Whether `id` fills `seat`, or extends the one that does.
    pub(super) fn can_fill(&self, id: &AgentId, seat: Seat) -> bool {
        let usual = self.settings().missions.seat(seat);
        self.member(id).is_some_and(|it| it.is_of_tier_a())
            && self.cards_of(id).any(|it| it.card.id == usual)
    }

    /// A lead takes the seat of the fiche that it extends.
    pub(super) fn seated(&self, lead: Option<&AgentId>, seat: Seat) -> Option<AgentId> {
        let usual = self.settings().missions.seat(seat);
        lead.into_iter().chain([&usual]).find(|id| self.can_fill(id, seat)).cloned()
    }

    /// Whose turn `task` is at.
    pub(super) fn speaker(&self, mission: &Mission, task: &MissionTask) -> Option<AgentId> {
        match (task.stage, task.duty.seat()) {
            (Stage::Route, _) => self.seated(mission.lead.as_ref(), Seat::Router),
            (Stage::Review, _) => task.reviewers.first().cloned(),
            (_, Some(seat)) => self.seated(mission.lead.as_ref(), seat),
            (_, None) => task.assignee.clone(),
        }
    }

    /// The delegation map: whom the mission's tasks may go to. It is the `delegates` of its lead, or
    /// else of its orchestrator or its planner, and by default all of Tier B.
    pub(super) fn workers<'a>(
        &'a self,
        mission: &Mission,
    ) -> impl Fn(&AgentId) -> Option<Arc<Agent>> + use<'a> {
        let lead = mission.lead.as_ref();
        let seats = [Seat::Orchestrator, Seat::Planner].map(|seat| self.seated(lead, seat));
        let cards = lead.into_iter().chain(seats.iter().flatten()).flat_map(|id| self.cards_of(id));
        let owners: Vec<_> = cards.filter_map(|held| self.member(&held.card.id)).collect();
        let has_list = |it: &&Arc<Agent>| it.card().is_some_and(|card| card.delegates.is_some());
        let owner = owners.iter().find(has_list).or(owners.last()).cloned();
        move |id| {
            let is_listed = |agent: &Agent| {
                owner.as_ref().is_some_and(|owner| self.gate().may_call(owner, agent))
            };
            self.member(id).filter(|agent| !agent.is_of_tier_a() && is_listed(agent))
        }
    }
}
