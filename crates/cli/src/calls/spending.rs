//! `fleetbook usage`, `budgets` and `spend`.

use fleetbook_model::{
    budget::BudgetLine,
    call::usage::{Grouping, Tally, UsageRow},
};
use serde_json::{Number, json};

use super::wording;
use crate::{
    flags::parameter,
    gate::dollars,
    output::print_line,
    session::{Limit, Options, Plain},
    table,
    text::optional,
    words,
};

#[derive(clap::Args)]
pub struct UsageArguments {
    /// What each row sums
    #[arg(long, default_value = "agent", value_parser = words::parser::<Grouping>())]
    by: Grouping,

    /// Only this agent
    #[arg(long, value_name = "ID")]
    agent: Option<String>,

    /// Only this team
    #[arg(long)]
    team: Option<String>,

    /// The first day, in UTC, such as 2027-01-31 [default: the span is thirty days]
    #[arg(long, value_name = "DAY")]
    from: Option<String>,

    /// The last day [default: today]
    #[arg(long, value_name = "DAY")]
    through: Option<String>,

    #[command(flatten)]
    options: Plain,
}

#[derive(clap::Args)]
pub struct BudgetArguments {
    /// Only the limits that bind this agent
    #[arg(long, value_name = "ID")]
    agent: Option<String>,

    #[command(flatten)]
    options: Plain,
}

#[derive(clap::Args)]
pub struct SpendArguments {
    /// What it cost [default: the tokens at the model's price]
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    #[arg(required_unless_present_any = ["input_tokens", "output_tokens"])]
    amount: Option<Number>,

    /// The tokens that a model read
    #[arg(long, value_name = "COUNT")]
    input_tokens: Option<u64>,

    /// The tokens that it wrote
    #[arg(long, value_name = "COUNT")]
    output_tokens: Option<u64>,

    /// The model whose price applies
    #[arg(long)]
    model: Option<String>,

    /// What it was for, for the audit log
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,

    #[command(flatten)]
    options: Options,
}

pub async fn usage(arguments: UsageArguments) -> anyhow::Result<()> {
    let UsageArguments { by, agent, team, from, through, options } = arguments;
    let query = vec![
        parameter("by", Some(by)),
        parameter("agent", agent),
        parameter("team", team),
        parameter("from", from),
        parameter("through", through),
    ];
    let show = |sums: Vec<UsageRow>| {
        let name = by.to_string().to_uppercase();
        let headings = [&*name, "CALLS", "FAILED", "AVERAGE", "TOKENS", "COST", "COMMITTED"];
        table::print(headings, 1, sums.into_iter().map(usage_row), "Nothing has been used.")
    };
    options.open()?.list((&["usage"], query), Limit::NONE, show).await
}

fn usage_row(UsageRow { name, tally, .. }: UsageRow) -> [String; 7] {
    let unknown = || optional((tally.unpriced > 0).then_some("unknown"));
    [
        if name.is_empty() { "(none)".to_owned() } else { name },
        tally.calls.to_string(),
        optional(Some(tally.failed).filter(|failed| *failed > 0)),
        optional(tally.duration_ms.checked_div(tally.calls).map(wording::duration)),
        tally.usage.map_or_else(unknown, |usage| usage.total().to_string()),
        wording::total_cost(&tally),
        optional(tally.amount_usd),
    ]
}

pub async fn budgets(BudgetArguments { agent, options }: BudgetArguments) -> anyhow::Result<()> {
    let show = |lines: Vec<BudgetLine>| {
        let headings = ["NAME", "SCOPE", "PER", "LIMIT", "SPENT", "HELD", "NOTE"];
        table::print(headings, 1, lines.iter().map(budget_row), "No budgets.")
    };
    options.open()?.list((&["budgets"], vec![parameter("agent", agent)]), Limit::NONE, show).await
}

fn budget_row(line: &BudgetLine) -> [String; 7] {
    let note = if line.spent >= line.limit { "used up" } else { "near its limit" };
    [
        line.name.to_string(),
        line.scope.to_string(),
        line.period.to_string(),
        wording::quantity(line, line.limit),
        wording::quantity(line, line.spent),
        optional((line.held > 0.0).then(|| wording::quantity(line, line.held))),
        optional(line.is_near.then_some(note)),
    ]
}

pub async fn spend(arguments: SpendArguments) -> anyhow::Result<()> {
    let SpendArguments { amount, input_tokens, output_tokens, model, note, options } = arguments;
    let session = options.open()?;
    let request = session.client.post(&["spend"])?.body(&json!({
        "agent": session.agent(), "amount_usd": amount, "input_tokens": input_tokens,
        "output_tokens": output_tokens, "model": model, "note": note,
    }));
    let show = |tally: Tally| {
        let cost = tally.cost_usd.map_or("an unknown cost".to_owned(), |cost| cost.to_string());
        let tokens = optional(tally.usage.map(|usage| format!(" and {} tokens", usage.total())));
        print_line(&format!("Counted {cost}{tokens}."))
    };
    session.answer(request, show).await
}
