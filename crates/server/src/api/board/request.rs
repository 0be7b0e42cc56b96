//! What the board's requests share: who acts, which page is wanted, and metadata to match.

use axum::extract::{FromRequest, Request};
use fleetbook_core::{Window, Worker};
use fleetbook_model::{identity::AgentId, input};
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error},
};
use serde_json::{Map, Value};
use utoipa::IntoParams;

use crate::{
    api::{
        body,
        extract::Writing,
        query::{self, Paging, page_size},
    },
    failure::Failure,
    front::Shared,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Acting {
    /// The agent that acts. An `agent` key acts as its own, whichever is named.
    #[param(value_type = Option<String>)]
    pub agent: Option<AgentId>,
}

/// A request that changes the board.
pub struct Working {
    pub app: Shared,
    pub worker: Worker,
    pub body: Value,
}

/// The body of a request that takes none.
#[derive(Deserialize)]
pub struct Nothing {}

impl FromRequest<Shared> for Working {
    type Rejection = Failure;

    async fn from_request(request: Request, app: &Shared) -> Result<Self, Failure> {
        let acting = query::read(request.uri(), |_| true);
        let Writing { app, caller, body } = Writing::from_request(request, app).await?;
        let Acting { agent } = acting?;
        Ok(Self { worker: app.fleet.worker(&caller, agent)?, app, body })
    }
}

impl Working {
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        Ok(body::read(&self.body)?)
    }
}

impl From<Paging<String>> for Window {
    fn from(Paging { limit, cursor }: Paging<String>) -> Self {
        Self { cursor, limit: page_size(limit) }
    }
}

/// Reads a parameter that holds a JSON object.
pub fn json_object<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Map<String, Value>>, D::Error> {
    match input::parse(&String::deserialize(deserializer)?) {
        Ok(Value::Object(members)) => Ok(Some(members)),
        _ => Err(Error::custom(r#"expected a JSON object, such as {"phase": 2}"#)),
    }
}
