//! `fleetbook sign-in`: a fresh link to the dashboard.

use fleetbook_server::api::SignInLink;

use crate::{
    client::{Client, Connection},
    output, text,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the link and its expiry as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let client = Client::new(arguments.connection)?;
    let link: SignInLink = client.post(&["sign-in-links"])?.reply().await?;
    if arguments.json {
        return output::print_json(&link);
    }
    let end =
        link.expires_at.map(|at| format!(", and expires {}", text::relative(at, text::now())));
    output::note(&format!("Open this in a browser. It works once{}.", text::optional(end)));
    output::print(&(text::line(&link.url) + "\n"))
}
