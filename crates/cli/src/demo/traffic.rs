//! The shop's ordinary day. It closes the tasks that it opens and empties its inboxes, so only the
//! logs grow.

use std::time::Duration;

use rand::{random_range, seq::IndexedRandom};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    actor::{Cast, Outcome, STAFF},
    agents::TEAS,
    say,
};
use crate::{client::ClientError, output};

const PAUSE: Duration = Duration::from_millis(1500);
/// About two hours of them.
const ACTS: usize = 3000;
const HEARTBEAT: Duration = Duration::from_secs(4);
/// Of each hundred heartbeats, `crawler` sends these. Before them, the story has it lapse.
const CRAWLER_AWAKE: std::ops::Range<usize> = 40..100;

/// Never ends, since the agents stay alive after their last act.
pub async fn flow(cast: &Cast) {
    let acts = async {
        tolerate(open_shop(cast).await);
        for number in 0..ACTS {
            tolerate(act(cast, number).await);
            sleep(PAUSE).await;
        }
        say("The shop has closed for the day. Its dashboard stays open until Ctrl-C.");
    };
    tokio::join!(acts, live(cast));
}

/// The gate refuses some acts by design, and more once the user has frozen an agent or closed a
/// task. A request that the server cannot read is the demo's own fault.
fn tolerate<T>(outcome: Outcome<T>) {
    if let Err(
        error @ (ClientError::Refused { status: 400 | 422, .. } | ClientError::Unreadable { .. }),
    ) = outcome
    {
        output::note(&format!("A simulated agent failed: {error}"));
    }
}

async fn live(cast: &Cast) {
    for round in (0..100).cycle() {
        for id in STAFF.into_iter().filter(|id| *id != "crawler" || CRAWLER_AWAKE.contains(&round))
        {
            tolerate(match id {
                // The task that it had is another's by now.
                "crawler" => cast.beat(id, None).await,
                _ => cast.agent(id).post(&["agents", id, "heartbeat"], json!({})).await,
            });
            tolerate(mail_read(cast, id).await);
        }
        sleep(HEARTBEAT).await;
    }
}

/// A manager approves what it is asked. Each leaves its newest few for the dashboard to show.
async fn mail_read(cast: &Cast, id: &str) -> Outcome<()> {
    const LEFT: usize = 5;
    let (agent, inbox) = (cast.agent(id), cast.agent(id).get(&["inbox"]).await?);
    let messages = inbox["items"].as_array().map_or(&[][..], Vec::as_slice);
    let mut read: Vec<_> = messages.iter().rev().skip(LEFT).map(|it| &it["number"]).collect();
    for request in messages.iter().filter(|it| it["subtype"] == "approval.requested") {
        let approval = request["payload"]["approval"].to_string();
        let decision = json!({ "approve": true, "reason": "Simulated: the parcel is lost." });
        tolerate(agent.post(&["approvals", &approval, "decision"], decision).await);
        read.push(&request["number"]);
    }
    if !read.is_empty() {
        agent.post(&["inbox", "ack"], json!({ "numbers": read })).await?;
    }
    Ok(())
}

/// What was there before the user came.
async fn open_shop(cast: &Cast) -> Outcome<()> {
    let (lead, analyst) = (cast.agent("growth-lead"), cast.agent("analyst"));
    let choose = lead.task_create("Choose the teas for the spring box", &[]).await?;
    let write = lead.task_create("Write the page for the spring box", &[&choose]).await?;
    lead.task_create("Announce the spring box", &[&write]).await?;
    cast.agent("support-lead").task_create("Find out why tins arrive dented", &[]).await?;
    analyst.task(&choose, "claim", json!({ "ttl_minutes": 240 })).await?;
    cast.beat("analyst", Some(&choose)).await?;
    let finding =
        json!({ "summary": "Green teas sell twice as well from March.", "tags": ["sales"] });
    analyst.task(&choose, "findings", finding).await?;
    for (author, title, content) in [
        (
            "support-lead",
            "Refund rules",
            "Refund a damaged tin at once. Above $75, a lead decides.",
        ),
        ("analyst", "Seasons", "Green teas peak in spring, and spiced ones in December."),
        (
            "platform-lead",
            "Supplier feeds",
            "Price lists change on Mondays. Two suppliers send only PDF.",
        ),
    ] {
        let note = json!({ "title": title, "content": content, "tags": ["simulated"] });
        cast.agent(author).post(&["notes"], note).await?;
    }
    let spend = json!({ "amount_usd": 8.4, "note": "Simulated: pictures for the spring box" });
    cast.agent("copywriter").post(&["spend"], spend).await.map(drop)
}

async fn act(cast: &Cast, number: usize) -> Outcome<()> {
    let (order, total) = (1100 + number, random_range(6..30));
    let tea = TEAS.choose(&mut rand::rng()).unwrap_or(&TEAS[0]);
    let ask = async |to, text: String| cast.storefront.call(to, &text).await.map(drop);
    let send = async |from, to, subtype, payload: Value| {
        cast.agent(from).send(to, subtype, payload).await.map(drop)
    };
    match number % 12 {
        0 => ask("triage", format!("Do you have {tea}?")).await,
        1 => ask("coordinator", format!("Order {order} came damaged: ${total}")).await,
        2 => chore(cast, tea).await,
        3 => {
            cast.agent("growth-lead").call("copywriter", &format!("Describe {tea}")).await.map(drop)
        }
        4 => {
            send("analyst", "growth-lead", "report.sales", json!({ "tea": tea, "tins": total }))
                .await
        }
        5 => ask("order-status", json!({ "order": order }).to_string()).await,
        6 => {
            let usage = json!({ "model": "simulated-model", "input_tokens": total * 300, "output_tokens": total * 40 });
            cast.agent("analyst").post(&["spend"], usage).await.map(drop)
        }
        7 => ask("translator", format!("Your {tea} is on its way.")).await,
        8 => {
            send("stock-index", "triage", "signal.stock", json!({ "tea": tea, "is_low": true }))
                .await
        }
        9 => ask("triage", format!("Where is order {order}?")).await,
        // Now and then it is too much for `refunds`, and its manager decides.
        10 => {
            let total = if number % 120 == 10 { 120 } else { total };
            send(
                "refunds",
                "bookkeeper",
                "refund.issued",
                json!({ "order": order, "total": total }),
            )
            .await
        }
        _ if number % 60 == 11 => {
            send("analyst", "growth-lead", "customer.export", json!({})).await
        }
        _ => send("coordinator", "platform-lead", "directive.restock", json!({ "tea": tea })).await,
    }
}

/// A task, from its creation to its end.
async fn chore(cast: &Cast, tea: &str) -> Outcome<()> {
    let (id, title) = ("price-watcher", format!("Compare prices for {tea}"));
    let task = cast.agent("platform-lead").task_create(&title, &[]).await?;
    cast.agent(id).task(&task, "claim", json!({})).await?;
    cast.beat(id, Some(&task)).await?;
    sleep(PAUSE * 2).await;
    let summary = format!("Our {tea} costs {}% less than the average.", random_range(2..15));
    cast.agent(id)
        .task(&task, "findings", json!({ "summary": summary, "tags": ["prices"] }))
        .await?;
    cast.agent(id)
        .task(&task, "complete", json!({ "outcome": "No price needs to change." }))
        .await?;
    cast.beat(id, None).await.map(drop)
}
