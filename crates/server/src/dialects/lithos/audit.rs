//! `/audit`: who was shown which note.

use fleetbook_core::Window;
use fleetbook_model::{board, identity::AgentId, notes::AccessFilter};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{arguments::given, records::Iso};
use crate::api::{Answer, Asking, Query, ok};

#[derive(Deserialize)]
pub struct AuditQuery {
    agent_id: Option<AgentId>,
    doc_id: Option<String>,
    after: Option<String>,
    limit: Option<i64>,
}

pub async fn list(
    Asking { app, caller }: Asking,
    Query(query): Query<AuditQuery>,
) -> Answer<Value> {
    let AuditQuery { agent_id, doc_id, after, limit } = query;
    let (agent_id, doc_id) = (agent_id.filter(|id| !id.is_empty()), given(doc_id));
    let filter = AccessFilter { agent_id, doc_id, after: board::time("after", after.as_deref())? };
    let window = Window { cursor: None, limit: limit.unwrap_or(100).clamp(1, 1000) as usize };
    let found = app.fleet.access_list(&caller, filter, &window).await?.items;
    let entries = found.iter().map(|access| {
        let mut entry = json!(access);
        entry["timestamp"] = json!(Iso(access.timestamp));
        entry
    });
    ok(json!({ "entries": entries.collect::<Value>() }))
}
