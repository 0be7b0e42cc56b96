//! Tries a change to the fleet's files without making it, and asks the same engine about today.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    gate::{Gate, Switches},
    identity::AgentId,
    input::Severity,
    journal::Link,
    plan::{
        self, Cast, Deed, Plan, Power, PowerKind, Reacher, Replay, Stock, UnusedList, Uses, World,
    },
    refusal::Refusal,
    sieve::Sought,
    text::TextId,
    time::Timestamp,
    tools::Server,
};
use fleetbook_store::StoreError;
use tokio::task::{JoinSet, spawn_blocking};

use crate::{AuditOrder, Caller, Error, Fleet, draft::Draft, state::State};

/// How many entries one task takes, and how many tasks run beside the reader.
const AT_ONCE: usize = 8192;
const TASKS: usize = 2;

impl Fleet {
    /// `documents` are the texts of a fleet folder's files, by their paths in it. With none, the
    /// server's own folder is read. Acts from `since` on are judged again.
    pub async fn plan(
        &self,
        caller: &Caller,
        documents: Option<BTreeMap<String, String>>,
        since: Option<Timestamp>,
    ) -> Result<Plan, Error> {
        let before = self.read(caller, Ability::FleetRead)?;
        let files = Arc::new(self.folder_preview(Arc::clone(&before), documents).await?);
        let (shared, state) = (Arc::clone(&self.0.shared), Arc::clone(&before));
        // The very command that applies files, on a transaction whose writes are dropped.
        let rehearse = self.0.reader.read(move |tx| {
            Ok(Draft::rehearse(&shared, tx, &state, |draft| draft.files_apply(&files)))
        });
        let (findings, after) = rehearse.await?;
        let (mut errors, states) = (findings?.problems, [before, Arc::new(after)]);
        errors.retain(|problem| problem.severity == Severity::Error);
        let (revision, both) = (states[0].revision_number(), states.clone());
        let compare = spawn_blocking(move || {
            both[0].with_cast(|before| both[1].with_cast(|after| Plan::between(before, after)))
        });
        let mut replay = Replay::default();
        let judge = move |links: &[Link]| {
            Replay::of(states.each_ref().map(|it| it.world()), links.iter().filter_map(Deed::read))
        };
        self.acts_fold(since, judge, |part| replay.merge(part)).await?;
        let plan = compare.await.map_err(|_| StoreError::Panicked)?;
        Ok(replay.added_to(Plan { revision, errors, ..plan }))
    }

    /// A key that is confined to teams learns of their agents alone, and of their paths.
    pub async fn reachers(
        &self,
        caller: &Caller,
        kind: PowerKind,
        name: String,
    ) -> Result<Vec<Reacher>, Error> {
        let (state, caller) = (self.read(caller, Ability::Oversee)?, caller.clone());
        if kind == PowerKind::Tool && !name.contains('.') {
            return Err(Refusal::invalid("name", "must be `server.tool` or `server.*`").into());
        }
        let find = spawn_blocking(move || {
            let mut all = state.with_cast(|(world, agents)| {
                plan::reachers((World { gate: state.gate(), ..world }, agents), Power(kind, &name))
            });
            all.retain(|it| {
                it.via.iter().chain([&it.agent]).all(|id| caller.actor().covers(state.team_of(id)))
            });
            all
        });
        Ok(find.await.map_err(|_| StoreError::Panicked)?)
    }

    pub async fn unused_list(
        &self,
        caller: &Caller,
        agent: Option<AgentId>,
        since: Option<Timestamp>,
    ) -> Result<UnusedList, Error> {
        let (state, actor) = (self.read(caller, Ability::Oversee)?, caller.actor());
        agent.iter().try_for_each(|id| state.seen(actor, id).map(drop))?;
        let (mut uses, own) = (Uses::default(), Arc::clone(&state));
        let gather =
            move |links: &[Link]| Uses::of(own.world(), links.iter().filter_map(Deed::read));
        let start = self.acts_fold(since, gather, |part| uses.merge(part)).await?;
        let agents = state.all_seen(actor).map(|entry| &*entry.agent);
        let wanted = agents.filter(|it| {
            it.declared_card().is_some() && agent.as_ref().is_none_or(|id| *id == it.id)
        });
        Ok(uses.unused(state.world(), wanted, since.max(start)))
    }

    /// Gives `work` the entries from `since` on, in parts and in no order. Returns when the log begins.
    async fn acts_fold<T: Send + 'static>(
        &self,
        since: Option<Timestamp>,
        work: impl Fn(&[Link]) -> T + Clone + Send + 'static,
        mut merge: impl FnMut(T),
    ) -> Result<Option<Timestamp>, StoreError> {
        let mut walk = self
            .audit_walk(0..i64::MAX, Sought { since, ..Sought::default() }, AuditOrder::OldestFirst)
            .await?;
        let (start, mut tasks, mut part) =
            (self.audit_time(walk.left().start).await?, JoinSet::new(), Vec::new());
        loop {
            let links = walk.next().await?;
            let is_last = links.is_none();
            part.extend(links.into_iter().flatten());
            if is_last || part.len() >= AT_ONCE {
                let (work, mut links) = (work.clone(), std::mem::take(&mut part));
                tasks.spawn_blocking(move || {
                    links.retain(|link| {
                        since.is_none_or(|since| link.at().is_some_and(|at| since <= at))
                    });
                    work(&links)
                });
            }
            while tasks.len() > if is_last { 0 } else { TASKS }
                && let Some(done) = tasks.join_next().await
            {
                merge(done.map_err(|_| StoreError::Panicked)?);
            }
            if is_last {
                return Ok(start);
            }
        }
    }
}

impl State {
    /// A switch hides no change, since it may be lifted.
    fn world(&self) -> World<'_> {
        static NONE: LazyLock<Switches> = LazyLock::new(Switches::default);
        World {
            gate: Gate { switches: &NONE, ..self.gate() },
            settings: self.settings(),
            stock: self,
        }
    }

    /// The library counts, since a call to one of its agents activates it.
    fn with_cast<T>(&self, work: impl FnOnce(Cast) -> T) -> T {
        let waiting = self.library.agents.iter().filter(|(id, _)| !self.is_active(id));
        let waiting: Vec<_> = waiting.map(|(_, held)| Agent::dormant(held)).collect();
        let on_roster =
            self.roster.iter().map(|it| &*it.agent).filter(|it| it.declared_card().is_some());
        work((self.world(), &on_roster.chain(&waiting).collect::<Vec<_>>()))
    }
}

impl Stock for State {
    fn slugs(&self) -> Vec<&str> {
        self.servers.all().keys().map(|slug| &**slug).collect()
    }

    fn skills(&self) -> Vec<(&str, TextId)> {
        self.library.skills.iter().map(|(id, skill)| (&**id, skill.body)).collect()
    }

    fn server(&self, slug: &str) -> Option<&Server> {
        Some(&self.servers.get(slug)?.server)
    }

    fn is_read_only(&self, dotted: &str) -> bool {
        self.servers.tool(dotted).and_then(|it| it.offered()).is_some_and(|it| it.is_read_only)
    }
}
