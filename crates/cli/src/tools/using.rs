//! `fleetbook tools`: lists tools, and calls one.

use std::io::{read_to_string, stdin};

use anyhow::{Context, bail, ensure};
use serde_json::{Map, Value, json};

use super::records;
use crate::{
    flags::parameter,
    output,
    session::{Limit, Plain},
    table,
};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,

    /// Words to look for; put `--` before one that is also a command
    words: Vec<String>,

    /// The tools that this agent's card gives it [default: those of the key]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,

    #[command(flatten)]
    limit: Limit,

    #[command(flatten)]
    options: Plain,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Call a tool through the gate, and exit with 1 if it is refused or fails
    Call {
        #[arg(value_name = "SERVER.TOOL")]
        tool: String,
        /// Its arguments, as an object; `-` reads them from standard input
        #[arg(value_name = "JSON", default_value = "{}")]
        arguments: String,
        #[command(flatten)]
        options: Plain,
    },
    /// List tool calls, refused ones too, or show one
    Log(Box<records::Arguments>),
}

pub async fn run(
    Arguments { command, words, agent, limit, options }: Arguments,
) -> anyhow::Result<()> {
    match command {
        Some(Command::Call { tool, arguments, options }) => call(&tool, arguments, options).await,
        Some(Command::Log(arguments)) => records::run(*arguments).await,
        None => {
            let words = Some(words.join(" ")).filter(|words| !words.is_empty());
            let query = vec![parameter("agent", agent), parameter("q", words)];
            options.open()?.list((&["tools"], query), limit, print_table).await
        }
    }
}

fn print_table(tools: Vec<Value>) -> anyhow::Result<()> {
    let rows = tools.iter().map(|tool| {
        let (definition, schema) = (&tool["definition"], &tool["definition"]["inputSchema"]);
        let is_required = |name: &str| {
            schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name))
        };
        let names = schema["properties"].as_object().into_iter().flat_map(Map::keys);
        let names =
            names.map(|name| if is_required(name) { name.clone() } else { format!("[{name}]") });
        [
            tool["name"].as_str().unwrap_or_default().to_owned(),
            names.collect::<Vec<_>>().join(" "),
            purpose(definition),
        ]
    });
    table::print(["TOOL", "ARGUMENTS", "DESCRIPTION"], 1, rows, "No tools.")
}

/// A tool's description, on one line.
pub fn purpose(definition: &Value) -> String {
    let words = definition["description"].as_str().unwrap_or_default().split_whitespace();
    words.collect::<Vec<_>>().join(" ")
}

async fn call(tool: &str, given: String, options: Plain) -> anyhow::Result<()> {
    let given = if given == "-" {
        read_to_string(stdin()).context("cannot read standard input")?
    } else {
        given
    };
    let arguments: Map<String, Value> =
        serde_json::from_str(&given).context("the arguments must be a JSON object")?;
    let session = options.open_for_calling()?;
    let request = session.client.post(&["tool-calls"])?;
    let reply: Value =
        request.body(&json!({ "tool": tool, "arguments": arguments })).reply().await?;
    let (result, error) = (&reply["result"], &reply["error"]);
    session.print(reply.clone(), |_: Value| output::print_file(&content(result)))?;
    if let Some(message) = error["message"].as_str() {
        bail!("the server answered with the error {}: {message}", error["code"]);
    }
    ensure!(result["isError"] != true, "the tool reported an error");
    ensure!(
        result["resultType"] != "input_required",
        "the tool asks for input, which only an MCP client can give"
    );
    Ok(())
}

/// The text of a result. What is not text is only named.
fn content(result: &Value) -> String {
    let blocks = result["content"].as_array().into_iter().flatten().map(|block| {
        let text = block["text"].as_str().or(block["resource"]["text"].as_str());
        let kind = block["type"].as_str().unwrap_or_default();
        let text = text.map_or_else(|| format!("[{kind}, which --json prints]"), str::to_owned);
        if text.ends_with('\n') { text } else { text + "\n" }
    });
    match (blocks.collect::<String>(), &result["structuredContent"]) {
        (text, structured) if text.is_empty() && !structured.is_null() => {
            format!("{structured:#}\n")
        }
        (text, _) => text,
    }
}
