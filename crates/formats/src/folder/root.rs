//! A folder or file that the operator names.

use std::{
    io,
    path::{self, Path, PathBuf},
};

use fleetbook_model::declaration::FilePlace;

#[derive(Debug, Clone, PartialEq)]
pub struct Root {
    pub path: PathBuf,
    /// What stands before the names of its files when they are shown.
    pub(super) prefix: String,
    is_scanned: bool,
    /// The names of the folder and of the one above it.
    pub(super) outer: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("cannot read {}: {cause}", path.display())]
pub struct FolderError {
    path: PathBuf,
    cause: io::ErrorKind,
}

impl FolderError {
    pub(super) fn new(path: &Path, cause: &io::Error) -> Self {
        Self { path: path.to_owned(), cause: cause.kind() }
    }
}

impl Root {
    /// A server's fleet folder. Its files are named relative to it, so that it can be moved.
    pub fn fleet(folder: &Path) -> Result<Self, FolderError> {
        Ok(Self { prefix: String::new(), ..Self::named(&absolute(folder)?)? })
    }

    /// A folder that a server scans. Its files are named by their absolute paths.
    pub fn scan(folder: &Path) -> Result<Self, FolderError> {
        Ok(Self::named(&absolute(folder)?)?.scanned())
    }

    /// A file or folder of the operator's own. Its files are named by the path that leads to them.
    pub fn named(path: &Path) -> Result<Self, FolderError> {
        let real = path.canonicalize().map_err(|cause| FolderError::new(path, &cause))?;
        let (folder, real) = match real.is_dir() {
            true => (path, &*real),
            false => (path.parent().unwrap_or(path), real.parent().unwrap_or(&real)),
        };
        let mut prefix = folder.to_string_lossy().into_owned();
        if !prefix.is_empty() && !prefix.ends_with('/') {
            prefix.push('/');
        }
        let outer = real.iter().rev().take(2).map(|name| name.to_string_lossy().into_owned());
        Ok(Self { path: path.to_owned(), prefix, is_scanned: false, outer: outer.collect() })
    }

    /// This root, as one that only describes agents.
    pub fn scanned(self) -> Self {
        Self { is_scanned: true, ..self }
    }

    pub fn is_scanned(&self) -> bool {
        self.is_scanned
    }

    /// The place of `file`, which is at or below this root.
    pub(super) fn place(&self, file: &Path) -> FilePlace {
        let below = file.strip_prefix(&self.path).ok().filter(|it| !it.as_os_str().is_empty());
        let name = below.map_or(file.file_name().unwrap_or_default(), Path::as_os_str);
        FilePlace {
            path: format!("{}{}", self.prefix, name.to_string_lossy()),
            root_length: self.prefix.len(),
            is_scanned: self.is_scanned,
        }
    }
}

/// Links in it are left as they are, since a deployment may point one at each new release.
fn absolute(folder: &Path) -> Result<PathBuf, FolderError> {
    let has_parent_step = folder.components().any(|step| step == path::Component::ParentDir);
    let resolve = |_| if has_parent_step { folder.canonicalize() } else { path::absolute(folder) };
    folder.read_dir().and_then(resolve).map_err(|cause| FolderError::new(folder, &cause))
}
