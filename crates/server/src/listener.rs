//! Accepts connections, and ends them cleanly.

use std::{
    convert::Infallible,
    io::{self, IoSlice},
    net::IpAddr,
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use axum::body::Body;
use fleetbook_core::Fleet;
use futures_util::future::BoxFuture;
use hyper::{Request, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf},
    net::{TcpListener, TcpStream},
    time::timeout,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    Site, Tls,
    front::{App, Front},
    mcp::{self, Mcp},
    monitoring::Metrics,
};

/// How long a connection may be idle, or take over a request's head.
const HEAD_PATIENCE: Duration = Duration::from_secs(75);
const MAX_HEAD_BYTES: usize = 64 * 1024;
const HANDSHAKE_PATIENCE: Duration = Duration::from_secs(10);
/// For the replies that tell of a cut.
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(5);
/// The first byte of a TLS handshake, which no HTTP request has.
const HANDSHAKE: u8 = 22;
const USE_TLS: &[u8] =
    b"HTTP/1.1 400 Bad Request\r\ncontent-type: text/plain\r\nconnection: close\r\n\r\n\
    This server speaks https.\n";

/// Serves until `stop`, and then gives the requests under way `drain` to finish.
///
/// It is boxed so that the doors are compiled in this crate, and not again in each that runs them.
pub fn serve(
    listener: TcpListener,
    fleet: Fleet,
    site: Site,
    stop: CancellationToken,
    drain: Duration,
) -> BoxFuture<'static, ()> {
    Box::pin(accept(listener, fleet, site, stop, drain))
}

async fn accept(
    listener: TcpListener,
    fleet: Fleet,
    site: Site,
    stop: CancellationToken,
    drain: Duration,
) {
    let cutoff = CancellationToken::new();
    let (tasks, tls) = (TaskTracker::new(), site.tls.clone());
    if let Some(tls) = tls.clone() {
        tasks.spawn(stop.clone().run_until_cancelled_owned(tls.follow()));
    }
    let app = App {
        peers: fleet.peer_dialler(site.host()),
        cutoff: cutoff.clone(),
        fleet,
        site,
        metrics: Metrics::new(),
        mcp: Mcp::new(),
        stop: stop.clone(),
        tasks: tasks.clone(),
    };
    let app = Arc::new(app);
    tasks.spawn(stop.clone().run_until_cancelled_owned(mcp::sweep(Arc::clone(&app))));
    let front = Arc::new(Front::new(app));
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        match accepted {
            Ok((stream, _)) => {
                let _ = stream.set_nodelay(true);
                let (front, stop) = (Arc::clone(&front), stop.child_token());
                match tls.clone() {
                    Some(tls) => drop(tasks.spawn(greet(stream, tls, front, stop))),
                    None => drop(tasks.spawn(converse(Lingering(Some(stream)), front, stop))),
                }
            }
            Err(error) => {
                tracing::warn!(%error, "Could not accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    tasks.close();
    let _ = timeout(drain, tasks.wait()).await;
    cutoff.cancel();
    if timeout(SHUTDOWN_PATIENCE, tasks.wait()).await.is_err() {
        tracing::warn!(connections = tasks.len(), "Gave up waiting for connections to end");
    }
}

/// Converses over TLS. A program on this machine may do without: it reaches us by an address, which
/// the certificate is unlikely to name, and what it sends crosses no network.
async fn greet(
    stream: TcpStream,
    tls: Arc<Tls>,
    front: Arc<Front>,
    stop: CancellationToken,
) -> Option<()> {
    let mut first = [0];
    in_handshake(&stop, stream.peek(&mut first)).await.filter(|count| *count > 0)?;
    let is_local = is_local(stream.peer_addr().ok()?.ip(), stream.local_addr().ok()?.ip());
    let mut stream = Lingering(Some(stream));
    if first == [HANDSHAKE] {
        let stream = in_handshake(&stop, tls.acceptor().accept(stream)).await?;
        converse(stream, front, stop).await;
    } else if is_local {
        converse(stream, front, stop).await;
    } else {
        in_handshake(&stop, stream.write_all(USE_TLS)).await?;
    }
    Some(())
}

fn is_local(peer: IpAddr, own: IpAddr) -> bool {
    peer == own || peer.to_canonical().is_loopback()
}

async fn in_handshake<T>(
    stop: &CancellationToken,
    step: impl Future<Output = io::Result<T>>,
) -> Option<T> {
    let outcome = stop.run_until_cancelled(timeout(HANDSHAKE_PATIENCE, step)).await?.ok()?;
    outcome.inspect_err(|error| tracing::debug!(%error, "A TLS handshake failed")).ok()
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    front: Arc<Front>,
    stop: CancellationToken,
) {
    let service = service_fn(|request: Request<Incoming>| async {
        Ok::<_, Infallible>(front.handle(request.map(Body::new)).await)
    });
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_PATIENCE)
        .max_buf_size(MAX_HEAD_BYTES);
    let mut connection =
        pin!(builder.serve_connection(TokioIo::new(stream), service).with_upgrades());
    if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

/// A socket that reads on for a moment after we are done with it. Closing one with unread data
/// resets it, and a client that is still sending a refused body would never see the refusal.
struct Lingering(Option<TcpStream>);

impl Lingering {
    const PATIENCE: Duration = Duration::from_secs(2);
    const MAX_BYTES: u64 = 64 * 1024 * 1024;

    fn stream(self: Pin<&mut Self>) -> Pin<&mut TcpStream> {
        Pin::new(self.get_mut().0.as_mut().expect("the stream is taken only on drop"))
    }
}

impl Drop for Lingering {
    fn drop(&mut self) {
        if let (Some(stream), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(async {
                let (reader, writer) = stream.into_split();
                drop(writer);
                timeout(
                    Self::PATIENCE,
                    tokio::io::copy(&mut reader.take(Self::MAX_BYTES), &mut tokio::io::sink()),
                )
                .await
            });
        }
    }
}

impl AsyncRead for Lingering {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        self.stream().poll_read(context, buffer)
    }
}

impl AsyncWrite for Lingering {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.stream().poll_write(context, bytes)
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context,
        parts: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        self.stream().poll_write_vectored(context, parts)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.stream().poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.stream().poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nothing is dialled.
    #[test]
    fn only_this_machine_may_do_without_tls() {
        let check = |peer: &str, own: &str| is_local(peer.parse().unwrap(), own.parse().unwrap());
        assert!(check("192.0.2.1", "192.0.2.1") && check("::ffff:127.0.0.1", "::ffff:127.0.0.2"));
        assert!(!check("192.0.2.2", "192.0.2.1"));
    }
}
