//! `fleetbook server`: the MCP servers behind the gateway.

use std::time::Duration;

use anyhow::{bail, ensure};
use fleetbook_core::ServerView;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{accept, import, server_views as views};
use crate::{
    calls::credentials::secrets_read,
    gate::confirm,
    output::{self, print_line},
    session::{Limit, Plain},
    text,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List servers, with their health and how many tools they offer
    List(Plain),
    /// Show one, with every tool that is known of it
    Show(Named),
    /// Register a server by its URL, and pin the tools that it lists
    Add(Box<Addition>),
    /// Add the servers in a desktop client's file to fleetbook.toml
    Import(import::Arguments),
    /// Remove a server, with its pins
    Remove(Named),
    /// Let a disabled server be used again
    Enable(Named),
    /// Hide a server's tools, and end its calls
    Disable(Named),
    /// Ask a server for its tools now, and exit with 1 if it does not answer well
    Probe(Named),
    /// Show how withheld tools have changed, and accept that
    Accept(accept::Arguments),
}

#[derive(clap::Args)]
pub struct Named {
    /// The server's slug
    slug: String,

    #[command(flatten)]
    options: Plain,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("auth").args(["secret", "credential"]))]
pub struct Addition {
    /// What comes before the dot in SERVER.TOOL
    slug: String,

    /// Its MCP endpoint; a program can be named only in fleetbook.toml
    #[arg(value_name = "SERVER_URL")]
    server_url: String,

    /// The team whose operators manage it
    #[arg(long, value_name = "NAME")]
    team: Option<String>,

    /// It speaks the older HTTP+SSE transport
    #[arg(long)]
    sse: bool,

    /// Read its bearer token from standard input or a hidden prompt
    #[arg(long)]
    secret: bool,

    /// A credential in the vault, which is sent to it as a bearer token
    #[arg(long, value_name = "NAME")]
    credential: Option<String>,

    /// Send the secret in this header instead
    #[arg(long, value_name = "NAME", requires = "auth")]
    header: Option<String>,

    /// One of the only tools that any agent may use; may be repeated [default: all]
    #[arg(long, value_name = "NAME")]
    tool: Vec<String>,

    /// Offer its new and changed tools without waiting for `accept`
    #[arg(long)]
    follow: bool,

    /// How long a call may take [default: 1m]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,

    /// Replace all the settings of the server with that slug
    #[arg(long)]
    replace: bool,

    #[command(flatten)]
    options: Plain,
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::List(options) => {
            options.open()?.list((&["servers"], Vec::new()), Limit::NONE, views::print_table).await
        }
        Command::Show(named) => show(named).await,
        Command::Add(addition) => add(*addition).await,
        Command::Import(arguments) => import::run(arguments).await,
        Command::Remove(Named { slug, options }) => {
            let session = options.open()?;
            session.client.delete(&["servers", &slug])?.send().await?;
            let say = |_: Value| print_line(&format!("Removed the server `{slug}`."));
            session.print(json!({ "removed": slug }), say)
        }
        Command::Enable(named) => enable(named, true).await,
        Command::Disable(named) => enable(named, false).await,
        Command::Probe(named) => probe(named).await,
        Command::Accept(arguments) => accept::run(arguments).await,
    }
}

async fn show(Named { slug, options }: Named) -> anyhow::Result<()> {
    let session = options.open()?;
    let mut reply: Value = session.client.get(&["servers", &slug])?.reply().await?;
    let tools = session.client.list_at(&["servers", &slug, "tools"], &(), usize::MAX).await?.items;
    reply["known_tools"] = json!(tools);
    session.print(reply, |server| output::print(&views::described(&server, &tools)))
}

async fn add(addition: Addition) -> anyhow::Result<()> {
    let (session, slug) = (addition.options.open_for_waiting()?, &addition.slug);
    // Asked first, so that nobody types a secret for a server that would refuse it.
    match session.client.get(&["servers", slug])?.send().await {
        Ok(_) if !addition.replace => {
            bail!("there is already a server `{slug}`; pass --replace to change it")
        }
        Err(error) if error.code() != Some("server_not_found") => return Err(error.into()),
        _ => {}
    }
    let mut auth = match addition.header {
        Some(name) => json!({ "type": "header", "name": name }),
        None => json!({ "type": "bearer" }),
    };
    match addition.credential {
        Some(name) => auth["credential"] = json!(name),
        None if addition.secret => auth["token"] = json!(secrets_read(&["token".to_owned()])?[0]),
        None => auth = Value::Null,
    }
    let body = json!({
        "url": addition.server_url,
        "team": addition.team,
        "transport": addition.sse.then_some("sse"),
        "auth": auth,
        "allowed_tools": Some(addition.tool).filter(|tools| !tools.is_empty()),
        "follow": addition.follow,
        "timeout_ms": addition.timeout.map(|it| it.as_millis() as u64),
    });
    let request = session.client.request(Method::PUT, &["servers", slug])?.body(&body);
    let say = |it: ServerView| {
        print_line(&format!("Registered `{slug}`. It is {}.", views::finding(&it)))
    };
    session.answer(request, say).await
}

async fn enable(Named { slug, options }: Named, enabled: bool) -> anyhow::Result<()> {
    let session = options.open()?;
    if enabled && session.client.target()?.is_key_found() {
        let server = session.client.get(&["servers", &slug])?.reply().await?;
        let facts = text::section(&slug, &[("Address", views::address(&server))]);
        confirm::use_of_found_key("enable a server", &facts, &format!("Enable `{slug}`?"))?;
    }
    let request = session.client.request(Method::PUT, &["servers", &slug, "standing"])?;
    let standing = if enabled { "enabled" } else { "disabled" };
    let say = |_: Value| print_line(&format!("`{slug}` is {standing}."));
    session.answer(request.body(&json!({ "enabled": enabled })), say).await
}

async fn probe(Named { slug, options }: Named) -> anyhow::Result<()> {
    let session = options.open_for_waiting()?;
    let reply: Value = session.client.post(&["servers", &slug, "probe"])?.reply().await?;
    let server = ServerView::deserialize(&reply)?;
    let is_healthy =
        server.enabled && server.health.last_probe.as_ref().is_some_and(|it| it.is_healthy);
    let finding = format!("`{slug}` is {}", views::finding(&server));
    let say = |_: Value| if is_healthy { print_line(&format!("{finding}.")) } else { Ok(()) };
    session.print(reply, say)?;
    ensure!(is_healthy, "{finding}");
    Ok(())
}
