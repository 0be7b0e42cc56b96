//! `fleetbook mcp`: the MCP door on standard input and output, as one instance of an agent.
//!
//! Our own key only starts and ends the instance. Whatever the model asks is sent under the
//! instance's key, so an operator's key never reaches it.

mod door;
mod relay;
mod stdio;

use std::{env, io};

use anyhow::{Context, ensure};
use door::Door;
use relay::Relay;
use serde::Deserialize;
use stdio::Input;
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::watch,
};
use tokio_util::sync::CancellationToken;

use crate::{
    client::{Client, ClientError, Connection},
    run::{Holder, Identity, Lease, notice},
};

const NAME_AN_AGENT: &str = "name the agent with --as ID, or put its own key in FLEETBOOK_KEY";

#[derive(clap::Args)]
pub struct Arguments {
    /// The agent's id; if it is alive, this runs as ID~2, ID~3 and so on [default: the agent of FLEETBOOK_KEY]
    #[arg(long = "as", value_name = "ID")]
    id: Option<String>,

    /// Relay one registered MCP server whole, in place of Fleetbook's own tools
    #[arg(long, value_name = "SLUG")]
    server: Option<String>,

    #[command(flatten)]
    connection: Connection,
}

type Publisher = watch::Sender<Identity>;

impl Holder for Publisher {
    const WHERE_THE_KEY_IS: &str = "";

    fn set(&mut self, identity: Identity) -> anyhow::Result<()> {
        self.send_replace(identity);
        Ok(())
    }
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    ensure!(arguments.id.is_some() || env::var_os("FLEETBOOK_KEY").is_some(), NAME_AN_AGENT);
    let stop = stop_on_signal()?;
    let (publisher, identity) = watch::channel(Identity::default());
    let client = Client::for_long_calls(arguments.connection.clone())?;
    let relay = Relay::new(Door::new(client, identity, arguments.server.clone()));
    let mut input = Input::open();

    // While the server is down, each request is told so, and is a reason to try again.
    let mut first: Option<Vec<u8>> = None;
    let mut lease = loop {
        let error = match attach(&arguments, &publisher).await {
            Ok(lease) => break lease,
            Err(error) if error.downcast_ref().is_some_and(ClientError::is_passing) => error,
            Err(error) => return Err(error),
        };
        let next = async {
            match &first {
                Some(line) => relay.refuse(line, &error).await,
                None => notice(&error.to_string()),
            }
            input.next().await
        };
        first = stop.run_until_cancelled(next).await.flatten();
        if first.is_none() {
            return Err(error);
        }
    };

    notice(&format!("connected as `{}`", lease.id()));
    let serve = async {
        stop.run_until_cancelled(relay.serve(first, input)).await;
        relay.door.end().await;
        stop.cancel();
    };
    tokio::join!(serve, lease.keep(&stop));
    lease.end().await;
    Ok(())
}

async fn attach(arguments: &Arguments, publisher: &Publisher) -> anyhow::Result<Lease<Publisher>> {
    #[derive(Deserialize)]
    struct Session {
        agent: Option<String>,
    }
    let client = Client::new(arguments.connection.clone())?;
    let id = match arguments.id.clone() {
        Some(id) => id,
        None => client.get(&["session"])?.reply::<Session>().await?.agent.context(NAME_AN_AGENT)?,
    };
    Lease::start(client, id, publisher.clone()).await
}

/// From here on, these signals end the instance before they end this process.
fn stop_on_signal() -> io::Result<CancellationToken> {
    let stop = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()] {
        let (mut signal, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move {
            signal.recv().await;
            stop.cancel();
        });
    }
    Ok(stop)
}
