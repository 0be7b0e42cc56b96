//! Who may do what: roles, and who may speak for an agent.

use crate::{
    agent::Agent,
    card::Card,
    identity::{AgentId, KeyId},
    key::Key,
    library::Skill,
    refusal::Refusal,
    team,
};

words! {
    /// What a key may do.
    Role {
        Operator = "operator",
        Viewer = "viewer",
        Approver = "approver",
        Caller = "caller",
        Agent = "agent",
        Shared = "shared",
    }
}

words! {
    /// A kind of request, in words that follow "may not".
    Ability {
        RosterRead = "read the roster",
        FleetRead = "read the whole fleet's settings and metrics",
        Oversee = "read keys, servers, credentials, spending or the audit log",
        AgentReport = "register, heartbeat or deregister an agent",
        BoardRead = "read the board",
        BoardUse = "change the board",
        Spawn = "spawn sub-agents",
        Mail = "send or acknowledge messages",
        MailRead = "read inboxes or verdicts",
        ApprovalRead = "read approvals",
        Decide = "decide approvals",
        Call = "call agents",
        CallRead = "read executions",
        ToolUse = "use tools",
        Manage = "change cards, keys, servers, credentials or switches",
        Administer = "change what the whole fleet shares",
    }
}

impl Role {
    fn may(self, ability: Ability) -> bool {
        use Role::{Agent, Approver, Caller, Operator, Shared, Viewer};
        match ability {
            Ability::RosterRead => true,
            Ability::FleetRead | Ability::Oversee => matches!(self, Operator | Viewer),
            Ability::BoardRead => !matches!(self, Caller | Approver),
            Ability::AgentReport | Ability::BoardUse => matches!(self, Operator | Agent | Shared),
            Ability::Spawn | Ability::Mail | Ability::ToolUse => matches!(self, Operator | Agent),
            Ability::MailRead => matches!(self, Operator | Viewer | Agent),
            Ability::ApprovalRead => matches!(self, Operator | Viewer | Approver | Agent),
            Ability::Decide => matches!(self, Operator | Approver | Agent),
            Ability::Call => matches!(self, Operator | Caller | Agent),
            Ability::CallRead => !matches!(self, Shared | Approver),
            Ability::Manage | Ability::Administer => self == Operator,
        }
    }
}

impl Ability {
    pub fn only_reads(self) -> bool {
        use Ability::{
            ApprovalRead, BoardRead, CallRead, FleetRead, MailRead, Oversee, RosterRead,
        };
        matches!(
            self,
            RosterRead | FleetRead | Oversee | BoardRead | MailRead | ApprovalRead | CallRead
        )
    }

    /// Whether a key with `role` lacks it once it is confined to teams. Only a card bounds tools.
    fn is_fleet_wide(self, role: Role) -> bool {
        matches!(self, Self::FleetRead | Self::Administer)
            || (self == Self::ToolUse && role != Role::Agent)
    }
}

/// Who is asking: the holder of a key, or with none a guest.
#[derive(Debug, Clone, Copy)]
pub struct Actor<'a>(pub Option<&'a Key>);

/// The agent that a report is about.
pub struct Subject<'a> {
    pub id: &'a AgentId,
    /// `None` if there is no such agent yet.
    pub agent: Option<&'a Agent>,
    pub has_agent_key: &'a dyn Fn() -> bool,
    pub offers_manifest: bool,
}

impl Subject<'_> {
    /// Whether the agent has a card or a key, and so is not anyone's to speak for.
    fn is_protected(&self) -> bool {
        self.agent.is_some_and(|agent| agent.card.is_some()) || (self.has_agent_key)()
    }
}

impl<'a> Actor<'a> {
    pub fn role(self) -> Role {
        self.0.map_or(Role::Shared, |key| key.role)
    }

    pub fn name(self) -> &'a str {
        self.0.map_or("guest", |key| &key.name)
    }

    pub fn key_id(self) -> Option<KeyId> {
        self.0.map(|key| key.id)
    }

    /// The one agent that an `agent` key acts as.
    pub fn agent(self) -> Option<&'a AgentId> {
        self.0?.agent.as_ref().map(|bound| &bound.id)
    }

    /// The teams that it is confined to, if it is.
    pub fn teams(self) -> Option<&'a [String]> {
        self.0?.teams.as_deref()
    }

    /// Whether what belongs to `team`, or with none to the whole fleet, is within its teams.
    pub fn covers(self, team: Option<&str>) -> bool {
        self.teams().is_none_or(|own| own.iter().any(|it| Some(it.as_str()) == team))
    }

    /// The team of something that it writes. A key with one team need not name it.
    pub fn team_for(self, given: Option<String>) -> Result<Option<String>, Refusal> {
        match (given, self.teams()) {
            (Some(team), _) if !self.covers(Some(&team)) => Err(team::unknown("team", &team)),
            (None, Some([only])) => Ok(Some(only.clone())),
            (None, Some(_)) => Err(Refusal::invalid("team", "is required")),
            (given, _) => Ok(given),
        }
    }

    pub fn may(self, ability: Ability) -> bool {
        self.require(ability).is_ok()
    }

    /// Whether it reads what others have sent without being an operator. Any other such key reads
    /// only what is addressed to it, and the board.
    pub fn is_onlooker(self) -> bool {
        matches!(self.role(), Role::Viewer | Role::Approver)
    }

    /// Whether it has `ability` over what belongs to `team`.
    pub fn may_in(self, ability: Ability, team: Option<&str>) -> bool {
        self.may(ability) && self.covers(team)
    }

    pub fn require(self, ability: Ability) -> Result<(), Refusal> {
        if !self.role().may(ability) {
            return Err(Refusal::RoleLacks { role: self.role(), ability });
        }
        if self.teams().is_some() && ability.is_fleet_wide(self.role()) {
            return Err(Refusal::TeamLacks(ability));
        }
        Ok(())
    }

    /// Whether this actor may read all of a card: its prompt, its endpoints, its file's place and
    /// its unknown fields. `owner` is the agent that runs under it, if one does.
    pub fn reads_whole_card(self, owner: Option<&Agent>) -> bool {
        let bound = self.0.and_then(|key| key.agent.as_ref());
        self.may_in(Ability::Oversee, owner.and_then(Agent::team))
            || bound.zip(owner).is_some_and(|(bound, owner)| bound.uuid == owner.uuid)
    }

    /// Whether this actor may load the body of the skill `id`. An agent needs it on its `card`.
    pub fn load_skill(self, id: &str, card: Option<&Card>) -> Result<(), Refusal> {
        let mut declared = card.iter().flat_map(|card| &card.skills);
        if !self.may(Ability::Oversee)
            && !declared.any(|name| Skill::meant_by(name).any(|meant| meant == id))
        {
            return Err(Refusal::SkillNotDeclared(id.to_owned()));
        }
        Ok(())
    }

    /// Whether this actor may archive `subject`. An agent may also tidy away one that is nobody's.
    pub fn archive(self, subject: &Subject) -> Result<(), Refusal> {
        let is_nobodys = !subject.is_protected() && !subject.agent.is_some_and(Agent::has_manifest);
        let tidies = self.role() == Role::Agent && self.covers(None);
        if tidies && is_nobodys { Ok(()) } else { self.speak_for(subject) }
    }

    /// Whether this actor may register, heartbeat and deregister `subject`.
    pub fn speak_for(self, subject: &Subject) -> Result<(), Refusal> {
        self.require(Ability::AgentReport)?;
        let id = || subject.id.clone();
        match self.role() {
            Role::Operator if self.covers(subject.agent.and_then(Agent::team)) => Ok(()),
            Role::Operator => Err(Refusal::AgentNotFound(id())),
            Role::Shared => {
                if subject.is_protected() {
                    return Err(Refusal::OwnKeyNeeded(id()));
                }
                let plain = |name: &str| name.trim().to_lowercase();
                let is_namesake =
                    || self.0.is_some_and(|key| plain(&key.name) == plain(subject.id));
                let is_bound =
                    subject.offers_manifest || subject.agent.is_some_and(Agent::has_manifest);
                if is_bound && !is_namesake() {
                    return Err(Refusal::ManifestBound(id()));
                }
                Ok(())
            }
            _ => {
                let bound = self.0.and_then(|key| key.agent.as_ref()).map(|bound| bound.uuid);
                if bound.is_none() || bound != subject.agent.map(|agent| agent.uuid) {
                    return Err(Refusal::OtherAgent(id()));
                }
                Ok(())
            }
        }
    }
}
