//! The ignore files in force in a folder.
//!
//! They are read as every other file is. The `ignore` crate's own walker opens whatever has the
//! name, and would wait on a pipe, or fill the memory from a link to a device.

use std::{path::Path, rc::Rc};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Each overrules those after it, whatever folders they are in.
pub const FILE_NAMES: [&str; 3] = [".fleetbookignore", ".ignore", ".gitignore"];

/// For each file name, the files from the outermost folder in.
#[derive(Default, Clone)]
pub struct Rules([Vec<Rc<Gitignore>>; FILE_NAMES.len()]);

impl Rules {
    /// Adds the ignore file `file`, whose name is `FILE_NAMES[rank]`. The error says why not.
    pub fn add(&mut self, rank: usize, file: &Path) -> Result<(), String> {
        if !file.is_file() {
            return Err("it is not a regular file".to_owned());
        }
        // Git takes any bytes, so a comment in another encoding must not undo the rules.
        let text = super::text(file).or_else(|(start, cause)| start.ok_or(cause))?;
        let mut builder = GitignoreBuilder::new(file.parent().unwrap_or(file));
        for line in text.lines() {
            // Git passes over a malformed pattern too.
            let _ = builder.add_line(None, line);
        }
        self.0[rank].push(Rc::new(builder.build().map_err(|error| error.to_string())?));
        Ok(())
    }

    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let files = self.0.iter().flat_map(|files| files.iter().rev());
        let first = files.map(|file| file.matched(path, is_folder)).find(|it| !it.is_none());
        first.is_some_and(|matched| matched.is_ignore())
    }
}
