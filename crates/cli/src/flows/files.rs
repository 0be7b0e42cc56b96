//! A flow's file on this machine.

use std::{
    fs::{self, File},
    io::{ErrorKind, Read, Write},
    path::Path,
};

use anyhow::{Context, anyhow, ensure};

/// As in a fleet folder.
const MAX_BYTES: usize = 1 << 20;

/// UTF-8, or UTF-16 with a byte order mark. Its lines then end in `\n` alone.
pub fn read(file: &Path) -> anyhow::Result<String> {
    let (shown, mut bytes) = (file.display(), Vec::new());
    File::open(file)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {shown}"))?;
    ensure!(bytes.len() <= MAX_BYTES, "{shown} is larger than the limit of 1 MiB");
    let wide = |unit: fn([u8; 2]) -> u16| {
        let (pairs, rest) = bytes.as_chunks();
        let units: Vec<_> = pairs.iter().copied().map(unit).collect();
        String::from_utf16(&units).ok().filter(|_| rest.is_empty())
    };
    let text = match bytes[..] {
        [0xff, 0xfe, ..] => wide(u16::from_le_bytes),
        [0xfe, 0xff, ..] => wide(u16::from_be_bytes),
        _ => String::from_utf8(bytes).ok(),
    };
    let text = text.with_context(|| format!("{shown} is not UTF-8 text; save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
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
