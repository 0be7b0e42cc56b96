//! The agents in memory, and their indexes.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    iter,
    ops::Bound,
    sync::Arc,
};

use fleetbook_model::{
    Word,
    agent::Agent,
    discovery::{fold_case, is_same_name},
    identity::{AgentId, AgentNumber, AgentUuid, Slug},
    presence::{PresenceState, Standing},
    probe::Probe,
    refusal::Refusal,
};
use foldhash::quality::RandomState;
use imbl::{GenericHashMap, HashMap, OrdMap, OrdSet, shared_ptr::DefaultSharedPtr};

use super::Pulse;
use crate::{clock::Clocks, index::Index};

#[derive(Clone)]
pub(crate) struct Entry {
    pub agent: Arc<Agent>,
    /// Shared by every version of the agent.
    pub pulse: Arc<Pulse>,
}

/// Two entries are equal if they are the same version of one agent.
impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.agent, &other.agent)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Roster {
    by_number: OrdMap<AgentNumber, Entry>,
    /// The org chart is walked through it, so its hash is a quick one.
    by_id: GenericHashMap<AgentId, AgentNumber, RandomState, DefaultSharedPtr>,
    by_slug: HashMap<Slug, AgentNumber>,
    by_uuid: HashMap<AgentUuid, AgentNumber>,
    /// By a hash of the name, which is smaller than a set for each.
    by_name: OrdSet<(u64, AgentNumber)>,
    by_capability: Index<Arc<str>, AgentNumber>,
    by_type: Index<String, AgentNumber>,
    /// By the parent's id alone. [`Agent::is_child_of`] tells a true parent from a later namesake.
    by_parent: Index<AgentId, AgentNumber>,
    /// One for each of [`Few::ALL`].
    few: [OrdSet<AgentNumber>; Few::ALL.len()],
    leases: usize,
}

/// A kind of agent that is looked for. There are usually few, so nobody need visit all.
#[derive(Clone, Copy)]
pub(crate) enum Few {
    Lapsed,
    Frozen,
    Merged,
    WithOwnTimeout,
    Probed,
    /// It can be called, or is a flow.
    Runnable,
}

impl Few {
    const ALL: [Self; 6] = [
        Self::Lapsed,
        Self::Frozen,
        Self::Merged,
        Self::WithOwnTimeout,
        Self::Probed,
        Self::Runnable,
    ];

    fn has(self, agent: &Agent) -> bool {
        match self {
            Self::Lapsed => agent.presence.state == PresenceState::Lapsed,
            Self::Frozen => agent.standing == Standing::Frozen,
            Self::Merged => agent.merged_into.is_some(),
            Self::WithOwnTimeout => agent.card().is_some_and(|it| it.heartbeat_timeout().is_some()),
            Self::Probed => Probe::of(agent).is_some(),
            Self::Runnable => agent.is_callable() || agent.flow().is_some(),
        }
    }

    fn goes_by_card(self) -> bool {
        !matches!(self, Self::Lapsed | Self::Frozen | Self::Merged)
    }
}

impl Roster {
    pub fn len(&self) -> usize {
        self.by_number.len()
    }

    pub fn at(&self, number: AgentNumber) -> Option<&Entry> {
        self.by_number.get(&number)
    }

    pub fn get(&self, id: &AgentId) -> Option<&Entry> {
        self.at(*self.by_id.get(id)?)
    }

    pub fn require(&self, id: &AgentId) -> Result<&Entry, Refusal> {
        self.get(id).ok_or_else(|| Refusal::AgentNotFound(id.clone()))
    }

    /// The agents that have `name` as their id, their UUID or their slug, in that order.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &Entry> {
        let numbers = [self.by_id.get(name), self.uuid_owner(name), self.by_slug.get(name)];
        numbers.into_iter().flatten().filter_map(|number| self.at(*number))
    }

    /// Whether no new agent may have the id `name`, since a UUID must be sure to name one agent.
    pub fn reserves(&self, name: &str) -> bool {
        self.uuid_owner(name).is_some() && !self.by_id.contains_key(name)
    }

    fn uuid_owner(&self, name: &str) -> Option<&AgentNumber> {
        self.by_uuid.get(&name.parse().ok().map(AgentUuid)?)
    }

    pub fn with_uuid(&self, uuid: &AgentUuid) -> Option<&Entry> {
        self.at(*self.by_uuid.get(uuid)?)
    }

    pub fn few(&self, kind: Few) -> impl Iterator<Item = &Entry> {
        self.few_after(kind, None)
    }

    pub fn few_after(&self, kind: Few, after: Option<AgentNumber>) -> impl Iterator<Item = &Entry> {
        self.few[kind as usize].range(past(after)).filter_map(|number| self.at(*number))
    }

    pub fn is_among(&self, kind: Few, agent: &Agent) -> bool {
        self.few[kind as usize].contains(&agent.number)
    }

    /// How many agents hold a lease.
    pub fn leases(&self) -> usize {
        self.leases
    }

    /// The agents whose given name is `name`, as people compare names.
    pub fn namesakes<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Entry> {
        let hash = name_hash(name);
        let alike = self.by_name.range((hash, AgentNumber(0))..=(hash, AgentNumber(i64::MAX)));
        let found = alike.filter_map(|(_, number)| self.at(*number));
        found.filter(|it| it.agent.given_name().is_some_and(|own| is_same_name(own, name)))
    }

    pub fn entries(&self) -> &OrdMap<AgentNumber, Entry> {
        &self.by_number
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.by_number.values()
    }

    /// The agents past `after`, in order. With a capability, only those that have it.
    pub fn range(
        &self,
        after: Option<AgentNumber>,
        capability: Option<&str>,
    ) -> Box<dyn Iterator<Item = &Entry> + '_> {
        let range = past(after);
        let Some(capability) = capability else {
            return Box::new(self.by_number.range(range).map(|(_, entry)| entry));
        };
        let numbers = self.by_capability.set(fold_case(capability).as_str());
        Box::new(
            numbers
                .into_iter()
                .flat_map(move |numbers| numbers.range(range))
                .filter_map(|number| self.at(*number)),
        )
    }

    /// The agents whose cards have the type `kind`.
    pub fn of_type(&self, kind: &str) -> impl Iterator<Item = &Entry> {
        self.by_type.set(kind).into_iter().flatten().filter_map(|number| self.at(*number))
    }

    /// The instances and sub-agents of `parent`.
    pub fn children(&self, parent: &AgentId) -> Vec<Entry> {
        self.by_parent.get(parent).filter_map(|number| self.at(*number)).cloned().collect()
    }

    /// The children of `agent`, theirs, and so on downward.
    pub fn descendants<'a>(&'a self, agent: &'a Agent) -> impl Iterator<Item = &'a Agent> {
        let children = move |parent: &'a Agent| {
            let entries = self.by_parent.get(&parent.id).filter_map(|number| self.at(*number));
            entries.map(|entry| &*entry.agent).filter(move |child| child.is_child_of(parent))
        };
        let mut waiting: Vec<_> = children(agent).collect();
        iter::from_fn(move || waiting.pop().inspect(|child| waiting.extend(children(child))))
    }

    pub fn allow_for_death(&self, clocks: &Clocks) {
        self.iter().for_each(|entry| entry.pulse.allow_for_death(clocks));
    }

    pub fn is_taken(&self, slug: &Slug) -> bool {
        self.by_slug.contains_key(slug) || self.uuid_owner(slug).is_some()
    }

    pub fn next_number(&self) -> AgentNumber {
        AgentNumber(self.by_number.get_max().map_or(1, |(last, _)| last.0 + 1))
    }

    pub fn count_by_presence(&self) -> Vec<(PresenceState, usize)> {
        let mut counts: Vec<_> = PresenceState::ALL.iter().map(|state| (*state, 0)).collect();
        for entry in self.iter().filter(|entry| entry.agent.archived_at.is_none()) {
            counts[entry.agent.presence.state as usize].1 += 1;
        }
        counts
    }

    /// Adds an agent or replaces it. Its id and parent never change.
    pub fn put(&mut self, agent: Arc<Agent>, pulse: Arc<Pulse>) {
        let number = agent.number;
        let old = self.by_number.insert(number, Entry { agent: Arc::clone(&agent), pulse });
        self.tally(number, old.as_ref().map(|old| &*old.agent), Some(&agent));
        let (was, is) = (old.as_ref().and_then(|old| old.agent.given_name()), agent.given_name());
        if was != is {
            was.into_iter().for_each(|name| _ = self.by_name.remove(&(name_hash(name), number)));
            self.by_name.extend(is.map(|name| (name_hash(name), number)));
        }
        let old_slug = old.as_ref().map(|old| &old.agent.slug);
        if old_slug != Some(&agent.slug) {
            old_slug.and_then(|slug| self.by_slug.remove(slug));
            self.by_slug.insert(agent.slug.clone(), number);
        }
        match old {
            Some(old) if old.agent.capabilities().eq(agent.capabilities()) => return,
            Some(old) => self.unindex_capabilities(&old.agent),
            None => {
                self.by_id.insert(agent.id.clone(), number);
                self.by_uuid.insert(agent.uuid, number);
                agent
                    .parent()
                    .into_iter()
                    .for_each(|parent| self.by_parent.insert(parent.clone(), number));
            }
        }
        agent
            .capabilities()
            .for_each(|name| self.by_capability.insert(fold_case(name).into(), number));
    }

    pub fn remove(&mut self, number: AgentNumber) {
        let Some(Entry { agent, .. }) = self.by_number.remove(&number) else { return };
        self.tally(number, Some(&agent), None);
        self.by_id.remove(&agent.id);
        self.by_slug.remove(&agent.slug);
        self.by_uuid.remove(&agent.uuid);
        agent
            .given_name()
            .into_iter()
            .for_each(|it| _ = self.by_name.remove(&(name_hash(it), number)));
        agent.parent().into_iter().for_each(|parent| self.by_parent.remove(parent, &number));
        self.unindex_capabilities(&agent);
    }

    fn tally(&mut self, number: AgentNumber, was: Option<&Agent>, is: Option<&Agent>) {
        let keeps_card = was.zip(is).is_some_and(|(was, is)| was.has_card_of(is));
        if !keeps_card {
            was.and_then(type_of).into_iter().for_each(|kind| self.by_type.remove(kind, &number));
            is.and_then(type_of).into_iter().for_each(|it| self.by_type.insert(it.clone(), number));
        }
        for kind in Few::ALL.into_iter().filter(|kind| !(keeps_card && kind.goes_by_card())) {
            match [was, is].map(|it| it.is_some_and(|it| kind.has(it))) {
                [false, true] => _ = self.few[kind as usize].insert(number),
                [true, false] => _ = self.few[kind as usize].remove(&number),
                _ => {}
            }
        }
        let [held, holds] = [was, is].map(|it| usize::from(it.is_some_and(|it| it.holds_lease)));
        self.leases = self.leases + holds - held;
    }

    fn unindex_capabilities(&mut self, agent: &Agent) {
        agent
            .capabilities()
            .for_each(|name| self.by_capability.remove(&fold_case(name).into(), &agent.number));
    }
}

fn past(after: Option<AgentNumber>) -> (Bound<AgentNumber>, Bound<AgentNumber>) {
    (after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded)
}

fn name_hash(name: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(fold_case(name))
}

fn type_of(agent: &Agent) -> Option<&String> {
    agent.card()?.kind.as_ref()
}
