//! `fleetbook connect`.

use std::env;

use anyhow::Context;
use fleetbook_model::{
    access::Role,
    key::{IssuedKey, KeyRequest},
};
use serde_json::{Value, json};

use crate::{
    client::{Client, Connection},
    output, text,
};

/// Codex gives up on a tool after a minute, and ours may wait for five.
const CODEX_TOOL_SECONDS: u32 = 330;

#[derive(clap::Args)]
pub struct Arguments {
    /// The assistant
    client: Assistant,

    /// The agent that it acts as, which need not exist yet
    #[arg(long = "as", value_name = "ID")]
    id: String,

    /// Connect straight to /mcp; its windows are then one agent, and nothing keeps that alive
    #[arg(long)]
    http: bool,

    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Assistant {
    Claude,
    Codex,
    Cursor,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { client: assistant, id, http, connection } = arguments;
    // Whatever can fail comes before the key is made.
    let program = env::current_exe().context("cannot find the path of this program")?;
    let program = program.to_str().context("the path of this program is not UTF-8")?;
    let client = Client::new(connection)?;
    let url = client.target()?.url;
    let request =
        KeyRequest { name: id.clone(), role: Role::Agent, ttl_seconds: None, teams: None };
    let issued: IssuedKey = client.post(&["keys"])?.body(&json!(request)).reply().await?;

    let key = issued.secret.reveal();
    let mut server =
        if http { direct(assistant, &url, key) } else { bridged(program, &id, &url, key) };
    output::note(assistant.advice());
    output::note(&format!(
        "It holds a new key of `{id}`, so keep it out of version control. `fleetbook key revoke {}` ends it.",
        issued.key.id
    ));
    match assistant {
        Assistant::Claude => server["type"] = if http { "http" } else { "stdio" }.into(),
        Assistant::Codex => server["tool_timeout_sec"] = CODEX_TOOL_SECONDS.into(),
        Assistant::Cursor => {}
    }
    if assistant == Assistant::Codex {
        let table = format!("[mcp_servers.fleetbook]\n{}\n", toml_pairs(&server).join("\n"));
        return output::print(&text::json(&table));
    }
    output::print_json(&json!({ "mcpServers": { "fleetbook": server } }))
}

impl Assistant {
    fn advice(self) -> &'static str {
        match self {
            Self::Claude => {
                "Merge this into ~/.claude.json, or save it and run `claude --mcp-config FILE`."
            }
            Self::Codex => "Add this to ~/.codex/config.toml.",
            Self::Cursor => "Merge this into ~/.cursor/mcp.json.",
        }
    }
}

fn bridged(program: &str, id: &str, url: &str, key: &str) -> Value {
    // Assistants expand `${NAME}` in arguments, with no way to escape it. The key names the agent too.
    let is_passable = !id.contains("${") && !id.contains('\0');
    let mut arguments = vec!["mcp".to_owned()];
    arguments.extend(is_passable.then(|| format!("--as={id}")));
    json!({
        "command": program,
        "args": arguments,
        "env": { "FLEETBOOK_URL": url, "FLEETBOOK_KEY": key },
    })
}

fn direct(assistant: Assistant, url: &str, key: &str) -> Value {
    let headers = if assistant == Assistant::Codex { "http_headers" } else { "headers" };
    json!({ "url": format!("{url}/mcp"), headers: { "Authorization": format!("Bearer {key}") } })
}

/// JSON's strings, numbers and lists of them are TOML's too. Only tables are written differently.
fn toml_pairs(table: &Value) -> Vec<String> {
    let pairs = table.as_object().into_iter().flatten().map(|(name, value)| match value {
        Value::Object(_) => format!("{name} = {{ {} }}", toml_pairs(value).join(", ")),
        _ => format!("{name} = {value}"),
    });
    pairs.collect()
}
