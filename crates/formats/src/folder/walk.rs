//! Finds the files under the roots.
//!
//! Each file is found once, however many links or roots lead to it. It belongs to the nearest
//! root, so a scanned folder inside the fleet folder still only describes.

use std::{
    collections::{HashSet, VecDeque},
    ffi::OsStr,
    fs::FileType,
    io,
    path::{Path, PathBuf},
    rc::Rc,
    time::SystemTime,
};

use fleetbook_model::declaration::FilePlace;

use super::{
    Files, FolderError, Root,
    rules::{self, Rules},
};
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

/// Something that the walk has yet to look at.
struct Entry {
    path: PathBuf,
    real: PathBuf,
    kind: FileType,
    /// Those of the folder that it is in.
    rules: Rc<Rules>,
}

impl Walker<'_> {
    /// Walks the file or folder `start`, whose real path is `real`, and leaves its links for later.
    fn enter(&mut self, index: usize, start: &Path, real: &Path) {
        let root = &self.roots[index];
        let mut pending = match real.metadata() {
            Ok(metadata) => {
                let (path, real) = (start.to_owned(), real.to_owned());
                vec![Entry { path, real, kind: metadata.file_type(), rules: Rc::default() }]
            }
            Err(cause) => return self.fail(index, start, &cause.kind().to_string()),
        };
        while let Some(entry) = pending.pop() {
            match entry.kind {
                _ if self.seen.contains(&entry.real) => continue,
                kind if kind.is_symlink() => self.links.push_back((index, entry.path)),
                kind if kind.is_dir() => {
                    let created = entry.real.metadata().and_then(|metadata| metadata.created());
                    self.walk.folders.push((entry.real.clone(), created.ok()));
                    match self.list(index, &entry) {
                        Ok(entries) => pending.extend(entries.into_iter().rev()),
                        Err(cause) => self.fail(index, &entry.path, &cause.kind().to_string()),
                    }
                }
                // A project's source code is not worth a line each.
                _ if root.is_scanned() && !Files::reads(&entry.path) => continue,
                kind if kind.is_file() => {
                    let place = root.place(&entry.path);
                    self.walk.files.push(Found { root: index, place, file: entry.path });
                }
                _ => self.skip(index, &entry.path, "not a regular file"),
            }
            self.seen.insert(entry.real);
        }
    }

    /// What is worth a look in `folder`, in order of name.
    fn list(&mut self, index: usize, folder: &Entry) -> io::Result<Vec<Entry>> {
        let mut names = Vec::new();
        for entry in folder.path.read_dir()? {
            let entry = entry?;
            // It fails for something that has just been removed.
            names.extend(entry.file_type().map(|kind| (entry.file_name(), kind)));
        }
        names.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        let mut rules = Rc::clone(&folder.rules);
        for (rank, name) in rules::FILE_NAMES.into_iter().enumerate() {
            if names.iter().any(|(own, _)| own == name) {
                let file = folder.path.join(name);
                if let Err(cause) = Rc::make_mut(&mut rules).add(rank, &file) {
                    self.skip(index, &file, &format!("an ignore file with no effect: {cause}"));
                }
            }
        }
        let mut entries = Vec::new();
        for (name, kind) in names {
            let path = folder.path.join(&name);
            if is_hidden(&name) || rules.ignores(&path, kind.is_dir()) {
                continue;
            }
            if !kind.is_file() && is_build_folder(&name, &folder.path, &self.roots[index]) {
                self.skip(index, &path, "a build folder");
            } else {
                let real = folder.real.join(name);
                entries.push(Entry { path, real, kind, rules: Rc::clone(&rules) });
            }
        }
        Ok(entries)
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

fn is_among(name: &OsStr, names: &str) -> bool {
    names.split(' ').any(|one| name == one)
}

/// Editors' backups and locks are hidden too, or end in `~`.
fn is_hidden(name: &OsStr) -> bool {
    let bytes = name.as_encoded_bytes();
    (bytes.starts_with(b".") && !is_among(name, TOOL_FOLDERS)) || bytes.ends_with(b"~")
}

fn is_build_folder(name: &OsStr, parent: &Path, root: &Root) -> bool {
    let below_root =
        parent.strip_prefix(&root.path).into_iter().flatten().filter_map(OsStr::to_str);
    let mut above = below_root.chain(root.outer.first().map(String::as_str));
    is_among(name, PACKAGE_FOLDERS)
        || (is_among(name, BUILD_FOLDERS) && !above.any(is_agents_folder))
}
