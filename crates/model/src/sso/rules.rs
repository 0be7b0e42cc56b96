//! `[[sso.rules]]`: who gets which role, over which teams.

use serde::{Deserialize, Serialize};

use super::Identity;
use crate::{
    access::Role,
    identity::AgentId,
    input::Field,
    key::{Key, KeyKind},
    team::{self, TeamNames},
};

/// It matches whoever meets all of its conditions, of which it has at least one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Rule {
    group: Option<String>,
    subject: Option<String>,
    client: Option<String>,
    rights: Rights,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Rights {
    /// With no teams, over the whole fleet.
    Role {
        role: Role,
        teams: Option<Vec<String>>,
    },
    Agent(AgentId),
}

impl Rule {
    pub fn read(field: &Field, declared: &TeamNames) -> Self {
        let mut table = field.object();
        let [group, subject, client] = ["group", "subject", "client"]
            .map(|key| table.optional(key, |it| it.text(1..=Identity::MAX_LENGTH)));
        if group.is_none() && subject.is_none() && client.is_none() {
            field.refuse("must say whom it is for, with `group`, `subject` or `client`");
        }
        let role = table.optional("role", read_role);
        let teams = table.optional("teams", |teams| {
            team::read_names(teams, |team| team::read_declared(team, declared))
        });
        let agent = table.optional("agent", AgentId::read);
        if role.is_some() == agent.is_some() || (agent.is_some() && teams.is_some()) {
            field.refuse("must give either a `role`, perhaps with `teams`, or an `agent`");
        }
        table.deny_unknown();
        let role = role.unwrap_or(Role::Caller);
        let rights = agent.map_or(Rights::Role { role, teams }, Rights::Agent);
        Self { group, subject, client, rights }
    }

    pub fn has_group(&self) -> bool {
        self.group.is_some()
    }

    /// Only a token can be an agent.
    pub fn admits(&self, identity: &Identity, kind: KeyKind) -> bool {
        (kind == KeyKind::Token || matches!(self.rights, Rights::Role { .. }))
            && self.group.as_ref().is_none_or(|group| identity.groups.contains(group))
            && self.subject.as_ref().is_none_or(|subject| *subject == identity.subject)
            && (self.client.is_none() || self.client == identity.client)
    }
}

fn read_role(field: &Field) -> Role {
    let role = field.word();
    match role {
        Role::Agent => field.refuse("cannot be `agent`; name the agent, as `agent = \"ID\"`"),
        // Its name decides whose manifest it may change, and people choose their own names.
        Role::Shared => field.refuse("cannot be `shared`; name one agent, as `agent = \"ID\"`"),
        _ => {}
    }
    role
}

impl Rights {
    /// The first rule that matches decides the role, and each matching rule for that same role adds
    /// its teams.
    pub(super) fn under(rules: &[Rule], identity: &Identity, kind: KeyKind) -> Option<Self> {
        let mut matching = rules
            .iter()
            .filter(|rule| rule.admits(identity, kind))
            .map(|rule| &rule.rights)
            .peekable();
        let &Self::Role { role, .. } = *matching.peek()? else { return matching.next().cloned() };
        let scopes = matching.filter_map(|rights| match rights {
            Self::Role { role: own, teams } if *own == role => Some(teams.clone()),
            _ => None,
        });
        let teams =
            scopes.collect::<Option<Vec<_>>>().map(|all| TeamNames::from_iter(all.concat()));
        Some(Self::Role { role, teams: teams.map(Vec::from_iter) })
    }

    pub(super) fn of(key: &Key) -> Self {
        match &key.agent {
            Some(bound) => Self::Agent(bound.id.clone()),
            None => Self::Role { role: key.role, teams: key.teams.clone() },
        }
    }
}
