//! Lists that are read a page at a time.

use std::{collections::BTreeSet, fmt, str::FromStr};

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

/// It is written so that any name, even the empty one, can stand in a URL.
struct NameCursor(String);

impl fmt::Display for NameCursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "n{}", hex::encode(&self.0))
    }
}

impl FromStr for NameCursor {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let bytes = hex::decode(text.strip_prefix('n').ok_or(())?).map_err(drop)?;
        String::from_utf8(bytes).map(Self).map_err(drop)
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

    /// As [`Self::page_by_place`], in the order of the keys. Only what leads up to the page is sorted.
    pub(crate) fn page_sorted<K: Ord, T, U>(
        &self,
        mut items: Vec<(K, T)>,
        show: impl Fn(K, T) -> U,
    ) -> Result<Page<U>, Refusal> {
        let next = self.start::<usize>()?.unwrap_or(0).saturating_add(self.limit);
        if next < items.len() {
            items.select_nth_unstable_by(next, |a, b| a.0.cmp(&b.0));
            items.truncate(next + 1);
        }
        items.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        self.page_by_place(items.into_iter(), |_| true, |(key, item)| show(key, item))
    }

    /// A page of `names` in their order, each once. Most cost only two comparisons.
    pub(crate) fn page_named<'a, U>(
        &self,
        names: impl Iterator<Item = &'a str>,
        show: impl Fn(&'a str) -> U,
    ) -> Result<Page<U>, Refusal> {
        let after = self.start::<NameCursor>()?;
        let (mut first, mut beyond) = (BTreeSet::new(), None);
        for name in names {
            if beyond.is_none_or(|beyond| name < beyond)
                && after.as_ref().is_none_or(|after| name > after.0.as_str())
            {
                first.insert(name);
                // One more than the page tells whether there is a next.
                if first.len() - 1 > self.limit {
                    beyond = first.pop_last();
                }
            }
        }
        Ok(self.page(first.into_iter().map(|name| (NameCursor(name.to_owned()), name)), show))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn named_pages_give_each_name_once_and_in_order() {
        let names = Vec::from_iter((0..150).map(|it| "é&".repeat(it * 37 % 101)));
        for limit in [1, 7, 100, 101, 500] {
            let (mut window, mut seen) = (Window { cursor: None, limit }, Vec::new());
            loop {
                let page = window.page_named(names.iter().map(String::as_str), str::len).unwrap();
                assert!(!page.items.is_empty());
                seen.extend(page.items);
                window.cursor = page.next;
                if window.cursor.is_none() {
                    break;
                }
            }
            assert_eq!(seen, Vec::from_iter((0..101).map(|it| 3 * it)));
        }
        let foreign = Window { cursor: Some("12".to_owned()), limit: 1 };
        assert!(foreign.page_named(std::iter::empty(), str::len).is_err());
    }

    #[test]
    fn sorted_pages_give_each_item_once_and_in_order() {
        let items = Vec::from_iter((0..101).map(|it| (it * 37 % 101, ())));
        for limit in [1, 7, 100, 101, 500] {
            let (mut window, mut seen) = (Window { cursor: None, limit }, Vec::new());
            loop {
                let page = window.page_sorted(items.clone(), |key, ()| key).unwrap();
                seen.extend(page.items);
                window.cursor = page.next;
                if window.cursor.is_none() {
                    break;
                }
            }
            assert_eq!(seen, Vec::from_iter(0..101));
        }
    }
}
