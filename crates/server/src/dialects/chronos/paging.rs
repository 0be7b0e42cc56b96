//! Pages, which Chronos numbers from 1.

use std::{num::NonZeroUsize, ops::Range};

use fleetbook_core::Window;
use fleetbook_model::refusal::Refusal;
use serde_json::{Value, json};

use super::asked::Query;

/// For a list that the core gives whole.
pub const WHOLE: Window = Window { cursor: None, limit: u32::MAX as usize };
pub const FIRST: Window = Window { cursor: None, limit: 1 };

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
    Ok(reply(query, part(query, all)?.iter().map(row).collect(), all.len()))
}

/// The first half of [`listed`], for rows that have to be awaited.
pub fn part<'a, T>(query: &Query, all: &'a [T]) -> Result<&'a [T], Refusal> {
    let places = if is_paged(query) { places(query, 1)? } else { 0..all.len() };
    Ok(&all[places.start.min(all.len())..places.end.min(all.len())])
}

pub fn reply(query: &Query, rows: Value, total: usize) -> Value {
    if is_paged(query) { json!({ "data": rows, "total": total }) } else { rows }
}

fn is_paged(query: &Query) -> bool {
    query.text("page").and(query.text("limit")).is_some()
}
