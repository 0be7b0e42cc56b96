//! `fleetbook credential`. No argument takes a secret, since other users can read a command line.

use std::io::{read_to_string, stdin};

use anyhow::{Context, ensure};
use fleetbook_model::vault::HeldCredential;
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    gate::confirm,
    output::print_line,
    session::{Limit, Plain},
    table, text,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store a secret from standard input or a hidden prompt, in place of any of that name
    Set {
        /// The name by which a card's runtime.auth, or a server, asks for it
        name: String,
        /// The secret's name within the credential; with several, each takes one line
        #[arg(long, value_name = "NAME", default_value = "token")]
        field: Vec<String>,
        /// The only place that it is sent to, or program:SLUG [default: the first that it is used for]
        #[arg(long, value_name = "URL")]
        origin: Option<String>,
        /// The team that manages it, and whose agents and servers alone it serves
        #[arg(long, value_name = "NAME")]
        team: Option<String>,
        #[command(flatten)]
        options: Plain,
    },
    /// List credentials, without their secrets
    List(Plain),
    /// Delete a credential; calls that need it fail from then on
    Delete {
        /// Its name or its id
        name: String,
        #[command(flatten)]
        options: Plain,
    },
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Set { name, field, origin, team, options } => {
            set(&name, field, origin, team, options).await
        }
        Command::List(options) => {
            options.open()?.list((&["credentials"], Vec::new()), Limit::NONE, print_table).await
        }
        Command::Delete { name, options } => {
            let session = options.open()?;
            session.client.delete(&["credentials", &name])?.send().await?;
            let say = |_: Value| print_line(&format!("Deleted the credential `{name}`."));
            session.print(json!({ "deleted": name }), say)
        }
    }
}

async fn set(
    name: &str,
    fields: Vec<String>,
    origin: Option<String>,
    team: Option<String>,
    options: Plain,
) -> anyhow::Result<()> {
    let session = options.open()?;
    // Asked first, so that nobody types a secret for a server that would refuse it.
    let exists = match session.client.get(&["credentials", name])?.send().await {
        Err(error) if error.code() == Some("credential_not_found") => false,
        found => found.map(|_| true)?,
    };
    let secrets = secrets_read(&fields)?;
    let mut body = json!({ "fields": Value::from_iter(fields.into_iter().zip(secrets)) });
    (body["origin"], body["team"]) = (json!(origin), json!(team));
    let (request, verb) = if exists {
        (session.client.request(Method::PATCH, &["credentials", name])?, "Replaced")
    } else {
        body["name"] = json!(name);
        (session.client.post(&["credentials"])?, "Stored")
    };
    let say = |HeldCredential { name, origin, .. }| {
        let place = origin.as_deref().unwrap_or("the first origin that it is used for");
        print_line(&format!("{verb} the credential `{name}`. It is sent only to {place}."))
    };
    session.answer(request.body(&body), say).await
}

pub fn secrets_read(fields: &[String]) -> anyhow::Result<Vec<String>> {
    let secrets: Vec<String> = if confirm::has_terminal() {
        let ask = |field| confirm::ask_hidden(&format!("Secret for `{field}`:"));
        fields.iter().map(ask).collect::<Result<_, _>>()?
    } else {
        let given =
            read_to_string(stdin()).context("cannot read the secret from standard input")?;
        given.trim().lines().map(|line| line.trim().to_owned()).collect()
    };
    ensure!(
        secrets.len() == fields.len() && secrets.iter().all(|secret| !secret.is_empty()),
        "expected {} on standard input, with a secret on each",
        text::counted(fields.len(), "line")
    );
    Ok(secrets)
}

fn print_table(credentials: Vec<HeldCredential>) -> anyhow::Result<()> {
    let now = text::now();
    let rows = credentials.into_iter().map(|credential| {
        [
            credential.name,
            text::optional(credential.team),
            text::optional(credential.kind),
            text::list(credential.fields),
            credential.origin.unwrap_or_else(|| "not yet bound".to_owned()),
            text::relative(credential.updated_at, now),
        ]
    });
    table::print(
        ["NAME", "TEAM", "KIND", "FIELDS", "ORIGIN", "CHANGED"],
        1,
        rows,
        "No credentials.",
    )
}
