//! Skills.

use fleetbook_core::Page;
use fleetbook_model::library::{SkillDetail, SkillFilter, SkillSummary};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    extract::{Answer, Asking, Segments, ok},
    query::{Paging, Queries, page_size},
};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SkillQuery {
    domain: Option<String>,
    /// The start of the cluster's name, such as `cyber:`.
    cluster: Option<String>,
    /// All of these.
    tag: Vec<String>,
}

/// List skills, without their bodies
#[utoipa::path(get, path = "/v1/skills", tag = "library", params(Paging<String>, SkillQuery), responses((status = OK, description = "A page of summaries, in order of id.", body = Page<SkillSummary>)))]
pub async fn skill_list(
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<String>, SkillQuery>,
) -> Answer<Page<SkillSummary>> {
    let filter = SkillFilter { domain: query.domain, cluster: query.cluster, tags: query.tag };
    ok(app.fleet.skill_list(&caller, &filter, paging.cursor.as_deref(), page_size(paging.limit))?)
}

/// Get a skill, with its body
///
/// An agent may load only the skills that its card lists.
#[utoipa::path(get, path = "/v1/skills/{id}", tag = "library", params(("id" = String, Path)), responses((status = OK, description = "The skill.", body = SkillDetail)))]
pub async fn skill_get(
    Asking { app, caller }: Asking,
    Segments(id): Segments<String>,
) -> Answer<SkillDetail> {
    ok(app.fleet.skill_get(&caller, &id).await?)
}
