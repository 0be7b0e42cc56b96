//! What a key that is confined to teams sees. To it, all else is missing.

use fleetbook_model::{
    access::Actor,
    agent::Agent,
    call::Call,
    card::Card,
    event::Event,
    identity::{AgentId, AgentUuid},
    key::Key,
    refusal::Refusal,
    team::{self, Bounds, Named},
    tools::ToolRefusal,
    vault::HeldCredential,
};

use crate::{draft::Draft, roster::Entry, state::State, tools};

impl State {
    pub fn has_team(&self, name: &str) -> bool {
        self.settings().team_names.contains(name)
            || self.roster.iter().any(|entry| entry.agent.team() == Some(name))
    }

    /// The team of a server or a credential that `actor` writes.
    pub fn team_for(&self, actor: Actor, given: Option<String>) -> Result<Option<String>, Refusal> {
        match given {
            Some(name) if !self.has_team(&name) => Err(team::unknown("team", &name)),
            given => actor.team_for(given),
        }
    }

    pub fn team_of(&self, id: &AgentId) -> Option<&str> {
        self.roster.get(id)?.agent.team()
    }

    /// As [`Self::team_of`], unless another has taken the id since.
    pub fn team_of_same(&self, id: &AgentId, uuid: AgentUuid) -> Option<&str> {
        self.same_agent(id, uuid).ok()?.team()
    }

    pub fn team_of_server(&self, slug: &str) -> Option<&str> {
        self.servers.get(slug)?.server.spec.team.as_deref()
    }

    pub fn team_of_credential<'a>(&'a self, held: &'a HeldCredential) -> Option<&'a str> {
        match held.name.split_once(':') {
            Some(("agent", id)) => self.team_of(&id.into()),
            Some((_, slug)) => self.team_of_server(slug),
            None => held.team.as_deref(),
        }
    }

    /// An event about an agent or a server has its team already.
    pub fn team_of_event<'a>(&'a self, event: &'a Event) -> Option<&'a str> {
        let of_key = |key: &'a Key| match (&key.agent, key.teams.as_deref()) {
            (Some(bound), _) => self.team_of(&bound.id),
            (None, Some([only])) => Some(&**only),
            (None, _) => None,
        };
        (event.key.as_ref().and_then(of_key))
            .or_else(|| {
                event.approval.as_ref().and_then(|it| self.team_of_same(&it.agent, it.agent_uuid))
            })
            .or_else(|| self.gate().team_under(&event.switch.as_ref()?.key))
            .or_else(|| self.team_of_credential(event.credential.as_ref()?))
    }

    /// An agent also sees itself, its managers and its delegates, wherever they are.
    pub fn shows_agent(&self, actor: Actor, agent: &Agent) -> bool {
        let works_with = |own: &Agent| {
            let gate = self.gate();
            own.uuid == agent.uuid || gate.chart.is_above(agent, own) || gate.may_call(own, agent)
        };
        actor.teams().is_none()
            || actor.covers(agent.team())
            || self.own(actor).is_some_and(works_with)
    }

    pub fn seen(&self, actor: Actor, id: &AgentId) -> Result<&Entry, Refusal> {
        let entry = self.roster.get(id).filter(|entry| self.shows_agent(actor, &entry.agent));
        entry.ok_or_else(|| Refusal::AgentNotFound(id.clone()))
    }

    /// As [`Self::named`].
    pub fn seen_by_name(&self, actor: Actor, name: &str) -> Option<&Agent> {
        self.named(name).filter(|agent| self.shows_agent(actor, agent))
    }

    /// The id of the agent that an operator means by `name`, or with none, `name` itself.
    pub fn id_meant(&self, actor: Actor, name: &str) -> Result<AgentId, Refusal> {
        let meant = self.meant(name, |agent| self.shows_agent(actor, agent))?;
        Ok(meant.map_or_else(|| name.into(), |agent| agent.id.clone()))
    }

    /// The agent that an operator means by `name`, of those that `fit`. If that is one agent's id and
    /// leads callers to another, a guess could stop or delete the wrong one.
    pub fn meant(
        &self,
        name: &str,
        fit: impl Fn(&Agent) -> bool,
    ) -> Result<Option<&Agent>, Refusal> {
        let own = self.roster.get(&name.into()).map(|entry| &*entry.agent);
        match (own.filter(|it| fit(it)), self.named(name).filter(|it| fit(it))) {
            (Some(own), Some(called)) if own.uuid != called.uuid => Err(Refusal::AmbiguousName {
                name: name.to_owned(),
                called: called.id.clone(),
                uuids: [own.uuid, called.uuid],
            }),
            (own, called) => Ok(own.or(called)),
        }
    }

    pub fn all_seen<'a>(&'a self, actor: Actor<'a>) -> impl Iterator<Item = &'a Entry> {
        self.roster.iter().filter(move |entry| self.shows_agent(actor, &entry.agent))
    }

    pub fn seen_server(&self, actor: Actor, slug: &str) -> Result<&tools::Entry, Refusal> {
        let entry = self.servers.get(slug).filter(|_| actor.covers(self.team_of_server(slug)));
        Ok(entry.ok_or_else(|| ToolRefusal::ServerNotFound(slug.into()))?)
    }

    /// An agent's key is its team's. Any other is shown only to a key that is at least as wide.
    pub fn shows_key(&self, actor: Actor, key: &Key) -> bool {
        match (&key.agent, &key.teams) {
            (Some(bound), _) => actor.covers(self.team_of(&bound.id)),
            (None, Some(teams)) => teams.iter().all(|team| actor.covers(Some(team))),
            (None, None) => actor.covers(None),
        }
    }

    pub fn shows_call(&self, actor: Actor, call: &Call) -> bool {
        let asker = call.asker().and_then(|id| self.agent_as_of(id, call.at));
        call.is_shown_to(actor, self.own(actor), asker.and_then(Agent::team))
    }

    /// The agent that `actor`'s key is for.
    pub fn own(&self, actor: Actor) -> Option<&Agent> {
        Some(&self.roster.get(actor.agent()?)?.agent)
    }

    pub fn within_bounds<T>(&self, actor: Actor, check: impl FnOnce(&Bounds) -> T) -> T {
        let team_of = &|named: Named| {
            let team = match named {
                Named::Agent(id) => self.team_of(&id.into()),
                Named::Server(slug) => self.team_of_server(slug),
                Named::Credential(name) => self.team_of_credential(&self.vault.find(name)?.about),
            };
            team.map(str::to_owned)
        };
        check(&Bounds { actor, team_of })
    }

    /// Refuses a new `name` that a card outside the teams of `actor` `uses`, since whoever took it
    /// would get what is meant for another.
    pub fn check_unclaimed(
        &self,
        actor: Actor,
        name: &str,
        uses: impl Fn(&Card) -> bool,
    ) -> Result<(), Refusal> {
        let cards = self.roster.iter().filter_map(|entry| entry.agent.card());
        let mut cards = cards.chain(self.library.agents.values().map(|held| &*held.card));
        if actor.teams().is_some() && cards.any(|it| !actor.covers(it.team.as_deref()) && uses(it))
        {
            return Err(Refusal::NameReserved(name.to_owned()));
        }
        Ok(())
    }

    /// The agent that `name` is the id, the UUID or the slug of. One that merely registered under
    /// such an id does not hide one that has a card, none hides one that was handed the name, and a UUID
    /// always means its owner.
    pub fn named(&self, name: &str) -> Option<&Agent> {
        let (uuid, found) = (name.parse().ok().map(AgentUuid), self.roster.named(name));
        found.map(|entry| &*entry.agent).min_by_key(|agent| {
            (Some(agent.uuid) != uuid, agent.inherited_name() != Some(name), agent.card.is_none())
        })
    }
}

impl Draft<'_, '_> {
    /// The agent `id`, if the caller sees it.
    pub fn seen(&self, id: &AgentId) -> Result<&Entry, Refusal> {
        self.state().seen(self.actor(), id)
    }

    pub fn seen_server(&self, slug: &str) -> Result<&tools::Entry, Refusal> {
        self.state().seen_server(self.actor(), slug)
    }
}
