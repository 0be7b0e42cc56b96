//! The query of a native request, and the parts of one that several routes share.

use std::{fmt::Display, num::NonZeroUsize, str::FromStr};

use axum::{
    extract::FromRequestParts,
    http::{Uri, request::Parts},
};
use fleetbook_model::{
    discovery::AgentFilter,
    manifest::RuntimeNeeds,
    presence::{Activity, PresenceState},
};
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use utoipa::{IntoParams, ToSchema};

use crate::{failure::Failure, front::Shared};

/// The query. A parameter with no value counts as absent.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Shared> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Result<Self, Failure> {
        read(&parts.uri, |_| true).map(Self)
    }
}

/// The query in two parts: the parameters that the first names, and the rest.
pub struct Queries<A, B>(pub A, pub B);

pub trait Named {
    const NAMES: &'static [&'static str];
}

impl<A: DeserializeOwned + Named, B: DeserializeOwned> FromRequestParts<Shared> for Queries<A, B> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Result<Self, Failure> {
        let is_first = |name: &str| A::NAMES.contains(&name);
        Ok(Self(read(&parts.uri, is_first)?, read(&parts.uri, |name| !is_first(name))?))
    }
}

pub(super) fn read<T: DeserializeOwned>(
    uri: &Uri,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<T, Failure> {
    let pairs = uri.query().unwrap_or_default().split('&');
    let given = pairs.filter(|pair| match pair.split_once('=') {
        Some((name, value)) => !value.is_empty() && is_wanted(name),
        None => is_wanted(pair),
    });
    let query = given.collect::<Vec<_>>().join("&");
    serde_path_to_error::deserialize(serde_html_form::Deserializer::from_bytes(query.as_bytes()))
        .map_err(|cause| Failure::bad_request("invalid_query", format!("In the query, {cause}.")))
}

/// Reads a parameter that may be repeated, or hold several values with commas between them.
pub fn comma_list<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let values = Vec::<String>::deserialize(deserializer)?;
    values
        .iter()
        .flat_map(|value| value.split(','))
        .map(|word| word.trim().parse().map_err(serde::de::Error::custom))
        .collect()
}

/// How many items a page holds.
pub fn page_size(asked: Option<NonZeroUsize>) -> usize {
    asked.map_or(100, NonZeroUsize::get).min(1000)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Paging<Cursor: ToSchema> {
    /// 100 by default. A page never holds more than 1,000.
    #[param(value_type = Option<u64>, minimum = 1)]
    pub limit: Option<NonZeroUsize>,
    /// The `next` of the page before.
    #[param(value_type = Option<String>)]
    pub cursor: Option<Cursor>,
}

impl<Cursor: ToSchema> Named for Paging<Cursor> {
    const NAMES: &'static [&'static str] = &["limit", "cursor"];
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AgentQuery {
    /// Any of these.
    #[serde(deserialize_with = "comma_list")]
    presence: Vec<PresenceState>,
    /// Any of these.
    #[serde(deserialize_with = "comma_list")]
    activity: Vec<Activity>,
    /// All of these: whole names, in any case, from the profile or the card.
    capability: Vec<String>,
    role: Option<String>,
    team: Option<String>,
    /// `A` or `B`.
    tier: Option<String>,
    domain: Option<String>,
    /// All of these.
    tag: Vec<String>,
    /// Runtime capabilities, such as `tool.mcp`, that a live agent's manifest must support.
    #[serde(deserialize_with = "comma_list")]
    requires: Vec<String>,
    /// The provider or adapter that a live agent's manifest must name.
    runtime_provider: Option<String>,
    /// A model that a live agent's manifest must list.
    runtime_model: Option<String>,
    /// Whether to list archived agents too.
    archived: bool,
}

impl From<AgentQuery> for AgentFilter {
    fn from(query: AgentQuery) -> Self {
        Self {
            presence: query.presence,
            activity: query.activity,
            capabilities: query.capability,
            role: query.role,
            team: query.team,
            tier: query.tier,
            domain: query.domain,
            tags: query.tag,
            runtime: RuntimeNeeds {
                capabilities: query.requires,
                provider: query.runtime_provider,
                model: query.runtime_model,
            },
            include_archived: query.archived,
        }
    }
}
