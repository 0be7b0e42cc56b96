//! The nodes, their ids as steps, and what leads where.

use std::{
    collections::{HashMap, HashSet},
    iter,
};

use fleetbook_model::input::Severity;
use serde_json::Value;

use super::draft::Findings;

/// The names of variables, which no step may have.
const RESERVED: [&str; 9] =
    ["question", "history", "now", "form", "state", "item", "index", "loops", "output"];
const MAX_ID_LEN: usize = 48;
/// Ends the walk up parents that name each other.
const MAX_NESTING: usize = 16;

pub struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    indexes: HashMap<&'a str, usize>,
    names: Names,
}

pub struct Node<'a> {
    pub value: &'a Value,
    pub id: &'a str,
    /// Its `data.name`, without the suffix that those of Agentflow V2 have.
    pub kind: &'a str,
    pub step: String,
    pub edges: Vec<Edge>,
    pub sources: Vec<usize>,
    /// Its children that no sibling leads to.
    pub body: Vec<usize>,
    parent: Option<usize>,
}

pub struct Edge {
    pub branch: Option<usize>,
    pub step: String,
    target: Option<usize>,
}

impl<'a> Graph<'a> {
    pub fn read(nodes: &'a [Value], edges: &'a [Value], findings: &mut Findings) -> Self {
        let word = |value: &'a Value| value.as_str().unwrap_or_default();
        let mut graph =
            Self { nodes: Vec::new(), indexes: HashMap::new(), names: Names::default() };
        graph.names.taken.extend(RESERVED.map(String::from));
        for (index, value) in nodes.iter().enumerate() {
            let (id, name) = (word(&value["id"]), word(&value["data"]["name"]));
            let kind = name.strip_suffix("Agentflow").unwrap_or(name);
            let step = graph.names.coin(&[word(&value["data"]["label"]), kind]);
            if *graph.indexes.entry(id).or_insert(index) != index || id.is_empty() {
                let message = "the node has no `id` of its own".into();
                findings.remark_at(index, &step, Severity::Error, message);
            }
            let (edges, sources, body) = Default::default();
            graph.nodes.push(Node { value, id, kind, step, edges, sources, body, parent: None });
        }
        for node in &mut graph.nodes {
            let parent = node.value["parentNode"].as_str().or(node.value["parentId"].as_str());
            node.parent = parent.and_then(|id| graph.indexes.get(id).copied());
        }
        for edge in edges {
            let (from, to) = (word(&edge["source"]), word(&edge["target"]));
            let Some(source) = graph.index(from) else {
                let message = format!("an edge to `{to}` comes from `{from}`, which is no node");
                findings.remark(Severity::Error, message);
                continue;
            };
            let target = graph.index(to);
            if let Some(target) = target {
                graph.nodes[target].sources.push(source);
            }
            let branch = word(&edge["sourceHandle"]).rsplit_once("-output-");
            let branch = branch.and_then(|(_, branch)| branch.parse().ok());
            let step = graph.step(to);
            graph.nodes[source].edges.push(Edge { branch, step, target });
        }
        for index in 0..nodes.len() {
            let (node, parent) = (&graph.nodes[index], graph.nodes[index].parent);
            let is_first = node.sources.iter().all(|&source| graph.nodes[source].parent != parent);
            if let Some(parent) = parent.filter(|_| is_first && node.kind != "stickyNote") {
                graph.nodes[parent].body.push(index);
            }
        }
        graph
    }

    pub fn node(&self, id: &str) -> Option<&Node<'a>> {
        self.index(id).map(|index| &self.nodes[index])
    }

    /// The step that a node became. For a missing node, a name that no step has.
    pub fn step(&self, id: &str) -> String {
        match self.node(id) {
            Some(node) => node.step.clone(),
            // No id that we coin has a hyphen.
            None if id.is_empty() || self.is_taken(id) => format!("missing-{id}"),
            None => id.to_owned(),
        }
    }

    /// Whether `name` is one of our steps or variables.
    pub fn is_taken(&self, name: &str) -> bool {
        self.names.taken.contains(name)
    }

    /// A child's own position is relative to its parent.
    pub fn position(&self, index: usize) -> Option<[i64; 2]> {
        let along = |axis: &str| {
            let chain =
                iter::successors(Some(index), |&it| self.nodes[it].parent).take(MAX_NESTING);
            let offsets = chain.map(|it| self.nodes[it].value["position"][axis].as_f64());
            offsets.sum::<Option<f64>>().map(|sum| sum.round() as i64)
        };
        Some([along("x")?, along("y")?])
    }

    /// Each node after those that lead to it, a branch at a time. Comments come last.
    pub fn order(&self) -> Vec<usize> {
        let after = |index: usize| {
            let node = &self.nodes[index];
            let mut edges: Vec<_> = node.edges.iter().collect();
            edges.sort_by_key(|edge| edge.branch);
            node.body.iter().copied().chain(edges.into_iter().filter_map(|edge| edge.target))
        };
        let mut roots: Vec<_> = (0..self.nodes.len()).collect();
        let mut waits = vec![0_usize; roots.len()];
        roots.iter().flat_map(|&index| after(index)).for_each(|index| waits[index] += 1);
        roots.sort_by_key(|&index| {
            let kind = self.nodes[index].kind;
            (kind != "start", kind == "stickyNote", waits[index] > 0)
        });
        let (mut order, mut is_placed) = (Vec::new(), vec![false; roots.len()]);
        let mut stack: Vec<_> = roots.into_iter().rev().collect();
        while let Some(index) = stack.pop() {
            if std::mem::replace(&mut is_placed[index], true) {
                continue;
            }
            order.push(index);
            for next in after(index).rev() {
                waits[next] -= 1;
                if waits[next] == 0 {
                    stack.push(next);
                }
            }
        }
        order
    }

    fn index(&self, id: &str) -> Option<usize> {
        self.indexes.get(id).copied()
    }
}

impl Node<'_> {
    /// Whether its edges leave from numbered branches.
    pub fn is_fork(&self) -> bool {
        matches!(self.kind, "condition" | "conditionAgent" | "humanInput")
    }
}

#[derive(Default)]
struct Names {
    taken: HashSet<String>,
    /// The last suffix of each stem, so that many equal labels take linear time.
    counts: HashMap<String, usize>,
}

impl Names {
    /// A new id, from the first of `labels` that has a letter or a digit.
    fn coin(&mut self, labels: &[&str]) -> String {
        let stem = labels.iter().map(slug::slugify).find(|it| !it.is_empty());
        let mut stem = stem.unwrap_or_else(|| "step".into());
        stem.truncate(MAX_ID_LEN);
        let stem = stem.trim_end_matches('-').replace('-', "_");
        let count = self.counts.entry(stem.clone()).or_insert(1);
        let mut name = stem.clone();
        while !self.taken.insert(name.clone()) {
            *count += 1;
            name = format!("{stem}_{count}");
        }
        name
    }
}
