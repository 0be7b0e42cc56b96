//! The tools for what lies between notes.

use std::collections::BTreeSet;

use fleetbook_core::{Error, Window};
use fleetbook_model::{
    access::Ability,
    notes::{NoteEdge, NoteEdgeFilter, NoteEdgeUpsert, Relations},
};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{
    Answer,
    arguments::{Paging, given, reader},
    notes::{OnNote, is_missing},
    recoded,
    records::Iso,
};
use crate::mcp::{Call, Tool};

const UPSERT: &str = "lithos_edge_upsert";

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            UPSERT,
            Ability::BoardUse,
            upsert,
            "Say how two notes relate, or change what was said.",
        )
        .takes::<NoteEdgeUpsert>()
        .destructive(),
        reader("lithos_edge_list", list, "The edges between notes, oldest first.")
            .takes::<NoteEdgeFilter>()
            .takes::<Paging>(),
        reader(
            "lithos_related",
            related,
            "The notes around one: by links in their text, by what they draw on, and by edges.",
        )
        .takes::<OnNote>()
        .takes::<Reach>(),
    ]
}

/// Lithos gives the evidence as JSON inside a string.
fn row(edge: &NoteEdge) -> Value {
    let mut row = json!(edge);
    (row["created_at"], row["updated_at"]) =
        (json!(Iso(edge.created_at)), json!(Iso(edge.updated_at)));
    row["evidence"] = json!((!edge.evidence.is_null()).then(|| edge.evidence.to_string()));
    row
}

async fn upsert(call: Call) -> Answer {
    let (fleet, upsert) = (&call.app.fleet, call.part::<NoteEdgeUpsert>()?);
    let actor = given(upsert.provenance_actor.clone()).as_deref().unwrap_or(UPSERT).into();
    let edge = fleet.note_edge_upsert(&fleet.worker(&call.caller, Some(actor))?, upsert).await?;
    Ok(json!({ "status": "ok", "edge_id": edge.edge_id }).into())
}

async fn list(call: Call) -> Answer {
    call.list(
        "results",
        &call.app.fleet.note_edge_list(&call.caller, call.part()?, &call.window(None)?).await?,
        row,
    )
}

#[derive(Deserialize, ToSchema)]
struct Reach {
    /// Any of `links`, `provenance` and `edges`. By default, all.
    include: Option<Vec<String>>,
    /// How many steps of links and provenance to follow, from 1 to 3.
    depth: Option<usize>,
    /// Only edges in this namespace.
    namespace: Option<String>,
}

async fn related(call: Call) -> Answer {
    let (OnNote { id }, reach) = (call.part()?, call.part()?);
    recoded(neighbourhood(&call, &id, reach).await, "doc_not_found", is_missing)
}

async fn neighbourhood(
    call: &Call,
    id: &str,
    Reach { include, depth, namespace }: Reach,
) -> Result<Value, Error> {
    let (fleet, caller) = (&call.app.fleet, &call.caller);
    let (id, Relations { outgoing, incoming, sources, derived, unresolved_sources }) =
        fleet.note_relations(caller, id, depth.unwrap_or(1))?;
    let edges = async |from_id, to_id| {
        let filter = NoteEdgeFilter { from_id, to_id, kind: None, namespace: namespace.clone() };
        let page = fleet
            .note_edge_list(caller, filter, &Window { cursor: None, limit: usize::MAX })
            .await?;
        Ok::<_, Error>(page.items.iter().map(row).collect::<Value>())
    };
    let parts = [
        ("links", json!({ "outgoing": outgoing, "incoming": incoming })),
        (
            "provenance",
            json!({ "sources": sources, "derived": derived, "unresolved_sources": unresolved_sources }),
        ),
        (
            "edges",
            json!({ "outgoing": edges(Some(id.clone()), None).await?, "incoming": edges(None, Some(id.clone())).await? }),
        ),
    ];
    let parts: Vec<_> = parts
        .into_iter()
        .filter(|(name, _)| include.iter().all(|names| names.iter().any(|it| it == name)))
        .collect();
    let lists = parts.iter().flat_map(|(_, part)| part.as_object()).flat_map(|part| part.values());
    let items = lists.filter_map(Value::as_array).flatten();
    let ends =
        items.flat_map(|item| ["id", "from_id", "to_id"].map(|key| item[key].as_str())).flatten();
    let related: BTreeSet<&str> = ends.filter(|other| *other != id).collect();
    let mut answer = json!({ "id": id, "included": parts.iter().map(|(name, _)| *name).collect::<Value>(), "related_ids": related });
    parts.into_iter().for_each(|(name, part)| answer[name] = part);
    Ok(answer)
}
