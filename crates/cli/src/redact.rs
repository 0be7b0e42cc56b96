//! `fleetbook redact`.

use std::io::{read_to_string, stdin};

use anyhow::Context;
use fleetbook_server::api::Redacted;
use serde_json::json;

use crate::{output, session::Plain, text};

#[derive(clap::Args)]
pub struct Arguments {
    /// The text [default: standard input]
    text: Option<String>,

    #[command(flatten)]
    options: Plain,
}

pub async fn run(Arguments { text, options }: Arguments) -> anyhow::Result<()> {
    let given =
        text.map_or_else(|| read_to_string(stdin()), Ok).context("cannot read standard input")?;
    let session = options.open()?;
    let request = session.client.post(&["redaction"])?.body(&json!({ "text": given }));
    let show = |clean: Redacted| {
        output::print(&format!("{}\n", text::block(&clean.text).trim_end_matches('\n')))
    };
    session.answer(request, show).await
}
