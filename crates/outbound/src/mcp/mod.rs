//! Calls MCP servers, on any transport and in either era. A request that may have run is never
//! sent again.
//!
//! An [`Upstream`] finds a request its `lane`, whose `connection` has shaken hands over a `link`
//! (`http`, `sse` or `stdio`). An `exchange` is one request on that link, and `eras` makes up for
//! what the server's era lacks of the client's.

mod bounds;
mod caller;
mod child;
mod connection;
mod eras;
mod events;
mod exchange;
mod http;
mod inbox;
mod lane;
mod link;
mod listing;
mod resume;
mod secrets;
mod sse;
mod stdio;

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

pub use caller::{Client, NoPeer, Peer};
pub use connection::Hello;
use fleetbook_model::call::Fault;
pub use fleetbook_wire::mcp::{
    message::{Invocation, Response},
    mirror::is_relayable,
    revision::Era,
};
pub use lane::Lane;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use crate::Agents;

#[derive(Clone, PartialEq)]
pub enum Address {
    Http { url: String, headers: Vec<(String, String)> },
    Sse { url: String, headers: Vec<(String, String)> },
    Stdio { command: String, args: Vec<String>, env: Vec<(String, String)>, cwd: Option<PathBuf> },
}

#[derive(Default)]
pub struct Request<'a> {
    pub method: &'a str,
    pub params: Map<String, Value>,
    /// The tool that is called, which says what `Mcp-Param-*` headers repeat.
    pub definition: Option<&'a Value>,
    pub client: Client,
}

/// One server. It connects when it is first used. Dropping it ends its sessions and its children.
pub struct Upstream {
    server: Arc<Server>,
    shared: Arc<lane::Slot>,
}

/// What all connections to one server have in common.
struct Server {
    address: Address,
    http: crate::client::Client,
    secrets: secrets::Secrets,
    allows_roots: bool,
    /// Spares a new connection the probe.
    is_legacy: AtomicBool,
    has_list_changed: AtomicBool,
    next_id: AtomicU64,
    requests: bounds::Places,
    lanes: bounds::Places,
    restarts: child::Restarts,
    closed: CancellationToken,
}

impl Upstream {
    /// `secrets` are cut out of faults, errors, failed results and notifications. A client's roots
    /// can widen a file server's reach, so the server hears of them only if `allows_roots`.
    pub fn new(
        agents: &Agents,
        address: Address,
        secrets: Vec<String>,
        allows_roots: bool,
    ) -> Self {
        let server = Server {
            http: agents.client.clone(),
            secrets: secrets::Secrets::new(secrets),
            allows_roots,
            is_legacy: AtomicBool::new(false),
            has_list_changed: AtomicBool::new(false),
            next_id: AtomicU64::new(1),
            requests: bounds::requests(),
            lanes: bounds::lanes(&address),
            restarts: child::Restarts::default(),
            closed: CancellationToken::new(),
            address,
        };
        Self { server: Arc::new(server), shared: Arc::default() }
    }

    /// What the server said of itself.
    pub async fn hello(&self) -> Result<Hello, Fault> {
        let connection = self.connection(None).await;
        connection.map(|it| it.hello.clone()).map_err(|fault| self.server.secrets.fault(fault))
    }

    /// Every page and every field. It always asks the server something, so it serves as a probe.
    pub async fn tools(&self) -> Result<Vec<Value>, Fault> {
        listing::tools(self).await.map_err(|fault| self.server.secrets.fault(fault))
    }

    /// Whether the server has said that its tools changed, since this was last asked.
    pub fn take_list_changed(&self) -> bool {
        self.server.has_list_changed.swap(false, Relaxed)
    }

    /// Answers in the client's era, whichever the server speaks. There is no timeout here.
    /// Dropping the future cancels the request.
    pub async fn request(&self, request: Request<'_>, peer: &impl Peer) -> Result<Response, Fault> {
        let _place = self.server.requests.take()?;
        let secrets = &self.server.secrets;
        let response = eras::request(self, request, peer).await;
        response.and_then(|it| secrets.response(it)).map_err(|fault| secrets.fault(fault))
    }
}

impl Drop for Upstream {
    fn drop(&mut self) {
        self.server.closed.cancel();
    }
}
