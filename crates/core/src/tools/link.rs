//! What is known of a server only while we run: its connection, its health and its limits.

use std::{path::Path, sync::Arc};

use fleetbook_model::{
    call::Fault,
    probe::{Failures, ProbeResult},
    time::RunningTime,
    tools::{Breaker, Bucket, Server, ServerSpec, Setting, Transport},
    vault::Holder,
};
use fleetbook_outbound::mcp::{Address, Upstream};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::Entry;
use crate::{
    Fleet,
    vault::{Stored, Vault},
};

#[derive(Default)]
pub(crate) struct Link {
    connection: Mutex<Option<Connection>>,
    pub limits: Mutex<(Bucket, Breaker)>,
    pub health: Mutex<Health>,
    /// Held while its tools are listed, so that an older list never lands last.
    pub listing: tokio::sync::Mutex<()>,
    /// Counts the listings that have ended, well or badly.
    pub listed: watch::Sender<u64>,
}

#[derive(Default)]
pub(crate) struct Health {
    pub last: Option<ProbeResult>,
    pub failures: Failures,
    /// How many of the tools that it listed were left out.
    pub unusable: usize,
    /// When the human was told of withheld tools, unless some have been accepted since.
    pub told: Option<RunningTime>,
    /// When the last listing ended, and what it was made with.
    pub ended: Option<(RunningTime, Makings)>,
}

struct Connection {
    makings: Makings,
    upstream: Arc<Upstream>,
}

/// What a connection is made from. When any of it changes, the connection is made anew.
#[derive(Clone)]
pub(crate) struct Makings(Arc<ServerSpec>, Vec<Option<Arc<Stored>>>);

impl Makings {
    pub fn of(server: &Server, vault: &Vault) -> Self {
        Self(
            Arc::clone(&server.spec),
            server.auth().map(|it| vault.credential_for(server, it).cloned()).collect(),
        )
    }
}

impl PartialEq for Makings {
    fn eq(&self, other: &Self) -> bool {
        (Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0) && self.1 == other.1
    }
}

impl Link {
    /// Calls that are under way go on until they end.
    pub fn close(&self) {
        self.connection.lock().take();
    }

    pub fn has_new_list(&self) -> bool {
        self.connection.lock().as_ref().is_some_and(|it| it.upstream.take_list_changed())
    }
}

impl Fleet {
    /// The connection to a server, as its entry and the vault have it now.
    pub(super) fn upstream(
        &self,
        Entry { server, link, .. }: &Entry,
    ) -> Result<Arc<Upstream>, Fault> {
        let state = self.0.shared.state.load();
        // A caller with an older snapshot must not bring an older connection back.
        let now = state.servers.same(server).filter(|it| it.server.is_enabled);
        let server = &now
            .ok_or_else(|| Fault::Unreachable("it has been disabled or removed".into()))?
            .server;
        let (makings, mut connection) = (Makings::of(server, &state.vault), link.connection.lock());
        if let Some(current) = connection.as_ref().filter(|it| it.makings == makings) {
            return Ok(Arc::clone(&current.upstream));
        }
        *connection = None;
        let upstream = Arc::new(self.upstream_new(server, &state.vault)?);
        *connection = Some(Connection { makings, upstream: Arc::clone(&upstream) });
        Ok(upstream)
    }

    pub(super) fn upstream_new(&self, server: &Server, vault: &Vault) -> Result<Upstream, Fault> {
        let resolved = vault.resolve(&self.0.shared.master_key, server, &server.place());
        let (resolved, spec) = (resolved.map_err(Fault::Unreachable)?, &*server.spec);
        let mut secrets = resolved.secrets.iter();
        let mut fill = |setting: &Setting| match setting {
            Setting::Plain(text) => text.clone(),
            Setting::Secret(_) => secrets.next().cloned().unwrap_or_default(),
        };
        let (url, headers) = (spec.url.clone().unwrap_or_default(), resolved.headers);
        let address = match spec.transport {
            Transport::Http => Address::Http { url, headers },
            Transport::Sse => Address::Sse { url, headers },
            Transport::Stdio => {
                // Without the folder, the stored entry is no longer a local file's word.
                let folder: &Path = self.0.folders.fleet().ok_or_else(|| {
                    Fault::Unreachable(
                        "it is a program, and this server runs without its fleet folder".into(),
                    )
                })?;
                Address::Stdio {
                    command: spec.command.clone().unwrap_or_default(),
                    args: spec.args.iter().map(&mut fill).collect(),
                    env: spec.env.iter().map(|(name, it)| (name.clone(), fill(it))).collect(),
                    cwd: Some(folder.join(spec.cwd.as_deref().unwrap_or_default())),
                }
            }
        };
        Ok(Upstream::new(&self.0.agents, address, resolved.secrets, spec.roots))
    }
}
