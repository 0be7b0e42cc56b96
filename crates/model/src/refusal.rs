//! Every reason for which Fleetbook says no. Each is the caller's to read and to act on.

use serde_json::{Map, Value};

use crate::{
    access::{Ability, Role},
    board::BoardRefusal,
    call::CallRefusal,
    flow::FlowRefusal,
    identity::{AgentId, AgentUuid},
    input::{Issue, Severity},
    mail::MailRefusal,
    mission::MissionRefusal,
    sso::SsoRefusal,
    tools::ToolRefusal,
};

const HOW_TO_GET_A_KEY: &str = "An operator makes one with `fleetbook key create NAME --role ROLE`, \
    or collects a card's with `fleetbook key collect ID`. Send it as `Authorization: Bearer KEY`.";

#[derive(Debug, Clone, thiserror::Error)]
pub enum Refusal {
    #[error("{}", .0.iter().map(Issue::to_string).collect::<Vec<_>>().join("; "))]
    Invalid(Vec<Issue>),

    #[error("This request needs a key. {HOW_TO_GET_A_KEY}")]
    KeyMissing,
    #[error("The key is unknown, expired or revoked. {HOW_TO_GET_A_KEY}")]
    KeyInvalid,
    #[error(
        "The sign-in link or key is used, expired or unknown. `fleetbook sign-in` prints a new link."
    )]
    SignInInvalid,
    #[error(
        "The enrolment token is used, expired or unknown. `fleetbook key invite ID` makes a new one."
    )]
    EnrolmentInvalid,

    #[error("A key with the role `{role}` may not {ability}.")]
    RoleLacks { role: Role, ability: Ability },
    #[error("A key that is confined to teams may not {0}.")]
    TeamLacks(Ability),
    #[error("The fleet's operator set that switch, so only they may lift it.")]
    SwitchOfFleet,
    #[error("Only the fleet's operator may change this card while {0}.")]
    HeldByFleet(String),
    #[error("The name `{0}` is in use elsewhere in the fleet. Choose another.")]
    NameReserved(String),
    #[error("An `agent` key acts only as its own agent, which is not `{0}`.")]
    OtherAgent(AgentId),
    #[error(
        "`{0}` has a card or a key of its own, so only that key or an operator's may speak for it."
    )]
    OwnKeyNeeded(AgentId),
    #[error("A runtime manifest binds `{0}` to a key of the same name.")]
    ManifestBound(AgentId),
    #[error(
        "The card of `{0}` says neither `\"maySpawn\": true` nor `\"role\": \"orchestrator\"`."
    )]
    MayNotSpawn(AgentId),
    #[error("`{field}` asks for more than `{spawner}` has itself.")]
    ExceedsSpawner { field: &'static str, spawner: AgentId },
    #[error(
        "Only an operator, a viewer, or an agent whose card lists `{0}` may load that skill. In a mission it must be in `required_skills`, or asked for with `requireSkill`."
    )]
    SkillNotDeclared(String),

    #[error("There is no agent `{0}`.")]
    AgentNotFound(AgentId),
    #[error("`{0}` is not registered. Register it again.")]
    NotRegistered(AgentId),
    #[error("`{0}` has no card of its own.")]
    CardNotFound(AgentId),
    #[error("The library has no agent `{0}`.")]
    NotInLibrary(AgentId),
    #[error("There is no skill `{0}`.")]
    SkillNotFound(String),
    #[error("There is no such key.")]
    KeyNotFound,

    #[error("This instance no longer holds the id `{0}`. Register again.")]
    InstanceReplaced(AgentId),
    #[error("The card of `{id}` belongs to the file {path}. Edit that file.")]
    CardOwnedByFile { id: AgentId, path: String },
    #[error(
        "The key of `{0}` has been collected. `fleetbook key create ID --role agent` makes another."
    )]
    KeyCollected(AgentId),
    #[error("The slug `{0}` is taken.")]
    SlugTaken(String),
    #[error(
        "`{name}` is the id of one agent, but its callers get `{called}`. \
         Name the one that you mean by its UUID: {} for the first, or {} for the second.",
        uuids[0],
        uuids[1]
    )]
    AmbiguousName { name: String, called: AgentId, uuids: [AgentUuid; 2] },
    #[error("This server was started without a fleet folder, and scans none.")]
    NoFleetFolder,
    #[error("The limit of {limit} {what} has been reached.")]
    LimitReached { what: &'static str, limit: usize },
    #[error("This `Idempotency-Key` was used for a different request.")]
    IdempotencyMismatch,

    #[error(
        "The event log does not hold that cursor. List again, and watch from the list's `events_cursor`."
    )]
    CursorGone,

    #[error("No task is ready for this agent.")]
    NothingReady,
    #[error(transparent)]
    Board(#[from] BoardRefusal),
    #[error(transparent)]
    Mail(#[from] MailRefusal),
    #[error(transparent)]
    Call(#[from] CallRefusal),
    #[error(transparent)]
    Tool(#[from] ToolRefusal),
    #[error(transparent)]
    Flow(#[from] FlowRefusal),
    #[error(transparent)]
    Mission(#[from] MissionRefusal),
    #[error(transparent)]
    Sso(#[from] SsoRefusal),
}

/// The kinds of refusal that a protocol needs to tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RefusalClass {
    Invalid,
    Unauthenticated,
    Forbidden,
    NotFound,
    Conflict,
    Gone,
    Busy,
    Unavailable,
    /// The agent or the server that was called gave no answer, or none in time.
    AgentFailed,
    TimedOut,
    /// The agent refused the request with this status.
    AgentSaid(u16),
}

impl Refusal {
    /// One thing wrong with one field of a request.
    pub fn invalid(field: &str, message: impl Into<String>) -> Self {
        Self::Invalid(vec![Issue::at(&[field], Severity::Error, message.into())])
    }

    /// Refuses one more of `what`, of which there are `count`.
    pub fn check_limit(what: &'static str, count: usize, limit: usize) -> Result<(), Self> {
        if count < limit { Ok(()) } else { Err(Self::LimitReached { what, limit }) }
    }

    /// The refusal's class, and a stable name that programs can match on.
    pub fn code(&self) -> (RefusalClass, &'static str) {
        use RefusalClass::{Conflict, Forbidden, Gone, Invalid, NotFound, Unauthenticated};
        match self {
            Self::Invalid(_) => (Invalid, "invalid_request"),
            Self::KeyMissing => (Unauthenticated, "key_missing"),
            Self::KeyInvalid => (Unauthenticated, "key_invalid"),
            Self::SignInInvalid => (Unauthenticated, "sign_in_invalid"),
            Self::EnrolmentInvalid => (Unauthenticated, "enrolment_invalid"),
            Self::RoleLacks { .. } => (Forbidden, "role_forbids"),
            Self::TeamLacks(_) => (Forbidden, "team_forbids"),
            Self::SwitchOfFleet | Self::HeldByFleet(_) => (Forbidden, "team_forbids"),
            Self::NameReserved(_) => (Conflict, "name_reserved"),
            Self::OtherAgent(_) => (Forbidden, "other_agent"),
            Self::OwnKeyNeeded(_) => (Forbidden, "own_key_needed"),
            Self::ManifestBound(_) => (Forbidden, "manifest_bound"),
            Self::MayNotSpawn(_) => (Forbidden, "may_not_spawn"),
            Self::ExceedsSpawner { .. } => (Forbidden, "exceeds_spawner"),
            Self::SkillNotDeclared(_) => (Forbidden, "skill_not_declared"),
            Self::NotInLibrary(_) => (NotFound, "not_in_library"),
            Self::SkillNotFound(_) => (NotFound, "skill_not_found"),
            Self::AgentNotFound(_) => (NotFound, "agent_not_found"),
            Self::NotRegistered(_) => (NotFound, "not_registered"),
            Self::CardNotFound(_) => (NotFound, "card_not_found"),
            Self::KeyNotFound => (NotFound, "key_not_found"),
            Self::InstanceReplaced(_) => (Conflict, "instance_replaced"),
            Self::CardOwnedByFile { .. } => (Conflict, "card_owned_by_file"),
            Self::KeyCollected(_) => (Conflict, "key_collected"),
            Self::SlugTaken(_) => (Conflict, "slug_taken"),
            Self::AmbiguousName { .. } => (Conflict, "ambiguous_name"),
            Self::NoFleetFolder => (Conflict, "no_fleet_folder"),
            Self::LimitReached { .. } => (Conflict, "limit_reached"),
            Self::IdempotencyMismatch => (Conflict, "idempotency_mismatch"),
            Self::CursorGone => (Gone, "cursor_gone"),
            Self::NothingReady => (NotFound, "nothing_ready"),
            Self::Board(refusal) => refusal.code(),
            Self::Mail(refusal) => refusal.code(),
            Self::Call(refusal) => refusal.code(),
            Self::Tool(refusal) => refusal.code(),
            Self::Flow(refusal) => refusal.code(),
            Self::Mission(refusal) => refusal.code(),
            Self::Sso(refusal) => refusal.code(),
        }
    }

    /// What a program needs in order to act on the refusal, such as who holds a claim.
    pub fn facts(&self) -> Map<String, Value> {
        match self {
            Self::Board(refusal) => refusal.facts(),
            Self::Mail(refusal) => refusal.facts(),
            Self::Call(refusal) => refusal.facts(),
            Self::Tool(refusal) => refusal.facts(),
            _ => Map::new(),
        }
    }
}

/// The facts that are not null.
pub(crate) fn known<const N: usize>(facts: [(&str, Value); N]) -> Map<String, Value> {
    let known = facts.into_iter().filter(|(_, value)| !value.is_null());
    known.map(|(name, value)| (name.to_owned(), value)).collect()
}
