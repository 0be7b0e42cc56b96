//! What agents have done and spent, summed by day.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Call, Outcome, Prices, Usage};
use crate::{
    budget::Spend, identity::AgentId, input, money::Money, refusal::Refusal, scrub, time::Day,
};

/// Whose row a sum is in. An agent that changes its team has two on that day.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spender {
    pub agent: AgentId,
    pub team: Option<String>,
}

/// A figure that is `None` was never reported.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Tally {
    pub calls: u64,
    /// The calls that did not finish.
    pub failed: u64,
    /// Of all the calls together.
    pub duration_ms: u64,
    pub usage: Option<Usage>,
    /// The sum of the costs that are known. With `unpriced` above 0, the true cost is higher.
    pub cost_usd: Option<Money>,
    /// The calls and reports whose cost is unknown.
    pub unpriced: u64,
    /// What messages and calls committed, apart from their cost.
    pub amount_usd: Option<Money>,
}

impl Tally {
    /// A call to a model counts only for what it spent. A built-in agent spends only through those.
    pub fn of_call(call: &Call, outcome: &Outcome) -> Self {
        let has_run = outcome.charged.is_some();
        let mut tally =
            Self { amount_usd: call.act.amount_usd.filter(|_| has_run), ..Self::default() };
        if call.model.is_none() {
            (tally.calls, tally.failed) = (1, (!outcome.state.is_answered()).into());
            tally.duration_ms = outcome.duration_ms(call).unwrap_or(0);
        }
        if call.run.is_none() {
            (tally.usage, tally.cost_usd) = (outcome.usage, outcome.cost_usd);
            tally.unpriced = (has_run && outcome.cost_usd.is_none()).into();
        }
        tally
    }

    /// Whether anything at all is known of what was spent.
    pub fn is_metered(&self) -> bool {
        self.usage.is_some() || self.cost_usd.is_some() || self.amount_usd.is_some()
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        let money = |own: Option<Money>, other| own.into_iter().chain(other).reduce(|a, b| a + b);
        self.calls += other.calls;
        self.failed += other.failed;
        self.unpriced += other.unpriced;
        self.duration_ms = self.duration_ms.saturating_add(other.duration_ms);
        self.cost_usd = money(self.cost_usd, other.cost_usd);
        self.amount_usd = money(self.amount_usd, other.amount_usd);
        self.usage = Usage::sum(self.usage, other.usage);
    }
}

words! {
    #[derive(Default)]
    Grouping { #[default] Agent = "agent", Team = "team", Day = "day" }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct UsageRow {
    /// An agent's id, a team's name or a day in UTC. It is empty for those with no team.
    pub name: String,
    /// If not, what it spends does not pass through Fleetbook, and it has reported nothing.
    pub is_metered: bool,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Debug, Clone, Default)]
pub struct UsageFilter {
    pub by: Grouping,
    pub agent: Option<AgentId>,
    pub team: Option<String>,
    /// The first day and the last. By default, the thirty that end today.
    pub from: Option<Day>,
    pub through: Option<Day>,
}

/// What an agent says that it has spent elsewhere.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct SpendReport {
    /// An agent's key reports for its own agent. An operator names one.
    pub agent: Option<AgentId>,
    /// Without it, the cost is that of the tokens at the model's price.
    pub amount_usd: Option<Money>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub model: Option<String>,
    /// For the audit log.
    pub note: Option<String>,
}

impl SpendReport {
    pub fn read(body: &Value) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let mut object = field.object();
            let report = Self {
                agent: object.nullable("agent", AgentId::read),
                amount_usd: object.nullable("amount_usd", Money::read),
                input_tokens: object.nullable("input_tokens", Spend::read_tokens),
                output_tokens: object.nullable("output_tokens", Spend::read_tokens),
                model: object.nullable("model", |it| it.text(1..=200)),
                note: object.nullable("note", |it| scrub::excerpt(&it.text(0..=1000))),
            };
            if report.amount_usd.is_none() && report.usage().is_none() {
                field.refuse("needs `amount_usd`, `input_tokens` or `output_tokens`");
            }
            object.deny_unknown();
            report
        })
    }

    pub fn tally(&self, prices: &Prices) -> Tally {
        let priced = || prices.cost(self.model.as_deref()?, self.usage()?);
        let cost_usd = self.amount_usd.or_else(priced);
        Tally {
            usage: self.usage(),
            cost_usd,
            unpriced: cost_usd.is_none().into(),
            ..Tally::default()
        }
    }

    fn usage(&self) -> Option<Usage> {
        self.input_tokens.or(self.output_tokens).map(|_| Usage {
            input_tokens: self.input_tokens.unwrap_or(0),
            output_tokens: self.output_tokens.unwrap_or(0),
        })
    }
}
