//! A project's working tree: a git repository that missions read, and that takes an accepted diff.
//!
//! An error is a clause that says why not.

mod files;
mod git;
mod writing;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use fleetbook_model::mission::{Change, ProjectPath};
use git::git;

const MAX_FILES: usize = 500_000;

/// The files that git tracks or would track. What it ignores, such as `.env`, is not there for agents.
pub struct Tree {
    root: PathBuf,
    files: BTreeSet<ProjectPath>,
}

impl Tree {
    /// Below a repository's top, `git apply` would pass over a diff's files and report success.
    pub async fn open(root: PathBuf) -> Result<Self, String> {
        let asked = ["rev-parse", "--is-inside-work-tree", "--show-prefix"];
        if !root.join(".git").exists() || git(&root, &asked, "").await?.trim_ascii() != b"true" {
            return Err(format!("{} is not the top folder of a git repository", root.display()));
        }
        let listed =
            git(&root, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"], "")
                .await?;
        let paths = listed
            .split(|it| *it == 0)
            .filter_map(|it| ProjectPath::parse(str::from_utf8(it).ok()?).ok());
        let files: BTreeSet<_> = paths.filter(|it| !it.is_empty()).take(MAX_FILES + 1).collect();
        if files.len() > MAX_FILES {
            return Err(format!("it has more than the limit of {MAX_FILES} files"));
        }
        Ok(Self { root, files })
    }

    pub fn below<'a>(&'a self, folder: &'a ProjectPath) -> impl Iterator<Item = &'a ProjectPath> {
        self.files
            .range(folder..)
            .take_while(|it| it.starts_with(&**folder))
            .filter(|it| folder.holds(it))
    }

    /// A file's text, or `None` if one could be made there. `path` is in `sandbox`.
    pub async fn read(
        &self,
        sandbox: &ProjectPath,
        path: &ProjectPath,
    ) -> Result<Option<String>, String> {
        let is_entry =
            |folder: &&str| ProjectPath::parse(folder).is_ok_and(|it| self.files.contains(&it));
        if let Some(folder) = path.folders().find(is_entry) {
            return Err(format!(
                "is below `{folder}`, which is a file, a link or another repository"
            ));
        }
        let (root, sandbox, path, is_listed) =
            (self.root.clone(), sandbox.clone(), path.clone(), self.files.contains(path));
        blocking(move || files::read(&root, &sandbox, &path, is_listed)).await
    }

    pub async fn check(&self, diff: &str) -> Result<(), String> {
        apply(&self.root, diff, &["--check"]).await
    }

    /// The first of `changes` whose file is no longer as it was read.
    pub async fn stale(&self, changes: &[Change]) -> Option<ProjectPath> {
        for Change { path, before, .. } in changes {
            if self.read(&ProjectPath::default(), path).await.ok().as_ref() != Some(before) {
                return Some(path.clone());
            }
        }
        None
    }

    /// Nothing is written unless each file is as it was read. One that has its change already is
    /// left as it is, so this can be repeated.
    pub async fn apply(&self, changes: Vec<Change>) -> Result<(), String> {
        let root = self.root.clone();
        blocking(move || {
            let mut due = Vec::new();
            for change in changes.into_iter().filter(|it| it.before != it.after) {
                let path = &change.path;
                let found = files::read(&root, &ProjectPath::default(), path, true)
                    .map_err(|why| format!("`{path}` {why}"))?;
                if found == change.before {
                    due.push(change);
                } else if found != change.after {
                    return Err(format!("`{path}` has changed since the mission read it"));
                }
            }
            writing::write(&root, &due)
        })
        .await
    }
}

async fn apply(folder: &Path, diff: &str, flags: &[&str]) -> Result<(), String> {
    if !diff.is_empty() {
        git(folder, &[&["apply", "--whitespace=nowarn"], flags].concat(), diff).await?;
    }
    Ok(())
}

/// The files that an agent's `diff` changes.
pub async fn touched(diff: &str) -> Result<Vec<ProjectPath>, String> {
    let scratch = tempfile::tempdir().map_err(|it| it.to_string())?;
    let mut listed = Vec::new();
    // Of a renamed file, git lists only the name that it ends up with.
    for way in [&[][..], &["--reverse"]] {
        listed.extend(
            git(scratch.path(), &[&["apply", "--recount", "--numstat", "-z"], way].concat(), diff)
                .await?,
        );
    }
    let lines = str::from_utf8(&listed).map_err(|it| it.to_string())?.split_terminator('\0');
    let path = |line: &str| {
        let path = line.splitn(3, '\t').last().unwrap_or_default();
        ProjectPath::parse(path).map_err(|why| format!("the path `{path}` {why}"))
    };
    lines.map(path).collect::<Result<BTreeSet<_>, _>>().map(Vec::from_iter)
}

/// Sets what `diff` makes of each of `changes`, which are all the files that it touches. It is
/// applied to copies in a scratch folder. Models miscount lines, so git counts them again.
pub async fn apply_to(diff: &str, changes: Vec<Change>) -> Result<Vec<Change>, String> {
    let (scratch, changes) = blocking(move || Ok((files::copies(&changes)?, changes))).await?;
    apply(scratch.path(), diff, &["--recount"]).await?;
    let read = move |change: Change| {
        files::check_plain(scratch.path(), &change.path)?;
        let after = files::read(scratch.path(), &ProjectPath::default(), &change.path, true);
        Ok(Change { after: after.map_err(|why| format!("`{}` {why}", change.path))?, ..change })
    };
    blocking(move || changes.into_iter().map(read).collect()).await
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    tokio::task::spawn_blocking(work).await.map_err(|it| it.to_string())?
}
