//! `[missions]` and `[projects]` in `fleetbook.toml`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Autonomy, Resumption};
use crate::{
    Word,
    budget::Spend,
    identity::AgentId,
    input::{Field, Object},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MissionSettings {
    pub budget: Spend,
    pub autonomy: Autonomy,
    /// How many of one mission's tasks run at once.
    pub parallel: usize,
    pub retries: usize,
    /// For one turn of an agent whose fiche has no `budget.default_tokens`.
    pub turn_tokens: u64,
    seats: BTreeMap<Seat, AgentId>,
    pub projects: BTreeMap<String, Project>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Project {
    /// Absolute, or from the fleet folder.
    pub path: String,
    pub lead: Option<AgentId>,
    /// The agents that may start missions on it.
    pub agents: Vec<AgentId>,
}

words! {
    /// A place in the team. Each is filled by the Tier A agent with this id, unless the settings name another.
    Seat {
        Planner = "mission-planner",
        Orchestrator = "orchestrator",
        Router = "skill-router",
        ContextManager = "context-manager",
        MemoryKeeper = "memory-keeper",
        QualityController = "quality-controller",
        Reviewer = "reviewer",
        SecurityReviewer = "sec-reviewer",
        Evaluator = "agent-evaluator",
        Architect = "architect",
    }
}

impl Seat {
    /// No mission starts without these.
    pub const NEEDED: [Self; 4] =
        [Self::Planner, Self::QualityController, Self::SecurityReviewer, Self::Reviewer];
}

impl Default for MissionSettings {
    fn default() -> Self {
        Self {
            budget: Spend { usd: 5.0.into(), tokens: 2_000_000 },
            autonomy: Autonomy::default(),
            parallel: 4,
            retries: 2,
            turn_tokens: 16_000,
            seats: BTreeMap::new(),
            projects: BTreeMap::new(),
        }
    }
}

impl MissionSettings {
    /// The skill whose body every Tier B agent is told first.
    pub const PREFACE: &str = "tier-b-preface";

    /// Reads its keys of the whole file.
    pub(crate) fn read(file: &mut Object) -> Self {
        let mut settings = Self::default();
        file.optional("missions", |table| {
            let mut table = table.object();
            settings.budget = Resumption::of(&mut table).budget(settings.budget);
            table.optional("autonomy", |it| settings.autonomy = it.word());
            table.optional("parallel", |it| settings.parallel = it.integer(1..=100) as usize);
            table.optional("retries", |it| settings.retries = it.integer(0..=10) as usize);
            table.optional("turn_tokens", |it| {
                settings.turn_tokens = it.integer(1..=10_000_000) as u64
            });
            table.optional("seats", |seats| {
                let mut seats = seats.object();
                let filled = Seat::ALL
                    .iter()
                    .filter_map(|it| Some((*it, seats.optional(it.word(), AgentId::read)?)));
                settings.seats = filled.collect();
                seats.deny_unknown();
            });
            table.deny_unknown();
        });
        let projects = file.optional("projects", |all| {
            all.members(|name, it| (name.to_owned(), Project::read(it)))
        });
        Self { projects: projects.into_iter().flatten().collect(), ..settings }
    }

    pub fn seat(&self, seat: Seat) -> AgentId {
        self.seats.get(&seat).cloned().unwrap_or_else(|| seat.word().into())
    }
}

impl Project {
    fn read(field: &Field) -> Self {
        let mut table = field.object();
        let project = Self {
            path: table.required("path", |it| it.text(1..=4000)),
            lead: table.optional("lead", AgentId::read),
            agents: table
                .optional("agents", |it| it.list(0..=1000, AgentId::read))
                .unwrap_or_default(),
        };
        table.deny_unknown();
        project
    }
}
