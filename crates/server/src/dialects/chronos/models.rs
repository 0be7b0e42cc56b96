//! Agents as OpenAI's models.

use fleetbook_model::{agent::Agent, refusal::Refusal};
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
    let agent = Some(agent_row::find(&asked)?).filter(|agent| agent.is_callable());
    ok(model(&*agent.ok_or_else(|| Refusal::AgentNotFound(asked.id.as_str().into()))?))
}

fn model(agent: &Agent) -> Value {
    let mut model = openai::model(agent);
    (model["id"], model["owned_by"]) = (json!(agent.slug), "chronos".into());
    model
}
