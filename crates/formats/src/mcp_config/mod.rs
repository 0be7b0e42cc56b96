//! The lists of MCP servers that desktop clients keep, as tables for `fleetbook.toml`.

mod entry;
mod plan;
pub(crate) mod secrets;
mod variables;

use std::path::{self, Path, PathBuf};

use entry::Entry;
use fleetbook_model::input::{self, Field};

use crate::{
    document::Page,
    source::{self, Source},
    syntax::json,
};

pub use plan::{Fate, Fleet, Line, NewCredential, Plan};
pub use variables::Lookup;

/// Claude Code keeps much else in the same file.
const MAX_FILE_MIB: usize = 256;

/// The servers in one client's file, in its order.
pub struct ClientConfig(Vec<Entry>);

impl ClientConfig {
    /// The error names the line, and repeats no value from it.
    pub fn read(file: &Path) -> Result<Self, String> {
        let path = file.display().to_string();
        let text = source::text(file, MAX_FILE_MIB)
            .map_err(|(_, cause)| format!("cannot read {path}: {cause}"))?;
        let source = Source { path: path.clone(), text };

        let parsed = json::parse(&source).map_err(|fault| source.error(fault).brief())?;
        let (value, page) =
            (parsed.document.value, Page { source, outline: parsed.document.outline });
        let (entries, issues) = input::read(&value, |root| entries(root, project(file)));
        match (issues.first(), entries.flatten()) {
            (Some(issue), _) => Err(page.problem(issue).brief()),
            (None, Some(entries)) => Ok(Self(entries)),
            (None, None) => Err(format!("{path} has neither `mcpServers` nor `servers`")),
        }
    }
}

/// `None` if the file has no list at all.
fn entries(root: &Field, project: Option<PathBuf>) -> Option<Vec<Entry>> {
    let list = |field: &Field, project: Option<&Path>| {
        field.value().filter(|it| !it.is_null())?;
        Some(field.members(|name, entry| Entry::read(name, entry, project)))
    };
    let project = project.as_deref();
    let mut lists = vec![
        list(&root.get("mcpServers"), project),
        list(&root.get("servers"), project),
        list(&root.get("mcp").get("servers"), project),
    ];
    let projects = root.get("projects");
    if projects.value().is_some_and(|it| it.is_object()) {
        lists.extend(projects.members(|path, it| list(&it.get("mcpServers"), Some(path.as_ref()))));
    }
    lists.into_iter().flatten().reduce(|mut all, more| {
        all.extend(more);
        all
    })
}

/// The folder in which a client starts this file's programs, if the file belongs to a project.
fn project(file: &Path) -> Option<PathBuf> {
    let file = path::absolute(file).ok()?;
    let folder = file.parent()?;
    if folder.ends_with(".vscode") || folder.ends_with(".cursor") {
        return folder.parent().map(Path::to_owned);
    }
    file.ends_with(".mcp.json").then(|| folder.to_owned())
}
