//! Everything that can be found, as of one snapshot.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use fleetbook_model::{
    access::Actor,
    agent::Agent,
    library::Skill,
    notes::Note,
    search::{Hit, HitKind, Index, Method, Passage, Ranking, Search, Vector, snippet},
    text::abridged,
    time::Timestamp,
};
use imbl::{OrdMap, ordmap::DiffItem};

use crate::state::State;

#[derive(Default)]
pub(super) struct Catalogue {
    state: Arc<State>,
    index: Index,
    slots: Vec<Option<Slot>>,
    free: Vec<usize>,
    by_id: HashMap<(HitKind, Box<str>), usize>,
}

pub(super) struct Slot {
    subject: Subject,
    /// Set once for each passage: to `None` if the model refuses it.
    pub meaning: Arc<OnceLock<Option<Vector>>>,
}

enum Subject {
    Agent(Arc<Agent>),
    Library(Box<Agent>),
    Skill(Arc<Skill>),
    Note(Arc<Note>),
}

impl Catalogue {
    pub fn is_of(&self, state: &State) -> bool {
        self.state.cursor == state.cursor
    }

    pub fn follow(&mut self, state: Arc<State>) {
        let old = std::mem::replace(&mut self.state, Arc::clone(&state));
        self.follow_map(old.roster.entries(), state.roster.entries(), |it| {
            Subject::Agent(Arc::clone(&it.agent))
        });
        self.follow_map(&old.library.agents, &state.library.agents, |it| {
            Subject::Library(Agent::dormant(it).into())
        });
        self.follow_map(&old.library.skills, &state.library.skills, |it| {
            Subject::Skill(Arc::clone(it))
        });
        self.follow_map(old.notes.all(), state.notes.all(), |it| Subject::Note(Arc::clone(it)));
    }

    fn follow_map<K: Ord, V: PartialEq>(
        &mut self,
        old: &OrdMap<K, V>,
        new: &OrdMap<K, V>,
        subject: fn(&V) -> Subject,
    ) {
        // All go out before any comes in, since an id may have passed to another number.
        let mut arrived = Vec::new();
        for change in old.diff(new) {
            let (old, new) = match change {
                DiffItem::Add(_, new) => (None, Some(subject(new))),
                DiffItem::Update { old, new } => (Some(subject(old.1)), Some(subject(new.1))),
                DiffItem::Remove(_, old) => (Some(subject(old)), None),
            };
            if let Some(old) =
                old.filter(|old| new.as_ref().is_none_or(|new| new.key() != old.key()))
            {
                self.remove(&old);
            }
            arrived.extend(new);
        }
        arrived.into_iter().for_each(|subject| self.put(subject));
    }

    fn put(&mut self, subject: Subject) {
        let ((kind, id), passage) = (subject.key(), subject.passage());
        let number = *self
            .by_id
            .entry((kind, id.into()))
            .or_insert_with(|| self.free.pop().unwrap_or(self.slots.len()));
        self.slots.resize_with(self.slots.len().max(number + 1), || None);
        let old = self.slots[number].take().map(|slot| (slot.subject.passage(), slot.meaning));
        let meaning = match old {
            Some((before, meaning)) if before == passage => meaning,
            _ => {
                old.iter().for_each(|(before, _)| self.index.remove(number, before));
                self.index.insert(number, &passage);
                Arc::default()
            }
        };
        self.slots[number] = Some(Slot { subject, meaning });
    }

    fn remove(&mut self, subject: &Subject) {
        let (kind, id) = subject.key();
        let Some(number) = self.by_id.remove(&(kind, id.into())) else { return };
        self.slots[number]
            .take()
            .iter()
            .for_each(|slot| self.index.remove(number, &slot.subject.passage()));
        self.free.push(number);
    }

    /// Those whose text may leave this server: all but private notes.
    pub fn shareable(&self) -> impl Iterator<Item = &Slot> {
        let all = self.slots.iter().flatten();
        all.filter(|slot| !matches!(&slot.subject, Subject::Note(note) if note.is_private()))
    }

    pub fn find(
        &self,
        search: &Search,
        meaning: Option<&Vector>,
        actor: Actor,
        now: Timestamp,
    ) -> (Vec<Hit>, Method) {
        let (mut ranking, mut method) = (Ranking::default(), Method::Words);
        for (number, (slot, score)) in
            self.slots.iter().zip(self.index.scores(&search.text)).enumerate()
        {
            let Some(Slot { subject, meaning: own }) = slot else { continue };
            let likeness = meaning.and_then(|asked| own.get()?.as_ref()?.likeness(asked));
            if likeness.is_some() {
                method = Method::Hybrid;
            }
            if (score > 0.0 || likeness.is_some())
                && self.passes(subject, search)
                && self.shows(subject, actor, now)
            {
                let is_live = matches!(subject, Subject::Agent(agent) if agent.presence.is_live());
                ranking.add(number, score, likeness, is_live);
            }
        }
        let subject = |number: usize| self.slots[number].as_ref().map(|slot| &slot.subject);
        let first = ranking.first(search.limit, |number| subject(number).map(Subject::key));
        (
            first
                .into_iter()
                .filter_map(|(number, score)| Some(subject(number)?.hit(score, &search.text)))
                .collect(),
            method,
        )
    }

    fn shows(&self, subject: &Subject, actor: Actor, now: Timestamp) -> bool {
        match subject {
            Subject::Agent(agent) => self.state.shows_agent(actor, agent),
            Subject::Library(agent) => self.state.shows_agent(actor, agent),
            Subject::Note(note) => self.state.shows(note, actor, now),
            Subject::Skill(_) => true,
        }
    }

    fn passes(&self, subject: &Subject, search: &Search) -> bool {
        match subject {
            Subject::Agent(agent) => search.wants(HitKind::Agent) && search.agents.matches(agent),
            // An active one is found on the roster.
            Subject::Library(agent) => {
                search.wants(HitKind::Library)
                    && search.agents.matches(agent)
                    && !self.state.is_active(&agent.id)
            }
            Subject::Note(note) => search.wants(HitKind::Note) && search.notes.matches(note),
            Subject::Skill(skill) => {
                search.wants(HitKind::Skill) && search.skills.matches(&skill.about)
            }
        }
    }
}

impl Slot {
    pub fn gist(&self) -> String {
        self.subject.passage().gist()
    }
}

impl Subject {
    fn key(&self) -> (HitKind, &str) {
        match self {
            Self::Agent(agent) => (HitKind::Agent, &agent.id),
            Self::Library(agent) => (HitKind::Library, &agent.id),
            Self::Note(note) => (HitKind::Note, &note.id),
            Self::Skill(skill) => (HitKind::Skill, &skill.about.id),
        }
    }

    fn passage(&self) -> Passage {
        match self {
            Self::Agent(agent) => Passage::of_agent(agent),
            Self::Library(agent) => Passage::of_agent(agent),
            Self::Note(note) => Passage::of_note(note),
            Self::Skill(skill) => Passage::of_skill(&skill.about),
        }
    }

    fn hit(&self, score: f32, query: &str) -> Hit {
        let (kind, id) = self.key();
        let of_agent =
            |agent: &Agent| (agent.name().to_owned(), agent.card().and_then(|card| card.blurb()));
        let ((name, description), presence) = match self {
            Self::Agent(agent) => (of_agent(agent), Some(agent.presence)),
            Self::Library(agent) => (of_agent(agent), None),
            Self::Note(note) => ((note.title.clone(), Some(snippet(&note.content, query))), None),
            Self::Skill(skill) => {
                ((skill.about.name.clone(), Some(abridged(&skill.about.summary, 200))), None)
            }
        };
        Hit { id: id.to_owned(), name, score, kind, description, presence }
    }
}
