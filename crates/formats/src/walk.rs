//! Finds the files in a folder and reads their text.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use fleetbook_model::declaration::FileProblem;
use ignore::{DirEntry, WalkBuilder};

use crate::source;

const MAX_FILE_BYTES: u64 = 1024 * 1024;

/// Folders of other people's files, at any depth.
const BUILD_FOLDERS: &[&str] = &["node_modules", "target"];

#[derive(Debug, Clone, thiserror::Error)]
#[error("cannot read {}: {cause}", path.display())]
pub struct FolderError {
    path: PathBuf,
    cause: String,
}

impl FolderError {
    fn new(path: &Path, cause: &io::Error) -> Self {
        Self { path: path.to_owned(), cause: cause.kind().to_string() }
    }

    pub fn problem(&self) -> FileProblem {
        source::unreadable(".", self.to_string())
    }
}

/// The absolute form of `path`, which must be a folder that can be read.
pub fn fleet_folder(path: &Path) -> Result<PathBuf, FolderError> {
    path.read_dir()
        .and_then(|_| std::path::absolute(path))
        .map_err(|cause| FolderError::new(path, &cause))
}

/// A file below the root, or a place that could not be looked into.
pub struct Found {
    /// Relative to the root, with `/` between its parts. Empty if the root is itself the file.
    pub path: String,
    pub file: Result<PathBuf, String>,
}

/// The files under `root`, in a fixed order. Hidden files and build folders are left out.
pub fn files(root: &Path) -> Result<Vec<Found>, FolderError> {
    let readable =
        if root.is_dir() { root.read_dir().map(drop) } else { root.metadata().map(drop) };
    readable.map_err(|cause| FolderError::new(root, &cause))?;
    let relative = |path: &Path| {
        let parts =
            path.strip_prefix(root).unwrap_or(path).iter().map(|part| part.to_string_lossy());
        parts.collect::<Vec<_>>().join("/")
    };
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(false)
        .follow_links(true)
        .filter_entry(is_wanted)
        .sort_by_file_name(Ord::cmp);
    let found = walk.build().filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
            Some(Found { path: relative(entry.path()), file: Ok(entry.into_path()) })
        }
        Ok(_) => None,
        Err(error) => {
            let path = place_of(&error).filter(|path| !is_hidden(path))?;
            let cause = error
                .io_error()
                .map_or("it links to a folder above itself".into(), |io| io.kind().to_string());
            Some(Found { path: relative(path), file: Err(format!("cannot be read: {cause}")) })
        }
    });
    Ok(found.collect())
}

fn is_wanted(entry: &DirEntry) -> bool {
    let is_build = entry.file_name().to_str().is_some_and(|name| BUILD_FOLDERS.contains(&name));
    entry.depth() == 0 || !(is_build || is_hidden(entry.path()))
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn place_of(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } | ignore::Error::Loop { child: path, .. } => {
            Some(path)
        }
        ignore::Error::WithDepth { err, .. } => place_of(err),
        _ => None,
    }
}

/// A file's text: UTF-8, or UTF-16 with a byte order mark.
pub fn text(file: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error: io::Error| format!("cannot be read: {}", error.kind()))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err("is larger than the limit of 1 MiB".to_owned());
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err("is not UTF-8 text; save it as UTF-8".to_owned()),
    }
}
