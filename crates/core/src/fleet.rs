//! The handle to a running fleet, and the two ways into it: a checked read and a checked write.

use std::{
    path::PathBuf,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering},
    },
    time::Duration,
};

use arc_swap::ArcSwap;
use fleetbook_formats::folder::FolderError;
use fleetbook_model::{
    access::Ability,
    agent::Agent,
    cluster::{Doorway, ReplicaId},
    event::EventKind,
    presence::PresenceState,
    probe::Failures,
    refusal::Refusal,
    time::{RunningTime, Timestamp},
};
use fleetbook_outbound::{Agents, Collector, Embedder, Guard};
use fleetbook_store::{
    Location, Progress, Reader, Sharing, StoreError, Writer,
    tables::{LoggedEvent, StoredKey},
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{
    Caller, Engine, Error, GivenModel, SealingKey,
    access::Sso,
    broker::Bells,
    calls::{CallTotals, GrantKey, Telemetry},
    clock::{Clock, Clocks},
    cluster::Applicant,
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
    /// Whether the database may be under another key until now.
    pub may_rekey: bool,
    pub doorway: Doorway,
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
    /// For the short queries that no long read may hold up: the last commit, and the beacons.
    pub sentry: Reader,
    closing: CancellationToken,
    pub folders: Folders,
    pub searcher: Searcher,
    pub reloads: bool,
    pub allows_guests: bool,
    pub guard: Guard,
    pub agents: Arc<Agents>,
    pub url: String,
    pub engine: Box<dyn Engine>,
    pub compiled: Compiled,
    pub dispatchers: Dispatchers,
    pub sso: Sso,
    /// The number of the last entry in the journal that an earlier run wrote.
    pub earlier_entries: AtomicI64,
}

/// What the writer's thread and the request handlers both use.
pub(crate) struct Shared {
    pub state: ArcSwap<State>,
    pub feed: Feed,
    pub bells: Bells,
    /// Rung when a mission changes, or an approval that one may wait for is settled.
    pub mission_bell: watch::Sender<()>,
    /// As [`State::term`].
    pub term: watch::Sender<Option<u32>>,
    pub sharing: Sharing,
    pub is_leaving: AtomicBool,
    pub local_key: OnceLock<StoredKey>,
    pub clocks: Clocks,
    /// For how many milliseconds other servers have watched this fleet while we have not.
    watched_before: AtomicU64,
    timeout: Option<Duration>,
    probe_interval: Option<Duration>,
    pub master_key: SealingKey,
    pub grant_key: GrantKey,
    pub telemetry: Telemetry,
    pub model: Option<GivenModel>,
}

impl Shared {
    /// With no `events`, those that led to `state` are not known.
    pub fn publish(&self, state: State, events: Option<Vec<LoggedEvent>>) {
        let is_for_missions = |it: &LoggedEvent| {
            matches!(it.kind, EventKind::MissionChanged | EventKind::ApprovalSettled)
        };
        let moves_missions = events.as_ref().is_none_or(|all| all.iter().any(is_for_missions));
        let (has_events, term) = (events.as_ref().is_none_or(|all| !all.is_empty()), state.term());
        if has_events {
            self.feed.extend(events.unwrap_or_default());
        }
        self.state.store(Arc::new(state));
        if has_events {
            self.feed.wake();
        }
        let is_new_term = self.term.send_if_modified(|last| std::mem::replace(last, term) != term);
        if moves_missions || is_new_term {
            self.mission_bell.send_replace(());
        }
    }

    /// In milliseconds, over all runs.
    pub fn watched_time(&self) -> u64 {
        self.watched_before.load(Ordering::Relaxed) + self.running_millis()
    }

    pub fn watched_time_raise(&self, to: u64) {
        self.watched_before.fetch_max(to.saturating_sub(self.running_millis()), Ordering::Relaxed);
    }

    fn running_millis(&self) -> u64 {
        self.clocks.running().since(RunningTime::default()).as_millis() as u64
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
    pub replicas: usize,
    pub is_leader: bool,
    pub is_healthy: bool,
}

impl Fleet {
    /// Opens the database, loads the state and the fleet folder, and is then ready for requests.
    pub async fn start(options: Options) -> Result<Self, StartError> {
        // A folder that cannot be read stops the start before anything is stored.
        let folders = Folders::open(options.folder, &options.scans)?;
        let own = ReplicaId(rand::random());
        let shared = Arc::new(Shared {
            state: ArcSwap::from_pointee(State { own, ..State::default() }),
            term: Default::default(),
            sharing: options.sharing,
            is_leaving: false.into(),
            local_key: OnceLock::new(),
            feed: Feed::default(),
            bells: Bells::default(),
            mission_bell: Default::default(),
            watched_before: 0.into(),
            clocks: Clocks::start(options.clock),
            timeout: options.timeout,
            probe_interval: options.probe_interval,
            grant_key: GrantKey::under(&options.master_key),
            master_key: options.master_key,
            telemetry: Telemetry::start(options.collector),
            model: options.model,
        });
        let reloads = options.reloads && !matches!(options.database, Location::Postgres(_));
        let database = options.database.used_by(own);
        let applicant = Applicant { doorway: options.doorway, may_rekey: options.may_rekey };
        let mirror = Mirror::new(Arc::clone(&shared), applicant);
        let writer = Writer::open(database.clone(), options.sharing, mirror).await?;
        let (reader, sentry) =
            tokio::try_join!(Reader::open(database.clone()), Reader::open(database))?;
        shared.watched_time_raise(reader.read(|tx| tx.watched_time()).await?);
        let allows_guests = options.allows_guests;
        let fleet = Self(Arc::new(Parts {
            shared,
            writer,
            reader,
            sentry,
            closing: CancellationToken::new(),
            folders,
            searcher: Searcher::new(options.embedder),
            reloads,
            allows_guests,
            guard: options.guard,
            agents: Agents::new(options.guard).into(),
            url: options.url,
            engine: options.engine,
            compiled: Compiled::default(),
            dispatchers: Dispatchers::default(),
            sso: Sso::default(),
            earlier_entries: 0.into(),
        }));
        // The loading takes no lock, so the other replicas do not wait for it.
        fleet.0.writer.follow().await?;
        if options.sharing == Sharing::Shared {
            let (fleet, closing) = (fleet.clone(), fleet.0.closing.clone());
            tokio::spawn(async move { closing.run_until_cancelled(fleet.beacon_keep()).await });
        }
        fleet.maintain(|_| Ok(())).await?;
        fleet.settle_in().await?;
        fleet.folder_load_first().await?;
        fleet.missions_open();
        Ok(fleet)
    }

    /// Stores what is only in memory, and closes the database.
    pub async fn close(&self) -> Result<(), Error> {
        self.missions_close().await;
        self.servers_close();
        let flushed = self.calls_close().await.and(self.last_seen_flush().await);
        self.0.closing.cancel();
        // Beats that could not be stored must look lost, which they do if the others bury us.
        let left = if flushed.is_ok() { self.leave().await } else { flushed };
        tokio::join!(self.0.reader.close(), self.0.sentry.close(), self.0.writer.close());
        self.0.shared.telemetry.close().await;
        left
    }

    pub fn now(&self) -> Timestamp {
        self.0.shared.clocks.wall()
    }

    /// Whether the database answered the last time it was used.
    pub fn is_healthy(&self) -> bool {
        !self.progress().into_iter().any(Progress::is_failing)
    }

    /// Whether a transaction or a query is under way.
    pub fn is_store_busy(&self) -> bool {
        self.progress().into_iter().any(Progress::is_busy)
    }

    pub(crate) fn progress(&self) -> [Progress; 3] {
        [self.0.writer.progress(), self.0.reader.progress(), self.0.sentry.progress()]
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
            is_mass_silence: state.cluster.silence.is_some(),
            replicas: state.cluster.replicas.len(),
            is_leader: state.term().is_some(),
            is_healthy: self.is_healthy(),
        })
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
