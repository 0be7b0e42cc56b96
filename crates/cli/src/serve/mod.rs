//! `fleetbook serve`: starts the fleet and its doors, and stops them on a signal.

mod arguments;
mod banner;
mod logging;
pub mod master_key;
mod otlp;
mod signals;

use std::{io::ErrorKind, net::SocketAddr, process::ExitCode, sync::Arc, time::Duration};

use anyhow::{Context, anyhow, ensure};
pub use arguments::{Arguments, database};
use fleetbook_core::{
    Credential, Fleet, Location, Options, Seal, Sharing, StoreError, Upkeep, Window,
    clock::SystemClock, transfer,
};
use fleetbook_outbound::Guard;
use fleetbook_server::{Site, Tls};
use master_key::MasterKeys;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
pub use signals::StopSignals;
use tokio::net::{TcpListener, TcpSocket};
use tokio_util::sync::CancellationToken;

use crate::data_folder::DataFolder;

/// One core is left for the store's writer, which has a thread of its own. On two cores, a second
/// worker only takes turns with it, and measured a quarter slower.
pub fn runtime() -> tokio::runtime::Builder {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder
        .worker_threads((cores - 1).max(1))
        .on_thread_park(logging::flush)
        .on_thread_stop(logging::flush);
    builder
}

pub async fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    ensure!(
        !arguments.guests || arguments.listen.ip().is_loopback(),
        "--guests lets anyone in without a key, so it needs a loopback address, not {}",
        arguments.listen
    );
    let tls = arguments.tls_cert.zip(arguments.tls_key);
    let tls = tls.map(|(certificate, key)| Tls::load(certificate, key)).transpose()?;
    ensure!(
        tls.is_none() || arguments.public_url.as_ref().is_none_or(|url| url.scheme() == "https"),
        "with --tls-cert, --public-url must start with https://"
    );
    // A person reads of the start in the banner, but a program that collects JSON reads only the log.
    let logs_start = matches!(arguments.log_format, logging::LogFormat::Json);
    if logs_start {
        logging::start(&arguments.log, arguments.log_format);
    }
    // Not a clap parser, since clap would repeat the password in its error.
    let nats = arguments.nats.as_deref().map(str::parse).transpose().map_err(anyhow::Error::msg)?;
    let given_keys = arguments::given_keys()?;
    let mut signals = StopSignals::catch()?;
    if arguments.tethered {
        signals.raise_at_end_of_input();
    }
    let data = DataFolder::new(arguments.data)?;
    let _claim = data.claim()?;
    raise_file_limit();
    let listener = listen(arguments.listen)?;
    let address = listener.local_addr()?;
    let guard = Guard::new(address).within(arguments.dial_only.leak());
    let embeddings = arguments.embeddings_url.zip(arguments.embeddings_model);
    let embedder =
        embeddings.map(|(url, model)| arguments::embedder(&url, model, guard)).transpose()?;
    let model = arguments.model_url.zip(arguments.model);
    let model = model.map(|(url, name)| arguments::model(&url, name, guard)).transpose()?;
    let collector = otlp::collector(arguments.otlp_url, guard)?;
    let site = Site::new(address, arguments.public_url, arguments.allow_host).with_tls(tls);

    let database = arguments
        .database
        .map_or_else(|| Ok(Location::Sqlite(data.database())), |url| arguments::database(&url))?;
    let unopened = || format!("cannot open {database}");
    let seal = signals.unless_stopped(Seal::of(database.clone())).await;
    let seal = seal
        .with_context(|| format!("stopped while opening {database}"))?
        .with_context(unopened)?;
    if !arguments.reset_master_key {
        master_key::check(&seal, &data).with_context(unopened)?;
    }
    if arguments.rotate_master_key && is_in_use(&database).await.with_context(unopened)? {
        return Err(anyhow!(StoreError::RekeyAmongPeers).context(unopened()));
    }
    let master_keys = MasterKeys::find(&data, arguments.rotate_master_key)?;
    let starting = Fleet::start(Options {
        database: database.clone(),
        sharing: match database {
            Location::Postgres(_) => Sharing::Shared,
            Location::Sqlite(_) => Sharing::Sole,
        },
        may_rekey: arguments.reset_master_key || master_keys.is_rotating(),
        doorway: site.doorway(arguments.peer_address),
        folder: arguments.fleet_dir,
        scans: arguments.scan,
        reloads: !arguments.no_reload,
        allows_guests: arguments.guests,
        timeout: arguments.heartbeat_timeout_ms.map(Duration::from_millis),
        embedder,
        clock: Arc::new(SystemClock::default()),
        guard,
        master_key: master_keys.current.clone(),
        collector,
        model,
        engine: Box::new(fleetbook_runtime::Runtime),
        url: site.url(),
        probe_interval: arguments.probe_interval_ms.map(Duration::from_millis),
    });
    let started = signals.unless_stopped(starting).await;
    let fleet =
        started.with_context(|| format!("stopped while opening {database}"))?.map_err(|error| {
            match error {
                fleetbook_core::StartError::Folder(error) => anyhow!(error),
                error => anyhow!(error).context(unopened()),
            }
        })?;
    master_keys.reseal(&fleet, &data).await?;
    let preparation = fleet.keys_prepare(given_keys, data.operator_key()).await?;
    preparation.new_local_key.iter().try_for_each(|secret| data.operator_key_set(secret))?;
    let operator = fleet
        .authenticate(&Credential::Key(data.operator_key().context("the operator key is missing")?))
        .await?;
    if let Some(request) = data.pending_stop()? {
        fleet
            .switch_set(&operator, &request)
            .await
            .context("cannot set the stop that was left for this start")?;
        data.pending_stop_clear()?;
    }
    let link = match preparation.is_first_run {
        true => Some(fleet.sign_in_link_create(&operator).await?.secret),
        false => None,
    };
    data.database_note(&database)?;
    data.server_url_set(&site.local_url())?;
    let status = fleet.folder_status(&operator)?;
    banner::Banner {
        data: &data,
        database: &database,
        site: &site,
        status: &status,
        link,
        guests: arguments.guests,
        sso: fleet.sso_settings().ok().as_deref(),
        servers: fleet
            .server_list(&operator, &Window { limit: usize::MAX, cursor: None })?
            .items
            .len(),
        models: &fleet.model_list(&operator)?,
    }
    .print();

    logging::follow(&fleet);
    if !logs_start {
        logging::start(&arguments.log, arguments.log_format);
    }
    tracing::info!(url = site.url(), version = env!("CARGO_PKG_VERSION"), "Listening");
    let [stop, drained] = [(); 2].map(|()| CancellationToken::new());
    let drain = Duration::from_secs(arguments.drain_seconds.into());
    let upkeep = Upkeep::new(&fleet, Duration::from_millis(arguments.sweep_interval_ms));
    let upkeep = tokio::spawn(upkeep.run(drained.clone()));
    let doors =
        tokio::spawn(fleetbook_server::serve(listener, fleet.clone(), site, stop.clone(), drain));
    let nats = nats.map(|address| {
        tokio::spawn(fleetbook_server::nats::serve(address, guard, fleet.clone(), stop.clone()))
    });

    signals.next().await;
    tracing::info!("Stopping once the calls under way have ended; a second signal stops at once");
    stop.cancel();
    let closing = async {
        let (_, doors) = tokio::join!(tokio::time::timeout(drain, fleet.drain()), doors);
        drained.cancel();
        doors.and(upkeep.await)?;
        if let Some(nats) = nats {
            nats.await?;
        }
        fleet.close().await.context("could not store the last-seen times")
    };
    let closed = signals.unless_stopped(closing).await;
    closed.context("stopped at once, perhaps before the last-seen times were stored")??;
    tracing::info!("Stopped");
    Ok(ExitCode::SUCCESS)
}

/// Whether a server is running on `database`.
pub async fn is_in_use(database: &Location) -> Result<bool, StoreError> {
    let database = database.clone();
    let asked = tokio::task::spawn_blocking(move || transfer::is_in_use(&database));
    asked.await.map_err(|_| StoreError::Panicked)?
}

/// Each relayed stream takes two sockets, and the usual soft limit is 1,024 files.
fn raise_file_limit() {
    /// What macOS allows, although it calls its hard limit unlimited.
    const OPEN_MAX: nix::libc::rlim_t = 10_240;
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        let raise = |limit| setrlimit(Resource::RLIMIT_NOFILE, limit, hard);
        let _ = raise(hard).or_else(|_| raise(soft.max(OPEN_MAX)));
    }
}

fn listen(address: SocketAddr) -> anyhow::Result<TcpListener> {
    let bind = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        // A whole fleet reconnects at once after a restart.
        socket.listen(4096)
    };
    bind().map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!("{address} is already in use; stop what is listening there, or pass another --listen ADDRESS"),
        _ => anyhow!(error).context(format!("cannot listen on {address}")),
    })
}
