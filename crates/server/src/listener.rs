//! Accepts connections, and ends them cleanly.

use std::{
    convert::Infallible,
    io::{self, IoSlice},
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use axum::body::Body;
use fleetbook_core::Fleet;
use hyper::{Request, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
    time::timeout,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    Site,
    front::{App, Front},
    mcp::{self, Mcp},
    monitoring::Metrics,
};

/// How long a connection may be idle, or take over a request's head.
const HEAD_PATIENCE: Duration = Duration::from_secs(75);
const MAX_HEAD_BYTES: usize = 64 * 1024;
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(5);

/// Serves until `stop`, and then lets the requests under way finish.
pub async fn serve(listener: TcpListener, fleet: Fleet, site: Site, stop: CancellationToken) {
    let tasks = TaskTracker::new();
    let app = App {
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
                drop(tasks.spawn(converse(stream, Arc::clone(&front), stop.child_token())))
            }
            Err(error) => {
                tracing::warn!(%error, "Could not accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    tasks.close();
    if timeout(SHUTDOWN_PATIENCE, tasks.wait()).await.is_err() {
        tracing::warn!(connections = tasks.len(), "Gave up waiting for connections to end");
    }
}

async fn converse(stream: TcpStream, front: Arc<Front>, stop: CancellationToken) {
    let _ = stream.set_nodelay(true);
    let service = service_fn(|request: Request<Incoming>| async {
        Ok::<_, Infallible>(front.handle(request.map(Body::new)).await)
    });
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_PATIENCE)
        .max_buf_size(MAX_HEAD_BYTES);
    let mut connection = pin!(
        builder.serve_connection(TokioIo::new(Lingering(Some(stream))), service).with_upgrades()
    );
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
