//! The library: agents that wait off the roster until they are activated, and skills.

mod agents;
mod skills;

use std::{borrow::Borrow, ops::Bound, sync::Arc};

use fleetbook_model::{card::HeldCard, identity::AgentId, library::Skill};
use imbl::OrdMap;

use crate::Page;

#[derive(Clone, Default)]
pub(crate) struct Library {
    pub agents: Shelf<AgentId, HeldCard>,
    pub skills: Shelf<String, Skill>,
}

pub(crate) type Shelf<K, V> = OrdMap<K, Arc<V>>;

/// The first `limit` records past the id `after` that `show` makes something of.
fn page<K: Ord + Borrow<str>, V, T>(
    shelf: &Shelf<K, V>,
    after: Option<&str>,
    limit: usize,
    show: impl Fn(&V) -> Option<T>,
) -> Page<T> {
    let range = (after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded);
    let mut rest =
        shelf.range::<_, str>(range).filter_map(|(id, record)| Some((id.borrow(), show(record)?)));
    let (ids, items): (Vec<&str>, _) = rest.by_ref().take(limit).unzip();
    Page { items, next: rest.next().and(ids.last()).map(|id| (*id).to_owned()) }
}
