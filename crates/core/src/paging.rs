//! Lists that are read a page at a time.

use std::str::FromStr;

use fleetbook_model::refusal::Refusal;
use serde::Serialize;
use utoipa::ToSchema;

/// Which part of a list is asked for.
#[derive(Debug, Clone, Default)]
pub struct Window {
    /// The `next` of the page before.
    pub cursor: Option<String>,
    pub limit: usize,
}

/// Part of a list.
#[derive(Serialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
}

impl<T> Default for Page<T> {
    fn default() -> Self {
        Self { items: Vec::new(), next: None }
    }
}

impl Window {
    pub(crate) fn start<T: FromStr>(&self) -> Result<Option<T>, Refusal> {
        let cursor = self.cursor.as_deref().map(str::parse).transpose();
        cursor.map_err(|_| Refusal::invalid("cursor", "must be one that this list gave"))
    }

    /// The first of `items`, each of which comes with the cursor that follows it.
    pub(crate) fn page<C: ToString, T, U>(
        &self,
        mut items: impl Iterator<Item = (C, T)>,
        show: impl Fn(T) -> U,
    ) -> Page<U> {
        let mut last = None;
        let shown = items.by_ref().take(self.limit).map(|(cursor, item)| {
            last = Some(cursor);
            show(item)
        });
        let shown = shown.collect();
        Page { items: shown, next: items.next().and(last).map(|cursor| cursor.to_string()) }
    }

    /// A page of a list whose order has no key, so that its cursor counts the items before it.
    pub fn page_by_place<T, U>(
        &self,
        items: impl Iterator<Item = T>,
        is_wanted: impl Fn(&T) -> bool,
        show: impl Fn(T) -> U,
    ) -> Result<Page<U>, Refusal> {
        let rest = (1_usize..).zip(items).skip(self.start()?.unwrap_or(0));
        Ok(self.page(rest.filter(|(_, item)| is_wanted(item)), show))
    }
}
