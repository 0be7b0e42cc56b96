//! Flows of Chronos and of Flowise (Agentflow V2), as documents in our own format.
//!
//! Whether the graph is sound is the model's rule, so dangling edges, cycles and unknown
//! variables are carried over for it to find.

mod draft;
mod graph;
mod html;
mod http;
mod inputs;
mod model;
mod shapes;
mod steps;
mod template;
mod tools;

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashSet},
};

use fleetbook_model::input::Severity;
use serde_json::{Map, Value, json};

use draft::{Draft, Findings};
use graph::Graph;
use inputs::{is_set, list};

#[derive(Debug, Clone, PartialEq)]
pub struct Converted {
    pub flow: Value,
    pub remarks: Vec<Remark>,
}

/// Something that could not be carried over as it was.
#[derive(Debug, Clone, PartialEq)]
pub struct Remark {
    /// Our step's id.
    pub step: Option<String>,
    /// The index in `nodes`.
    pub node: Option<usize>,
    pub severity: Severity,
    pub message: String,
    /// The `NAME=VALUE` in the map that would solve it, with a placeholder for the value.
    pub mapping: Option<String>,
}

/// Whether this JSON is such a flow: `{nodes, edges}`, or a row whose `flowData` is that as text.
pub fn is_flow(value: &Value) -> bool {
    canvas(value).is_some()
}

/// `map` supplies what a flow cannot bring along:
///
/// | Key | Value |
/// |---|---|
/// | A tool's name | `server.tool` or `server.*` |
/// | An `mcpServerId` | A server |
/// | A node's id, or its step's | A URL, an agent or a tool, as the node needs |
pub fn convert(value: &Value, map: &BTreeMap<String, String>) -> Converted {
    let mut findings = Findings::default();
    let Some(canvas) = canvas(value) else {
        findings.remark(Severity::Error, "this is no flow: it lacks `nodes` or `edges`".into());
        return Converted { flow: json!({"steps": {}}), remarks: findings.remarks };
    };
    let graph = Graph::read(list(&canvas["nodes"]), list(&canvas["edges"]), &mut findings);
    let mut steps = Map::new();
    for index in graph.order() {
        let step = Draft::new(&graph, index, map, &mut findings).convert();
        steps.insert(graph.nodes[index].step.clone(), step);
    }
    // There a key comes into being when it is first set.
    if let Some(start) = steps.values_mut().find(|step| step["type"] == "start") {
        for key in &findings.state_keys {
            if start["state"].get(key).is_none() {
                start["state"][key] = json!("");
            }
        }
    }
    for key in map.keys() {
        if !findings.mapped.contains(key) {
            findings.remark(Severity::Warning, format!("the map's `{key}` matches nothing"));
        }
    }

    let mut flow = json!({});
    for key in ["name", "description"] {
        let texts = [&value[key], &canvas[key]];
        if let Some(text) = texts.into_iter().find(|it| it.is_string() && is_set(it)) {
            flow[key] = text.clone();
        }
    }
    if !findings.approvals.is_empty() {
        flow["authority"] = json!({"requiresApprovalFor": distinct(findings.approvals)});
    }
    flow["steps"] = steps.into();
    Converted { flow, remarks: findings.remarks }
}

fn canvas(value: &Value) -> Option<Cow<'_, Value>> {
    let canvas = match value["flowData"].as_str() {
        Some(text) => Cow::Owned(fleetbook_model::input::parse(text).ok()?),
        None => Cow::Borrowed(value),
    };
    (canvas["nodes"].is_array() && canvas["edges"].is_array()).then_some(canvas)
}

fn distinct(mut names: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    names
}
