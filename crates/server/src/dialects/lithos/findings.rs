//! The tools for findings.

use fleetbook_model::board::{self, Finding, FindingFilter, FindingPost};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Answer,
    arguments::{OnTask, Paging, given, reader, writer},
    records::Iso,
};
use crate::mcp::{Call, Output, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        writer(
            "lithos_finding_post",
            post,
            "Add to a task's running log of what was found. Post as you go. It needs no claim.",
        )
        .takes::<OnTask>()
        .takes::<FindingPost>(),
        reader(
            "lithos_finding_list",
            list,
            "Findings, oldest first. In place of a task, you may give a note's id or tags.",
        )
        .takes::<Which>()
        .takes::<Paging>()
        .asks_for("task_id"),
    ]
}

#[derive(Serialize)]
struct Receipt<'a> {
    finding_id: &'a str,
    task_id: &'a str,
    title: Option<String>,
}

async fn post(call: Call) -> Answer {
    let (finding, title) =
        call.app.fleet.finding_post(&call.worker()?, &call.task_id()?, call.part()?).await?;
    Ok(Output::json(&Receipt { finding_id: &finding.id, task_id: &finding.task_id, title }))
}

#[derive(Deserialize, ToSchema)]
struct Which {
    /// The task's id, or its first 6 or more characters. Leave it empty to look across tasks.
    task_id: Option<String>,
    /// Only findings that link to this note.
    knowledge_id: Option<String>,
    /// Only findings with all of these.
    tags: Option<Vec<String>>,
    /// Only findings after this ISO 8601 time.
    since: Option<String>,
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    task_id: &'a str,
    agent: &'a str,
    summary: &'a str,
    knowledge_id: Option<&'a str>,
    tags: &'a [String],
    created_at: Iso,
}

fn row(finding: &Finding) -> Row<'_> {
    let Finding { id, task_id, agent, summary, knowledge_id, tags, created_at } = finding;
    Row {
        id,
        task_id,
        agent,
        summary,
        knowledge_id: knowledge_id.as_deref(),
        tags,
        created_at: Iso(*created_at),
    }
}

async fn list(call: Call) -> Answer {
    let Which { task_id, knowledge_id, tags, since } = call.part()?;
    let filter = FindingFilter {
        since: board::time("since", since.as_deref())?,
        task_id: task_id.as_deref().filter(|id| !id.is_empty()).map(Into::into),
        knowledge_id: given(knowledge_id),
        tags: tags.unwrap_or_default(),
    };
    call.list(
        "findings",
        &call.app.fleet.finding_list(&call.caller, filter, &call.window(None)?).await?,
        row,
    )
}
