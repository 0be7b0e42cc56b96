//! A Lithos data folder: where its databases are, and the notes in it.

mod note;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use fleetbook_model::notes::Note;
use ignore::WalkBuilder;
use rayon::prelude::*;

const DATABASE: &str = "coordination.db";
const PRIVATE_FOLDER: &str = ".lithos";

/// The parts that are there.
#[derive(Debug)]
pub struct Layout {
    pub coordination: PathBuf,
    pub edges: Option<PathBuf>,
    pub knowledge: Option<PathBuf>,
}

/// Every fault, so that all can be mended at once.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.join(" | "))]
pub struct LithosError(Vec<String>);

impl Layout {
    /// `path` is a data folder, or a database, which then comes alone.
    pub fn find(path: &Path) -> Result<Self, LithosError> {
        let shown = path.display();
        let fault = |cause: String| LithosError(vec![cause]);
        if !path.metadata().map_err(|cause| fault(format!("{shown}: {cause}")))?.is_dir() {
            return Ok(Self { coordination: path.to_owned(), edges: None, knowledge: None });
        }
        // One that cannot be looked at is read all the same, which says why.
        let present = |part: PathBuf| part.try_exists().unwrap_or(true).then_some(part);
        let private = path.join(PRIVATE_FOLDER);
        // The first releases kept the database at the top.
        let coordination = present(private.join(DATABASE)).or_else(|| present(path.join(DATABASE)));
        let missing = || fault(format!("{shown} has no {PRIVATE_FOLDER}/{DATABASE}"));
        Ok(Self {
            coordination: coordination.ok_or_else(missing)?,
            edges: present(private.join("edges.db")),
            knowledge: present(path.join("knowledge")),
        })
    }
}

/// The notes at any depth in `folder`. What was mended or left out is added to `warnings`.
pub fn notes(folder: &Path, warnings: &mut Vec<String>) -> Result<Vec<Note>, LithosError> {
    let paths = paths(folder, warnings)?;
    let readings: Vec<_> = paths.par_iter().map(|path| note::read(folder, path)).collect();
    let (mut notes, mut ids, mut faults) = (Vec::new(), HashSet::new(), Vec::new());
    for (path, reading) in paths.iter().zip(readings) {
        // Editors keep their litter in hidden files, but Lithos serves any file that has an id.
        let is_hidden = path.split('/').any(|part| part.starts_with('.'));
        let (mut note, slips) = match reading {
            Ok((note, _)) if is_hidden && note.id == Note::id_at(path) => continue,
            Ok(reading) => reading,
            Err(fault) if is_hidden => {
                warnings.push(format!("{fault}; this hidden file is left out"));
                continue;
            }
            Err(fault) => {
                faults.push(fault);
                continue;
            }
        };
        warnings.extend(slips);
        if !ids.insert(note.id.clone()) {
            note.id = Note::id_at(path);
            let file = folder.join(path);
            let shown = file.display();
            warnings.push(format!("{shown}: another note has its id, so it gets {}", note.id));
        }
        notes.push(note);
    }
    if faults.is_empty() { Ok(notes) } else { Err(LithosError(faults)) }
}

/// Shortest first: a copy of a file has the longer name, and the original should keep their id.
fn paths(folder: &Path, warnings: &mut Vec<String>) -> Result<Vec<String>, LithosError> {
    let mut paths = Vec::new();
    for entry in WalkBuilder::new(folder).standard_filters(false).build() {
        let entry = entry.map_err(|cause| LithosError(vec![cause.to_string()]))?;
        let file = entry.path();
        let is_note = file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md"));
        if entry.depth() > 0 && entry.path_is_symlink() && (is_note || file.is_dir()) {
            warnings.push(format!("{}: a link is not followed", file.display()));
        } else if is_note && file.is_file() {
            let parts = file.strip_prefix(folder).unwrap_or(file).iter();
            paths.push(parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"));
        }
    }
    paths.sort_by(|left, right| (left.len(), left).cmp(&(right.len(), right)));
    Ok(paths)
}
