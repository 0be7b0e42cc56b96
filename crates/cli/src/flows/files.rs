//! A flow's file on this machine.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    path::Path,
};

use anyhow::anyhow;

/// With the limit of a fleet folder's files.
pub fn read(file: &Path) -> anyhow::Result<String> {
    fleetbook_formats::file_text(file, 1)
        .map_err(|(_, why)| anyhow!("cannot read {}: {why}", file.display()))
}

pub fn write(file: &Path, contents: &str, replaces: bool) -> anyhow::Result<()> {
    let shown = file.display();
    let create = || {
        file.parent().into_iter().try_for_each(fs::create_dir_all)?;
        let mut file = if replaces { File::create(file) } else { File::create_new(file) }?;
        file.write_all(contents.as_bytes())
    };
    create().map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists if file.exists() => {
            anyhow!("{shown} exists already; pass --replace, or another --output FILE")
        }
        _ => anyhow!(error).context(format!("cannot write {shown}")),
    })
}
