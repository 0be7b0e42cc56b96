//! What the tests are written with.

pub mod agent;
mod app;
mod client;
mod clock;
pub mod manifest;
mod streams;
pub mod tool_server;

use std::time::Duration;

pub use app::{START, SWEEP, Setup, TestApp};
pub use client::{Client, Reply};
use serde_json::Value;
pub use streams::{EventStream, Socket};

/// How long a test waits, in real time, for something that should happen at once.
const PATIENCE: Duration = Duration::from_secs(30);

pub const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("expected text, found {value}")).to_owned()
}

#[track_caller]
pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("expected a list, found {list}"))
}

/// The text under `key` in each item of a list.
#[track_caller]
pub fn column(list: &Value, key: &str) -> Vec<String> {
    items(list).iter().map(|item| text(&item[key])).collect()
}

/// Asserts that `actual` has everything in `expected`. Objects may have more members.
#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    fn part(actual: &Value, expected: &Value) -> Value {
        let (Some(actual), Some(expected)) = (actual.as_object(), expected.as_object()) else {
            return actual.clone();
        };
        let found = expected.iter().filter_map(|(key, like)| Some((key, actual.get(key)?, like)));
        found.map(|(key, value, like)| (key.clone(), part(value, like))).collect()
    }
    assert_eq!(part(actual, &expected), expected, "in {actual}");
}

/// Asks until `condition` holds.
pub async fn wait_until(what: &str, mut condition: impl AsyncFnMut() -> bool) {
    let asking = async {
        while !condition().await {
            tokio::task::yield_now().await;
        }
    };
    in_time(what, asking).await
}

async fn in_time<T>(what: &str, work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.unwrap_or_else(|_| panic!("gave up on: {what}"))
}
