//! `flow`, `models` and `slug`, and calls to built-in agents.

mod importing;
mod keeping;
mod runs;

use serde_json::{Value, json};

use crate::support::{Home, Outcome};

/// Imports a flow from the file `NAME.json`.
async fn import(home: &Home, name: &str, steps: Value, flags: &str) -> Outcome {
    home.write(&format!("{name}.json"), json!({ "steps": steps }));
    home.run(&format!("flow import {name}.json {flags}")).await
}

fn saying(text: &str) -> Value {
    json!({ "say": { "type": "reply", "text": text } })
}
