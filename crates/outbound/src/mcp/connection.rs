//! Learns a server's era and capabilities, and keeps an ear open for what it says unasked.

use std::{
    pin::pin,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use fleetbook_model::call::Fault;
use fleetbook_wire::mcp::{
    revision::{FLEETBOOK, MODERN, NEWEST_LEGACY, SERVER_KEY},
    subscription::{Filter, LISTEN},
};
use futures_util::future::{FutureExt, maybe_done};
use serde_json::{Map, Value, json};
use tokio::{
    sync::OwnedSemaphorePermit,
    time::{sleep, timeout},
};
use tokio_util::sync::DropGuard;

use super::{
    Address, Client, Era, Invocation, Response, Server, http,
    link::{Link, Way},
};

const PATIENCE: Duration = Duration::from_secs(60);
/// Some legacy servers ignore what they do not know, so `initialize` follows the probe this soon.
const PROBE_PATIENCE: Duration = Duration::from_millis(750);
const LISTEN_AGAIN: Duration = Duration::from_secs(5);

#[derive(Debug, Clone)]
pub struct Hello {
    pub era: Era,
    pub capabilities: Value,
    /// Its name and version.
    pub implementation: Option<Value>,
    pub instructions: Option<String>,
}

/// A link on which requests can be sent. The link closes when this is dropped.
pub struct Connection {
    pub link: Arc<Link>,
    pub hello: Hello,
    _open: DropGuard,
    _place: Option<OwnedSemaphorePermit>,
}

impl Connection {
    /// `own` holds the capabilities of the one client that it is for, if it is not to be shared.
    pub async fn open(
        server: &Arc<Server>,
        own: Option<Map<String, Value>>,
    ) -> Result<Self, Fault> {
        server.restarts.check()?;
        let attempts = async {
            let probes = own.is_none() && !server.is_legacy.load(Relaxed);
            match Self::attempt(server, own.as_ref(), probes).await {
                // Some legacy programs exit at a request that they do not know.
                Err(Fault::Garbled(_))
                    if probes && matches!(server.address, Address::Stdio { .. }) =>
                {
                    Self::attempt(server, None, false).await
                }
                outcome => outcome,
            }
        };
        let outcome = timeout(PATIENCE, attempts).await.unwrap_or_else(|_| {
            Err(Fault::Unreachable(format!("no handshake within {} s", PATIENCE.as_secs())))
        });
        server
            .is_legacy
            .store(outcome.as_ref().is_ok_and(|it| it.hello.era == Era::Legacy), Relaxed);
        outcome.map_err(|fault| match fault {
            _ if fault.is_unsent() => fault,
            // Whatever became of the handshake, the request that needed it was not sent.
            _ => Fault::Unreachable(format!("in the handshake, it {fault}")),
        })
    }

    async fn attempt(
        server: &Arc<Server>,
        own: Option<&Map<String, Value>>,
        probes: bool,
    ) -> Result<Self, Fault> {
        let place = own.map(|_| server.lanes.take()).transpose()?;
        let closed = server.closed.child_token();
        let open = closed.clone().drop_guard();
        let link = Link::open(server, own.is_some(), closed).await?;
        let capabilities = own.cloned().unwrap_or_else(|| Client::capable().capabilities);
        let hello = match probes {
            true => probe(&link, capabilities).await?,
            false => initialize(&link, capabilities).await?,
        };
        let connection = Self { link, hello, _open: open, _place: place };
        connection.listen().await;
        Ok(connection)
    }

    pub fn is_usable(&self) -> bool {
        !self.link.is_retired.load(Relaxed) && !self.link.inbox.is_closed()
    }

    /// Whether what one client does on it could reach another.
    pub fn is_stateful(&self) -> bool {
        let has_no_session = matches!(&self.link.way, Way::Http(it) if !it.has_session());
        self.hello.era == Era::Legacy && !has_no_session
    }

    async fn listen(&self) {
        let link = Arc::clone(&self.link);
        let filter = Filter { tools_list_changed: true, ..Filter::default() };
        let filter = filter.within(&self.hello.capabilities);
        if self.hello.era == Era::Modern && filter.tools_list_changed {
            self.link.spawn(async move {
                // The link itself notes each change. A server that refuses is not asked again.
                while !matches!(
                    link.call(Era::Modern, filter.as_params_of(LISTEN)).await,
                    Ok(Response::Error { .. })
                ) {
                    sleep(LISTEN_AGAIN).await;
                }
            });
        } else if self.is_stateful() {
            http::listen(link).await;
        }
    }
}

async fn probe(link: &Arc<Link>, capabilities: Map<String, Value>) -> Result<Hello, Fault> {
    let discovery = link.call(Era::Modern, Invocation::new("server/discover", Value::Null));
    if matches!(link.way, Way::Http(_)) {
        return match discovery.await {
            Err(fault) if fault.is_unsent() => Err(fault),
            outcome => match discovered(outcome) {
                Some(hello) => Ok(hello),
                None => initialize(link, capabilities).await,
            },
        };
    }
    let mut discovery = pin!(maybe_done(discovery.map(discovered)));
    let _ = timeout(PROBE_PATIENCE, &mut discovery).await;
    if let Some(hello) = discovery.as_mut().output_mut().and_then(Option::take) {
        return Ok(hello);
    }
    // A server that was only slow to start, and accepts this too, has gone over to the legacy era.
    let refusal = match initialize(link, capabilities).await {
        Ok(hello) => return Ok(hello),
        Err(fault) => fault,
    };
    let _ = timeout(PROBE_PATIENCE, &mut discovery).await;
    discovery.take_output().flatten().ok_or(refusal)
}

fn discovered(outcome: Result<Response, Fault>) -> Option<Hello> {
    let result = value(outcome.ok()?).ok()?;
    let is_modern = result["supportedVersions"].as_array()?.iter().any(|it| it == MODERN);
    is_modern.then(|| hello(Era::Modern, &result, &result["_meta"][SERVER_KEY]))
}

async fn initialize(link: &Arc<Link>, capabilities: Map<String, Value>) -> Result<Hello, Fault> {
    let params = json!({
        "protocolVersion": NEWEST_LEGACY,
        "capabilities": capabilities,
        "clientInfo": FLEETBOOK,
    });
    let result = value(link.call(Era::Legacy, Invocation::new("initialize", params)).await?)?;
    let version = result["protocolVersion"].as_str().unwrap_or_default();
    if Era::named(version).is_none() {
        return Err(Fault::Failed(format!("its revision `{version}` is not one that we speak")));
    }
    if let Way::Http(endpoint) = &link.way {
        endpoint.agree_on(version);
    }
    link.send(Invocation::new("notifications/initialized", Value::Null).write(None).into()).await?;
    Ok(hello(Era::Legacy, &result, &result["serverInfo"]))
}

fn hello(era: Era, result: &Value, implementation: &Value) -> Hello {
    Hello {
        era,
        capabilities: result["capabilities"].as_object().cloned().unwrap_or_default().into(),
        implementation: Some(implementation.clone()).filter(Value::is_object),
        instructions: result["instructions"].as_str().map(str::to_owned),
    }
}

/// The result of a request that we made for ourselves.
pub fn value(response: Response) -> Result<Value, Fault> {
    match response {
        Response::Result { json, .. } => fleetbook_wire::parse(json.get().as_bytes()),
        Response::Error { code, message, .. } => Err(Fault::Failed(format!("{message} ({code})"))),
    }
}
