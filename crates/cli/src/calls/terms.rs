//! The flags that say what a call does, and narrow its grant.

use std::time::Duration;

use fleetbook_model::authority::RiskTier;
use serde_json::{Number, Value, json};

use crate::{gate::dollars, words};

#[derive(clap::Args)]
#[command(next_help_heading = "Terms")]
pub struct Terms {
    /// The name of what it does, as cards list it in requiresApprovalFor
    #[arg(long, value_name = "NAME")]
    action: Option<String>,

    /// Its risk; policy may read a higher one
    #[arg(long, value_name = "TIER", value_parser = words::parser::<RiskTier>())]
    risk: Option<RiskTier>,

    /// The money that it commits, apart from its own cost
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    amount: Option<Number>,

    /// A resource that it changes; may be repeated
    #[arg(long, value_name = "RESOURCE")]
    modifies: Vec<String>,

    /// What to set aside for its cost, if that is more than the agent's estimate
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    reserve_dollars: Option<Number>,

    /// The same, in tokens
    #[arg(long, value_name = "COUNT")]
    reserve_tokens: Option<u64>,

    /// How long it may run, if that is less than the agent's own timeout
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,

    /// The most that the agent may commit in one act under this call
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    max_dollars: Option<Number>,

    /// The highest risk that the agent may take under this call
    #[arg(long, value_name = "TIER", value_parser = words::parser::<RiskTier>())]
    max_risk: Option<RiskTier>,

    /// How many calls deep the agent may delegate
    #[arg(long, value_name = "COUNT")]
    max_depth: Option<usize>,

    /// One of the only tools that the agent may use; may be repeated
    #[arg(long, value_name = "TOOL")]
    tool: Vec<String>,
}

impl Terms {
    pub fn body(self) -> Value {
        let given = |list: Vec<String>| Some(list).filter(|list| !list.is_empty());
        let timeout = self.timeout.map(|it| u64::try_from(it.as_millis()).unwrap_or(u64::MAX));
        json!({
            "action": self.action, "risk": self.risk, "amount_usd": self.amount,
            "modifies": given(self.modifies), "reserve_usd": self.reserve_dollars,
            "reserve_tokens": self.reserve_tokens, "timeout_ms": timeout,
            "max_usd": self.max_dollars, "max_risk": self.max_risk, "max_depth": self.max_depth,
            "tools": given(self.tool),
        })
    }
}
