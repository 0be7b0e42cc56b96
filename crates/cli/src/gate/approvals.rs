//! `fleetbook approvals`, `approve` and `refuse`.

use anyhow::bail;
use fleetbook_model::{
    Word,
    mail::{Approval, ApprovalState, Decision},
};

use super::{confirm, wording};
use crate::{
    flags::{any_of, parameter},
    output::{self, print_line},
    session::{Limit, Plain, Session},
    table,
    text::{self, indented},
    words,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Show this one, with its message's payload, its call's request or its tool's arguments
    #[arg(conflicts_with_all = ["state", "all", "agent", "for_human", "limit"])]
    id: Option<i64>,

    /// List those in any of these states [default: pending]
    #[arg(long, value_delimiter = ',', value_parser = words::parser::<ApprovalState>())]
    state: Vec<ApprovalState>,

    /// List those in every state
    #[arg(long, conflicts_with = "state")]
    all: bool,

    /// Only those that this agent needs
    #[arg(long, value_name = "ID")]
    agent: Option<String>,

    /// Only those that have reached a human
    #[arg(long)]
    for_human: bool,

    #[command(flatten)]
    limit: Limit,

    #[command(flatten)]
    options: Plain,
}

#[derive(clap::Args)]
pub struct ApproveArguments {
    /// The approval's id
    id: i64,

    /// What to tell the sender
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,

    #[command(flatten)]
    options: Plain,
}

#[derive(clap::Args)]
pub struct RefuseArguments {
    /// The approval's id
    id: i64,

    /// What to tell the sender
    #[arg(long, value_name = "TEXT")]
    reason: String,

    #[command(flatten)]
    options: Plain,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { id, state, all, agent, for_human, limit, options } = arguments;
    let session = options.open()?;
    if let Some(id) = id {
        let request = session.client.get(&["approvals", &id.to_string()])?;
        return session.answer(request, |approval| output::print(&described(&approval))).await;
    }
    let states = if all { ApprovalState::ALL } else { &state };
    let query = vec![
        any_of("state", states),
        parameter("agent", agent),
        parameter("for_human", Some(for_human)),
    ];
    session.list((&["approvals"], query), limit, print_table).await
}

pub async fn approve(arguments: ApproveArguments) -> anyhow::Result<()> {
    let ApproveArguments { id, reason, options } = arguments;
    let session = options.open()?;
    if session.client.target()?.is_key_found() {
        let approval: Approval =
            session.client.get(&["approvals", &id.to_string()])?.reply().await?;
        if approval.state != ApprovalState::Pending {
            bail!("approval {id} is already {}", approval.state);
        }
        // A long payload pushes the facts off the screen, so the question repeats them.
        let verb = match approval {
            Approval { tool_call: Some(_), .. } => "use",
            Approval { call: Some(_), .. } | Approval { step: Some(_), .. } => "make",
            _ => "send",
        };
        let question = match asking_step(&approval) {
            Some(step) => format!("Answer yes to `{}` at its step `{step}`?", approval.agent),
            None if approval.mission.is_some() => {
                format!("Let `{}` {}?", approval.agent, approval.deed())
            }
            None => format!("Let `{}` {verb} {}?", approval.agent, wording::act(&approval.act)),
        };
        confirm::use_of_found_key("approve", &described(&approval), &question)?;
    }
    decide(&session, id, &Decision { approve: true, reason }).await
}

pub async fn refuse(
    RefuseArguments { id, reason, options }: RefuseArguments,
) -> anyhow::Result<()> {
    decide(&options.open()?, id, &Decision { approve: false, reason: Some(reason) }).await
}

async fn decide(session: &Session, id: i64, decision: &Decision) -> anyhow::Result<()> {
    let request = session.client.post(&["approvals", &id.to_string(), "decision"])?;
    let approval: Approval = request.body(decision).reply().await?;
    if approval.state == ApprovalState::Denied {
        let fate = if approval.call.is_some() { "started" } else { "delivered" };
        bail!("approved, but not {fate}: {}", approval.reason.unwrap_or_default());
    }
    session.print(
        serde_json::json!(approval),
        |Approval { agent, message, call, tool_call, step, under, mission, .. }| {
            if let Some((task, id)) = step.as_ref().zip(mission) {
                let (verb, fate) =
                    if decision.approve { ("Approved", "may") } else { ("Refused", "may not") };
                return print_line(&format!(
                    "{verb}: `{agent}` {fate} go ahead in the task `{task}` of mission {id}."
                ));
            }
            if let Some((step, under)) = step.zip(under) {
                let verb = if decision.approve { "Approved" } else { "Refused" };
                return print_line(&format!(
                    "{verb}: `{agent}` is told so at its step `{step}`. `fleetbook executions show {under}` names the call in which it goes on."
                ));
            }
            let (verb, fate) = match (decision.approve, call) {
                (true, _) if tool_call.is_some() => {
                    ("Approved", "may be called once, with the same arguments")
                }
                (false, _) if tool_call.is_some() => ("Refused", "is not called"),
                (true, Some(_)) => ("Approved", "is under way"),
                (true, None) => ("Approved", "is delivered"),
                (false, _) => ("Refused", "is dropped"),
            };
            print_line(&format!("{verb}: `{}` from `{agent}` {fate}.", message.subtype))
        },
    )
}

fn print_table(approvals: Vec<Approval>) -> anyhow::Result<()> {
    let now = text::now();
    let rows = approvals.iter().map(|approval| {
        let is_pending = approval.state == ApprovalState::Pending;
        [
            approval.id.to_string(),
            approval.state.to_string(),
            approval.agent.to_string(),
            asking_step(approval)
                .map_or(approval.message.subtype.clone(), |it| format!("question at {it}")),
            text::optional(approval.act.amount_usd),
            text::optional(is_pending.then(|| wording::asked(approval.asked.as_ref()))),
            text::optional(is_pending.then(|| text::relative(approval.expires_at, now))),
            text::optional(approval.decided_by.as_ref()),
            approval.cause.clone(),
        ]
    });
    let headings = ["ID", "STATE", "AGENT", "SUBTYPE", "AMOUNT", "ASKED", "EXPIRES", "BY", "CAUSE"];
    table::print(headings, 3, rows, "No approvals.")
}

/// The step that asks, if this is a flow's question and no act that the gate has escalated.
fn asking_step(approval: &Approval) -> Option<&str> {
    approval.step.as_deref().filter(|_| approval.message.subtype == "flow.question")
}

fn described(approval: &Approval) -> String {
    let Approval { id, state, agent, message, act, .. } = approval;
    let (now, is_pending) = (text::now(), *state == ApprovalState::Pending);
    let is_act = asking_step(approval).is_none();
    let is_mail = approval.tool_call.is_none() && approval.step.is_none();
    let facts = [
        ("From", agent.to_string()),
        ("Mission", text::optional(approval.mission)),
        (
            if approval.mission.is_some() { "Task" } else { "At its step" },
            text::optional(approval.step.as_ref()),
        ),
        ("To", text::optional(message.to.as_ref())),
        (
            if approval.call.is_some() { "Execution" } else { "Message id" },
            text::optional(message.id.as_ref()),
        ),
        ("Under the call", text::optional(approval.under)),
        ("Act", text::optional(is_act.then(|| wording::act(act)))),
        ("Priority", text::optional(is_mail.then_some(message.priority))),
        ("Cause", text::optional(is_act.then_some(&approval.cause))),
        ("Sent", text::relative(approval.created_at, now)),
        ("Asked", text::optional(is_pending.then(|| wording::asked(approval.asked.as_ref())))),
        ("Expires", text::optional(is_pending.then(|| text::relative(approval.expires_at, now)))),
        ("Decided by", text::optional(approval.decided_by.as_ref())),
        ("Reason", text::optional(approval.reason.as_ref())),
    ];
    let shown = text::section(&format!("Approval {id}: {state}"), &facts);
    if !is_act {
        let question = message.payload["question"].as_str().unwrap_or(&approval.cause);
        return shown + "Question\n" + &indented(question);
    }
    let payload = wording::payload(&message.payload);
    let heading = match approval.tool_call {
        _ if payload.is_empty() => "",
        Some(_) => "Arguments\n",
        None => "Payload\n",
    };
    shown + heading + &payload
}
