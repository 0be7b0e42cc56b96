//! Puts accepted changes in the tree.
//!
//! `git apply` will not do: it removes each file before it writes any, so a failed write loses the
//! rest, and it moves a hunk to other lines that look the same.

use std::{
    io::{self, ErrorKind, Write},
    path::Path,
};

use cap_std::{
    ambient_authority,
    fs::{Dir, OpenOptions},
};
use fleetbook_model::mission::{Change, ProjectPath};

/// All that is new is written beside its place first, so until the renames nothing has changed.
/// If they are cut off, each file is whole, as it was or as it is to be.
pub fn write(root: &Path, changes: &[Change]) -> Result<(), String> {
    let root = Dir::open_ambient_dir(root, ambient_authority()).map_err(|it| it.to_string())?;
    let (mut folders, mut staged) = (Vec::new(), Vec::new());
    let written = each(changes, |change| stage(&root, change, &mut folders, &mut staged));
    let mut names = staged.iter();
    let done = written.and_then(|()| {
        each(changes, |Change { path, after, .. }| match names.next().filter(|_| after.is_some()) {
            Some(name) => root.rename(name, &root, &**path),
            None => root.remove_file(&**path),
        })
    });
    staged.iter().for_each(|it| _ = root.remove_file(it));
    // Only an empty folder goes: one that was made in vain, or whose last file has been deleted.
    let deleted = changes.iter().filter(|it| it.after.is_none()).flat_map(|it| it.path.folders());
    deleted.chain(folders).rev().for_each(|it| _ = root.remove_dir(it));
    done
}

fn each<'a>(
    changes: &'a [Change],
    mut work: impl FnMut(&'a Change) -> io::Result<()>,
) -> Result<(), String> {
    changes.iter().try_for_each(|it| {
        work(it).map_err(|error| format!("`{}` cannot be written: {error}", it.path))
    })
}

/// A file that is to be deleted gets an empty one, which shows that its folder can be written to.
fn stage<'a>(
    root: &Dir,
    change: &'a Change,
    folders: &mut Vec<&'a str>,
    staged: &mut Vec<String>,
) -> io::Result<()> {
    let Change { path, after, .. } = change;
    for folder in path.folders() {
        match root.create_dir(folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => folders.push(made.map(|()| folder)?),
        }
    }
    let name = beside(path, staged.len());
    let mut file = root.open_with(&name, OpenOptions::new().write(true).create_new(true))?;
    staged.push(name);
    if change.before.is_some() {
        file.set_permissions(root.symlink_metadata(&**path)?.permissions())?;
    }
    file.write_all(after.as_deref().unwrap_or_default().as_bytes())?;
    file.sync_all()
}

fn beside(path: &ProjectPath, place: usize) -> String {
    format!(
        "{}/.fleetbook-{}-{place}.tmp",
        path.folders().last().unwrap_or("."),
        std::process::id()
    )
}
