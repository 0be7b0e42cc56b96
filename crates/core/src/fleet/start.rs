//! Starting a fleet, and closing it.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::Duration,
};

use arc_swap::ArcSwap;
use fleetbook_formats::folder::FolderError;
use fleetbook_model::cluster::{Doorway, ReplicaId};
use fleetbook_outbound::{Agents, Collector, Embedder, Guard};
use fleetbook_store::{Location, Reader, Sharing, StoreError, Writer};
use tokio_util::sync::CancellationToken;

use super::{Fleet, Parts, Shared};
use crate::{
    Engine, Error, GivenModel, SealingKey,
    access::Sso,
    broker::Bells,
    calls::{GrantKey, Telemetry},
    clock::{Clock, Clocks},
    cluster::Applicant,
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
            recent: Default::default(),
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
        fleet.folder_load_first(fleet.settle_in()).await?;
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
}
