//! `fleetbook webhook`.

use std::io::stdin;

use anyhow::Context;
use fleetbook_core::{WebhookSecret, WebhookStatus};
use fleetbook_model::mail::webhook::WebhookRequest;
use reqwest::Method;

use super::confirm;
use crate::{
    client::{Client, Connection},
    output::{self, print_line},
    session::Plain,
    text,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Set the webhook, and print its new signing secret alone on standard output
    Set {
        /// Where to post; others can read a command line [default: read it from standard input]
        #[arg(value_name = "WEBHOOK_URL")]
        address: Option<String>,
        #[command(flatten)]
        options: Plain,
    },
    /// Show where it is, and whether its posts get through
    Show(Plain),
    /// Remove it, with what is still to be posted
    Remove(Connection),
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Set { address, options } => {
            let session = options.open()?;
            let url = address.filter(|given| given != "-").map_or_else(address_read, Ok)?;
            let request = session.client.request(Method::PUT, &["webhook"])?;
            let show = |WebhookSecret { origin, secret }| {
                output::note(&format!(
                    "Posts to {origin} are signed with this. It is not shown again."
                ));
                print_line(secret.reveal())
            };
            session.answer(request.body(&WebhookRequest { url }), show).await
        }
        Command::Show(options) => {
            let session = options.open()?;
            let show = |WebhookStatus { origin, waiting, failure }| {
                let facts = [
                    ("Waiting", text::counted(waiting, "post")),
                    ("Last failure", text::optional(failure)),
                ];
                output::print(&text::section(&origin, &facts))
            };
            session.answer(session.client.get(&["webhook"])?, show).await
        }
        Command::Remove(connection) => {
            Client::new(connection)?.delete(&["webhook"])?.send().await?;
            print_line("Removed the webhook.")
        }
    }
}

fn address_read() -> anyhow::Result<String> {
    if confirm::has_terminal() {
        return confirm::ask("", "The webhook's URL:");
    }
    let line = stdin().lines().next().context("standard input holds no URL")?;
    line.context("cannot read the URL from standard input")
}
