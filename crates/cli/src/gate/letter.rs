//! The flags that describe a message, for `send` and for `why`.

use std::io::{read_to_string, stdin};

use anyhow::{Context, anyhow};
use fleetbook_model::{authority::RiskTier, input, mail::Priority};
use serde_json::{Number, Value, json};

use crate::words;

#[derive(clap::Args)]
pub struct Letter {
    /// An agent's id, or capability:NAME [default: whoever the routing rules say]
    #[arg(long, value_name = "AGENT")]
    to: Option<String>,

    /// How urgent it is [default: normal]
    #[arg(long, value_parser = words::parser::<Priority>())]
    priority: Option<Priority>,

    /// The name of what it does, as cards list it in requiresApprovalFor
    #[arg(long, value_name = "NAME")]
    action: Option<String>,

    /// Its risk; policy may read a higher one
    #[arg(long, value_name = "TIER", value_parser = words::parser::<RiskTier>())]
    risk: Option<RiskTier>,

    /// The money that it commits
    #[arg(long, value_name = "DOLLARS", allow_negative_numbers = true, value_parser = dollars)]
    amount: Option<Number>,

    /// A resource that it changes; may be repeated
    #[arg(long, value_name = "RESOURCE")]
    modifies: Vec<String>,

    /// Any JSON, or - to read that from standard input
    #[arg(long, value_name = "JSON")]
    payload: Option<String>,

    /// The number of the message that it answers
    #[arg(long, value_name = "NUMBER")]
    reply_to: Option<i64>,
}

impl Letter {
    pub fn body(self, subtype: &str, from: Option<&str>) -> anyhow::Result<Value> {
        let Self { to, priority, action, risk, amount, modifies, payload, reply_to } = self;
        let payload = payload.map(payload_read).transpose()?;
        Ok(json!({
            "from": from, "to": to, "subtype": subtype, "priority": priority, "action": action,
            "risk": risk, "amount_usd": amount, "modifies": modifies, "payload": payload,
            "reply_to": reply_to,
        }))
    }
}

/// Not a float, since `NaN` and `inf` would be sent as null, and judged as no amount.
pub fn dollars(given: &str) -> Result<Number, &'static str> {
    given.parse().map_err(|_| "expected a number of dollars, such as 12.50")
}

fn payload_read(given: String) -> anyhow::Result<Value> {
    let json = match &*given {
        "-" => read_to_string(stdin()).context("cannot read the payload from standard input")?,
        _ => given,
    };
    input::parse(&json).map_err(|cause| anyhow!("--payload is not JSON: {cause}"))
}
