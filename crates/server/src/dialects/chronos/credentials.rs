//! The vault's credentials, and the record of their use. No route gives a secret back.

use std::collections::HashMap;

use fleetbook_core::{AuditOrder, Window};
use fleetbook_model::{
    access::Ability,
    call::CallRefusal,
    identity::CredentialId,
    input::{self, Field},
    journal::Filter,
    refusal::Refusal,
    vault::HeldCredential,
};
use serde_json::{Map, Value, json};

use super::{
    Asked,
    envelope::{Answer, deleted, ok},
    outbound_auth::HIDDEN,
    paging,
};

const MAX_ACCESSES: usize = 1000;

pub async fn list(Asked { app, caller, query, .. }: Asked) -> Answer {
    let kinds: Vec<_> = query.all("credentialName").map(Some).collect();
    let mut all = app.fleet.credential_list(&caller, &paging::WHOLE)?.items;
    all.retain(|it| !it.is_inline() && (kinds.is_empty() || kinds.contains(&it.kind.as_deref())));
    ok(paging::listed(&query, &all, row)?)
}

pub async fn get(asked: Asked) -> Answer {
    let credential = find(&asked)?;
    let mut row = row(&credential);
    row["plainDataObj"] = credential.fields.iter().map(|name| (name.as_str(), HIDDEN)).collect();
    ok(row)
}

pub async fn create(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    let mut request = read(&asked.body)?;
    if request["fields"].is_null() {
        return Err(Refusal::invalid("plainDataObj", "must hold a secret").into());
    }
    request["origin"] = asked.body["origin"].clone();
    ok(row(&asked.app.fleet.credential_set(&asked.caller, None, &request).await?))
}

pub async fn update(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    let (id, request) = (find(&asked)?.id.to_string(), read(&asked.body)?);
    ok(row(&asked.app.fleet.credential_amend(&asked.caller, id, &request).await?))
}

pub async fn delete(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    asked.app.fleet.credential_delete(&asked.caller, find(&asked)?.id.to_string()).await?;
    deleted()
}

/// Newest first. It also answers for a credential that has been deleted.
pub async fn accesses(asked: Asked) -> Answer {
    asked.require(Ability::FleetRead)?;
    let Asked { app, caller, query, .. } = asked;
    let id = CredentialId(query.required("credentialId")?);
    let agents = app.fleet.callable_list(&caller)?;
    let uuids: HashMap<_, _> = agents.iter().map(|it| (&it.id, it.uuid)).collect();
    let filter = Filter { credential: Some(id), ..Filter::default() };
    let (mut rows, mut window) = (Vec::new(), Window { cursor: None, limit: MAX_ACCESSES });
    loop {
        let page = app.fleet.audit_list(&caller, &filter, AuditOrder::NewestFirst, &window).await?;
        let entries = page.items.into_iter().map(|it| it.entry);
        rows.extend(entries.filter(|it| !it.kind.starts_with("credential.")).map(|entry| {
            let agent = entry.facts.to.as_ref().or(entry.facts.agent.as_ref());
            json!({
                "id": entry.number.to_string(),
                "credentialId": id,
                "userId": entry.actor,
                "agentId": agent.and_then(|id| uuids.get(id)),
                "fleetbookId": agent,
                "callId": entry.facts.call,
                "source": entry.kind,
                "requestPath": null,
                "success": true,
                "errorMessage": null,
                "createdDate": entry.at,
            })
        }));
        window = Window { cursor: page.next, limit: MAX_ACCESSES - rows.len() };
        if window.cursor.is_none() || window.limit == 0 {
            return ok(json!({ "rows": rows }));
        }
    }
}

/// An agent's inline secrets are part of its row.
fn find(Asked { app, caller, id, .. }: &Asked) -> Result<HeldCredential, Refusal> {
    let found = Some(app.fleet.credential_get(caller, id)?).filter(|it| !it.is_inline());
    Ok(found.ok_or_else(|| CallRefusal::CredentialNotFound(id.clone()))?)
}

/// The native request, without the fields that are sent back hidden.
fn read(body: &Value) -> Result<Value, Refusal> {
    let secret = |name: &str, value: &Field| {
        let text = match value.value()? {
            Value::Null => return None,
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        (text != HIDDEN).then(|| (name.to_owned(), text.into()))
    };
    input::read_request(body, |field| {
        let given = field.object().nullable("plainDataObj", |it| it.members(secret));
        let fields: Map<_, _> = given.into_iter().flatten().flatten().collect();
        let fields = Some(fields).filter(|it| !it.is_empty());
        json!({ "name": body["name"], "kind": body["credentialName"], "fields": fields })
    })
}

fn row(credential: &HeldCredential) -> Value {
    json!({
        "id": credential.id,
        "name": credential.name,
        "credentialName": credential.kind,
        "origin": credential.origin,
        "userId": credential.created_by,
        "createdDate": credential.created_at,
        "updatedDate": credential.updated_at,
    })
}
