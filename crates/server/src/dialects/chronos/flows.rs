//! Agentflows and their versions. A flow's id is its agent's UUID.

use std::cmp::Reverse;

use fleetbook_core::Error;
use fleetbook_model::{
    access::Ability,
    flow::{FlowRefusal, FlowView, VersionView},
    identity::AgentUuid,
    input,
    refusal::Refusal,
};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{
    Asked,
    envelope::{Answer, deleted, ok},
    flow_data::{self, KIND, LACKING, Source},
    paging::{self, WHOLE},
};

pub async fn list(asked: Asked) -> Answer {
    let Asked { app, caller, query, .. } = &asked;
    let mut flows = app.fleet.flow_list(caller, &WHOLE)?.items;
    flows.reverse();
    flows.sort_by_key(|flow| Reverse(flow.updated_at));
    let mut rows = Vec::new();
    for flow in paging::part(query, &flows)? {
        let read =
            async { row(&asked, &app.fleet.flow_get(caller, &flow.id.to_string()).await?).await };
        match read.await {
            // It has been deleted meanwhile.
            Err(Error::Refused(Refusal::Flow(FlowRefusal::NotFound(_)))) => {}
            row => rows.push(row?),
        }
    }
    ok(paging::reply(query, rows.into(), flows.len()))
}

pub async fn get(asked: Asked) -> Answer {
    ok(row(&asked, &asked.app.fleet.flow_get(&asked.caller, &asked.id).await?).await?)
}

pub async fn create(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    let (save, warnings) = flow_data::created(&asked.body, asked.caller.actor().name())?;
    saved(&asked, &asked.app.fleet.flow_create(&asked.caller, save).await?, warnings).await
}

pub async fn update(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    let Asked { app, caller, id, body, .. } = &asked;
    let old = app.fleet.flow_get(caller, id).await?;
    let (save, warnings) = flow_data::updated(&old, body)?;
    let new = app.fleet.flow_save(caller, old.summary.id.to_string(), save).await?;
    saved(&asked, &new, warnings).await
}

pub async fn delete(Asked { app, caller, id, .. }: Asked) -> Answer {
    app.fleet.flow_delete(&caller, &id).await?;
    deleted()
}

pub async fn publish(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    input::read_request(&asked.body, |body| {
        let instead = "keep them in a sticky note on the canvas";
        body.object().nullable("notes", |it| flow_data::refuse_unless_blank(it, instead))
    })?;
    let flow = asked.app.fleet.flow_publish(&asked.caller, asked.id.clone()).await?.summary;
    let number = flow.version.expect("only a file's flow is published without a version");
    ok(version_row(&asked, flow.id, number).await?)
}

pub async fn rollback(asked: Asked) -> Answer {
    asked.require(Ability::Administer)?;
    let (id, number) = (asked.id.clone(), number(&asked)?);
    ok(row(&asked, &asked.app.fleet.flow_rollback(&asked.caller, id, number).await?).await?)
}

pub async fn versions(asked: Asked) -> Answer {
    let Asked { app, caller, id, query, .. } = &asked;
    let flow = app.fleet.flow_get(caller, id).await?.summary.id;
    let all = app.fleet.version_list(caller, &flow.to_string(), &WHOLE).await?.items;
    let mut rows = Vec::new();
    for version in paging::part(query, &all)? {
        rows.push(version_row(&asked, flow, version.number).await?);
    }
    ok(paging::reply(query, rows.into(), all.len()))
}

pub async fn version(asked: Asked) -> Answer {
    let flow = asked.app.fleet.flow_get(&asked.caller, &asked.id).await?.summary.id;
    ok(version_row(&asked, flow, number(&asked)?).await?)
}

fn number(asked: &Asked) -> Result<i64, Refusal> {
    let number = asked.part.parse().ok().filter(|number| *number > 0);
    number.ok_or_else(|| Refusal::invalid("version", "must be a whole number from 1"))
}

async fn saved(asked: &Asked, flow: &FlowView, mut warnings: Vec<String>) -> Answer {
    let own = flow.problems.iter();
    warnings.extend(own.map(|it| flow_data::remark(it.step.as_deref(), &it.message)));
    let mut row = row(asked, flow).await?;
    row["warnings"] = warnings.into();
    ok(row)
}

async fn row(asked @ Asked { app, caller, .. }: &Asked, view: &FlowView) -> Result<Value, Error> {
    let (FlowView { summary, flow, .. }, id) = (view, view.summary.id);
    let Source { flow_data, tool_map } = Source::of(flow, view.original.as_deref());
    let published = match summary.version {
        Some(number) => version_row(asked, id, number).await?,
        None => json!({ "flowData": summary.is_published.then_some(&flow_data) }),
    };
    let latest = app.fleet.version_list(caller, &id.to_string(), &paging::FIRST).await?.items;
    let mut row = json!({
        "id": id,
        "name": flow["name"].as_str().unwrap_or(&summary.name),
        "slug": summary.slug,
        "type": KIND,
        "flowData": flow_data,
        "toolMap": tool_map,
        "category": flow_data::category(flow),
        "userId": flow["owner"],
        "deployed": summary.is_published,
        "publishedFlowData": published["flowData"],
        "publishedVersionId": published["id"],
        "publishedVersion": summary.version,
        "currentVersion": latest.first().map(|it| it.number),
        "canvas": summary.canvas,
        "createdDate": summary.created_at,
        "updatedDate": summary.updated_at,
    });
    LACKING.into_iter().for_each(|(column, _)| row[column] = Value::Null);
    Ok(row)
}

async fn version_row(asked: &Asked, id: AgentUuid, number: i64) -> Result<Value, Error> {
    let VersionView { at, by, flow, original, .. } =
        asked.app.fleet.version_get(&asked.caller, &id.to_string(), number).await?;
    let Source { flow_data, tool_map } = Source::of(&flow.unwrap_or_default(), original.as_deref());
    Ok(json!({
        // Ours have only numbers, and Chronos's clients compare a UUID with `publishedVersionId`.
        "id": Uuid::from_u128(id.0.as_u128() ^ number as u128),
        "agentflowId": id,
        "version": number,
        "flowData": flow_data,
        "toolMap": tool_map,
        "notes": null,
        "publishedBy": by,
        "createdDate": at,
    }))
}
