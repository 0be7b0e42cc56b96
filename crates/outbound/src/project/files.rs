//! Reads files through a handle to the sandbox, past which the kernel resolves no path.

use std::{
    io::{self, ErrorKind, Read},
    path::Path,
};

use cap_std::{
    ambient_authority,
    fs::{Dir, PermissionsExt},
};
use fleetbook_model::mission::{Change, ProjectPath};
use tempfile::TempDir;

/// No link is followed, even one that stays inside, since it could lead to a file that is not listed.
pub fn read(
    root: &Path,
    sandbox: &ProjectPath,
    path: &ProjectPath,
    is_listed: bool,
) -> Result<Option<String>, String> {
    let root = Dir::open_ambient_dir(root, ambient_authority()).map_err(unreadable)?;
    for step in path.folders().chain([&**path]) {
        let kind = match root.symlink_metadata(if step.is_empty() { "." } else { step }) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            found => found.map_err(unreadable)?.file_type(),
        };
        if kind.is_symlink() {
            return Err("is a symbolic link, or behind one, and none is followed".to_owned());
        } else if step.len() == path.len() && !(kind.is_file() && is_listed) {
            return Err("is no file that git tracks or would track".to_owned());
        }
    }
    let file = match sandbox.leads_to(path).filter(|rest| !rest.is_empty() && !sandbox.is_empty()) {
        Some(rest) => root.open_dir(&**sandbox).and_then(|sandbox| sandbox.open(rest)),
        None => root.open(&**path),
    };
    let mut bytes = Vec::new();
    file.and_then(|it| it.take(Change::MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    if bytes.len() > Change::MAX_BYTES {
        return Err("is larger than the limit of 1 MiB".to_owned());
    }
    String::from_utf8(bytes)
        .ok()
        .filter(|it| !it.contains('\0'))
        .map(Some)
        .ok_or("is not UTF-8 text".to_owned())
}

pub fn copies(changes: &[Change]) -> Result<TempDir, String> {
    let write = || {
        let scratch = tempfile::tempdir()?;
        let folder = Dir::open_ambient_dir(scratch.path(), ambient_authority())?;
        for (path, text) in changes.iter().filter_map(|it| Some((&it.path, it.after.as_ref()?))) {
            path.rsplit_once('/').map_or(Ok(()), |(above, _)| folder.create_dir_all(above))?;
            folder.write(&**path, text)?;
        }
        Ok(scratch)
    };
    write().map_err(|error: io::Error| format!("its files cannot be copied: {error}"))
}

/// A change is only text, so a mode would be lost.
pub fn check_plain(root: &Path, path: &ProjectPath) -> Result<(), String> {
    let found = Dir::open_ambient_dir(root, ambient_authority())
        .and_then(|it| it.symlink_metadata(&**path));
    match found.is_ok_and(|it| it.permissions().mode() & 0o111 != 0) {
        true => Err(format!("it makes `{path}` a link or a program, which a mission cannot do")),
        false => Ok(()),
    }
}

fn unreadable(error: io::Error) -> String {
    format!("cannot be read: {}", error.kind())
}
