//! What a handler is given of a request.

use std::{fmt::Display, str::FromStr, time::Duration};

use axum::{
    RequestExt,
    extract::{FromRequest, RawPathParams, Request},
};
use fleetbook_core::Caller;
use fleetbook_model::{access::Ability, refusal::Refusal, time::Timestamp};
use serde_json::Value;

use super::Fault;
use crate::{api::Writing, failure::Failure, front::Shared};

pub struct Asked {
    pub app: Shared,
    pub caller: Caller,
    /// The path's first free segment, or else empty.
    pub id: String,
    /// Its second, or else empty.
    pub part: String,
    pub query: Query,
    pub body: Value,
}

/// A parameter with no value counts as absent, and one that nobody asks for is ignored.
pub struct Query(Vec<(String, String)>);

impl FromRequest<Shared> for Asked {
    type Rejection = Fault;

    async fn from_request(mut request: Request, app: &Shared) -> Result<Self, Fault> {
        let segments = segments(&mut request).await;
        let pairs = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
        let query = Query(pairs.into_owned().filter(|(_, value)| !value.is_empty()).collect());
        let Writing { app, caller, body } = Writing::from_request(request, app).await?;
        let [id, part] = segments?;
        Ok(Self { app, caller, id, part, query, body })
    }
}

impl Asked {
    /// Comes first in a handler, so that a key which may not ask hears nothing else.
    pub fn require(&self, ability: Ability) -> Result<(), Refusal> {
        self.caller.actor().require(ability)
    }
}

pub async fn segment(request: &mut Request) -> Result<String, Failure> {
    segments(request).await.map(|[first, _]| first)
}

async fn segments(request: &mut Request) -> Result<[String; 2], Failure> {
    let segments = request.extract_parts::<RawPathParams>().await;
    let segments = segments.map_err(|it| Failure::bad_request("malformed_path", it.body_text()))?;
    Ok([0, 1].map(|place| segments.iter().nth(place).map_or("", |(_, value)| value).to_owned()))
}

impl Query {
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn text<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).next()
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.text(name).is_some())
    }

    pub fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Refusal> {
        let value = self.text(name).map(str::parse).transpose();
        value.map_err(|cause| Refusal::invalid(name, format!("cannot be read: {cause}")))
    }

    pub fn required<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, Refusal> {
        self.parsed(name)?.ok_or_else(|| Refusal::invalid(name, "is required"))
    }

    /// From `startDate` to just after `endDate`, which counts, to the millisecond that dates are shown in.
    pub fn span(&self) -> Result<[Option<Timestamp>; 2], Refusal> {
        let moment = |name| {
            let unreadable = || Refusal::invalid(name, "must be a date or a time in ISO 8601");
            self.text(name).map(|it| Timestamp::from_iso(it).ok_or_else(unreadable)).transpose()
        };
        Ok([moment("startDate")?, moment("endDate")?.map(|end| end + Duration::from_millis(1))])
    }

    pub fn one_of(
        &self,
        name: &str,
        words: &[&'static str],
    ) -> Result<Option<&'static str>, Refusal> {
        let Some(given) = self.text(name) else { return Ok(None) };
        let word = words.iter().copied().find(|word| word.eq_ignore_ascii_case(given));
        let unknown = || Refusal::invalid(name, format!("must be one of: {}", words.join(", ")));
        word.map(Some).ok_or_else(unknown)
    }
}
