//! Opens connections. Each one passes the guard, on the addresses that it will really use.

use std::{
    convert::Infallible,
    error::Error,
    future::ready,
    net::SocketAddr,
    sync::{Arc, LazyLock},
    task::{Context, Poll},
    time::Duration,
};

use futures_util::future::BoxFuture;
use hyper::{Uri, http::uri::Scheme};
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::{client::legacy::connect::HttpConnector, rt::TokioIo};
use rustls::ClientConfig;
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::{net::TcpStream, task, time::timeout};
use tower::{Service, ServiceExt, service_fn};

use crate::Guard;

const PATIENCE: Duration = Duration::from_secs(10);

/// Loaded at the first use, since that is slow and a machine may have no certificates.
static TLS: LazyLock<Result<Arc<ClientConfig>, rustls::Error>> =
    LazyLock::new(|| ClientConfig::with_platform_verifier().map(Arc::new));

pub(crate) type Connection = MaybeHttpsStream<TokioIo<TcpStream>>;
pub(crate) type Failure = Box<dyn Error + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Connector(pub Guard);

impl Service<Uri> for Connector {
    type Response = Connection;
    type Error = Failure;
    type Future = BoxFuture<'static, Result<Connection, Failure>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let connecting = timeout(PATIENCE, connect(self.0, uri));
        Box::pin(async { connecting.await.map_err(|_| "no connection within 10 s")? })
    }
}

async fn connect(guard: Guard, uri: Uri) -> Result<Connection, Failure> {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    let port = uri.port_u16().unwrap_or(if is_secure(&uri) { 443 } else { 80 });
    let addresses = tokio::net::lookup_host((host, port)).await?.collect();
    connect_at(guard, uri, addresses).await
}

fn is_secure(uri: &Uri) -> bool {
    uri.scheme() == Some(&Scheme::HTTPS)
}

/// A certificate must name the host of `uri`, wherever that is dialled.
pub(crate) async fn connect_at(
    guard: Guard,
    uri: Uri,
    addresses: Vec<SocketAddr>,
) -> Result<Connection, Failure> {
    let is_secure = is_secure(&uri);
    guard.admit(&addresses)?;
    let admitted = service_fn(move |_| ready(Ok::<_, Infallible>(addresses.clone().into_iter())));
    let mut tcp = HttpConnector::new_with_resolver(admitted);
    tcp.set_nodelay(true);
    tcp.enforce_http(!is_secure);
    if !is_secure {
        return Ok(MaybeHttpsStream::Http(tcp.oneshot(uri).await?));
    }
    let tls = task::spawn_blocking(|| TLS.clone()).await??;
    HttpsConnector::from((tcp, tls)).oneshot(uri).await
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn g1_a_name_whose_answer_changes_is_judged_at_each_connection() {
        let [agent, own] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let guard = Guard::new(own.local_addr().unwrap());
        let dial = |answer: &TcpListener| {
            let uri = Uri::from_static("http://agent.test");
            connect_at(guard, uri, vec![answer.local_addr().unwrap()])
        };
        assert!(dial(&agent).await.is_ok());
        assert!(dial(&own).await.is_err_and(|it| it.to_string().contains("never dials")));
        own.set_nonblocking(true).unwrap();
        assert!(own.accept().is_err(), "it was dialled");
    }

    #[tokio::test]
    async fn g1_an_answer_outside_the_operators_ranges_is_not_dialled() {
        let [agent, own] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let dial = |range: &str| {
            let ranges = vec![range.parse().unwrap()].leak();
            let guard = Guard::new(own.local_addr().unwrap()).within(ranges);
            let uri = Uri::from_static("http://agent.test");
            connect_at(guard, uri, vec![agent.local_addr().unwrap()])
        };
        assert!(dial("127.0.0.2").await.is_err_and(|it| it.to_string().contains("--dial-only")));
        agent.set_nonblocking(true).unwrap();
        assert!(agent.accept().is_err(), "it was dialled");
        assert!(dial("127.0.0.0/8").await.is_ok());
    }
}
