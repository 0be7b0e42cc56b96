//! Dependencies point one way.

use std::{collections::BTreeMap, process::Command};

use serde_json::Value;

use crate::support::{column, text};

/// Each crate may use only those before it, and must not use the libraries beside it.
const LAYERS: [(&str, &str); 9] = [
    ("fleetbook-model", "tokio rand reqwest axum rusqlite tokio-postgres"),
    ("fleetbook-wire", "tokio rand reqwest hyper axum rusqlite tokio-postgres"),
    ("fleetbook-formats", "tokio reqwest axum rusqlite tokio-postgres"),
    ("fleetbook-store", "reqwest axum"),
    ("fleetbook-outbound", "reqwest axum rusqlite tokio-postgres"),
    ("fleetbook-core", "reqwest axum hyper rusqlite tokio-postgres"),
    ("fleetbook-runtime", "fleetbook-store fleetbook-outbound reqwest axum hyper"),
    ("fleetbook-server", "fleetbook-store reqwest rusqlite tokio-postgres"),
    ("fleetbook", "fleetbook-store axum rusqlite tokio-postgres"),
];

#[test]
fn each_crate_uses_only_the_layers_below_it() {
    let arguments = ["metadata", "--format-version=1", "--no-deps", "--offline"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let uses = metadata["packages"].as_array().unwrap().iter().map(|package| {
        let all = package["dependencies"].as_array().unwrap().iter();
        let shipped = all.filter(|dependency| dependency["kind"].is_null()).cloned().collect();
        (text(&package["name"]), column(&shipped, "name"))
    });
    let uses: BTreeMap<_, _> = uses.collect();
    assert_eq!(uses.len(), LAYERS.len(), "a new crate needs its place in the layers");
    for (place, (name, banned)) in LAYERS.iter().enumerate() {
        let above = LAYERS[place..].iter().map(|(name, _)| *name);
        for unwanted in above.chain(banned.split(' ')) {
            assert!(!uses[*name].iter().any(|used| used == unwanted), "{name} uses {unwanted}");
        }
    }
}
