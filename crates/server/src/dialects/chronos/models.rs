//! Agents as OpenAI's models.

use fleetbook_model::{agent::Agent, presence::Standing};
use serde_json::{Value, json};

use super::{
    Asked, agent_row,
    envelope::{Answer, ok},
};
use crate::openai;

pub async fn list(Asked { app, caller, .. }: Asked) -> Answer {
    let agents = app.fleet.callable_list(&caller)?;
    let enabled = agents.iter().filter(|agent| agent.standing != Standing::Disabled);
    ok(json!({ "object": "list", "data": enabled.map(|it| model(it)).collect::<Value>() }))
}

pub async fn get(asked: Asked) -> Answer {
    ok(model(&*agent_row::find(&asked)?))
}

fn model(agent: &Agent) -> Value {
    let mut model = openai::model(agent);
    (model["id"], model["owned_by"]) = (json!(agent.slug), "chronos".into());
    model
}
