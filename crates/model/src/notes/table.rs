//! The notes in memory, and the names that each is found under.

use std::{ops::Bound, sync::Arc};

use imbl::{OrdMap, OrdSet};

use super::Note;
use crate::{
    board::{BoardRefusal, by_prefix},
    refusal::Refusal,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Name {
    Title,
    Path,
    Url,
    /// A file's name without its folder and ending, or an alias.
    Short,
}

#[derive(Clone, Default)]
pub struct Notes {
    by_id: OrdMap<String, Arc<Note>>,
    /// A private or an imported note may share a name with another.
    names: OrdSet<(Name, String, String)>,
}

impl Notes {
    pub const MAX_COUNT: usize = 1_000_000;

    pub fn all(&self) -> &OrdMap<String, Arc<Note>> {
        &self.by_id
    }

    pub fn get(&self, id: &str) -> Option<&Arc<Note>> {
        self.by_id.get(id)
    }

    pub fn at_path(&self, path: &str, is_visible: impl Fn(&Note) -> bool) -> Option<&Arc<Note>> {
        let mut found =
            self.named(Name::Path, path).chain(self.named(Name::Path, &format!("{path}.md")));
        found.find(|note| is_visible(note))
    }

    /// The note whose id is `given` or starts with it, among those that are `is_visible`.
    pub fn resolve(
        &self,
        given: &str,
        is_visible: impl Fn(&Note) -> bool,
    ) -> Result<&Arc<Note>, Refusal> {
        let from = self.by_id.range::<_, str>((Bound::Included(given), Bound::Unbounded));
        let titled =
            from.filter(|(_, note)| is_visible(note)).map(|(id, note)| (&**id, &*note.title));
        let found = by_prefix("id", given, titled)?.and_then(|id| self.get(id));
        Ok(found.ok_or_else(|| BoardRefusal::NoteNotFound(given.to_owned()))?)
    }

    /// The id that `given` is the start of, or else `given` itself, which may name something elsewhere.
    pub fn resolve_loosely(
        &self,
        given: &str,
        is_visible: impl Fn(&Note) -> bool,
    ) -> Result<String, Refusal> {
        match self.resolve(given, is_visible) {
            Ok(note) => Ok(note.id.clone()),
            Err(ambiguous @ Refusal::Board(BoardRefusal::AmbiguousPrefix { .. })) => Err(ambiguous),
            Err(_) => Ok(given.to_owned()),
        }
    }

    pub fn put(&mut self, note: Arc<Note>) {
        self.remove(&note.id);
        self.names.extend(note.names().map(|(kind, name)| (kind, name, note.id.clone())));
        self.by_id.insert(note.id.clone(), note);
    }

    pub fn remove(&mut self, id: &str) {
        for (kind, name) in self.by_id.remove(id).iter().flat_map(|old| old.names()) {
            self.names.remove(&(kind, name, id.to_owned()));
        }
    }

    pub(super) fn named(
        &self,
        kind: Name,
        name: &str,
    ) -> impl Iterator<Item = &Arc<Note>> + use<'_> {
        let name = name.to_owned();
        let from = self.names.range((kind, name.clone(), String::new())..);
        from.take_while(move |(own, text, _)| *own == kind && *text == name)
            .filter_map(|(.., id)| self.get(id))
    }
}

impl Note {
    pub(super) fn names(&self) -> impl Iterator<Item = (Name, String)> {
        let stem = self.path.rsplit('/').next().unwrap_or_default().trim_end_matches(".md");
        let aliases =
            self.traits.get("aliases").and_then(|all| all.as_array()).into_iter().flatten();
        let short = aliases.filter_map(|alias| alias.as_str()).chain([stem]);
        [(Name::Title, title_slug(&self.title)), (Name::Path, self.path.clone())]
            .into_iter()
            .chain(self.source_url.clone().map(|url| (Name::Url, url)))
            .chain(short.map(|name| (Name::Short, title_slug(name))))
    }
}

pub(super) fn title_slug(title: &str) -> String {
    // Signs inside a word leave no gap, as in the paths that other boards gave their notes.
    let slug = slug::slugify(
        title.replace(|it: char| it.is_ascii_punctuation() && !"-_".contains(it), ""),
    );
    if slug.is_empty() { "untitled".to_owned() } else { slug }
}
