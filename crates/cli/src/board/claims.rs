//! The subcommands of `fleetbook task` that take and end claims.

use std::time::Duration;

use anyhow::bail;
use fleetbook_core::Claimed;
use fleetbook_model::board::request::{ClaimRelease, ClaimTerms, Patience, Scope};
use fleetbook_server::api::ClaimNext;

use super::{
    fields::{Metadata, given, print_id, short},
    session::Session,
    task_views::claim_text,
    tasks::OnTask,
};
use crate::output::print_line;

/// The longest that the server lets one request wait.
const MAX_WAIT_SECONDS: u64 = 300;

#[derive(clap::Args)]
struct Aspect {
    /// The part of the task, such as review; each has one holder [default: work]
    #[arg(long)]
    aspect: Option<String>,
}

#[derive(clap::Args)]
struct Terms {
    #[command(flatten)]
    aspect: Aspect,

    /// How long the claim lasts from now, kept within 1m to 8h [default: 1h]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    ttl: Option<Duration>,
}

#[derive(clap::Args)]
pub struct Claim {
    #[command(flatten)]
    task: OnTask,

    #[command(flatten)]
    terms: Terms,
}

#[derive(clap::Args)]
pub struct Release {
    #[command(flatten)]
    task: OnTask,

    #[command(flatten)]
    aspect: Aspect,
}

#[derive(clap::Args)]
pub struct Next {
    /// How long to wait if no task is ready, such as 10m
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    wait: Option<Duration>,

    /// Only tasks in this project
    #[arg(long)]
    project: Option<String>,

    /// Only tasks with this tag; repeat it to require several
    #[arg(long)]
    tag: Vec<String>,

    #[command(flatten)]
    metadata: Metadata,

    #[command(flatten)]
    terms: Terms,
}

impl Terms {
    fn body(self) -> ClaimTerms {
        let minutes = |ttl: Duration| ttl.as_secs().div_ceil(60).cast_signed();
        ClaimTerms { aspect: self.aspect.aspect, ttl_minutes: self.ttl.map(minutes) }
    }
}

/// `route` is `claim` or `renew`.
pub async fn take(board: &Session, route: &str, asked: Claim) -> anyhow::Result<()> {
    let request = board.post(&["tasks", &asked.task.id, route], &asked.terms.body())?;
    board.answer(request, |claimed| print_line(&holding(&claimed))).await
}

pub async fn release(board: &Session, Release { task, aspect }: Release) -> anyhow::Result<()> {
    let body = ClaimRelease { aspect: aspect.aspect };
    let show = |Claimed { task, claim }| {
        let (id, title) = (short(&task.id), &task.title);
        print_line(&format!("{id} `{title}`: {} released `{}`.", claim.agent, claim.aspect))
    };
    board.answer(board.post(&["tasks", &task.id, "release"], &body)?, show).await
}

pub async fn next(board: &Session, asked: Next) -> anyhow::Result<()> {
    let (tags, metadata_match) = (given(asked.tag), asked.metadata.members());
    let mut body = ClaimNext {
        scope: Scope { project: asked.project, tags, metadata_match },
        terms: asked.terms.body(),
        patience: Patience::default(),
    };
    let mut left = asked.wait.unwrap_or_default().as_secs();
    loop {
        let wait = left.min(MAX_WAIT_SECONDS);
        (body.patience.wait_seconds, left) = (Some(wait as u32), left - wait);
        if let Some(reply) = board.post(&["claims", "next"], &body)?.reply_if_any().await? {
            return board.print(reply, |it: Claimed| print_id(&it.task.id, &holding(&it)));
        }
        if left == 0 {
            bail!("no task is ready for this agent");
        }
    }
}

fn holding(Claimed { task, claim }: &Claimed) -> String {
    format!("{} `{}`: {}.", short(&task.id), task.title, claim_text(claim))
}
