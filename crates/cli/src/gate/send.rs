//! `fleetbook send`.

use fleetbook_model::mail::{Outcome, Receipt};

use super::{letter::Letter, wording};
use crate::{
    output::{self, print_line},
    session::Options,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// What kind of message it is, such as report.daily
    #[arg(long)]
    subtype: String,

    /// Your own id for it; a second message with that id is dropped
    #[arg(long)]
    id: Option<String>,

    #[command(flatten)]
    letter: Letter,

    #[command(flatten)]
    options: Options,
}

pub async fn run(Arguments { subtype, id, letter, options }: Arguments) -> anyhow::Result<()> {
    let session = options.open()?;
    let mut body = letter.body(&subtype, session.agent())?;
    body["id"] = id.into();
    session.answer(session.client.post(&["messages"])?.body(&body), show).await
}

fn show(receipt: Receipt) -> anyhow::Result<()> {
    let Receipt { id, number, outcome, recipients, human, approval, cause, flag } = receipt;
    let whom = wording::recipients(&recipients, human);
    print_line(&match outcome {
        Outcome::Delivered => format!("Delivered to {whom} as message {number}."),
        Outcome::Escalated => format!(
            "Escalated to {whom} as approval {}: {}.",
            approval.unwrap_or(number),
            cause.unwrap_or_default()
        ),
        Outcome::Duplicate => format!("Not sent again: `{id}` is message {number} already."),
    })?;
    flag.iter().for_each(|flag| output::note(&format!("Flagged in the audit log: {flag}.")));
    Ok(())
}
