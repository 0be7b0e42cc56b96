//! The handle to a running fleet, and the two ways into it: a checked read and a checked write.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::Duration,
};

use arc_swap::ArcSwap;
use fleetbook_formats::folder::FolderError;
use fleetbook_model::{
    access::Ability,
    agent::Agent,
    event::EventKind,
    presence::PresenceState,
    probe::Failures,
    refusal::Refusal,
    time::{RunningTime, Timestamp},
};
use fleetbook_outbound::{Agents, Collector, Embedder, Guard};
use fleetbook_store::{
    Location, Progress, Reader, Sharing, StoreError, Writer, tables::LoggedEvent,
};
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Caller, Engine, Error, GivenModel, SealingKey, Silence,
    access::Sso,
    broker::Bells,
    calls::{CallTotals, GrantKey, Telemetry},
    clock::{Clock, Clocks},
    draft::Draft,
    flows::Compiled,
    folder::Folders,
    mirror::Mirror,
    missions::Dispatchers,
    search::Searcher,
    state::State,
    watch::Feed,
};

pub struct Options {
    pub database: Location,
    pub sharing: Sharing,
    pub folder: Option<PathBuf>,
    /// Folders that only describe agents.
    pub scans: Vec<PathBuf>,
    /// Whether edits to the folders apply by themselves. On PostgreSQL they never do.
    pub reloads: bool,
    /// Whether a caller with no key is let in, with the role `shared`.
    pub allows_guests: bool,
    /// Overrides the timeout in the fleet's settings. A card's own still wins.
    pub timeout: Option<Duration>,
    /// With one, search ranks by meaning too.
    pub embedder: Option<Embedder>,
    pub clock: Arc<dyn Clock>,
    /// Says which addresses may be dialled.
    pub guard: Guard,
    /// What the vault is encrypted under.
    pub master_key: SealingKey,
    /// Where agents reach this server.
    pub url: String,
    /// Overrides the interval in the fleet's settings.
    pub probe_interval: Option<Duration>,
    /// With one, each call is exported as a span.
    pub collector: Option<Collector>,
    /// The model that is named outside the fleet's settings.
    pub model: Option<GivenModel>,
    pub engine: Box<dyn Engine>,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Folder(#[from] FolderError),
    #[error(transparent)]
    Command(#[from] Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

#[derive(Clone)]
pub struct Fleet(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    pub shared: Arc<Shared>,
    pub writer: Writer<Mirror>,
    pub reader: Reader,
    pub folders: Folders,
    pub searcher: Searcher,
    pub reloads: bool,
    pub allows_guests: bool,
    /// Whether another process can write to the database while we run.
    pub is_remote: bool,
    pub guard: Guard,
    pub agents: Arc<Agents>,
    pub url: String,
    pub engine: Box<dyn Engine>,
    pub compiled: Compiled,
    pub dispatchers: Dispatchers,
    pub sso: Sso,
    /// The number of the last entry in the journal that an earlier run wrote.
    pub earlier_entries: OnceLock<i64>,
    pub silence: Mutex<Option<Silence>>,
    pub webhook_failure: Mutex<Option<String>>,
    /// Held while the journal is checked, so that its start is not pruned meanwhile.
    pub journal_start: tokio::sync::RwLock<()>,
}

/// What the writer's thread and the request handlers both use.
pub(crate) struct Shared {
    pub state: ArcSwap<State>,
    pub feed: Feed,
    pub bells: Bells,
    /// Rung when a mission changes, or an approval that one may wait for is settled.
    pub mission_bell: tokio::sync::watch::Sender<()>,
    pub clocks: Clocks,
    /// Marks the events that this run writes.
    pub epoch: u32,
    pub started_at: Timestamp,
    /// For how many milliseconds earlier runs watched this fleet.
    watched_before: OnceLock<u64>,
    timeout: Option<Duration>,
    probe_interval: Option<Duration>,
    pub master_key: SealingKey,
    pub grant_key: GrantKey,
    pub telemetry: Telemetry,
    pub model: Option<GivenModel>,
}

impl Shared {
    pub fn publish(&self, state: State, events: Vec<LoggedEvent>) {
        let moves_missions = events
            .iter()
            .any(|it| matches!(it.kind, EventKind::MissionChanged | EventKind::ApprovalSettled));
        self.feed.extend(events);
        self.state.store(Arc::new(state));
        self.feed.wake();
        if moves_missions {
            self.mission_bell.send_replace(());
        }
    }

    /// In milliseconds, over all runs.
    pub fn watched_time(&self) -> u64 {
        let running = self.clocks.running().since(RunningTime::default());
        self.watched_before.get().unwrap_or(&0) + running.as_millis() as u64
    }

    /// How long `agent` may be silent.
    pub fn timeout_of(&self, state: &State, agent: &Agent) -> Duration {
        let own = agent.card().and_then(|card| card.heartbeat_timeout());
        let timeout = own.or(self.timeout).unwrap_or(state.settings().presence_timeout);
        let is_probed = agent.card.is_some() && state.roster.is_probed(agent);
        if is_probed {
            timeout.max(Failures::least_timeout(self.probe_interval(state)))
        } else {
            timeout
        }
    }

    pub fn probe_interval(&self, state: &State) -> Duration {
        self.probe_interval.unwrap_or(state.settings().calls.probe_interval)
    }
}

/// Figures for monitoring.
pub struct Vitals {
    pub agents: Vec<(PresenceState, usize)>,
    pub events: i64,
    pub transactions: u64,
    /// Whether the writer is in a transaction, or its last one failed.
    pub is_writer_busy: bool,
    pub watchers: usize,
    pub folder_errors: usize,
    pub audit_entries: i64,
    pub messages_waiting: usize,
    pub approvals_pending: usize,
    pub calls_open: usize,
    pub calls_ended: CallTotals,
    pub switches: usize,
    pub is_mass_silence: bool,
}

impl Fleet {
    /// Opens the database, loads the state and the fleet folder, and is then ready for requests.
    pub async fn start(options: Options) -> Result<Self, StartError> {
        // A folder that cannot be read stops the start before anything is stored.
        let folders = Folders::open(options.folder, &options.scans)?;
        let shared = Arc::new(Shared {
            state: ArcSwap::default(),
            feed: Feed::default(),
            bells: Bells::default(),
            mission_bell: Default::default(),
            started_at: options.clock.wall(),
            watched_before: OnceLock::new(),
            clocks: Clocks::start(options.clock),
            epoch: rand::random_range(1..=u32::MAX),
            timeout: options.timeout,
            probe_interval: options.probe_interval,
            master_key: options.master_key,
            grant_key: GrantKey::default(),
            telemetry: Telemetry::start(options.collector),
            model: options.model,
        });
        let reloads = options.reloads && !matches!(options.database, Location::Postgres(_));
        let is_remote =
            matches!(options.database, Location::Postgres(_)) || options.sharing == Sharing::Shared;
        let writer = Writer::open(
            options.database.clone(),
            options.sharing,
            Mirror::new(Arc::clone(&shared)),
        )
        .await?;
        let reader = Reader::open(options.database).await?;
        let _ = shared.watched_before.set(reader.read(|tx| tx.watched_time()).await?);
        let allows_guests = options.allows_guests;
        let fleet = Self(Arc::new(Parts {
            shared,
            writer,
            reader,
            folders,
            searcher: Searcher::new(options.embedder),
            reloads,
            allows_guests,
            is_remote,
            guard: options.guard,
            agents: Agents::new(options.guard).into(),
            url: options.url,
            engine: options.engine,
            compiled: Compiled::default(),
            dispatchers: Dispatchers::default(),
            sso: Sso::default(),
            earlier_entries: OnceLock::new(),
            silence: Mutex::default(),
            webhook_failure: Mutex::default(),
            journal_start: Default::default(),
        }));
        fleet.maintain(|_| Ok(())).await?;
        let _ = fleet.0.earlier_entries.set(fleet.state().journal.number);
        fleet.unconfirm_all().await?;
        fleet.calls_recover().await?;
        fleet.folder_load_first().await?;
        fleet.missions_follow();
        Ok(fleet)
    }

    /// Stores what is only in memory, and closes the database.
    pub async fn close(&self) -> Result<(), Error> {
        self.missions_close().await;
        self.servers_close();
        let flushed = self.calls_close().await.and(self.last_seen_flush().await);
        self.0.reader.close().await;
        self.0.writer.close().await;
        self.0.shared.telemetry.close().await;
        flushed
    }

    pub fn now(&self) -> Timestamp {
        self.0.shared.clocks.wall()
    }

    /// Whether the database answered the last time it was used.
    pub fn is_healthy(&self) -> bool {
        !self.0.writer.progress().is_failing() && !self.0.reader.progress().is_failing()
    }

    /// Whether a transaction or a query is under way.
    pub fn is_store_busy(&self) -> bool {
        [self.0.writer.progress(), self.0.reader.progress()].into_iter().any(Progress::is_busy)
    }

    pub fn vitals(&self, caller: &Caller) -> Result<Vitals, Refusal> {
        let state = self.read(caller, Ability::FleetRead)?;
        let progress = self.0.writer.progress();
        Ok(Vitals {
            agents: state.roster.count_by_presence(),
            events: state.cursor.number,
            transactions: progress.groups(),
            is_writer_busy: progress.is_stalled_since(progress),
            watchers: self.0.shared.feed.watchers(),
            folder_errors: self.0.folders.error_count(),
            audit_entries: state.journal.number,
            messages_waiting: state.post.counts.values().sum(),
            approvals_pending: state.post.pending.len(),
            calls_open: state.calls.len(),
            calls_ended: self.0.shared.telemetry.totals(),
            switches: state.switches.0.len(),
            is_mass_silence: self.0.silence.lock().is_some(),
        })
    }

    /// Waits until the state holds everything that any writer had acknowledged before this call.
    pub(crate) async fn catch_up(&self) -> Result<(), Error> {
        if self.0.is_remote {
            let (head, seen) = (self.0.reader.head().await?, self.state().cursor);
            if head.number >= seen.number && head != seen {
                self.maintain(|_| Ok(())).await?;
            }
        }
        Ok(())
    }

    pub(crate) fn state(&self) -> Arc<State> {
        self.0.shared.state.load_full()
    }

    /// The state, for a caller who has `ability` in it.
    pub(crate) fn read(&self, caller: &Caller, ability: Ability) -> Result<Arc<State>, Refusal> {
        let state = self.state();
        caller.check(&state, ability, self.now())?;
        state.check_uncontained(caller.actor(), ability)?;
        Ok(state)
    }

    /// Commits a caller's command. The caller is checked again inside the transaction, so a key
    /// that was revoked while the command waited changes nothing.
    pub(crate) async fn write<T>(
        &self,
        caller: &Caller,
        ability: Ability,
        command: impl Fn(&mut Draft) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
    {
        let retry = caller.retry().cloned();
        let write = self.write_plain(caller, ability, move |draft| match &retry {
            Some(retry) => retry.once(draft, &command),
            None => command(draft),
        });
        write.await
    }

    /// As [`Self::write`], for a command whose result cannot be stored, and so is never given again.
    pub(crate) async fn write_plain<T: Send + 'static>(
        &self,
        caller: &Caller,
        ability: Ability,
        command: impl Fn(&mut Draft) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        caller.actor().require(ability)?;
        let (shared, caller) = (Arc::clone(&self.0.shared), caller.clone());
        let run = self.0.writer.run(move |tx, batch| {
            Draft::edit(&shared, tx, batch, Some(&caller), |draft| {
                caller.check(draft.state(), ability, draft.now)?;
                command(draft)
            })
        });
        run.await
    }

    /// Does the server's own work on each of `items`, a part to a transaction, so that other writes
    /// get their turn.
    pub(crate) async fn maintain_each<I: Clone + Send + 'static>(
        &self,
        items: Vec<I>,
        at_once: usize,
        command: fn(&mut Draft, &I) -> Result<(), Error>,
    ) -> Result<(), Error> {
        for part in items.chunks(at_once).map(<[_]>::to_vec) {
            self.maintain(move |draft| part.iter().try_for_each(|item| command(draft, item)))
                .await?;
        }
        Ok(())
    }

    /// Queues a command of the server's own. Nobody learns whether it was committed.
    pub(crate) fn maintain_later(
        &self,
        command: impl Fn(&mut Draft) -> Result<(), Error> + Send + 'static,
    ) {
        let shared = Arc::clone(&self.0.shared);
        let _ = self
            .0
            .writer
            .run_later(move |tx, batch| Draft::edit(&shared, tx, batch, None, &command));
    }

    /// Commits a command of the server's own.
    pub(crate) async fn maintain<T: Send + 'static>(
        &self,
        command: impl Fn(&mut Draft) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let shared = Arc::clone(&self.0.shared);
        self.0.writer.run(move |tx, batch| Draft::edit(&shared, tx, batch, None, &command)).await
    }
}
