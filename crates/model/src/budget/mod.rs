//! Budgets: what an agent, a subtree or a team may spend in a day, a week or a month.

mod ledger;

use std::{
    fmt,
    ops::{Add, Sub},
    sync::Arc,
};

pub use ledger::{Balance, Ledger};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Word,
    identity::AgentId,
    input::{Field, Object},
    money::Money,
    time::Day,
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Spend {
    pub usd: Money,
    pub tokens: u64,
}

impl Spend {
    pub(crate) const MAX_TOKENS: u64 = 1_000_000_000_000;

    pub(crate) fn read_tokens(field: &Field) -> u64 {
        field.integer(0..=Self::MAX_TOKENS as i64).unsigned_abs()
    }

    pub fn covers(self, other: Self) -> bool {
        self.usd >= other.usd && self.tokens >= other.tokens
    }

    fn of(self, unit: Unit) -> u64 {
        match unit {
            Unit::Usd => self.usd.micros(),
            Unit::Tokens => self.tokens,
        }
    }
}

impl Add for Spend {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { usd: self.usd + other.usd, tokens: self.tokens.saturating_add(other.tokens) }
    }
}

impl Sub for Spend {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let usd = Money::from_micros(self.usd.micros().saturating_sub(other.usd.micros()));
        Self { usd, tokens: self.tokens.saturating_sub(other.tokens) }
    }
}

words! {
    /// In UTC. A week begins on Monday.
    Period { Day = "day", Week = "week", Month = "month" }
}

words! {
    Unit { Usd = "usd", Tokens = "tokens" }
}

words! {
    /// An `agent` pays for what it does and what it delegates. A `subtree` is an agent and all below it.
    AccountScope { Agent = "agent", Subtree = "subtree", Team = "team", Mission = "mission" }
}

impl Period {
    fn start(self, day: Day) -> Day {
        match self {
            Self::Day => day,
            Self::Week => day.monday(),
            Self::Month => day.first_of_month(),
        }
    }
}

impl Unit {
    pub(crate) fn show(self, figure: u64) -> String {
        match self {
            Self::Usd => Money::from_micros(figure).to_string(),
            Self::Tokens => format!("{figure} tokens"),
        }
    }

    fn number(self, figure: u64) -> f64 {
        figure as f64 / if self == Self::Usd { 1e6 } else { 1.0 }
    }
}

text_id! {
    /// An agent's id or a team's name.
    AccountName
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Account(pub AccountScope, pub AccountName);

impl Account {
    pub fn of_agent(scope: AccountScope, id: &AgentId) -> Self {
        Self(scope, AccountName(Arc::clone(&id.0)))
    }

    /// The agent whose own or whose subtree's it is.
    pub fn agent(&self) -> Option<AgentId> {
        (self.0 < AccountScope::Team).then(|| AgentId(Arc::clone(&self.1.0)))
    }
}

impl fmt::Display for Account {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the {} `{}`", self.0, self.1)
    }
}

/// A limit that is absent is no limit.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Budget {
    pub usd_per_day: Option<Money>,
    pub usd_per_week: Option<Money>,
    pub usd_per_month: Option<Money>,
    pub tokens_per_day: Option<u64>,
    pub tokens_per_week: Option<u64>,
    pub tokens_per_month: Option<u64>,
    /// The percentage of a limit at which a warning is sent. By default, 80.
    pub warn_at_percent: Option<u64>,
    /// On a card: the budget of this agent and all below it together.
    #[schema(no_recursion)]
    pub subtree: Option<Box<Budget>>,
}

/// A budget's keys on a card, and in `fleetbook.toml`.
const CARD_KEYS: [&str; 7] = [
    "usdPerDay",
    "usdPerWeek",
    "usdPerMonth",
    "tokensPerDay",
    "tokensPerWeek",
    "tokensPerMonth",
    "warnAtPercent",
];
const TEAM_KEYS: [&str; 7] = [
    "usd_per_day",
    "usd_per_week",
    "usd_per_month",
    "tokens_per_day",
    "tokens_per_week",
    "tokens_per_month",
    "warn_at_percent",
];

impl Budget {
    pub(crate) fn read_card(field: &Field) -> Self {
        Self::read(field, CARD_KEYS, |object| {
            object.nullable("subtree", |it| Self::read(it, CARD_KEYS, |_| None).into())
        })
    }

    pub(crate) fn read_team(field: &Field) -> Self {
        Self::read(field, TEAM_KEYS, |_| None)
    }

    fn read(
        field: &Field,
        keys: [&'static str; 7],
        subtree: fn(&mut Object) -> Option<Box<Self>>,
    ) -> Self {
        let mut object = field.object();
        let budget = Self {
            usd_per_day: object.nullable(keys[0], Money::read),
            usd_per_week: object.nullable(keys[1], Money::read),
            usd_per_month: object.nullable(keys[2], Money::read),
            tokens_per_day: object.nullable(keys[3], Spend::read_tokens),
            tokens_per_week: object.nullable(keys[4], Spend::read_tokens),
            tokens_per_month: object.nullable(keys[5], Spend::read_tokens),
            warn_at_percent: object.nullable(keys[6], |it| it.integer(1..=100).unsigned_abs()),
            subtree: subtree(&mut object),
        };
        // A misspelt limit would be no limit.
        object.deny_unknown();
        budget
    }

    pub(crate) fn limits(&self) -> impl Iterator<Item = (Unit, Period, u64)> + use<> {
        let usd = [self.usd_per_day, self.usd_per_week, self.usd_per_month];
        let tokens = [self.tokens_per_day, self.tokens_per_week, self.tokens_per_month];
        let units = [(Unit::Usd, usd.map(|it| it.map(Money::micros))), (Unit::Tokens, tokens)];
        units.into_iter().flat_map(|(unit, limits)| {
            Period::ALL
                .iter()
                .zip(limits)
                .filter_map(move |(period, it)| Some((unit, *period, it?)))
        })
    }
}

/// One limit, and how much of it is used. The figures are in its `unit`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BudgetLine {
    pub scope: AccountScope,
    pub name: AccountName,
    pub period: Period,
    pub unit: Unit,
    pub limit: f64,
    /// A call of unknown cost counts at its estimate.
    pub spent: f64,
    /// What calls that are running have reserved.
    pub held: f64,
    /// Whether `spent` has reached the budget's threshold for a warning.
    pub is_near: bool,
}
