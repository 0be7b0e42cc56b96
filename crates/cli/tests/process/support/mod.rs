//! What the tests are written with.

mod api;
mod example;
mod home;
mod peer;
mod postgres;
mod process;
mod repository;
mod terminal;

use std::time::Duration;

pub use api::Api;
pub use home::{Home, Server};
pub use peer::{Peer, Post};
pub use postgres::{Postgres, free_port};
pub use process::{Outcome, Process};
use serde_json::Value;
pub use terminal::Terminal;

/// How long a test waits for something that should happen at once.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("expected text, found {value}")).to_owned()
}

/// The text under `key` in each item of a list.
#[track_caller]
pub fn column(list: &Value, key: &str) -> Vec<String> {
    let items = list.as_array().unwrap_or_else(|| panic!("expected a list, found {list}"));
    items.iter().map(|item| text(&item[key])).collect()
}

#[track_caller]
pub fn json_lines(lines: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
    lines.lines().map(parse).collect()
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

/// Asks until `condition` holds.
pub async fn wait_until(what: &str, mut condition: impl AsyncFnMut() -> bool) {
    let asking = async {
        while !condition().await {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    };
    in_time(what, asking).await
}

pub async fn in_time<T>(what: &str, work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.unwrap_or_else(|_| panic!("gave up on: {what}"))
}
