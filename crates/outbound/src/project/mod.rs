//! A project's working tree: a git repository that missions read, and that takes an accepted diff.
//!
//! An error is a clause that says why not.

mod files;
mod git;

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
        let (root, sandbox, path, is_listed) =
            (self.root.clone(), sandbox.clone(), path.clone(), self.files.contains(path));
        blocking(move || files::read(&root, &sandbox, &path, is_listed)).await
    }

    pub async fn check(&self, diff: &str) -> Result<(), String> {
        apply(&self.root, diff, &["--check"]).await
    }

    /// All or nothing. A diff that is already in the tree is left as it is, so this can be repeated.
    pub async fn apply(&self, diff: &str) -> Result<(), String> {
        match self.check(diff).await {
            Ok(()) => apply(&self.root, diff, &[]).await,
            Err(why) => apply(&self.root, diff, &["--check", "--reverse"]).await.map_err(|_| why),
        }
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
    let listed = git(scratch.path(), &["apply", "--recount", "--numstat", "-z"], diff).await?;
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
