//! `fleetbook key`.

use std::time::Duration;

use anyhow::bail;
use fleetbook_model::{
    access::Role,
    identity::KeyId,
    key::{IssuedKey, Key, KeyKind, KeyRequest},
};
use serde_json::json;

use crate::{
    client::{Client, Connection},
    output, table, text, words,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a key, and print it alone on standard output
    Create {
        /// What the key is for; with --role agent, the agent's id
        name: String,
        /// What the key may do
        #[arg(long, value_parser = words::parser::<Role>())]
        role: Role,
        /// Confine it to this team; repeat for more
        #[arg(long = "team", value_name = "NAME")]
        teams: Vec<String>,
        /// How long it lasts, such as 12h or 30d [default: until it is revoked]
        #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
        ttl: Option<Duration>,
        #[command(flatten)]
        common: Common,
    },
    /// Print the key that comes with an agent's card; it can be collected once
    Collect {
        /// The agent's id
        id: String,
        #[command(flatten)]
        common: Common,
    },
    /// Print a token that lets an agent fetch its own key, once
    Invite {
        /// The agent's id
        id: String,
        /// How long the token lasts, up to 30d [default: 1h]
        #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
        ttl: Option<Duration>,
        #[command(flatten)]
        common: Common,
    },
    /// Trade a token from `key invite` for the agent's key, and print that
    Enrol {
        /// The token
        #[arg(env = "FLEETBOOK_ENROLMENT_TOKEN", hide_env_values = true)]
        token: String,
        #[command(flatten)]
        common: Common,
    },
    /// Give an agent a new key, print it, and end its old ones
    Rotate {
        /// The agent's id, UUID or slug
        id: String,
        /// How long the old keys go on working, such as 1h [default: they end at once]
        #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
        overlap: Option<Duration>,
        #[command(flatten)]
        common: Common,
    },
    /// List keys, without their secrets
    List {
        /// List revoked and expired keys too
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Revoke a key, with its sessions and the keys of its instances and sub-agents
    Revoke {
        /// The key's id, or its name if only one live key has it; a person's name ends all their sessions and tokens
        key: String,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args)]
pub struct Common {
    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Create { name, role, teams, ttl, common } => {
            let teams = Some(teams).filter(|teams| !teams.is_empty());
            let request =
                KeyRequest { name, role, teams, ttl_seconds: ttl.map(|ttl| ttl.as_secs()) };
            let request = Client::new(common.connection)?.post(&["keys"])?.body(&json!(request));
            let issued = request.reply().await?;
            if common.json { output::print_json(&issued) } else { print_secret(&issued) }
        }
        Command::Collect { id, common } => {
            let request = Client::new(common.connection)?.post(&["agents", &id, "key"])?;
            let issued = request.reply().await?;
            if common.json { output::print_json(&issued) } else { print_secret(&issued) }
        }
        Command::Invite { id, ttl, common } => {
            let request = json!({ "agent": id, "ttl_seconds": ttl.map(|ttl| ttl.as_secs()) });
            let request = Client::new(common.connection)?.post(&["enrolments"])?.body(&request);
            let issued: IssuedKey = request.reply().await?;
            if common.json {
                return output::print_json(&issued);
            }
            output::note(&format!(
                "`fleetbook key enrol TOKEN` trades this for a key of `{id}`, once."
            ));
            output::print(&(text::line(issued.secret.reveal()) + "\n"))
        }
        Command::Enrol { token, common } => {
            let request = Client::new(common.connection)?.post(&["enrol"])?;
            let issued = request.body(&json!({ "token": token })).reply().await?;
            if common.json { output::print_json(&issued) } else { print_secret(&issued) }
        }
        Command::Rotate { id, overlap, common } => {
            let rotation = json!({ "overlap_seconds": overlap.map(|span| span.as_secs()) });
            let request =
                Client::new(common.connection)?.post(&["agents", &id, "key", "rotation"])?;
            let issued = request.body(&rotation).reply().await?;
            if common.json { output::print_json(&issued) } else { print_secret(&issued) }
        }
        Command::List { all, common } => {
            let mut keys = Client::new(common.connection)?.list::<Key>("keys", &[]).await?.items;
            keys.retain(|key| all || key.is_live(text::now()));
            if common.json { output::print_json(&keys) } else { output::print(&key_table(&keys)) }
        }
        Command::Revoke { key, common } => {
            let client = Client::new(common.connection)?;
            let mut revoked: Vec<Key> = Vec::new();
            for id in key_ids(&client, &key).await? {
                revoked.push(client.delete(&["keys", &id.to_string()])?.reply().await?);
            }
            if common.json {
                return revoked.iter().try_for_each(output::print_json);
            }
            let line = |key| format!("Revoked the {}.\n", text::line(&described(key)));
            output::print(&revoked.iter().map(line).collect::<String>())
        }
    }
}

fn print_secret(IssuedKey { key, secret }: &IssuedKey) -> anyhow::Result<()> {
    output::note(&format!("This is the {}. It is not shown again.", described(key)));
    output::print(&(text::line(secret.reveal()) + "\n"))
}

fn described(key: &Key) -> String {
    format!("{} key `{}`", key.role, key.name)
}

fn key_table(keys: &[Key]) -> String {
    let now = text::now();
    let when = |moment: Option<_>| text::optional(moment.map(|at| text::relative(at, now)));
    let row = |key: &Key| {
        [
            key.id.to_string(),
            key.name.clone(),
            key.role.to_string(),
            text::optional(key.teams.as_ref().map(|teams| teams.join(", "))),
            key.kind.to_string(),
            when(Some(key.created_at)),
            when(key.expires_at),
            when(key.revoked_at),
        ]
    };
    let headings = ["ID", "NAME", "ROLE", "TEAMS", "KIND", "CREATED", "EXPIRES", "REVOKED"];
    table::render(headings, headings.len(), &keys.iter().map(row).collect::<Vec<_>>())
}

/// One key, or all that the identity provider vouched for under one name and subject.
async fn key_ids(client: &Client, wanted: &str) -> anyhow::Result<Vec<KeyId>> {
    if let Ok(id) = wanted.parse() {
        return Ok(vec![KeyId(id)]);
    }
    let (keys, now) = (client.list::<Key>("keys", &[]).await?.items, text::now());
    // A sign-in link, or a session that came of a key, bears the name of the key that it ends with.
    let is_own = |key: &&Key| {
        key.identity.is_some() || !(key.kind == KeyKind::Session || key.kind.is_one_time())
    };
    let named = keys.iter().filter(is_own).filter(|key| key.name == wanted && key.is_live(now));
    let named: Vec<_> = named.collect();
    let subject = |key: &Key| key.identity.as_ref().map(|it| it.subject.clone());
    match named[..] {
        // What was typed is not repeated, since it may be a secret.
        [] => bail!("no live key has that id or name; `fleetbook key list` shows them"),
        [key] => Ok(vec![key.id]),
        [first, ..]
            if named.iter().all(|it| it.identity.is_some() && subject(it) == subject(first)) =>
        {
            Ok(named.iter().map(|key| key.id).collect())
        }
        _ => {
            bail!("{} keys are named `{wanted}`; give an id from `fleetbook key list`", named.len())
        }
    }
}
