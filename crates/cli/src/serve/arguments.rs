//! What `fleetbook serve` takes from its command line and its environment.

use std::{
    collections::HashSet,
    env,
    net::{SocketAddr, ToSocketAddrs},
    path::PathBuf,
};

use anyhow::{Context, bail, ensure};
use clap::{builder::BoolishValueParser, value_parser};
use fleetbook_core::{GivenModel, Location};
use fleetbook_model::{
    access::Role,
    egress::{self, AddressRange},
    key::{GivenKey, KeyKind},
    probe::INTERVAL_MS,
    settings::TIMEOUT_MS,
};
use fleetbook_outbound::{Embedder, Guard};
use tracing_subscriber::filter::Targets;
use url::Url;

use super::logging::LogFormat;

const ENVIRONMENT: &str = "Other variables:
  FLEETBOOK_OPERATOR_KEY   sets the first operator key
  FLEETBOOK_EMBEDDINGS_KEY the key for --embeddings-url
  FLEETBOOK_MODEL_KEY      the key for --model-url
  FLEETBOOK_MASTER_KEY     the vault's key, in 64 hex digits
  FLEETBOOK_PREVIOUS_MASTER_KEY
                           the key before it, from which the vault is moved
  OTEL_EXPORTER_OTLP_*     the endpoint and headers for traces, as OpenTelemetry names them
  VERITAS_ADMIN_KEY        an operator key
  VERITAS_API_KEYS         a comma list of name:key:role
  HEARTBEAT_TIMEOUT_MS     as --heartbeat-timeout-ms
  STALE_CHECK_INTERVAL_MS  as --sweep-interval-ms
  AGENT_HEALTH_POLL_INTERVAL_MS
                           as --probe-interval-ms";

#[derive(clap::Args)]
// Help that is pasted into a report must not show the values of variables, such as a database's password.
#[command(after_help = ENVIRONMENT, mut_args = |argument| argument.hide_env_values(true))]
pub struct Arguments {
    /// The folder of agent cards and fleetbook.toml
    #[arg(env = "FLEETBOOK_FLEET_DIR")]
    pub fleet_dir: Option<PathBuf>,

    /// A folder whose agent files are shown and grant nothing, such as a project; repeat it for several
    #[arg(long, env = "FLEETBOOK_SCAN", value_name = "DIR", value_delimiter = ':')]
    pub scan: Vec<PathBuf>,

    /// Where to keep the database and the local operator key [default: your data directory]
    #[arg(long, env = "FLEETBOOK_DATA", value_name = "DIR")]
    pub data: Option<PathBuf>,

    /// The address and port to listen on
    #[arg(long, env = "FLEETBOOK_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:3001", value_parser = address)]
    pub listen: SocketAddr,

    /// postgres://..., which any number of replicas may share, or sqlite:PATH [default: SQLite in the data folder]
    #[arg(long, env = "FLEETBOOK_DATABASE", value_name = "URL")]
    pub database: Option<String>,

    /// The URL at which agents and browsers reach this server
    #[arg(long, env = "FLEETBOOK_PUBLIC_URL", value_name = "URL", value_parser = public_url)]
    pub public_url: Option<Url>,

    /// Where other replicas reach this one [default: --listen, or the address that PostgreSQL sees]
    #[arg(long, env = "FLEETBOOK_PEER_ADDRESS", value_name = "ADDRESS", value_parser = address)]
    pub peer_address: Option<SocketAddr>,

    /// How long a stop waits for the calls under way
    #[arg(long, env = "FLEETBOOK_DRAIN_SECONDS", value_name = "SECONDS", default_value_t = 20)]
    pub drain_seconds: u32,

    /// Serve TLS with this PEM certificate and its chain; a renewed file is taken up by itself
    #[arg(long, env = "FLEETBOOK_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,

    /// The certificate's private key, in PEM
    #[arg(long, env = "FLEETBOOK_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,

    /// Another host name that requests may use
    #[arg(long, env = "FLEETBOOK_ALLOW_HOST", value_name = "NAME", value_delimiter = ',')]
    pub allow_host: Vec<String>,

    /// Dial only these addresses or CIDR ranges, besides the database and other replicas [default: any that is not barred]
    #[arg(long, env = "FLEETBOOK_DIAL_ONLY", value_name = "RANGE", value_delimiter = ',')]
    pub dial_only: Vec<AddressRange>,

    /// Let callers with no key in, with the role `shared` (loopback only)
    #[arg(long, env = "FLEETBOOK_GUESTS", value_parser = BoolishValueParser::new())]
    pub guests: bool,

    /// Make edits to files wait for `fleetbook apply`
    #[arg(long, env = "FLEETBOOK_NO_RELOAD", value_parser = BoolishValueParser::new())]
    pub no_reload: bool,

    /// How long an agent may be silent, unless its card says [default: fleetbook.toml, or 5 minutes]
    #[arg(long, env = either("FLEETBOOK_HEARTBEAT_TIMEOUT_MS", "HEARTBEAT_TIMEOUT_MS"), value_name = "MS")]
    #[arg(value_parser = value_parser!(u64).range(TIMEOUT_MS.start().unsigned_abs()..=TIMEOUT_MS.end().unsigned_abs()))]
    pub heartbeat_timeout_ms: Option<u64>,

    /// How often to probe each agent that has an endpoint [default: fleetbook.toml, or 30 seconds]
    #[arg(long, env = either("FLEETBOOK_PROBE_INTERVAL_MS", "AGENT_HEALTH_POLL_INTERVAL_MS"), value_name = "MS")]
    #[arg(value_parser = value_parser!(u64).range(INTERVAL_MS.start().unsigned_abs()..=INTERVAL_MS.end().unsigned_abs()))]
    pub probe_interval_ms: Option<u64>,

    /// How often to look for silent agents
    #[arg(long, env = either("FLEETBOOK_SWEEP_INTERVAL_MS", "STALE_CHECK_INTERVAL_MS"), value_name = "MS")]
    #[arg(default_value_t = 500, value_parser = value_parser!(u64).range(1..))]
    pub sweep_interval_ms: u64,

    /// An OpenAI-compatible base, such as http://127.0.0.1:11434/v1, with which search ranks by meaning too
    #[arg(
        long,
        env = "FLEETBOOK_EMBEDDINGS_URL",
        value_name = "URL",
        requires = "embeddings_model"
    )]
    pub embeddings_url: Option<String>,

    /// The embedding model to ask it for
    #[arg(
        long,
        env = "FLEETBOOK_EMBEDDINGS_MODEL",
        value_name = "NAME",
        requires = "embeddings_url"
    )]
    pub embeddings_model: Option<String>,

    /// An OpenAI-compatible base, such as http://127.0.0.1:11434/v1, for built-in agents
    #[arg(long, env = "FLEETBOOK_MODEL_URL", value_name = "URL", requires = "model")]
    pub model_url: Option<String>,

    /// The model to ask it for
    #[arg(long, env = "FLEETBOOK_MODEL", value_name = "NAME")]
    pub model: Option<String>,

    /// nats://USER:PASSWORD@HOST:PORT or tls://..., a server with JetStream on which agents send and receive
    #[arg(long, env = "FLEETBOOK_NATS", value_name = "URL")]
    pub nats: Option<String>,

    /// An OpenTelemetry collector's OTLP/HTTP base, such as http://127.0.0.1:4318, which gets a span for each call
    #[arg(long, env = "FLEETBOOK_OTLP_URL", value_name = "URL")]
    pub otlp_url: Option<String>,

    /// Replace master.key in the data folder, and move the vault to the new key
    // It has no variable, which would stay set and rotate the key at every start.
    #[arg(long)]
    pub rotate_master_key: bool,

    /// Start although the database's master key is lost; its secrets must then be set again
    // It has no variable either.
    #[arg(long)]
    pub reset_master_key: bool,

    /// Stop when standard input closes, as the demo's server does
    #[arg(long, hide = true)]
    pub tethered: bool,

    /// What to log: error, warn, info or debug (each request)
    #[arg(long, env = "FLEETBOOK_LOG", value_name = "LEVEL", default_value = "info", value_parser = super::logging::filter)]
    pub log: Targets,

    /// How to write the log, which goes to standard error
    #[arg(long, env = "FLEETBOOK_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,
}

/// The variable to read: ours, unless only the replaced system's is set.
fn either(ours: &'static str, theirs: &'static str) -> &'static str {
    if env::var_os(ours).is_none() && env::var_os(theirs).is_some() { theirs } else { ours }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found =
        text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("expected an address and a port, such as 127.0.0.1:3001")
}

fn public_url(text: &str) -> Result<Url, &'static str> {
    let is_origin =
        |url: &Url| egress::is_web(url) && url.as_str() == url.origin().ascii_serialization() + "/";
    text.parse()
        .ok()
        .filter(is_origin)
        .ok_or("expected an http or https URL with no path, such as https://fleet.example.com")
}

/// Not a clap parser, since clap would repeat the value, password and all, in its error.
pub fn database(url: &str) -> anyhow::Result<Location> {
    match url.split_once(':') {
        Some(("postgres" | "postgresql", _)) => Ok(Location::Postgres(url.to_owned())),
        Some(("sqlite", path)) if !path.is_empty() && !path.contains(":memory:") => {
            Ok(Location::Sqlite(std::path::absolute(path.strip_prefix("//").unwrap_or(path))?))
        }
        _ => bail!("--database takes postgres://... or sqlite:PATH"),
    }
}

/// Not a clap parser either.
pub fn embedder(url: &str, model: String, guard: Guard) -> anyhow::Result<Embedder> {
    let base = egress::web_url(url);
    let base = base.context("--embeddings-url takes an http or https URL")?;
    let key = variable("FLEETBOOK_EMBEDDINGS_KEY").map(|key| key.as_str().into());
    Embedder::new(base, model, key, guard).context("cannot use --embeddings-url")
}

pub fn model(url: &str, name: String, guard: Guard) -> anyhow::Result<GivenModel> {
    let base =
        egress::web_url(url).filter(|it| it.username().is_empty() && it.password().is_none());
    let base = base.context("--model-url takes an http or https URL, with no login in it")?;
    guard.check(&base).context("cannot use --model-url")?;
    let key = variable("FLEETBOOK_MODEL_KEY").map(|key| key.as_str().into());
    Ok(GivenModel::new(base.into(), name, key))
}

pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Keys come only from the environment, since other users can read a command line.
pub fn given_keys() -> anyhow::Result<Vec<GivenKey>> {
    let operator = |name: &str, kind, secret: String| GivenKey {
        name: name.to_owned(),
        role: Role::Operator,
        kind,
        secret: secret.as_str().into(),
    };
    let mut keys = Vec::from_iter(
        variable("FLEETBOOK_OPERATOR_KEY")
            .map(|secret| operator("operator", KeyKind::First, secret)),
    );
    let admin = variable("VERITAS_ADMIN_KEY")
        .filter(|secret| keys.iter().all(|key| key.secret.reveal() != secret));
    keys.extend(admin.map(|secret| operator("admin", KeyKind::Environment, secret)));
    keys.extend(fleetbook_formats::veritas::keys::parse(
        &variable("VERITAS_API_KEYS").unwrap_or_default(),
    )?);
    let mut secrets = HashSet::new();
    for key in &keys {
        ensure!(
            secrets.insert(key.secret.reveal()),
            "the key `{}` in VERITAS_API_KEYS has the same secret as another key",
            key.name
        );
    }
    Ok(keys)
}
