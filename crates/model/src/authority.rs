//! What an agent may do alone.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{card::Card, input::Field, money::Money};

/// An agent's ceilings and prohibitions. The default is the least authority.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Authority {
    pub max_autonomous_dollars: MoneyCeiling,
    pub max_risk_tier: RiskTier,
    pub can_modify: Vec<String>,
    pub cannot_modify: Vec<String>,
    pub requires_approval_for: Vec<String>,
}

impl Authority {
    pub fn read(field: &Field) -> Self {
        let mut object = field.object();
        let authority = Self {
            max_autonomous_dollars: object
                .nullable("maxAutonomousDollars", MoneyCeiling::read)
                .unwrap_or_default(),
            max_risk_tier: object.nullable("maxRiskTier", RiskTier::read).unwrap_or_default(),
            can_modify: object.nullable("canModify", names).unwrap_or_default(),
            cannot_modify: object.nullable("cannotModify", names).unwrap_or_default(),
            requires_approval_for: object
                .nullable("requiresApprovalFor", names)
                .unwrap_or_default(),
        };
        // A misspelt prohibition would silently permit what it was meant to forbid.
        object.deny_unknown();
        authority
    }

    /// This authority cut down to `limit`: the lower ceilings, and the prohibitions of both.
    pub fn within(&self, limit: &Self) -> Self {
        let both = |own: &[String], inherited: &[String]| {
            own.iter().chain(inherited.iter().filter(|name| !own.contains(name))).cloned().collect()
        };
        let can_modify = self.can_modify.iter().filter(|name| limit.can_modify.contains(name));
        Self {
            max_autonomous_dollars: self.max_autonomous_dollars.min(limit.max_autonomous_dollars),
            max_risk_tier: self.max_risk_tier.min(limit.max_risk_tier),
            can_modify: can_modify.cloned().collect(),
            cannot_modify: both(&self.cannot_modify, &limit.cannot_modify),
            requires_approval_for: both(&self.requires_approval_for, &limit.requires_approval_for),
        }
    }
}

/// A list of names, such as resources, skills or agents.
pub(crate) fn names(field: &Field) -> Vec<String> {
    field.list(0..=Card::MAX_NAMES, |name| name.text(1..=Card::MAX_LINE))
}

words! {
    #[derive(Default)]
    RiskTier { #[default] Low = "low", Medium = "medium", High = "high", Critical = "critical" }
}

impl RiskTier {
    pub(crate) fn read(field: &Field) -> Self {
        if field.value().is_some_and(|value| value == "blocking") {
            return Self::Critical;
        }
        field.word()
    }
}

/// The most that an agent may spend in one act, in dollars. `-1` means no financial authority.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, ToSchema)]
#[serde(from = "f64")]
#[schema(value_type = f64)]
pub struct MoneyCeiling(Option<Money>);

impl MoneyCeiling {
    pub fn micros(self) -> u64 {
        self.0.unwrap_or_default().micros()
    }

    /// Why `amount` is too much, if it is.
    pub fn objection_to(self, amount: Money) -> Option<String> {
        (amount.micros() > self.micros()).then(|| match self.0 {
            Some(ceiling) => format!("{amount} is above the ceiling of {ceiling}"),
            None => format!("{amount} would be committed with no financial authority"),
        })
    }

    fn read(field: &Field) -> Self {
        let (dollars, sound) = field.sound(|field| field.number(i64::MIN..=Money::MAX_DOLLARS));
        if sound && dollars < 0.0 && dollars != -1.0 {
            field.refuse("must be -1 (no financial authority) or an amount of 0 or more");
        }
        dollars.into()
    }
}

impl Default for MoneyCeiling {
    fn default() -> Self {
        Self(Some(Money::default()))
    }
}

impl From<Money> for MoneyCeiling {
    fn from(money: Money) -> Self {
        Self(Some(money))
    }
}

impl From<f64> for MoneyCeiling {
    fn from(dollars: f64) -> Self {
        Self((dollars >= 0.0).then(|| dollars.into()))
    }
}

impl Serialize for MoneyCeiling {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            None => serializer.serialize_i64(-1),
            Some(money) => money.serialize(serializer),
        }
    }
}

impl fmt::Display for MoneyCeiling {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            None => formatter.write_str("no money"),
            Some(money) => money.fmt(formatter),
        }
    }
}

/// A tool that an agent may use: `server.tool`, or `server.*` for all of a server's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ToolPattern(String);

impl ToolPattern {
    pub(crate) fn read_list(field: &Field) -> Vec<Self> {
        field.list(0..=10_000, Self::read)
    }

    pub fn read(field: &Field) -> Self {
        let (text, sound) = field.sound(|field| field.text(1..=200));
        let is_name = |part: &str| !part.is_empty() && !part.contains('*');
        let parts = text.split_once('.');
        if sound
            && !parts
                .is_some_and(|(server, tool)| is_name(server) && (tool == "*" || is_name(tool)))
        {
            field.refuse("must be `server.tool` or `server.*`");
        }
        Self(text)
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.covers_name(&other.0)
    }

    pub(crate) fn covers_name(&self, name: &str) -> bool {
        self.0 == name || self.0.strip_suffix('*').is_some_and(|server| name.starts_with(server))
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn server(&self) -> &str {
        self.0.split('.').next().unwrap_or_default()
    }

    /// What both lists allow.
    pub fn common(own: &[Self], limit: &[Self]) -> Vec<Self> {
        let covered = |list: &[Self], tool: &Self| list.iter().any(|pattern| pattern.covers(tool));
        let mut common: Vec<Self> =
            own.iter().filter(|tool| covered(limit, tool)).cloned().collect();
        for tool in limit {
            if covered(own, tool) && !covered(&common, tool) {
                common.push(tool.clone());
            }
        }
        common
    }
}

impl fmt::Display for ToolPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}
