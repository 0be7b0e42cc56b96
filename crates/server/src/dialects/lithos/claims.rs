//! The tools for claims.

use fleetbook_core::Claimed;
use fleetbook_model::board::{
    BoardRefusal::{self, ClaimLost, TaskClosed, TaskNotFound},
    request::{ClaimRelease, ClaimTerms},
};
use serde::Serialize;

use super::{
    Answer,
    arguments::{OnTask, writer},
    recoded,
    records::Iso,
};
use crate::mcp::{Call, Output, Tool};

pub fn tools() -> Vec<Tool> {
    let tools = [
        writer("lithos_task_claim", claim, "Claim an aspect of a task before you work on it. If another agent holds it, the error names the holder.").takes::<ClaimTerms>(),
        writer("lithos_task_renew", renew, "Keep your claim for longer. Once it has passed to another agent, you can no longer renew, update or close the task.").takes::<ClaimTerms>(),
        writer("lithos_task_release", release, "Give up your claim, and leave the task open.").takes::<ClaimRelease>(),
    ];
    tools.map(|tool| tool.takes::<OnTask>().asks_for("aspect")).into()
}

#[derive(Serialize)]
struct Receipt<'a> {
    success: bool,
    task_id: &'a str,
    title: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_at: Option<Iso>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_expires_at: Option<Iso>,
    fence: i64,
}

impl<'a> Receipt<'a> {
    fn new(Claimed { task, claim }: &'a Claimed) -> Self {
        Self {
            success: true,
            task_id: &task.id,
            title: &task.title,
            expires_at: None,
            new_expires_at: None,
            fence: claim.fence,
        }
    }
}

fn is_not_held(refusal: &BoardRefusal) -> bool {
    matches!(refusal, TaskNotFound(_) | ClaimLost { .. })
}

async fn claim(call: Call) -> Answer {
    let claimed = call.app.fleet.task_claim(&call.worker()?, &call.task_id()?, call.part()?).await;
    let receipt = claimed.map(|it| {
        Output::json(&Receipt { expires_at: Some(Iso(it.claim.expires_at)), ..Receipt::new(&it) })
    });
    recoded(receipt, "claim_failed", |refusal| matches!(refusal, TaskNotFound(_) | TaskClosed(..)))
}

async fn renew(call: Call) -> Answer {
    let renewed = call.app.fleet.claim_renew(&call.worker()?, &call.task_id()?, call.part()?).await;
    let receipt = renewed.map(|it| {
        Output::json(&Receipt {
            new_expires_at: Some(Iso(it.claim.expires_at)),
            ..Receipt::new(&it)
        })
    });
    recoded(receipt, "claim_not_found", is_not_held)
}

async fn release(call: Call) -> Answer {
    let released =
        call.app.fleet.claim_release(&call.worker()?, &call.task_id()?, call.part()?).await;
    recoded(released.map(|it| Output::json(&Receipt::new(&it))), "claim_not_found", is_not_held)
}
