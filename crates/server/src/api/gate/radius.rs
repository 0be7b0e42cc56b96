//! What an agent has touched.

use fleetbook_model::{board, radius::Radius, refusal::Refusal};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::api::{
    extract::{Answer, Asking, Segments, ok},
    query::Query,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RadiusQuery {
    /// From this ISO 8601 time on.
    #[param(required = true)]
    since: Option<String>,
    /// Before this ISO 8601 time.
    until: Option<String>,
}

/// Report an agent's blast radius
///
/// Each call, tool use, message, finding and note of the agent, of its instances and sub-agents, and
/// of those who served its calls, with who took it in. To stop the agent, set a switch with `since`.
#[utoipa::path(get, path = "/v1/agents/{id}/radius", tag = "switches", params(("id" = String, Path, description = "Its id, UUID or slug."), RadiusQuery), responses((status = OK, description = "The report.", body = Radius)))]
pub async fn blast_radius(
    Segments(name): Segments<String>,
    Asking { app, caller }: Asking,
    Query(RadiusQuery { since, until }): Query<RadiusQuery>,
) -> Answer<Radius> {
    let (since, until) =
        (board::time("since", since.as_deref())?, board::time("until", until.as_deref())?);
    let since = since.ok_or_else(|| Refusal::invalid("since", "is required"))?;
    ok(app.fleet.blast_radius(&caller, &name, since, until).await?)
}
