//! Which tools an agent may use.

use std::collections::HashSet;

use super::{Server, Tool};
use crate::{authority::ToolPattern, call::Grant, card::Card};

/// What both an agent's own list and its grant allow. An operator's key has neither, and so all.
#[derive(Clone, Copy)]
pub struct Reach<'a>([Option<&'a [ToolPattern]>; 2]);

impl<'a> Reach<'a> {
    pub(crate) fn new(own: Option<&'a [ToolPattern]>, grant: Option<&'a Grant>) -> Self {
        Self([own, grant.and_then(|grant| grant.tools.as_deref())])
    }

    /// What a card lists, whatever the grant.
    pub fn listed_on(card: Option<&'a Card>) -> Self {
        Self([Some(card.map_or(&[], Card::allowed_tools)), None])
    }

    /// `dotted` is `server.tool`, or `server.*` for all that a server has.
    pub fn covers(self, dotted: &str) -> bool {
        self.lists().all(|list| list.iter().any(|pattern| pattern.covers_name(dotted)))
    }

    /// Whether it has any tool of `server`.
    pub fn touches(self, server: &str) -> bool {
        let mut patterns = self.lists().flatten().filter(|it| it.server() == server);
        self.lists().next().is_none() || patterns.any(|it| self.covers(it.text()))
    }

    /// A test for many tools, of which each costs no more with a long list than with a short one.
    pub fn sieve(self) -> impl Fn(&Server, &Tool) -> bool + 'a {
        let split = |list: &'a [ToolPattern]| -> [HashSet<&'a str>; 2] {
            let (whole, named): (Vec<_>, Vec<_>) =
                list.iter().partition(|it| it.text().ends_with('*'));
            [
                whole.into_iter().map(ToolPattern::server).collect(),
                named.into_iter().map(ToolPattern::text).collect(),
            ]
        };
        let lists: Vec<_> = self.lists().map(split).collect();
        move |server, tool| {
            tool.offered().is_some()
                && server.allows(tool.name())
                && lists.iter().all(|[whole, named]| {
                    whole.contains(&*server.slug) || named.contains(&*tool.dotted)
                })
        }
    }

    fn lists(self) -> impl Iterator<Item = &'a [ToolPattern]> {
        self.0.into_iter().flatten()
    }
}
