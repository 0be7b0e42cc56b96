//! The tools about agents, and the statistics.

use std::time::Duration;

use fleetbook_core::{BoardAgentFilter, BoardStats, Enrolled};
use fleetbook_model::{
    access::Ability, board, identity::AgentId, refusal::Refusal, report::Enrolment, view::Sighting,
};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{
    Answer,
    arguments::{Paging, given, reader, writer},
    records::Iso,
};
use crate::mcp::{Call, Output, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new("lithos_agent_register", Ability::BoardUse, register, "Give yourself a name, a type and metadata. Any write registers you anyway. It warns if another agent has the name.")
            .takes::<Named>()
            .takes::<Enrolment>(),
        reader("lithos_agent_info", info, "One agent, archived or not. Null if there is none.").takes::<Named>(),
        reader("lithos_agent_list", list, "The agents, most recently seen first.").takes::<Which>().takes::<Paging>(),
        writer("lithos_agent_archive", archive, "Take an agent off the lists until its next write. Its history and claims stay.").takes::<Named>(),
        writer("lithos_agent_archive_idle", archive_idle, "Archive every agent that has been silent for a time, except those that hold a claim.").takes::<Idle>(),
        writer("lithos_agent_merge", merge, "Merge a duplicate agent into another, which gets its tasks, claims, findings, notes and later writes. It cannot be undone.")
            .takes::<Merge>()
            .destructive(),
        reader("lithos_stats", stats, "How many agents, open tasks, claims and notes there are."),
    ]
}

#[derive(Deserialize, ToSchema)]
struct Named {
    /// The agent's id, in its exact case.
    id: AgentId,
}

async fn register(call: Call) -> Answer {
    let (Named { id }, enrolment) = (call.part()?, call.part::<Enrolment>()?);
    let name = quoted(enrolment.name.as_deref());
    let worker = call.app.fleet.worker(&call.caller, Some(id))?;
    let Enrolled { is_new, namesakes } = call.app.fleet.agent_enrol(&worker, enrolment).await?;
    let warning = |Sighting { agent, .. }: &Sighting| {
        let (id, kind) = (quoted(Some(&agent.id)), quoted(agent.kind()));
        format!(
            "name {name} is already used by agent {id} (type={kind}). If that is you, use its id, or merge the two."
        )
    };
    Ok(json!({ "success": true, "created": is_new, "warnings": namesakes.iter().map(warning).collect::<Value>(), "id": worker.id() }).into())
}

/// As Python quotes text, which clients match on.
fn quoted(text: Option<&str>) -> String {
    match text.map(|text| text.replace('\\', "\\\\")) {
        None => "None".to_owned(),
        Some(text) if text.contains('\'') && !text.contains('"') => format!("\"{text}\""),
        Some(text) => format!("'{}'", text.replace('\'', "\\'")),
    }
}

/// An agent that was never heard shows when it appeared, since clients expect a time.
fn row(Sighting { agent, last_seen_at, .. }: &Sighting) -> Value {
    json!({
        "id": agent.id,
        "name": agent.given_name(),
        "type": agent.kind(),
        "last_seen_at": Iso(last_seen_at.unwrap_or(agent.created_at)),
        "archived_at": agent.archived_at.map(Iso),
    })
}

async fn info(call: Call) -> Answer {
    let found = match call.app.fleet.agent_get(&call.caller, &call.part::<Named>()?.id) {
        Err(Refusal::AgentNotFound(_)) => None,
        found => Some(found?),
    };
    let record = found.map(|sighting| {
        let (mut record, agent) = (row(&sighting), &sighting.agent);
        let metadata = agent.profile.as_ref().and_then(|profile| profile.metadata.as_ref());
        record["first_seen_at"] = json!(Iso(agent.created_at));
        record["metadata"] = metadata.map(|it| it.members()).unwrap_or_default().into();
        agent.merged_into.iter().for_each(|id| record["merged_into"] = json!(id));
        record
    });
    Ok(Output::json(&json!({ "result": record }))
        .with_text(record.map(|record| record.to_string())))
}

#[derive(Deserialize, ToSchema)]
struct Which {
    /// Only agents of this type.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// An ISO 8601 time.
    active_since: Option<String>,
    /// Also the archived ones.
    include_archived: Option<bool>,
}

async fn list(call: Call) -> Answer {
    let Which { kind, active_since, include_archived } = call.part()?;
    let active_since = board::time("active_since", active_since.as_deref())?;
    let filter = BoardAgentFilter {
        kind: given(kind),
        active_since,
        include_archived: include_archived == Some(true),
    };
    call.list(
        "agents",
        &call.app.fleet.agent_list_recent(&call.caller, &filter, &call.window(None)?)?,
        row,
    )
}

async fn archive(call: Call) -> Answer {
    let Named { id } = call.part()?;
    let (at, was_archived) = call.app.fleet.agent_archive(&call.worker()?, id.clone()).await?;
    Ok(json!({ "success": true, "id": id, "archived_at": Iso(at), "already_archived": was_archived }).into())
}

#[derive(Deserialize, ToSchema)]
struct Idle {
    /// How long an agent must have been silent.
    idle_minutes: u32,
    /// Only say which agents would be archived.
    dry_run: Option<bool>,
}

async fn archive_idle(call: Call) -> Answer {
    let Idle { idle_minutes, dry_run } = call.part()?;
    let (span, dry_run) =
        (Duration::from_secs(60 * u64::from(idle_minutes)), dry_run == Some(true));
    let archived = call.app.fleet.agent_archive_idle(&call.worker()?, span, dry_run).await?;
    Ok(json!({ "success": true, "archived": archived, "dry_run": dry_run }).into())
}

#[derive(Deserialize, ToSchema)]
struct Merge {
    /// The duplicate.
    id: AgentId,
    /// The agent to keep.
    into: AgentId,
}

async fn merge(call: Call) -> Answer {
    let Merge { id, into } = call.part()?;
    let into = call.app.fleet.agent_merge(&call.worker()?, id.clone(), into).await?;
    Ok(json!({ "success": true, "id": id, "into": into }).into())
}

async fn stats(call: Call) -> Answer {
    let BoardStats { agents, open_tasks, live_claims, expired_claims, notes, stale_notes, tags } =
        call.app.fleet.board_stats(&call.caller)?;
    // Lithos also reports on its vector store and link graph. We keep neither, and send no figure for them.
    let stats = json!({
        "agents": agents,
        "active_tasks": open_tasks,
        "open_claims": live_claims,
        "expired_claims": expired_claims,
        "documents": notes,
        "expired_docs": stale_notes,
        "tags": tags.len(),
    });
    Ok(stats.into())
}
