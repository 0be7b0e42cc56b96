//! How notes lead to each other: by `[[links]]` in their text, and by what they draw on.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Note, Notes,
    table::{Name, title_slug},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WikiLink {
    pub target: String,
    pub display: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Neighbour {
    pub id: String,
    pub title: String,
}

/// The notes within some steps of one.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Relations {
    pub outgoing: Vec<Neighbour>,
    pub incoming: Vec<Neighbour>,
    pub sources: Vec<Neighbour>,
    pub derived: Vec<Neighbour>,
    /// The ids that it draws on and no note has.
    pub unresolved_sources: Vec<String>,
}

impl Note {
    pub fn links(&self) -> impl Iterator<Item = WikiLink> {
        static LINK: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\[\[([^\[\]|]+)(?:\|([^\[\]]+))?\]\]").expect("the pattern is valid")
        });
        // `[[1, 2]]` is a nested list in a code sample.
        LINK.captures_iter(&self.content)
            .filter(|found| found[1].contains(char::is_alphabetic))
            .map(|found| {
                let target = found[1].trim();
                WikiLink {
                    target: target.to_owned(),
                    display: found.get(2).map_or(target, |it| it.as_str().trim()).to_owned(),
                }
            })
    }
}

impl Notes {
    const MAX_DEPTH: usize = 3;

    pub fn relations(
        &self,
        note: &Note,
        depth: usize,
        is_visible: impl Fn(&Note) -> bool,
    ) -> Relations {
        let linked = |from: &Note| {
            let targets = from.links().filter_map(|link| self.target(&link.target, &is_visible));
            targets.map(|target| target.id.clone()).collect()
        };
        let sources = |from: &Note| from.derived_from_ids.clone();
        let ([outgoing, incoming], [sources, derived]) = (
            self.around(note, depth, &is_visible, linked),
            self.around(note, depth, &is_visible, sources),
        );
        let unresolved =
            note.derived_from_ids.iter().filter(|id| self.get(id).is_none_or(|it| !is_visible(it)));
        Relations {
            outgoing,
            incoming,
            sources,
            derived,
            unresolved_sources: unresolved.cloned().collect(),
        }
    }

    fn target(&self, name: &str, is_visible: impl Fn(&Note) -> bool) -> Option<&Note> {
        let named = |kind| self.named(kind, &title_slug(name)).find(|note| is_visible(note));
        let found = self
            .at_path(name, &is_visible)
            .or_else(|| self.get(name))
            .or_else(|| named(Name::Short))
            .or_else(|| named(Name::Title));
        found.map(|note| &**note)
    }

    /// The notes that `note` leads to, and those that lead to it, nearest first.
    fn around(
        &self,
        note: &Note,
        depth: usize,
        is_visible: impl Fn(&Note) -> bool,
        leads_to: impl Fn(&Note) -> Vec<String>,
    ) -> [Vec<Neighbour>; 2] {
        let visible = self.all().values().filter(|note| is_visible(note));
        let steps: Vec<[String; 2]> = visible
            .flat_map(|from| leads_to(from).into_iter().map(|to| [from.id.clone(), to]))
            .collect();
        [(0, 1), (1, 0)].map(|(near, far)| {
            let (mut seen, mut found) = (HashSet::from([&note.id]), Vec::new());
            for _ in 0..depth.clamp(1, Self::MAX_DEPTH) {
                let reached: Vec<_> =
                    steps.iter().filter(|step| seen.contains(&step[near])).collect();
                let notes = reached
                    .into_iter()
                    .filter_map(|step| self.get(&step[far]))
                    .filter(|it| is_visible(it));
                found.extend(
                    notes
                        .filter(|it| seen.insert(&it.id))
                        .map(|it| Neighbour { id: it.id.clone(), title: it.title.clone() }),
                );
            }
            found
        })
    }
}
