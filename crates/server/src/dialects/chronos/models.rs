//! Agents as OpenAI's models.

use fleetbook_model::agent::Agent;
use serde_json::{Value, json};

use super::{
    Asked, agent_row,
    envelope::{Answer, ok},
};
use crate::openai;

pub async fn list(Asked { app, caller, .. }: Asked) -> Answer {
    ok(openai::models(&app, &caller, model)?)
}

pub async fn get(asked: Asked) -> Answer {
    ok(model(&*agent_row::find(&asked)?))
}

fn model(agent: &Agent) -> Value {
    let mut model = openai::model(agent);
    (model["id"], model["owned_by"]) = (json!(agent.slug), "chronos".into());
    model
}
