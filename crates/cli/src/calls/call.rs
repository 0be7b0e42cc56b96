//! `fleetbook call`. Ctrl-C needs no handler: the server cancels a call whose caller hangs up.

use std::{
    convert::Infallible,
    io::{IsTerminal, read_to_string, stdin, stdout},
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use fleetbook_model::{call::Execution, flow::StepRecord};
use futures_util::StreamExt;
use reqwest::Response;
use serde::Deserialize;
use serde_json::{Value, json};
use sse_stream::SseByteStream;

use super::{run_views, terms::Terms, wording};
use crate::{
    client::{Client, ClientError, call_failure},
    output::{self, Pipe, print_line},
    session::Plain,
    text,
};

/// When to look for the call among those that wait. Its verdict comes at once, unless the server is slow.
const LOOKS_MS: [u64; 5] = [300, 1000, 3000, 10_000, 30_000];

#[derive(clap::Args)]
pub struct Arguments {
    /// An agent's id or slug, or capability:NAME for the least busy live agent that has it
    agent: String,

    /// What to ask [default: standard input]
    text: Option<String>,

    /// Calls with the same one are one conversation to an A2A agent or a built-in one
    #[arg(long, value_name = "NAME")]
    session: Option<String>,

    /// Print the execution's id at once, and let the call go on
    #[arg(long)]
    detach: bool,

    /// Run a flow's draft, in place of what is published
    #[arg(long)]
    draft: bool,

    /// Tell on standard error as each of a built-in agent's steps starts and ends
    #[arg(long, conflicts_with_all = ["detach", "json"])]
    steps: bool,

    #[command(flatten)]
    options: Plain,

    #[command(flatten)]
    terms: Terms,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { agent, text, session: conversation, detach, draft, steps, options, terms } =
        arguments;
    let session = options.open_for_calling()?;
    let (client, text) = (&session.client, text.map_or_else(text_read, Ok)?);
    let stream = !detach && !session.is_json();
    let request = client.post(&["calls"])?.body(&json!({
        "to": agent, "text": text, "session": conversation, "terms": terms.body(),
        "wait": !detach, "stream": stream, "draft": draft, "steps": steps,
    }));
    if detach {
        return session.answer(request, print_handle).await;
    }
    let response = tokio::select! {
        response = request.send() => response?,
        never = tell_of_approval(client, &text) => match never {},
    };
    if !stream {
        return output::print_json(&response.json::<Value>().await.context("the reply was cut")?);
    }
    let id = response.headers().get("x-fleetbook-call-id").and_then(|id| id.to_str().ok());
    let id = id.context("the reply names no execution")?.to_owned();
    let mut answer = Answer { tells_steps: steps, is_mid_line: false };
    let relayed = answer.relay(response, &id).await;
    answer.end()?;
    if relayed.with_context(|| format!("execution {id}"))? == Pipe::Open {
        // The answer is whole, so a record that cannot be read is no failure.
        let record = fetch(client, &id).await;
        let facts = match &record {
            Ok(execution) => {
                format!("{}: {}", wording::callee(execution), wording::summary(execution))
            }
            Err(error) => format!("finished, but its record cannot be read: {error}"),
        };
        output::note(&format!("{id}  {facts}"));
        if let Some(advice) = record.ok().and_then(|it| run_views::how_to_answer(&it, &agent)) {
            output::note(&advice);
        }
    }
    Ok(())
}

/// Prints the id alone, for a script to keep.
pub fn print_handle(execution: Execution) -> anyhow::Result<()> {
    let Execution { id, agent, approval, .. } = execution;
    let stage = approval.map_or("runs".to_owned(), |it| format!("waits for approval {it}"));
    output::note(&format!(
        "The call to `{agent}` {stage}; `fleetbook executions show` follows it."
    ));
    print_line(&id.to_string())
}

fn text_read() -> anyhow::Result<String> {
    if stdin().is_terminal() {
        output::note("Type what to ask, and end it with Ctrl-D.");
    }
    let text = read_to_string(stdin()).context("cannot read the text from standard input")?;
    ensure!(!text.trim().is_empty(), "nothing to ask; give TEXT, or send it on standard input");
    Ok(text)
}

async fn fetch(client: &Client, id: &str) -> Result<Execution, ClientError> {
    client.get(&["executions", id])?.reply().await
}

async fn tell_of_approval(client: &Client, text: &str) -> Infallible {
    for rest in LOOKS_MS {
        tokio::time::sleep(Duration::from_millis(rest)).await;
        if let Some(approval) = approval_awaited(client, text).await {
            output::note(&format!("The call waits for approval {approval}. Ctrl-C withdraws it."));
            break;
        }
    }
    std::future::pending().await
}

/// A call's id comes only with its answer, so until then it is known by what it asks.
async fn approval_awaited(client: &Client, text: &str) -> Option<i64> {
    let request = client.get(&["executions"]).ok()?;
    let request = request.with(|http| http.query(&[("state", "waiting"), ("limit", "5")]));
    let page: Value = request.reply().await.ok()?;
    for waiting in page["items"].as_array()? {
        let whole = fetch(client, waiting["id"].as_str()?).await.ok()?;
        let asked: Value = serde_json::from_str(whole.request?.get()).ok()?;
        if asked["messages"][0]["content"] == text {
            return whole.approval;
        }
    }
    None
}

struct Answer {
    tells_steps: bool,
    is_mid_line: bool,
}

impl Answer {
    async fn relay(&mut self, response: Response, id: &str) -> anyhow::Result<Pipe> {
        let mut events = SseByteStream::new(response.bytes_stream());
        while let Some(Ok(event)) = events.next().await {
            let chunk: Value = match event.data.as_deref() {
                None => continue,
                Some("[DONE]") => return Ok(Pipe::Open),
                Some(data) => serde_json::from_str(data).context("the answer cannot be read")?,
            };
            if let Some(message) = chunk["error"]["message"].as_str() {
                bail!("{}", call_failure(message, id));
            }
            // An outside agent's chunk may have a `step` of its own, which means something else.
            if self.tells_steps
                && let Ok(step) = StepRecord::deserialize(&chunk["step"])
            {
                self.tell(&step)?;
            }
            let piece = chunk["choices"][0]["delta"]["content"].as_str().unwrap_or_default();
            if !piece.is_empty() && self.print(piece)? == Pipe::Closed {
                return Ok(Pipe::Closed);
            }
        }
        bail!("the answer was cut short")
    }

    fn tell(&mut self, step: &StepRecord) -> anyhow::Result<()> {
        // At a terminal the two streams share their lines.
        if self.is_mid_line && stdout().is_terminal() {
            self.print("\n")?;
        }
        run_views::step(step).for_each(|line| output::note(&line));
        Ok(())
    }

    /// A file or a pipe gets the agent's text as it is.
    fn print(&mut self, piece: &str) -> anyhow::Result<Pipe> {
        self.is_mid_line = !piece.ends_with('\n');
        if !stdout().is_terminal() {
            return output::print_part(piece);
        }
        let lines = piece.split('\n').map(|line| text::line(&line.replace('\t', "    ")));
        output::print_part(&lines.collect::<Vec<_>>().join("\n"))
    }

    fn end(self) -> anyhow::Result<()> {
        output::print(if self.is_mid_line { "\n" } else { "" })
    }
}
