//! What survives when the server is killed in the middle of its writes.
//!
//! A kill does not lose what the system has yet to write to disk. The store's own tests assert the
//! settings that cover a loss of power.

use std::cell::Cell;

use futures_util::future::join_all;
use nix::sys::signal::Signal;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use crate::support::{Home, Server, text};

const SEEDS: [u64; 5] = [1, 2, 3, 4, 5];
const WRITERS: usize = 8;

/// The writes in one agent's life. The first and the last each change several rows.
fn writes(id: &str) -> [(&'static str, String, Value); 3] {
    [
        ("POST", format!("/v1/agents/{id}/instances"), json!({})),
        ("POST", format!("/v1/agents/{id}/heartbeat"), json!({ "task_title": "work" })),
        ("DELETE", format!("/v1/agents/{id}"), Value::Null),
    ]
}

/// All that there is of an agent after that many of its writes.
fn model(writes: usize) -> Value {
    let events =
        ["agent.registered", "key.issued", "agent.updated", "agent.removed", "key.removed"];
    let (tasks, keys, count) = match writes {
        0 => (json!([]), 0, 0),
        1 => (json!([null]), 1, 2),
        2 => (json!(["work"]), 1, 3),
        _ => (json!([]), 0, 5),
    };
    let mut events = events[..count].to_vec();
    events.sort_unstable();
    json!({ "tasks": tasks, "keys": keys, "events": events })
}

/// What a client knows of one agent.
struct Life {
    id: String,
    acknowledged: usize,
    /// One more than were acknowledged, if the server died before its reply.
    sent: usize,
    secret: Option<String>,
}

#[tokio::test]
async fn d1_a_kill_under_load_loses_nothing_acknowledged_and_applies_nothing_by_half() {
    let home = Home::new();
    let mut server = home.serve("").await;
    let mut lives = Vec::new();
    for seed in SEEDS {
        let until_kill = Cell::new(StdRng::seed_from_u64(seed).random_range(20..200));
        let writers = (0..WRITERS)
            .map(|writer| write_until_killed(&server, format!("{seed}-{writer}"), &until_kill));
        lives.extend(join_all(writers).await.into_iter().flatten());
        assert!(until_kill.get() <= 0, "the server died before it was killed");
        server.process.finish().await;

        server = home.serve("").await;
        assert_survived(&home, &server, &lives).await;
    }
}

async fn write_until_killed(server: &Server, prefix: String, until_kill: &Cell<i32>) -> Vec<Life> {
    let mut lives = Vec::new();
    loop {
        let id = format!("{prefix}-{}", lives.len());
        // Lives end at different steps, so that every state is there to be checked.
        let planned = writes(&id).into_iter().take(lives.len() % 3 + 1);
        let life = lives.push_mut(Life { id, acknowledged: 0, sent: 0, secret: None });
        for (method, path, body) in planned {
            life.sent += 1;
            let Ok((status, reply)) = server.operator.send(method, &path, body).await else {
                return lives;
            };
            assert!(status < 300, "{method} {path}: {reply}");
            life.acknowledged += 1;
            life.secret = reply["secret"].as_str().map(str::to_owned);
            if until_kill.replace(until_kill.get() - 1) == 1 {
                server.process.signal(Signal::SIGKILL);
            }
        }
    }
}

async fn assert_survived(home: &Home, server: &Server, lives: &[Life]) {
    let (agents, keys) = (server.operator.list("agents").await, server.operator.list("keys").await);
    let mut events = home.events();
    let numbers = home.database.integers("SELECT number FROM events ORDER BY number");
    assert!(numbers.iter().copied().eq(1..=events.len() as i64), "a gap in {numbers:?}");
    events.retain(|event| event["type"] != "agent.unconfirmed");

    for Life { id, acknowledged, sent, secret } in lives {
        let id = id.as_str();
        let tasks = agents.iter().filter(|agent| agent["id"] == id);
        let is_ours = |event: &&Value| event["agent"]["id"] == id || event["key"]["name"] == id;
        let mut kinds: Vec<_> =
            events.iter().filter(is_ours).map(|event| text(&event["type"])).collect();
        kinds.sort_unstable();
        let found = json!({
            "tasks": tasks.map(|agent| &agent["task_title"]).collect::<Vec<_>>(),
            "keys": keys.iter().filter(|key| key["name"] == id).count(),
            "events": kinds,
        });
        assert!(
            found == model(*acknowledged) || found == model(*sent),
            "`{id}` had {acknowledged} of {sent} writes acknowledged, but is {found}"
        );
        if let Some(secret) = secret {
            assert_eq!(server.operator.key(secret).status("/v1/session").await, 200, "{id}");
        }
    }
    // PostgreSQL was not killed, so its files need no check.
    if !home.is_on_postgres() {
        assert_eq!(home.database.texts("PRAGMA integrity_check"), ["ok"]);
    }
}
