//! `fleetbook export`: an agent in another format, or the roster as a Veritas registry.

use std::{path::Path, sync::Arc};

use anyhow::{Context, bail, ensure};
use fleetbook_formats::{
    folder::{Files, Root},
    write::{self, Written},
};
use fleetbook_model::{card::Card, library::LibraryDetail, view::AgentDetail};

use crate::{
    client::{Client, Connection},
    output, text,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// An agent's file or id; or, without --as, `veritas` for the whole roster
    #[arg(value_name = "WHAT")]
    what: String,

    /// The format to write the agent in
    #[arg(long = "as", value_name = "FORMAT")]
    format: Option<Format>,

    /// For a2a: where the agent is reached [default: its card's A2A endpoint]
    #[arg(long, value_name = "URL")]
    endpoint: Option<url::Url>,

    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A Claude Code sub-agent
    Claude,
    /// An A2A agent card
    A2a,
    /// Fleetbook's own card
    Card,
}

pub async fn run(
    Arguments { what, format, endpoint, connection }: Arguments,
) -> anyhow::Result<()> {
    let Some(format) = format else {
        ensure!(what == "veritas", "to export the agent `{what}`, add --as claude, a2a or card");
        let reply = Client::new(connection)?.get(&["exports", "veritas"])?.send().await?;
        return output::print_file(&reply.text().await.context("the reply was cut short")?);
    };
    let card = match Path::new(&what) {
        file if file.is_file() => in_file(file)?,
        _ => on_server(&Client::new(connection)?, &what).await?,
    };
    let Written { text, left_out, notes } = match format {
        Format::Claude => write::claude(&card),
        Format::A2a => write::a2a(&card, endpoint.as_ref().map(url::Url::as_str)),
        Format::Card => write::card(&card),
    };
    output::print_file(&text)?;
    if !left_out.is_empty() {
        output::note(&format!(
            "Left out, since this format cannot hold them: {}",
            text::list(left_out)
        ));
    }
    notes.iter().for_each(|note| output::note(note));
    Ok(())
}

fn in_file(file: &Path) -> anyhow::Result<Card> {
    let (verdict, texts) = Files::alone_with_texts(&[Root::named(file)?]);
    let Some(held) = verdict.cards.values().next() else {
        let problem =
            verdict.problems.first().map(|it| format!("line {}: {}", it.line, it.message));
        let cause = problem.or_else(|| Some(verdict.skipped.first()?.reason.clone()));
        bail!(
            "{} holds no agent{}",
            file.display(),
            text::optional(cause.map(|it| format!(" ({it})")))
        );
    };
    let instructions = texts.into_iter().find(|text| Some(text.id) == held.instructions);
    Ok(Card { instructions: instructions.map(|text| text.body), ..Card::clone(&held.card) })
}

/// The card in force, so with its overlay, and without what a scanned file only asks for.
async fn on_server(client: &Client, id: &str) -> anyhow::Result<Card> {
    let view = match client.get(&["library", id])?.reply::<LibraryDetail>().await {
        Ok(agent) => agent.card,
        Err(error) if error.code() == Some("not_in_library") => {
            client.get(&["agents", id])?.reply::<AgentDetail>().await?.card
        }
        Err(error) => return Err(error.into()),
    };
    let card =
        view.card.with_context(|| format!("`{id}` has no card, so there is nothing to export"))?;
    ensure!(
        !view.card_is_partial,
        "this key may read only part of that card; use an operator's or a viewer's"
    );
    if !view.card_inert.is_empty() {
        let keys = text::list(view.card_inert.keys());
        output::note(&format!("Left out, since they have no effect from a scanned file: {keys}"));
    }
    Ok(Arc::unwrap_or_clone(card))
}
