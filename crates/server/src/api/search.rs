//! Search.

use std::num::NonZeroUsize;

use fleetbook_model::{
    discovery::AgentFilter,
    library::SkillFilter,
    notes::NoteFilter,
    search::{Hit, HitKind, Method, Search},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    extract::{Answer, Asking, ok},
    query::{AgentQuery, Named, Queries, comma_list, page_size},
};

const DEFAULT_LIMIT: Option<NonZeroUsize> = NonZeroUsize::new(20);

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct SearchQuery {
    /// A few words, or a whole task, in at most 2,000 characters.
    q: String,
    /// 20 by default, and never more than 1,000.
    #[param(value_type = Option<u64>, minimum = 1)]
    limit: Option<NonZeroUsize>,
    /// Any of these. By default, `agent` and `library`.
    #[serde(deserialize_with = "comma_list")]
    kind: Vec<HitKind>,
    /// The start of a skill's cluster.
    cluster: Option<String>,
}

impl Named for SearchQuery {
    const NAMES: &'static [&'static str] = &["q", "limit", "kind", "cluster"];
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SearchResults {
    /// Live agents that match well, and then the rest, each by score.
    pub items: Vec<Hit>,
    /// Always null. Ask for a higher `limit`.
    pub next: Option<String>,
    pub ranking: Method,
}

/// Search agents, skills and notes
///
/// Names, descriptions, capabilities and skills are searched. `domain` and `tag` filter skills too, and `tag` notes.
#[utoipa::path(get, path = "/v1/search", tag = "agents", params(SearchQuery, AgentQuery), responses((status = OK, description = "The best matches.", body = SearchResults)))]
pub async fn search(
    Asking { app, caller }: Asking,
    Queries(query, filter): Queries<SearchQuery, AgentQuery>,
) -> Answer<SearchResults> {
    let agents = AgentFilter::from(filter);
    let skills = SkillFilter {
        domain: agents.domain.clone(),
        cluster: query.cluster,
        tags: agents.tags.clone(),
    };
    let notes = NoteFilter { tags: agents.tags.clone(), ..NoteFilter::default() };
    let limit = page_size(query.limit.or(DEFAULT_LIMIT));
    let search = Search { text: query.q, kinds: query.kind, agents, skills, notes, limit };
    let (items, ranking) = app.fleet.search(&caller, search).await?;
    ok(SearchResults { items, next: None, ranking })
}
