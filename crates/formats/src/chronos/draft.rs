//! A step while it is being written, and what is found out on the way.

use std::collections::{BTreeMap, HashMap, HashSet};

use fleetbook_model::input::Severity;
use serde_json::{Map, Value, json};

use super::{
    Remark, distinct,
    graph::{Graph, Node},
    inputs::{Inputs, is_set, text},
};

/// What concerns the whole flow.
#[derive(Default)]
pub struct Findings {
    pub remarks: Vec<Remark>,
    /// The keys of the map that were used.
    pub mapped: HashSet<String>,
    pub approvals: Vec<String>,
    pub state_keys: Vec<String>,
}

impl Findings {
    pub fn remark(&mut self, severity: Severity, message: String) {
        self.remarks.push(Remark { step: None, node: None, severity, message, mapping: None });
    }

    pub fn remark_at(&mut self, node: usize, step: &str, severity: Severity, message: String) {
        self.remarks.push(Remark {
            step: Some(step.into()),
            node: Some(node),
            severity,
            message,
            mapping: None,
        });
    }
}

pub struct Draft<'a> {
    pub graph: &'a Graph<'a>,
    pub node: &'a Node<'a>,
    pub inputs: Inputs<'a>,
    pub findings: &'a mut Findings,
    index: usize,
    map: &'a BTreeMap<String, String>,
    fields: Map<String, Value>,
    /// The steps that each branch leads to, until a field takes them.
    branches: HashMap<Option<usize>, Vec<String>>,
    said: HashSet<String>,
}

impl<'a> Draft<'a> {
    pub fn new(
        graph: &'a Graph<'a>,
        index: usize,
        map: &'a BTreeMap<String, String>,
        findings: &'a mut Findings,
    ) -> Self {
        let node = &graph.nodes[index];
        let mut branches = HashMap::<_, Vec<_>>::new();
        for edge in &node.edges {
            branches
                .entry(edge.branch.filter(|_| node.is_fork()))
                .or_default()
                .push(edge.step.clone());
        }
        let inputs = Inputs::new(&node.value["data"]["inputs"]);
        let (fields, said) = Default::default();
        Self { graph, node, inputs, findings, index, map, fields, branches, said }
    }

    pub fn convert(mut self) -> Value {
        // The type comes first in the file, and `fill` settles it.
        self.put("type", "tool");
        let label = text(&self.node.value["data"]["label"]);
        if label.trim().to_lowercase().replace(' ', "_") != self.node.step {
            self.put("label", label.trim());
        }
        self.fill();
        let updates = self.take_own("UpdateState");
        let set = self.pairs(updates, "key", "value", Self::prose);
        self.findings.state_keys.extend(set.keys().cloned());
        self.put("set", set);
        if !self.node.is_fork() {
            let next = self.branch(None);
            self.put("next", next);
        }
        if !self.branches.is_empty() {
            self.error("an edge leaves from a branch that the node does not have");
        }
        self.put("at", json!(self.graph.position(self.index)));
        if let Some(rest) = self.inputs.rest() {
            self.warn(format!("settings that we lack were left out: {rest}"));
        }
        self.fields.into()
    }

    /// Writes a field, unless it is empty.
    pub fn put(&mut self, key: &str, value: impl Into<Value>) {
        let value = value.into();
        if is_set(&value) || value == "[]" {
            self.fields.insert(key.into(), value);
        }
    }

    /// Writes a field even if it is an empty list or object.
    pub fn put_data(&mut self, key: &str, value: Value) {
        self.fields.insert(key.into(), value);
    }

    /// Takes an input whose name begins with the node's kind, as most do.
    pub fn take_own(&mut self, suffix: &str) -> &'a Value {
        self.inputs.take(&format!("{}{suffix}", self.node.kind))
    }

    /// The step or steps that a branch leads to.
    pub fn branch(&mut self, branch: Option<usize>) -> Value {
        one_or_many(self.branches.remove(&branch).unwrap_or_default())
    }

    /// What the map has for the first of `keys` that it knows.
    pub fn mapped(&mut self, keys: &[&str]) -> Option<&'a str> {
        let (key, value) = keys.iter().find_map(|key| self.map.get_key_value(*key))?;
        self.findings.mapped.insert(key.clone());
        Some(value)
    }

    /// A list, which may be JSON inside a string.
    pub fn list(&mut self, value: &Value) -> Vec<Value> {
        match value {
            Value::Array(items) => items.clone(),
            _ if !is_set(value) => Vec::new(),
            _ => fleetbook_model::input::decode(text(value).as_bytes()).unwrap_or_else(|_| {
                self.error("a setting that should be a list is none, and was left out");
                Vec::new()
            }),
        }
    }

    /// A list of rows as an object. The editor leaves rows that have no name.
    pub fn pairs<T: Into<Value>>(
        &mut self,
        rows: &Value,
        key: &str,
        value: &str,
        read: impl Fn(&mut Self, &Value) -> T,
    ) -> Map<String, Value> {
        let rows = self.list(rows).into_iter().filter(|row| is_set(&row[key]));
        rows.map(|row| (text(&row[key]).into(), read(self, &row[value]).into())).collect()
    }

    /// A number, which is text once it has been edited.
    pub fn number(&mut self, value: &Value, what: &str) -> Value {
        let digits = text(value);
        let whole = digits.trim().parse::<i64>().map(Value::from);
        whole.or_else(|_| digits.trim().parse::<f64>().map(Value::from)).unwrap_or_else(|_| {
            if is_set(value) {
                self.error(format!("{what} is no number"));
            }
            Value::Null
        })
    }

    /// The step would run, and wrongly, so its `todo` keeps the flow from being published.
    pub fn error(&mut self, message: impl Into<String>) {
        let message = message.into();
        if !self.said.contains(&message) {
            let earlier =
                self.fields.get("todo").map(|it| format!("{}; ", text(it))).unwrap_or_default();
            self.put("todo", earlier + &message);
        }
        self.gap(message);
    }

    /// The step is left with a field that has yet to be filled in.
    pub fn gap(&mut self, message: String) {
        self.remark(Severity::Error, message);
    }

    /// Has `tell` say `advice`, which leads up to the `mapping` that would solve the problem.
    pub fn unmapped(&mut self, tell: fn(&mut Self, String), advice: &str, mapping: String) {
        let known = self.findings.remarks.len();
        tell(self, format!("{advice} map `{mapping}`"));
        if let Some(remark) = self.findings.remarks.get_mut(known) {
            remark.mapping = Some(mapping);
        }
    }

    pub fn warn(&mut self, message: impl Into<String>) {
        self.remark(Severity::Warning, message.into());
    }

    fn remark(&mut self, severity: Severity, message: String) {
        if self.said.insert(message.clone()) {
            self.findings.remark_at(self.index, &self.node.step, severity, message);
        }
    }
}

pub fn one_or_many(steps: Vec<String>) -> Value {
    match distinct(steps).as_slice() {
        [] => Value::Null,
        [step] => json!(step),
        steps => json!(steps),
    }
}
