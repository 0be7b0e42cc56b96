//! `fleetbook why`: how the gate judged a message or a call, or would judge a message.

use anyhow::{Context, ensure};
use fleetbook_core::{CardLine, Explanation};
use fleetbook_model::{
    call::CallId,
    gate::{Finding, Ruling},
    journal::Entry,
};

use super::{letter::Letter, wording};
use crate::{
    client::ClientError,
    output,
    session::{Options, Session},
    text,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A message's number or id, an execution's or an approval's id, or any number in the audit log
    #[arg(value_name = "NUMBER|MESSAGE_ID", required_unless_present = "subtype")]
    #[arg(conflicts_with_all = ["subtype", "Letter"])]
    recorded: Option<String>,

    /// Judge a message of this subtype, without sending or recording it
    #[arg(long)]
    subtype: Option<String>,

    #[command(flatten)]
    letter: Letter,

    #[command(flatten)]
    options: Options,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { recorded, subtype, letter, options } = arguments;
    let session = options.open()?;
    let request = match recorded {
        Some(recorded) => {
            let number = match recorded.parse() {
                Ok(number) => number,
                Err(_) => number_of(&session, &recorded).await?,
            };
            session.client.get(&["why", &number.to_string()])?
        }
        None => {
            let body = letter.body(&subtype.unwrap_or_default(), session.agent())?;
            session.client.post(&["why"])?.body(&body)
        }
    };
    session.answer(request, show).await
}

/// The verdict on the call `id`, or else the latest on the message that its sender calls so.
async fn number_of(session: &Session, id: &str) -> anyhow::Result<i64> {
    if let Ok(call) = id.parse::<CallId>()
        && session.client.get(&["executions", id])?.send().await.is_ok()
    {
        return Ok(call.number());
    }
    let query = [("kind", Some("message")), ("subject", Some(id)), ("agent", session.agent())];
    let entries = match session.client.list_at::<Entry>(&["audit"], &query, usize::MAX).await {
        Err(ClientError::Refused { status: 403, .. }) => {
            anyhow::bail!("this key may not search the audit log; give the message's number")
        }
        listing => listing?.items,
    };
    let mut verdicts = entries.iter().filter(|entry| entry.facts.verdict.is_some());
    let latest = verdicts.next();
    let latest =
        latest.with_context(|| format!("the audit log has no message with the id `{id}`"))?;
    ensure!(
        verdicts.all(|entry| entry.facts.agent == latest.facts.agent),
        "several senders have used the id `{id}`; name one with --as, or give the message's number"
    );
    Ok(latest.number)
}

fn show(explanation: Explanation) -> anyhow::Result<()> {
    let Explanation { number, kind, facts, checks, card_lines, current_revision } = explanation;
    let (family, fate) = kind.split_once('.').unwrap_or_default();
    let is_call = family == "call";
    let is_tool = family == "tool";
    let is_judged = is_tool || (facts.verdict.is_some() && (is_call || family == "message"));
    let fate = Some(fate).filter(|_| is_judged);
    let heading = match (number, fate) {
        (Some(number), Some("called")) if is_tool => format!("Tool call {number} was allowed"),
        (Some(number), Some(fate)) if is_tool => format!("Tool call {number} was {fate}"),
        (Some(number), Some(fate)) if is_call => format!("Call {number} was {fate}"),
        (Some(number), Some(fate)) => format!("Message {number} was {fate}"),
        (Some(number), None) => format!("Entry {number} is {kind}"),
        (None, fate) => format!("It would be {}", fate.unwrap_or(&kind)),
    };
    let whom = wording::recipients(
        facts.recipients.as_deref().unwrap_or_default(),
        facts.human.unwrap_or_default(),
    );
    let sender = match (&facts.agent, fate) {
        (None, Some(_)) if is_call => "a key that is no agent's, and has no ceilings".to_owned(),
        (None, Some(_)) => "an operator, who has no ceilings".to_owned(),
        (agent, _) => text::optional(agent.as_ref()),
    };
    let verdict = facts.verdict.as_ref();
    // A call that is denied has no execution, so its entry names the one that it was made under.
    let is_own_call = is_call && fate != Some("denied");
    let subject = match fate {
        _ if is_tool => "Tool",
        Some(_) => "Id",
        None => "Subject",
    };
    let summary = [
        (if fate.is_some() { "From" } else { "Agent" }, sender),
        ("To", text::optional(facts.to.as_ref())),
        (subject, text::optional(facts.subject.as_ref())),
        ("Act", text::optional(facts.act.as_ref().map(wording::act))),
        (if is_own_call { "Execution" } else { "Under the call" }, text::optional(facts.call)),
        ("Routing rule", text::optional(facts.route.as_ref())),
        (if fate == Some("escalated") { "Asks" } else { "Reaches" }, whom),
        ("Approval", text::optional(facts.approval)),
        ("Detail", text::optional(facts.detail.as_ref())),
        ("Flag", text::optional(verdict.and_then(|verdict| verdict.flag.as_ref()))),
        ("Excerpt", text::optional(facts.excerpt.as_ref())),
    ];
    let mut shown = text::section(&heading, &summary);
    if !checks.is_empty() {
        let is_allowed = verdict.is_some_and(|verdict| verdict.ruling == Ruling::Allow);
        let result =
            |it: &Finding| (it.check.to_string().replace('_', " "), result(it, is_allowed));
        let results: Vec<_> = checks.iter().map(result).collect();
        let results: Vec<_> = results.iter().map(|(check, it)| (&**check, it.clone())).collect();
        shown += &text::section("Checks", &results);
    }
    if !card_lines.is_empty() {
        shown += "Card\n";
        shown.extend(card_lines.iter().map(|it| format!("  {}\n", text::line(&card_line(it)))));
    }
    output::print(&shown)?;
    if let Some((then, now)) = facts.revision.zip(current_revision)
        && then != now
        && verdict.is_some()
    {
        output::note(&format!(
            "warning: this was judged at revision {then}, and the card's lines are those of revision {now}"
        ));
    }
    Ok(())
}

fn result(Finding { ruling, details, .. }: &Finding, is_allowed: bool) -> String {
    let verb = match ruling {
        Ruling::Allow => return "pass".to_owned(),
        _ if is_allowed => "lifted by the approval",
        Ruling::Escalate => "escalate",
        Ruling::AskHuman => "ask a human",
        Ruling::Deny => "deny",
    };
    format!("{verb}: {}", details.join("; "))
}

fn card_line(CardLine { field, value, path, line }: &CardLine) -> String {
    let place = match (path, line) {
        (Some(path), Some(line)) => format!("{path}:{line}  "),
        (Some(path), None) => format!("{path}  "),
        (None, _) => String::new(),
    };
    // The last step of a pointer into a list is an index, which the line and the value stand for.
    let names = field.split('/').skip(1).filter(|step| step.parse::<usize>().is_err());
    format!("{place}{}: {value}", names.collect::<Vec<_>>().join("."))
}
