//! Phrases that several of these commands share. What is not known is never shown as nothing.

use fleetbook_model::{
    budget::{BudgetLine, Spend, Unit},
    call::{CallState, Execution, usage::Tally},
    money::Money,
};

use crate::text;

pub fn state(state: CallState) -> String {
    match state {
        CallState::Unknown => "outcome unknown".to_owned(),
        state => state.to_string().replace('_', " "),
    }
}

/// An agent's id, or such as `model tiny, for otter`.
pub fn callee(Execution { agent, fleet_model, .. }: &Execution) -> String {
    fleet_model.as_ref().map_or(agent.to_string(), |model| format!("model {model}, for {agent}"))
}

pub fn duration(milliseconds: u64) -> String {
    match milliseconds {
        ..1000 => format!("{milliseconds}ms"),
        _ => format!("{:.1}s", milliseconds as f64 / 1000.0),
    }
}

pub fn tokens(execution: &Execution) -> String {
    figure(execution, execution.usage.map(|usage| usage.total()))
}

pub fn cost(execution: &Execution) -> String {
    figure(execution, execution.cost_usd)
}

/// Empty for a call that is open or never ran.
fn figure(execution: &Execution, known: Option<impl ToString>) -> String {
    let unknown = || text::optional(execution.charged.map(|_| "unknown"));
    known.map_or_else(unknown, |figure| figure.to_string())
}

/// Such as `finished, 1.2s, 40 tokens, cost unknown`.
pub fn summary(execution: &Execution) -> String {
    let has_run = execution.charged.is_some();
    let unknown = |what: &str| has_run.then(|| format!("{what} unknown"));
    let parts = [
        Some(state(execution.state)),
        execution.duration_ms.map(duration),
        execution.usage.map(|it| format!("{} tokens", it.total())).or_else(|| unknown("tokens")),
        execution.cost_usd.map(|cost| cost.to_string()).or_else(|| unknown("cost")),
    ];
    text::list(parts.into_iter().flatten())
}

pub fn spend(Spend { usd, tokens }: Spend) -> String {
    format!("{usd} and {tokens} tokens")
}

pub fn total_cost(tally: &Tally) -> String {
    match (tally.cost_usd, tally.unpriced) {
        (Some(cost), 0) => cost.to_string(),
        (Some(cost), unpriced) => format!("{cost} + {unpriced} unknown"),
        (None, 0) if !tally.is_metered() => "unmetered".to_owned(),
        (None, _) => "unknown".to_owned(),
    }
}

/// One of the figures of `line`.
pub fn quantity(line: &BudgetLine, figure: f64) -> String {
    match line.unit {
        Unit::Usd => Money::from(figure).to_string(),
        Unit::Tokens => format!("{figure} tokens"),
    }
}
