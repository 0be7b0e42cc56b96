//! Finds the files under the roots.
//!
//! Each file is found once, however many links or roots lead to it. It belongs to the nearest
//! root, so a scanned folder inside the fleet folder still only describes.

use std::{
    collections::{HashSet, VecDeque},
    path::{Path, PathBuf},
    sync::mpsc,
    time::SystemTime,
};

use fleetbook_model::declaration::FilePlace;
use ignore::{DirEntry, WalkBuilder};

use super::{Files, FolderError, Root};
use crate::{
    agents::{Reading, is_agents_folder},
    source,
};

/// The hidden folders in which tools keep agents. No other is looked into.
const TOOL_FOLDERS: &str = ".agent .agents .claude .codex .copilot .cursor .factory .fleetbook \
    .gemini .github .kiro .opencode .qwen .well-known .windsurf";
const PACKAGE_FOLDERS: &str = "node_modules bower_components site-packages __pycache__ worktrees";
/// Below a folder of agents, these are the names of teams.
const BUILD_FOLDERS: &str = "target build dist out vendor venv coverage";

#[derive(Default)]
pub struct Walk {
    pub files: Vec<Found>,
    /// What was not looked into, and why.
    pub passed: Vec<(String, Reading)>,
    pub folders: Vec<(PathBuf, Option<SystemTime>)>,
    pub lost: Vec<(Root, FolderError)>,
}

pub struct Found {
    /// An index into the roots.
    pub root: usize,
    pub place: FilePlace,
    pub file: PathBuf,
}

pub fn walk(roots: &[Root]) -> Walk {
    let mut walker =
        Walker { roots, walk: Walk::default(), seen: HashSet::new(), links: VecDeque::new() };
    let mut reals = Vec::new();
    for (index, root) in roots.iter().enumerate() {
        let readable = if root.path.is_dir() { root.path.read_dir().map(drop) } else { Ok(()) };
        match readable.and_then(|()| root.path.canonicalize()) {
            Ok(real) => reals.push((index, real)),
            Err(cause) => {
                walker.walk.lost.push((root.clone(), FolderError::new(&root.path, &cause)))
            }
        }
    }
    reals.sort_by_key(|(index, real)| {
        (std::cmp::Reverse(real.iter().count()), !roots[*index].is_scanned())
    });
    for (index, real) in &reals {
        walker.enter(*index, &roots[*index].path, real);
    }
    // Links come last, so that a file that is also there in its own right keeps its own path.
    while let Some((index, link)) = walker.links.pop_front() {
        let bounds = reals.iter().filter(|(root, _)| *root == index);
        walker.follow(index, &link, bounds.map(|(_, real)| &**real).next());
    }
    walker.walk.folders.sort();
    walker.walk
}

pub fn unreadable(path: &str, cause: &str) -> Reading {
    Reading::broken(source::unreadable(path, format!("this cannot be read: {cause}")))
}

struct Walker<'a> {
    roots: &'a [Root],
    walk: Walk,
    /// The real paths of the files and folders that were found.
    seen: HashSet<PathBuf>,
    links: VecDeque<(usize, PathBuf)>,
}

impl Walker<'_> {
    /// Walks the file or folder `start`, whose real path is `real`, and leaves its links for later.
    fn enter(&mut self, index: usize, start: &Path, real: &Path) {
        let root = &self.roots[index];
        let (left_out, builds) = mpsc::channel();
        let (base, is_in_agents) =
            (root.path.clone(), root.outer.iter().take(1).any(|it| is_agents_folder(it)));
        let mut entries = WalkBuilder::new(start);
        entries
            .standard_filters(false)
            .git_ignore(true)
            .ignore(true)
            .require_git(false)
            .add_custom_ignore_filename(".fleetbookignore")
            .sort_by_file_name(Ord::cmp)
            .filter_entry(move |entry| {
                let is_build = is_build_folder(entry, &base, is_in_agents);
                if is_build {
                    let _ = left_out.send(entry.path().to_owned());
                }
                !is_build && !is_hidden(entry)
            });
        let mut links = Vec::new();
        for entry in entries.build() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    if let (Some(path), Some(cause)) = (place_of(&error), error.io_error()) {
                        self.fail(index, path, &cause.kind().to_string());
                    }
                    continue;
                }
            };
            let below = entry.path().strip_prefix(start).unwrap_or(Path::new(""));
            let real = if entry.depth() == 0 { real.to_owned() } else { real.join(below) };
            let kind = if entry.depth() == 0 {
                real.metadata().ok().map(|it| it.file_type())
            } else {
                entry.file_type()
            };
            match kind {
                _ if self.seen.contains(&real) => continue,
                Some(kind) if kind.is_symlink() => links.push((index, entry.into_path())),
                Some(kind) if kind.is_dir() => {
                    let created = real.metadata().and_then(|metadata| metadata.created());
                    self.walk.folders.push((real.clone(), created.ok()));
                }
                // A project's source code is not worth a line each.
                Some(kind)
                    if kind.is_file() && (!root.is_scanned() || Files::reads(entry.path())) =>
                {
                    let place = root.place(entry.path());
                    self.walk.files.push(Found { root: index, place, file: entry.into_path() });
                }
                _ => continue,
            }
            self.seen.insert(real);
        }
        self.links.extend(links);
        builds.try_iter().for_each(|folder| self.skip(index, &folder, "a build folder"));
    }

    fn follow(&mut self, index: usize, link: &Path, bounds: Option<&Path>) {
        let is_scanned = self.roots[index].is_scanned();
        let real = match link.canonicalize() {
            Ok(real) => real,
            Err(_) if !Files::reads(link) || is_scanned => {
                return self.skip(index, link, "a link that leads nowhere, or to itself");
            }
            Err(_) => {
                return self.fail(index, link, "it is a link that leads nowhere, or to itself");
            }
        };
        let is_loop = link
            .parent()
            .and_then(|it| it.canonicalize().ok())
            .is_some_and(|it| it.starts_with(&real));
        if is_loop {
            self.fail(index, link, "it links to a folder above itself");
        } else if self.seen.contains(&real) {
            self.skip(index, link, "a link to something that is read under another path");
        } else if is_scanned && !bounds.is_some_and(|bounds| real.starts_with(bounds)) {
            self.skip(index, link, "a link out of the scanned folder; scan its target too");
        } else {
            self.enter(index, link, &real);
        }
    }

    fn skip(&mut self, index: usize, path: &Path, reason: &str) {
        self.walk.passed.push((self.roots[index].place(path).path, Reading::skipped(reason)));
    }

    fn fail(&mut self, index: usize, path: &Path, cause: &str) {
        let path = self.roots[index].place(path).path;
        self.walk.passed.push((path.clone(), unreadable(&path, cause)));
    }
}

fn is_named(entry: &DirEntry, names: &str) -> bool {
    names.split(' ').any(|name| entry.file_name() == name)
}

/// Editors' backups and locks are hidden too, or end in `~`.
fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name().as_encoded_bytes();
    (name.starts_with(b".") && !is_named(entry, TOOL_FOLDERS)) || name.ends_with(b"~")
}

fn is_build_folder(entry: &DirEntry, base: &Path, is_in_agents: bool) -> bool {
    let above =
        || entry.path().strip_prefix(base).into_iter().flatten().filter_map(|it| it.to_str());
    entry.file_type().is_some_and(|kind| !kind.is_file())
        && (is_named(entry, PACKAGE_FOLDERS)
            || (is_named(entry, BUILD_FOLDERS) && !is_in_agents && !above().any(is_agents_folder)))
}

fn place_of(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => place_of(err),
        _ => None,
    }
}
