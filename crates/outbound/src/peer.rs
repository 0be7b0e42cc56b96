//! Passes a request on to another replica.

use std::{collections::HashMap, net::SocketAddr, time::Duration};

use bytes::Bytes;
use fleetbook_model::cluster::Doorway;
use futures_util::future::BoxFuture;
use http_body_util::Full;
use hyper::{Request, Response, Uri, body::Incoming, http::request::Parts};
use hyper_util::{
    client::legacy,
    rt::{TokioExecutor, TokioTimer},
};
use parking_lot::Mutex;
use tower::{service_fn, util::BoxCloneSyncService};

use crate::{
    Guard,
    connector::{Connection, Failure, connect_at},
};

const CONNECT_PATIENCE: Duration = Duration::from_secs(2);
const IDLE: Duration = Duration::from_secs(30);

type Client = legacy::Client<BoxCloneSyncService<Uri, Connection, Failure>, Full<Bytes>>;

pub struct Peers {
    guard: Guard,
    /// The host that every replica's certificate names.
    host: String,
    clients: Mutex<HashMap<Doorway, Client>>,
}

#[derive(Debug, thiserror::Error)]
#[error("another replica did not answer")]
pub struct PeerError {
    pub is_unsent: bool,
    #[source]
    cause: Failure,
}

impl Peers {
    pub fn new(guard: Guard, host: String) -> Self {
        // The operator's ranges are for others' services. A replica's address comes from that replica.
        Self { guard: guard.within(&[]), host, clients: Mutex::default() }
    }

    /// The request goes as it came, with its key and its `Host`.
    pub async fn pass(
        &self,
        to: Doorway,
        mut parts: Parts,
        body: Bytes,
    ) -> Result<Response<Incoming>, PeerError> {
        let (scheme, port) = (if to.is_tls { "https" } else { "http" }, to.address.port());
        let target = parts.uri.path_and_query().map_or("/", |target| target.as_str());
        let uri = format!("{scheme}://{}:{port}{target}", self.host).parse::<Uri>();
        parts.uri = uri.map_err(|error| PeerError { is_unsent: true, cause: error.into() })?;
        let client =
            self.clients.lock().entry(to).or_insert_with(|| self.client(to.address)).clone();
        let sent = client.request(Request::from_parts(parts, Full::new(body))).await;
        sent.map_err(|error| PeerError { is_unsent: error.is_connect(), cause: error.into() })
    }

    /// Forgets the connections to replicas that have gone.
    pub fn retain(&self, is_there: impl Fn(Doorway) -> bool) {
        self.clients.lock().retain(|doorway, _| is_there(*doorway));
    }

    fn client(&self, address: SocketAddr) -> Client {
        let guard = self.guard;
        let connect = service_fn(move |uri| -> BoxFuture<'static, _> {
            let connecting =
                tokio::time::timeout(CONNECT_PATIENCE, connect_at(guard, uri, vec![address]));
            Box::pin(async { connecting.await? })
        });
        let mut builder = legacy::Client::builder(TokioExecutor::new());
        builder.pool_timer(TokioTimer::new()).pool_idle_timeout(IDLE);
        builder.build(BoxCloneSyncService::new(connect))
    }
}
