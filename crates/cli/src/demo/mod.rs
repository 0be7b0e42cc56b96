//! `fleetbook demo`: a simulated tea shop, on a real server.
//!
//! The server is a child process that knows nothing of the demo. This process plays all that is
//! around it: it answers as the model, the tool servers and the agents, and uses the native API.

mod actor;
mod agents;
mod model;
mod server;
mod simulator;
mod site;
mod story;
mod tools;
mod traffic;

use std::{net::Ipv4Addr, path::Path, sync::Arc};

use anyhow::{Context, bail};
use fleetbook_server::api::SignInLink;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};

use self::{actor::Cast, server::Server};
use crate::{output, serve::StopSignals, text};

#[derive(clap::Args)]
pub struct Arguments {
    /// The dashboard's port on 127.0.0.1 [default: any that is free]
    #[arg(long)]
    port: Option<u16>,
}

pub async fn run(Arguments { port }: Arguments) -> anyhow::Result<()> {
    let (mut signals, mut hangup) = (StopSignals::catch()?, signal(SignalKind::hangup())?);
    let folder = tempfile::Builder::new().prefix("fleetbook-demo-").tempdir();
    let folder = folder.context("cannot make a temporary folder")?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    site::write(folder.path(), listener.local_addr()?)?;
    let mut server = Server::start(folder.path(), port.unwrap_or(0))?;
    let played = tokio::select! {
        played = play(&mut server, listener, folder.path()) => played,
        () = signals.next() => Ok(()),
        _ = hangup.recv() => Ok(()),
    };
    server.stop().await;
    let path = folder.path().to_owned();
    folder.close().with_context(|| format!("cannot remove {}", path.display()))?;
    played.map(|()| say("\nThe demo has stopped, and its folder is removed."))
}

/// Ends only if something has failed.
async fn play(server: &mut Server, listener: TcpListener, folder: &Path) -> anyhow::Result<()> {
    let client = Arc::new(server.client()?);
    let simulator = simulator::serve(listener, Arc::clone(&client));
    let show = async {
        let cast = Cast::assemble(client, server.ready().await?).await?;
        let SignInLink { url, .. } = cast.operator.client.post(&["sign-in-links"])?.reply().await?;
        let data = text::shell_word(&server.data().path().to_string_lossy());
        say(&format!(
            "This is a simulated tea shop: its agents, model and tools are scripts, and no money is spent.\n\
             It all stays on this machine, goes on with its day, and is removed when you press Ctrl-C.\n\n\
             Open this to watch. It signs you in once:\n  {url}\n\n\
             To use the command line in another terminal, as for a new link with `fleetbook sign-in`:\n  \
             export FLEETBOOK_DATA={data}\n\n"
        ));
        let acting = async { tokio::join!(story::tell(&cast, folder), traffic::flow(&cast)) };
        tokio::select! {
            error = server.ended() => Err(error),
            _ = acting => bail!("the simulated agents have stopped"),
        }
    };
    tokio::select! { ended = simulator => ended, ended = show => ended }
}

/// The demo goes on if nobody reads this, since the dashboard may be open.
fn say(words: &str) {
    let _ = output::print(&text::block(words));
}
