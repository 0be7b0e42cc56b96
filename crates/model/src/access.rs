//! Who may do what: roles, and who may speak for an agent.

use crate::{
    agent::Agent,
    card::Card,
    identity::{AgentId, KeyId},
    key::Key,
    library::Skill,
    refusal::Refusal,
};

words! {
    /// What a key may do.
    Role { Operator = "operator", Viewer = "viewer", Caller = "caller", Agent = "agent", Shared = "shared" }
}

words! {
    /// A kind of request, in words that follow "may not".
    Ability {
        RosterRead = "read the roster",
        FleetRead = "read the fleet's settings, keys, audit log and metrics",
        AgentReport = "register, heartbeat or deregister an agent",
        BoardRead = "read the board",
        BoardUse = "change the board",
        Spawn = "spawn sub-agents",
        Mail = "send or acknowledge messages, or decide approvals",
        MailRead = "read inboxes, approvals or verdicts",
        Call = "call agents",
        CallRead = "read executions",
        ToolUse = "use tools",
        Administer = "change cards, keys or the fleet",
    }
}

impl Role {
    pub fn may(self, ability: Ability) -> bool {
        match ability {
            Ability::RosterRead => true,
            Ability::FleetRead => matches!(self, Self::Operator | Self::Viewer),
            Ability::BoardRead => self != Self::Caller,
            Ability::AgentReport | Ability::BoardUse => {
                matches!(self, Self::Operator | Self::Agent | Self::Shared)
            }
            Ability::Spawn | Ability::Mail | Ability::ToolUse => {
                matches!(self, Self::Operator | Self::Agent)
            }
            Ability::MailRead => matches!(self, Self::Operator | Self::Viewer | Self::Agent),
            Ability::Call => matches!(self, Self::Operator | Self::Caller | Self::Agent),
            Ability::CallRead => self != Self::Shared,
            Ability::Administer => self == Self::Operator,
        }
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

    pub fn require(self, ability: Ability) -> Result<(), Refusal> {
        if !self.role().may(ability) {
            return Err(Refusal::RoleLacks { role: self.role(), ability });
        }
        Ok(())
    }

    /// Whether this actor may read all of a card: its prompt, its endpoints, its file's place and
    /// its unknown fields. `owner` is the agent that runs under it, if one does.
    pub fn reads_whole_card(self, owner: Option<&Agent>) -> bool {
        let bound = self.0.and_then(|key| key.agent.as_ref());
        self.role().may(Ability::FleetRead)
            || bound.zip(owner).is_some_and(|(bound, owner)| bound.uuid == owner.uuid)
    }

    /// Whether this actor may load the body of the skill `id`. An agent needs it on its `card`.
    pub fn load_skill(self, id: &str, card: Option<&Card>) -> Result<(), Refusal> {
        let mut declared = card.iter().flat_map(|card| &card.skills);
        if !self.role().may(Ability::FleetRead)
            && !declared.any(|name| Skill::meant_by(name).any(|meant| meant == id))
        {
            return Err(Refusal::SkillNotDeclared(id.to_owned()));
        }
        Ok(())
    }

    /// Whether this actor may archive `subject`. An agent may also tidy away one that is nobody's.
    pub fn archive(self, subject: &Subject) -> Result<(), Refusal> {
        let is_nobodys = !subject.is_protected() && !subject.agent.is_some_and(Agent::has_manifest);
        if self.role() == Role::Agent && is_nobodys { Ok(()) } else { self.speak_for(subject) }
    }

    /// Whether this actor may register, heartbeat and deregister `subject`.
    pub fn speak_for(self, subject: &Subject) -> Result<(), Refusal> {
        self.require(Ability::AgentReport)?;
        let id = || subject.id.clone();
        match self.role() {
            Role::Operator => Ok(()),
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
