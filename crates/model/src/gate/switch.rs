//! Stop switches.

use std::fmt;

use imbl::OrdMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::Gate;
use crate::{
    access::Actor, agent::Agent, input, policy::is_loosely_same, presence::Standing,
    refusal::Refusal, scrub, time::Timestamp,
};

words! {
    /// What a switch stops. A `subtree` is an agent and all below it, and a `unit` a business unit.
    Scope {
        Agent = "agent",
        Subtree = "subtree",
        Type = "type",
        Unit = "unit",
        Team = "team",
        Resource = "resource",
        Fleet = "fleet",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct SwitchKey {
    pub scope: Scope,
    /// An id or a name. It is empty for the fleet.
    #[serde(default)]
    pub target: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Switch {
    #[serde(flatten)]
    pub key: SwitchKey,
    pub reason: Option<String>,
    /// If the agent is contained: from when it is suspect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    /// The name of the key that set it.
    pub by: String,
    /// Whether a team's operator set it, and so may lift it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_team: bool,
    pub at: Timestamp,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct SwitchRequest {
    #[serde(flatten)]
    pub key: SwitchKey,
    /// It is given to whoever the switch stops.
    pub reason: Option<String>,
    /// For an agent: from when it is suspect. It is then contained, and may not even read.
    pub since: Option<Timestamp>,
    /// For the fleet, it must be `stop the fleet`.
    pub confirm: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Switches(pub OrdMap<SwitchKey, Switch>);

impl SwitchKey {
    pub const FLEET: Self = Self { scope: Scope::Fleet, target: String::new() };

    /// Reads `{scope, target}`.
    pub fn read(body: &Value) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let mut object = field.object();
            let key = Self::read_in(&mut object);
            object.deny_unknown();
            key
        })
    }

    fn read_in(object: &mut input::Object) -> Self {
        match object.required("scope", |scope| scope.word()) {
            Scope::Fleet => {
                object.nullable("target", |target| target.text(0..=0));
                Self::FLEET
            }
            scope => Self { scope, target: object.required("target", |it| it.text(1..=200)) },
        }
    }
}

impl Switch {
    pub const MAX_COUNT: usize = 10_000;
    /// What must be typed to stop the whole fleet.
    pub const CONFIRMATION: &str = "stop the fleet";

    /// Reads a [`SwitchRequest`].
    pub fn read(body: &Value, by: Actor, at: Timestamp) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let mut object = field.object();
            let key = SwitchKey::read_in(&mut object);
            let reason = object.nullable("reason", |it| scrub::excerpt(&it.text(0..=1000)));
            let since = object.nullable("since", |it| {
                let since = it.value().and_then(Value::as_str).and_then(Timestamp::from_iso);
                match since {
                    None => it.reject(input::IssueKind::WrongForm("an ISO 8601 time")),
                    Some(_) if key.scope != Scope::Agent => {
                        it.refuse("is only for the scope `agent`")
                    }
                    Some(_) => {}
                }
                since
            });
            let since = since.flatten();
            let typed = object.nullable("confirm", |it| it.trimmed(0..=100));
            if key.scope == Scope::Fleet && typed.as_deref() != Some(Self::CONFIRMATION) {
                field.get("confirm").refuse(format!("must be `{}`", Self::CONFIRMATION));
            }
            object.deny_unknown();
            Self { key, reason, since, by: by.name().to_owned(), by_team: by.teams().is_some(), at }
        })
    }

    /// What replaces `set`, if this is the stricter in any way. It is never the milder in any.
    pub fn over(&self, set: &Self) -> Option<Self> {
        let (since, by_team) =
            (set.since.into_iter().chain(self.since).min(), set.by_team && self.by_team);
        // The fleet's operator keeps the last word on its own switch.
        let (author, other) = if self.by_team && !set.by_team { (set, self) } else { (self, set) };
        let reason = author.reason.clone().or(other.reason.clone());
        ((since, by_team) != (set.since, set.by_team)).then(|| Self {
            since,
            by_team,
            reason,
            ..author.clone()
        })
    }
}

impl Switches {
    pub(super) fn over_resource(&self, name: &str) -> Option<&Switch> {
        self.of(Scope::Resource).find(|switch| is_loosely_same(&switch.key.target, name))
    }

    fn of(&self, scope: Scope) -> impl Iterator<Item = &Switch> {
        let from = self.0.range(SwitchKey { scope, target: String::new() }..);
        from.map(|(_, switch)| switch).take_while(move |switch| switch.key.scope == scope)
    }

    fn get(&self, scope: Scope, target: Option<&str>) -> Option<&Switch> {
        self.0.get(&SwitchKey { scope, target: target?.to_owned() })
    }
}

impl<'a> Gate<'a> {
    /// A switch that stops `agent`.
    pub fn switch_over(self, agent: &Agent) -> Option<&'a Switch> {
        self.switch_among(agent, |_| true)
    }

    /// One of those that are `wanted`. What stops an agent stops its instances and its sub-agents.
    pub fn switch_among(self, agent: &Agent, wanted: fn(&&Switch) -> bool) -> Option<&'a Switch> {
        let switches = Some(self.switches).filter(|switches| !switches.0.is_empty())?;
        let is_monitor = agent
            .card()
            .is_some_and(|card| card.is_monitor() || self.policy.monitors.contains(&card.id));
        let get = |scope, target: Option<&str>| switches.get(scope, target).filter(wanted);
        let own = |it: &Agent| {
            let card = it.card();
            (get(Scope::Agent, Some(&it.id)))
                .or_else(|| get(Scope::Subtree, Some(&it.id)))
                .or_else(|| get(Scope::Team, it.team()))
                .or_else(|| get(Scope::Type, card?.kind.as_deref()))
                .or_else(|| get(Scope::Unit, card?.org.business_unit.as_deref()))
        };
        let above = |manager: &Agent| get(Scope::Subtree, Some(&manager.id));
        (get(Scope::Fleet, Some("")).filter(|_| !is_monitor))
            .or_else(|| self.chart.lineage(agent).find_map(own))
            .or_else(|| self.chart.managers(agent).find_map(above))
    }

    /// The switch that contains `agent`, if one does.
    pub fn containment(self, agent: &Agent) -> Option<&'a Switch> {
        let own = |it: &Agent| self.switches.get(Scope::Agent, Some(&it.id));
        self.chart.lineage(agent).filter_map(own).find(|switch| switch.since.is_some())
    }

    /// The standing that the switches give `agent`.
    pub fn standing(self, agent: &Agent) -> Standing {
        match agent.standing {
            Standing::Disabled => Standing::Disabled,
            _ if self.switch_over(agent).is_some() => Standing::Frozen,
            _ => Standing::Active,
        }
    }

    /// Whether a switch on `key` would stop anyone. One that would not is most likely misspelt.
    pub fn is_known(self, key: &SwitchKey, mut all: impl Iterator<Item = &'a Agent>) -> bool {
        let unit = |agent: &'a Agent| agent.card()?.org.business_unit.as_ref();
        match key.scope {
            Scope::Agent | Scope::Subtree => {
                self.chart.agent(&key.target.as_str().into()).is_some()
            }
            Scope::Type => !self.chart.of_type(&key.target).is_empty(),
            Scope::Unit => all.any(|agent| unit(agent) == Some(&key.target)),
            Scope::Team => all.any(|agent| agent.team() == Some(&key.target)),
            Scope::Resource | Scope::Fleet => true,
        }
    }

    /// The one team that a switch on `key` stays within, if there is one.
    pub fn team_under<'b>(self, key: &'b SwitchKey) -> Option<&'b str>
    where
        'a: 'b,
    {
        match key.scope {
            Scope::Team => Some(&key.target),
            Scope::Agent => self.chart.agent(&key.target.as_str().into())?.team(),
            _ => None,
        }
    }
}

impl fmt::Display for SwitchKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scope {
            Scope::Fleet => formatter.write_str("the fleet"),
            scope => write!(formatter, "the {scope} `{}`", self.target),
        }
    }
}

impl fmt::Display for Switch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} is stopped", self.key)?;
        self.reason.iter().try_for_each(|reason| write!(formatter, " ({reason})"))
    }
}
