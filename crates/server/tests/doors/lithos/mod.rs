//! Lithos's tools, `/events` and `/audit`, and the board behind them.

mod agents;
mod bad_input;
mod claims;
mod durability;
mod events;
mod findings;
mod graph;
mod keys;
mod next;
mod notes;
mod privacy;
mod races;
mod tasks;

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Client, EventStream, SWEEP, TestApp, column, items, seconds, text};

/// A client that names one agent in its writes.
#[derive(Clone)]
struct Hand {
    client: Client,
    agent: String,
}

impl Hand {
    fn new(client: &Client, agent: &str) -> Self {
        Self { client: client.clone(), agent: agent.to_owned() }
    }

    /// Agents that have no key of their own, on a server that lets guests in.
    fn guests<const N: usize>(app: &TestApp, agents: [&str; N]) -> [Self; N] {
        agents.map(|agent| Self::new(&app.anonymous(), agent))
    }

    /// Calls a tool with just these arguments. The answer may be an error's envelope.
    async fn ask(&self, tool: &str, arguments: Value) -> Value {
        self.client.tool(&format!("lithos_{tool}"), arguments).await
    }

    /// Calls a tool as the agent.
    async fn attempt(&self, tool: &str, mut arguments: Value) -> Value {
        arguments["agent"] = json!(self.agent);
        self.ask(tool, arguments).await
    }

    /// As [`Self::attempt`], and it must succeed.
    async fn act(&self, tool: &str, arguments: Value) -> Value {
        let answer = self.attempt(tool, arguments).await;
        assert_eq!(code(&answer), "ok", "{tool}: {answer}");
        answer
    }

    /// The new task's id.
    async fn task(&self, title: &str, mut more: Value) -> String {
        more["title"] = title.into();
        text(&self.act("task_create", more).await["task_id"])
    }

    /// The new note's id.
    async fn note(&self, title: &str, content: &str, mut more: Value) -> String {
        (more["title"], more["content"]) = (title.into(), content.into());
        text(&self.act("write", more).await["id"])
    }

    /// Claims, renews or releases the aspect `work`.
    async fn claim(&self, verb: &str, task: &str) -> Value {
        self.attempt(&format!("task_{verb}"), json!({ "task_id": task, "aspect": "work" })).await
    }

    async fn claim_next(&self, mut arguments: Value) -> Value {
        arguments["agent"] = json!(self.agent);
        self.client.tool("fleet_claim_next", arguments).await
    }

    /// The code with which a tool that needs only a task answers.
    async fn on(&self, tool: &str, task: &str) -> String {
        code(&self.attempt(tool, json!({ "task_id": task })).await)
    }

    async fn status(&self, task: &str) -> Value {
        self.ask("task_status", json!({ "task_id": task })).await["tasks"][0].take()
    }

    async fn holders(&self, task: &str) -> Vec<String> {
        column(&self.status(task).await["claims"], "agent")
    }

    async fn titles(&self, tool: &str, arguments: Value) -> Vec<String> {
        column(&self.ask(tool, arguments).await["tasks"], "title")
    }

    /// One column of each page of a list, read two items at a time.
    async fn pages(&self, tool: &str, mut arguments: Value, [list, key]: [&str; 2]) -> Vec<String> {
        let mut pages = Vec::new();
        arguments["limit"] = 2.into();
        loop {
            let mut page = self.ask(tool, arguments.clone()).await;
            pages.push(column(&page[list], key).join(" "));
            arguments["cursor"] = page["next_cursor"].take();
            if arguments["cursor"].is_null() {
                return pages;
            }
        }
    }

    async fn events(&self, query: &str) -> EventStream {
        self.client.stream(&format!("/events?{query}")).await
    }

    async fn audit(&self, query: &str) -> Vec<Value> {
        items(&self.client.get(&format!("/audit?{query}")).await.expect(200)["entries"]).to_vec()
    }
}

/// `ok`, or the error's code.
fn code(answer: &Value) -> String {
    answer["code"].as_str().unwrap_or("ok").to_owned()
}

/// An id of the full length.
fn whole(start: &str) -> String {
    format!("{start:0<36}")
}

fn minutes(count: u64) -> Duration {
    seconds(60 * count)
}

/// Moves the wall clock on, and sweeps. Too little running time passes for anyone to lapse.
async fn skip(app: &mut TestApp, span: Duration) {
    app.clock.jump(span);
    app.advance(SWEEP).await;
}
