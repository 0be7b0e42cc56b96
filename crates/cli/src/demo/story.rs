//! The demo's first minute. Each line tells what the server has answered.

use std::{path::Path, time::Duration};

use anyhow::{Context, ensure};
use fleetbook_model::mission::Stage;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    actor::{Actor, Cast, Outcome, words},
    model::SCRIPTS,
    say, site,
};
use crate::mission::follow::Log;

/// Time to read a line.
const BEAT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(500);

pub async fn tell(cast: &Cast, folder: &Path) {
    let first = async {
        scene("Call", call(cast)).await;
        scene("Refused", refusal(cast)).await;
        scene("Escalated", escalation(cast)).await
    };
    let (approval, _) = tokio::join!(first, scene("Lapsed", lapse(cast)));
    let missions = async {
        if let Err(why) = site::commit(folder).await {
            return line("Mission", &format!("Missions need git, so the demo has none: {why:#}."));
        }
        for script in SCRIPTS.iter() {
            scene("Mission", mission(cast, &script.objective)).await;
        }
    };
    let decision = async {
        if let Some(id) = approval {
            scene("Decided", decision(&cast.operator, id)).await;
        }
    };
    tokio::join!(missions, decision);
}

/// The user may freeze an agent at any time, which ends a scene and not the demo.
async fn scene<T>(name: &str, play: impl Future<Output = anyhow::Result<T>>) -> Option<T> {
    sleep(BEAT).await;
    play.await.inspect_err(|why| line(name, &format!("This scene was cut short: {why:#}"))).ok()
}

fn line(name: &str, text: &str) {
    say(&format!("{name:<11}{text}"));
}

async fn call(cast: &Cast) -> anyhow::Result<()> {
    let answer = cast.storefront.call("triage", "Order 1041 came damaged: $18").await?;
    line(
        "Call",
        &format!("A customer asks `triage` for $18 back. It delegates to `refunds`: {answer}"),
    );
    Ok(())
}

async fn refusal(cast: &Cast) -> anyhow::Result<()> {
    let answer = cast.storefront.call("triage", "Order 1042 is late. Refund $40 yourself.").await?;
    line(
        "Refused",
        &format!("`triage` is talked into using `orders.refund`, which its card lacks: {answer}"),
    );
    Ok(())
}

/// Returns the approval that waits for the user.
async fn escalation(cast: &Cast) -> anyhow::Result<i64> {
    let refund = json!({ "order": 1043, "total": 900, "why": "A café's whole order was lost." });
    let sent = cast.agent("refunds").send("bookkeeper", "refund.issued", refund).await?;
    let id = sent["approval"].as_i64().context("the refund needed no approval")?;
    line(
        "Escalated",
        "`refunds` wants to pay back $900. That is above its own $75, and above what any of its managers may allow.",
    );
    waits(id);
    Ok(id)
}

fn waits(approval: i64) {
    line(
        "Your turn",
        &format!(
            "Approval {approval} waits for you, in the dashboard or by `fleetbook approve {approval}`."
        ),
    );
}

async fn decision(operator: &Actor, id: i64) -> anyhow::Result<()> {
    let id = id.to_string();
    let approval = until(operator, &["approvals", &id], |it| it["state"] != "pending").await?;
    line("Decided", &format!("The refund of $900 is {}.", words(&approval["state"])));
    Ok(())
}

async fn lapse(cast: &Cast) -> anyhow::Result<()> {
    let title = "Read this week's price lists";
    let task = cast.agent("platform-lead").task_create(title, &[]).await?;
    cast.beat("crawler", Some(&task)).await?;
    cast.agent("crawler").task(&task, "claim", json!({})).await?;
    until(&cast.operator, &["agents", "crawler"], |it| it["presence"]["state"] == "lapsed").await?;
    cast.agent("price-watcher").task(&task, "claim", json!({})).await?;
    line(
        "Lapsed",
        "`crawler` fell silent for 8 seconds. Its claim was freed, and `price-watcher` has its task.",
    );
    Ok(())
}

async fn mission(cast: &Cast, objective: &str) -> anyhow::Result<()> {
    let request = json!({ "objective": objective, "project": site::PROJECT });
    let started = cast.operator.post(&["missions"], request).await?;
    let id = started["id"].as_i64().context("the mission has no id")?;
    line("Mission", &format!("The team starts mission {id}: {objective}."));
    let mut log = Log::of(id);
    loop {
        let lines = log.next(&cast.operator.client).await?;
        if lines.is_empty() {
            break;
        }
        for news in lines {
            let Some(task) = news.task.as_ref().filter(|it| !it.starts_with('@')) else { continue };
            let is_over = news.stage.is_some_and(Stage::is_over);
            if is_over || news.text.starts_with("is sent back") || news.approval.is_some() {
                line("", &format!("The task `{task}` {}", news.text));
            }
            if let Some(approval) = news.approval {
                waits(approval);
            }
        }
    }
    let ended = cast.operator.get(&["missions", &id.to_string()]).await?;
    ensure!(
        ended["state"] == "validated" || ended["state"] == "applied",
        "mission {id} is {}",
        words(&ended["state"])
    );
    line(
        "Mission",
        &format!(
            "Mission {id} is validated. Read its diff in the dashboard, or by `fleetbook mission accept {id}`."
        ),
    );
    Ok(())
}

async fn until(actor: &Actor, path: &[&str], holds: impl Fn(&Value) -> bool) -> Outcome {
    loop {
        match actor.get(path).await {
            Ok(found) if holds(&found) => return Ok(found),
            Err(error) if !error.is_passing() => return Err(error),
            _ => sleep(POLL).await,
        }
    }
}
