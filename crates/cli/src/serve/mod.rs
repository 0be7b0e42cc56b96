//! `fleetbook serve`: starts the fleet and its doors, and stops them on a signal.

mod arguments;
mod banner;
mod logging;
mod master_key;
mod otlp;
mod signals;

use std::{io::ErrorKind, net::SocketAddr, process::ExitCode, sync::Arc, time::Duration};

use anyhow::{Context, anyhow, ensure};
pub use arguments::Arguments;
use fleetbook_core::{
    Credential, Fleet, Location, Options, Sharing, Upkeep, Window, clock::SystemClock,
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
    builder.worker_threads((cores - 1).max(1));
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
    let guard = Guard { listener: address };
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
    let master_keys = MasterKeys::find(&data, arguments.rotate_master_key)?;
    let starting = Fleet::start(Options {
        database: database.clone(),
        sharing: Sharing::Sole,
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
                error => anyhow!(error).context(format!("cannot open {database}")),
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
    let stop = CancellationToken::new();
    let upkeep = Upkeep::new(&fleet, Duration::from_millis(arguments.sweep_interval_ms));
    let upkeep = tokio::spawn(upkeep.run(stop.clone()));
    let doors = tokio::spawn(fleetbook_server::serve(listener, fleet.clone(), site, stop.clone()));
    let nats = nats.map(|address| {
        tokio::spawn(fleetbook_server::nats::serve(address, guard, fleet.clone(), stop.clone()))
    });
    signals.next().await;
    tracing::info!("Stopping");
    stop.cancel();
    let closing = async {
        tokio::try_join!(upkeep, doors)?;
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
