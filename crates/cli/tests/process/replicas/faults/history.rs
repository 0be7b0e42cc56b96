//! What the clients were told, held against what every replica says afterwards.

use std::{collections::HashMap, hash::Hash};

use serde_json::Value;

use crate::support::{Api, Postgres, text, wait_until};

/// In dollars, for each spender.
pub const BUDGET: usize = 2;

/// Only what was acknowledged.
#[derive(Default)]
pub struct History {
    pub tasks: Vec<String>,
    /// A task, and who was told that it has the claim.
    pub claims: Vec<(String, String)>,
    /// The ids of messages: of a dollar each, approved, and stored by NATS.
    pub payments: Vec<String>,
    pub approvals: Vec<String>,
    pub letters: Vec<String>,
    pub calls: Vec<String>,
    /// The calls that reached their agent.
    pub served: Vec<String>,
    pub events: Vec<Value>,
}

impl History {
    pub fn counts(&self) -> [usize; 6] {
        [
            self.claims.len(),
            self.payments.len(),
            self.approvals.len(),
            self.letters.len(),
            self.served.len(),
            self.events.len(),
        ]
    }

    pub async fn check(self, apis: &[Api; 3], postgres: &Postgres) {
        println!("claims, payments, approvals, letters, calls and events: {:?}", self.counts());
        let is_settled = async || postgres.sql("SELECT COUNT(*) FROM open_calls").await == "0";
        wait_until("every call to end", is_settled).await;
        let has_letters = async || {
            let ids =
                tally(apis[0].list("agents/sink/inbox").await.iter().map(|it| text(&it["id"])));
            self.letters.iter().all(|id| ids.contains_key(id))
        };
        wait_until("the mail from NATS", has_letters).await;

        let stored = postgres.sql("SELECT body FROM events ORDER BY number").await;
        let stored =
            Vec::from_iter(stored.lines().map(|it| serde_json::from_str::<Value>(it).unwrap()));
        self.check_events(&stored);
        assert_once("a claim was granted", self.claims.iter().map(|(task, _)| task));
        assert_once("an approval was decided", &self.approvals);
        assert_once("a call was sent", &self.served);
        for api in apis {
            self.check_board(api).await;
            self.check_mail(api).await;
            self.check_calls(api).await;
            assert_eq!(api.get("/v1/audit/verification").await["fault"], Value::Null);
        }
    }

    fn check_events(&self, stored: &[Value]) {
        for (number, (seen, stored)) in (1..).zip(self.events.iter().zip(stored)) {
            assert!(text(&seen["cursor"]).ends_with(&format!("-{number}")), "a gap before {seen}");
            assert_eq!(seen["cursor"], stored["cursor"]);
        }
        let of_type = |kind| stored.iter().filter(move |event| event["type"] == kind);
        assert_once(
            "a task was claimed",
            of_type("task.claimed").map(|it| text(&it["board"]["task_id"])),
        );
        let lapsed = of_type("agent.lapsed").map(|event| text(&event["agent"]["id"]));
        let lapsed =
            Vec::from_iter(lapsed.filter(|id| id.starts_with("beater") || id == "quitter"));
        assert_eq!(lapsed, ["quitter"]);
    }

    async fn check_board(&self, api: &Api) {
        let tasks = api.list("tasks").await;
        let tasks = HashMap::<_, _>::from_iter(tasks.iter().map(|it| (text(&it["id"]), it)));
        self.tasks.iter().for_each(|id| assert!(tasks.contains_key(id), "the task {id} was lost"));
        for (task, agent) in &self.claims {
            assert_eq!(tasks[task]["claims"][0]["agent"], *agent, "{}", tasks[task]);
        }
    }

    async fn check_mail(&self, api: &Api) {
        let inbox = api.list("agents/sink/inbox").await;
        let ids = tally(inbox.iter().map(|message| text(&message["id"])));
        assert_once("a message was delivered", inbox.iter().map(|message| text(&message["id"])));
        for id in self.payments.iter().chain(&self.approvals) {
            assert!(ids.contains_key(id), "the message {id} was lost");
        }
        let paid =
            tally(inbox.iter().filter(|it| it["subtype"] == "pay").map(|it| text(&it["from"])));
        assert_eq!(paid.values().max(), Some(&BUDGET));
        for line in api.list("budgets").await {
            let name = text(&line["name"]);
            assert!(
                name == "owl" || line["spent"] == *paid.get(&name).unwrap_or(&0) as f64,
                "{line}"
            );
            assert_eq!(line["held"], 0.0, "{line}");
        }
    }

    async fn check_calls(&self, api: &Api) {
        let executions = api.list("executions").await;
        let states =
            HashMap::<_, _>::from_iter(executions.iter().map(|it| (text(&it["id"]), &it["state"])));
        for id in self.calls.iter().chain(&self.served) {
            assert!(states.contains_key(id), "the call {id} has no record");
        }
        assert!(states.values().any(|state| *state == "unknown"), "no fault hit a call");
        let spent = api.get("/v1/budgets?agent=owl").await["items"][0]["spent"].as_f64().unwrap();
        assert!(
            (self.served.len()..=executions.len()).contains(&(spent as usize)),
            "${spent} was charged"
        );
    }
}

fn tally<T: Hash + Eq>(items: impl IntoIterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

#[track_caller]
fn assert_once<T: Hash + Eq + std::fmt::Debug>(what: &str, items: impl IntoIterator<Item = T>) {
    let twice = Vec::from_iter(tally(items).into_iter().filter(|(_, count)| *count > 1));
    assert!(twice.is_empty(), "{what} more than once: {twice:?}");
}
