//! Why something is not done to a mission, or in one.

use super::{MissionState, ProjectPath, Seat};
use crate::{identity::AgentId, refusal::RefusalClass};

#[derive(Debug, Clone, thiserror::Error)]
pub enum MissionRefusal {
    #[error("There is no mission {0}.")]
    NotFound(i64),
    #[error("There is no such memory.")]
    MemoryNotFound,
    #[error(
        "`{0}` is no project that missions may touch. Add `[projects.NAME]` with its `path` to fleetbook.toml."
    )]
    UnknownProject(String),
    #[error("The project cannot be used: {0}.")]
    ProjectUnusable(String),
    #[error(
        "The fleet has no {0}: `{1}` must be a Tier A agent that can be called. `fleetbook init --team` writes a team."
    )]
    SeatEmpty(Seat, AgentId),
    #[error(
        "An agent starts a mission only with its own key, if the project's `agents` list it, and within the project's settings."
    )]
    MayNotStart,
    #[error("The mission is {}.", .0.told())]
    Is(MissionState),
    #[error("The mission is paused.")]
    Paused,
    #[error("The diff has another digest. Read it again.")]
    DiffChanged,
    #[error("The diff does not apply: {0}.")]
    DoesNotApply(String),
    #[error("These tools take the grant of a turn in a mission.")]
    NoTurn,
    #[error("`{0}` is outside this task's sandbox, `{1}`.")]
    OutsideSandbox(ProjectPath, ProjectPath),
    #[error("`{0}` {1}.")]
    File(ProjectPath, String),
    #[error("This turn may change no files.")]
    ReadOnly,
    #[error("`{0}` {1}.")]
    MayNotDelegate(AgentId, &'static str),
    #[error("The skill `{0}` is outside this agent's scope.")]
    SkillOutOfScope(String),
    #[error("Only the memory keeper writes memory. Others propose it, with `proposeMemory`.")]
    NotKeeper,
    #[error("The task belongs to mission {0}, whose dispatcher alone changes it.")]
    OwnsTask(i64),
}

impl MissionRefusal {
    pub(crate) fn code(&self) -> (RefusalClass, &'static str) {
        use RefusalClass::{Conflict, Forbidden, NotFound};
        match self {
            Self::NotFound(_) => (NotFound, "mission_not_found"),
            Self::MemoryNotFound => (NotFound, "memory_not_found"),
            Self::UnknownProject(_) => (NotFound, "project_not_found"),
            Self::ProjectUnusable(_) => (Conflict, "project_unusable"),
            Self::SeatEmpty(..) => (Conflict, "team_incomplete"),
            Self::MayNotStart => (Forbidden, "may_not_start"),
            Self::Is(_) | Self::Paused => (Conflict, "mission_state"),
            Self::DiffChanged => (Conflict, "diff_changed"),
            Self::DoesNotApply(_) => (Conflict, "diff_does_not_apply"),
            Self::NoTurn => (Forbidden, "no_turn"),
            Self::OutsideSandbox(..) => (Forbidden, "outside_sandbox"),
            Self::File(..) => (Conflict, "file_unusable"),
            Self::ReadOnly => (Forbidden, "read_only"),
            Self::MayNotDelegate(..) => (Forbidden, "may_not_delegate"),
            Self::SkillOutOfScope(_) => (Forbidden, "skill_out_of_scope"),
            Self::NotKeeper => (Forbidden, "not_memory_keeper"),
            Self::OwnsTask(_) => (Conflict, "task_owned_by_mission"),
        }
    }
}
