//! Another board's contents, on their way in; and what one agent's history becomes under another's id.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::{Board, Claim, ClaimState, Edge, Entry, Finding, Hold, Link, Task, TaskId};
use crate::{
    identity::AgentId,
    input,
    notes::{Access, Note, NoteEdge},
    refusal::Refusal,
    report::Enrolment,
    time::Timestamp,
};

/// The database indexes ids, and an index takes only so much.
const MAX_ID_BYTES: usize = 2000;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BoardImport {
    pub agents: Vec<BoardAgent>,
    pub tasks: Vec<Task>,
    pub claims: Vec<TaskClaim>,
    pub edges: Vec<Edge>,
    pub findings: Vec<Finding>,
    pub notes: Vec<Note>,
    pub note_edges: Vec<NoteEdge>,
    pub accesses: Vec<Access>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct BoardAgent {
    pub id: AgentId,
    pub profile: Enrolment,
    pub first_seen_at: Timestamp,
    pub last_seen_at: Timestamp,
    pub archived_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct TaskClaim {
    pub task_id: TaskId,
    pub agent: AgentId,
    pub aspect: String,
    pub claimed_at: Timestamp,
    pub expires_at: Timestamp,
}

/// How many of each were new, or newer than ours. The rest were here already.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BoardImportReport {
    /// Whether this only says what would happen.
    pub dry_run: bool,
    pub agents: usize,
    pub tasks: usize,
    pub claims: usize,
    pub edges: usize,
    pub findings: usize,
    pub notes: usize,
    pub note_edges: usize,
    pub accesses: usize,
    pub warnings: Vec<String>,
}

impl BoardImportReport {
    pub fn has_news(&self) -> bool {
        self.tasks
            + self.claims
            + self.edges
            + self.findings
            + self.notes
            + self.note_edges
            + self.accesses
            > 0
    }
}

impl Note {
    /// The id of an imported note whose file gives none. It is the same in every import.
    pub fn id_at(path: &str) -> String {
        let digest = Sha256::digest(path);
        let bytes = std::array::from_fn(|index| digest[index]);
        uuid::Builder::from_custom_bytes(bytes).into_uuid().to_string()
    }
}

impl BoardImport {
    /// The most that one import may come to, as JSON.
    pub const MAX_MIB: usize = 512;

    /// Whether all of it could be stored and read back. It did not come through the parser for bodies.
    pub fn check(&self) -> Result<(), Refusal> {
        self.check_ids()?;
        self.check_values()
    }

    fn check_ids(&self) -> Result<(), Refusal> {
        fn check<T>(list: &str, items: &[T], bytes: fn(&T) -> usize) -> Result<(), Refusal> {
            let long = items.iter().position(|item| bytes(item) > MAX_ID_BYTES);
            long.map_or(Ok(()), |index| {
                let cause = format!("has ids, links or tags of more than {MAX_ID_BYTES} bytes");
                Err(Refusal::invalid(&format!("{list}[{index}]"), cause))
            })
        }
        check("agents", &self.agents, |it| it.id.len())?;
        check("findings", &self.findings, |it| {
            let others = it.tags.iter().chain(&it.knowledge_id).map(String::len);
            others.fold(it.task_id.len(), usize::max)
        })?;
        check("notes", &self.notes, |it| it.id.len())?;
        check("note_edges", &self.note_edges, |it| {
            it.from_id.len() + it.to_id.len() + it.kind.len() + it.namespace.len()
        })?;
        check("accesses", &self.accesses, |it| it.doc_id.len().max(it.agent_id.len()))
    }

    fn check_values(&self) -> Result<(), Refusal> {
        let agents =
            self.agents.iter().filter_map(|it| Some((&*it.id, it.profile.metadata.as_ref()?)));
        let tasks = self.tasks.iter().map(|it| (&*it.id, &it.metadata));
        let edges = self.edges.iter().map(|it| (&*it.to_task_id, &it.metadata));
        let notes =
            self.notes.iter().flat_map(|it| [(&*it.id, &it.metadata), (&*it.id, &it.traits)]);
        let maps = agents.chain(tasks).chain(edges).chain(notes);
        let values = maps.flat_map(|(id, map): (&str, &Map<String, Value>)| {
            map.iter().map(move |member| (id, member))
        });
        let bad = values.map(|(id, (key, value))| (id, input::is_storable(key, value)));
        let evidence =
            self.note_edges.iter().map(|it| (&*it.edge_id, input::is_storable("", &it.evidence)));
        match bad.chain(evidence).find(|(_, is_storable)| !is_storable) {
            Some((id, _)) => Err(Refusal::invalid(
                id,
                "has metadata that is nested too deeply, or has a reserved key",
            )),
            None => Ok(()),
        }
    }
}

impl Board {
    /// `None` if we have the task as lately changed as this.
    pub fn with_imported_task(&self, task: &Task) -> Result<Option<Entry>, Refusal> {
        match self.get(&task.id) {
            Some(own) if own.task.updated_at >= task.updated_at => Ok(None),
            Some(own) => Ok(Some(Entry {
                task: Arc::new(Task { created_at: own.task.created_at, ..task.clone() }),
                ..own.clone()
            })),
            None => self.admit(task.clone()).map(Some),
        }
    }

    /// `None` if we have the edge. It is taken as the other board had it, even in a cycle.
    pub fn with_imported_edge(&self, edge: &Edge) -> Result<Option<Entry>, Refusal> {
        let (from, to) = (self.require(&edge.from_task_id)?, self.require(&edge.to_task_id)?);
        let link = Link {
            metadata: edge.metadata.clone(),
            ..Link::new(from, edge.kind, &edge.created_by, edge.created_at)
        };
        let is_new = to.links.iter().all(|own| (own.from, own.kind) != (link.from, link.kind));
        Ok(is_new.then(|| Entry {
            links: to.links.iter().cloned().chain([link]).collect(),
            ..to.clone()
        }))
    }

    /// `None` if we know of a claim on that aspect.
    pub fn with_imported_claim(
        &self,
        imported: &TaskClaim,
        fence: i64,
        now: Timestamp,
    ) -> Result<Option<Entry>, Refusal> {
        let TaskClaim { task_id, agent, aspect, claimed_at, expires_at } = imported.clone();
        let entry = self.require(&task_id)?;
        let is_new = entry.holds.iter().all(|hold| hold.claim.aspect != aspect);
        let state = if now < expires_at { ClaimState::Held } else { ClaimState::Expired };
        let hold = Hold { claim: Claim { agent, aspect, claimed_at, expires_at, fence }, state };
        Ok(is_new.then(|| entry.with_holds(entry.holds.iter().cloned().chain([hold]).collect())))
    }
}

impl Entry {
    /// This entry with `to` wherever it names `from`, or `None` if it does not name it.
    pub fn reattributed(&self, from: &AgentId, to: &AgentId) -> Option<Self> {
        let renamed = |id: &AgentId| if id == from { to.clone() } else { id.clone() };
        let mut entry = None;
        if self.task.created_by == *from {
            entry.get_or_insert_with(|| self.clone()).task =
                Arc::new(Task { created_by: to.clone(), ..Task::clone(&self.task) });
        }
        if self.links.iter().any(|link| link.created_by == *from) {
            let links = self
                .links
                .iter()
                .map(|link| Link { created_by: renamed(&link.created_by), ..link.clone() });
            entry.get_or_insert_with(|| self.clone()).links = links.collect();
        }
        if self.holds.iter().any(|hold| hold.claim.agent == *from) {
            let mut holds: Vec<Hold> = Vec::new();
            for Hold { claim, state } in self.holds.iter().cloned() {
                let claim = Claim { agent: renamed(&claim.agent), ..claim };
                // One may have lost the aspect to the other, and the later claim is the one that counts.
                holds.retain(|own| {
                    (&own.claim.agent, &own.claim.aspect) != (&claim.agent, &claim.aspect)
                });
                holds.push(Hold { claim, state });
            }
            entry.get_or_insert_with(|| self.clone()).holds = holds.into();
        }
        entry
    }
}
