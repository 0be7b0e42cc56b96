//! Pages, which Chronos numbers from 1.

use std::{num::NonZeroUsize, ops::Range};

use fleetbook_core::Window;
use fleetbook_model::refusal::Refusal;
use serde_json::{Value, json};

use super::asked::Query;

/// For a list that the core gives whole.
pub const WHOLE: Window = Window { cursor: None, limit: u32::MAX as usize };

/// The places that `page` and `limit` ask for.
pub fn places(query: &Query, usual_limit: usize) -> Result<Range<usize>, Refusal> {
    let number = |name, usual| {
        query.parsed::<NonZeroUsize>(name).map(|it| it.map_or(usual, NonZeroUsize::get))
    };
    let (page, limit) = (number("page", 1)?, number("limit", usual_limit)?);
    Ok((page - 1).saturating_mul(limit)..page.saturating_mul(limit))
}

/// A bare list, or with both `page` and `limit`, `{data, total}`.
pub fn listed<T>(query: &Query, all: &[T], row: impl Fn(&T) -> Value) -> Result<Value, Refusal> {
    if query.text("page").and(query.text("limit")).is_none() {
        return Ok(all.iter().map(row).collect());
    }
    let places = places(query, 1)?;
    let data: Value = all.iter().take(places.end).skip(places.start).map(row).collect();
    Ok(json!({ "data": data, "total": all.len() }))
}
