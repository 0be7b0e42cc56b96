//! Findings: the running log of what agents learn while they work on a task.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use serde_json::Map;
use utoipa::ToSchema;

use super::{TaskId, check_size};
use crate::{identity::AgentId, refusal::Refusal, time::Timestamp};

const MAX_LINK_BYTES: usize = 2000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub id: String,
    /// No task need have this id yet.
    pub task_id: TaskId,
    pub agent: AgentId,
    pub summary: String,
    pub knowledge_id: Option<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct FindingPost {
    /// What was found, in brief. Put the detail in a note.
    pub summary: String,
    /// A note's id or the start of one. Any other text is kept as it is.
    pub knowledge_id: Option<String>,
    /// Labels for the finding.
    pub tags: Option<Vec<String>>,
}

impl FindingPost {
    pub fn check(&self) -> Result<(), Refusal> {
        if self.knowledge_id.as_ref().is_some_and(|id| id.len() > MAX_LINK_BYTES) {
            return Err(Refusal::invalid(
                "knowledge_id",
                format!("must have at most {MAX_LINK_BYTES} bytes"),
            ));
        }
        check_size(self.tags.as_deref().unwrap_or_default(), &Map::new())
    }
}

/// A finding must pass every part. It needs a task, a note or a tag to look under.
#[derive(Debug, Clone, Default)]
pub struct FindingFilter {
    pub task_id: Option<TaskId>,
    pub knowledge_id: Option<String>,
    pub tags: Vec<String>,
    /// It leaves out its own moment, so that a poll can give the last time that it saw.
    pub since: Option<Timestamp>,
}

impl FindingFilter {
    pub fn matches(&self, finding: &Finding) -> bool {
        self.task_id.iter().all(|id| *id == finding.task_id)
            && (self.knowledge_id.is_none() || self.knowledge_id == finding.knowledge_id)
            && self.tags.iter().all(|tag| finding.tags.contains(tag))
            && self.since < Some(finding.created_at)
    }
}

/// A finding's place in their order: its microsecond, and its row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FindingPlace(pub i64, pub i64);

impl fmt::Display for FindingPlace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}", self.0, self.1)
    }
}

impl FromStr for FindingPlace {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (at, row) = text.split_once('-').unwrap_or((text, ""));
        Ok(Self(at.parse()?, row.parse()?))
    }
}
