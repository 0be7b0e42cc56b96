//! `fleetbook init`: a fleet folder to start from.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow};
use fleetbook_model::identity::Slug;
use fleetbook_outbound::project::Tree;
use rust_embed::Embed;

use crate::{new, output, text};

const SETTINGS_FILE: &str = "fleetbook.toml";
const SETTINGS: &str = include_str!("../assets/fleetbook.toml");

#[derive(Embed)]
#[folder = "assets/team"]
pub struct Team;

#[derive(clap::Args)]
pub struct Arguments {
    /// The fleet folder
    #[arg(default_value = "fleet")]
    dir: PathBuf,

    /// Also write a team that runs missions: its fiches, avatars and skills
    #[arg(long)]
    team: bool,

    /// A git repository that missions may work in
    #[arg(long, value_name = "DIR", requires = "team")]
    project: Option<PathBuf>,
}

#[derive(Clone)]
struct Project {
    name: String,
    path: String,
}

pub async fn run(Arguments { dir, team, project }: Arguments) -> anyhow::Result<()> {
    let project = match project {
        Some(folder) => Some(Project::at(&folder).await?),
        None => None,
    };
    let table = text::optional(project.as_ref().map(|it| format!("\n{}", it.table())));
    let mut files = vec![(SETTINGS_FILE.to_owned(), format!("{SETTINGS}{table}").into_bytes())];
    files.extend(files_of::<Team>().filter(|_| team));
    let mut written = 0;
    for (name, contents) in files {
        let path = dir.join(name);
        match new::create(&path, &contents) {
            Ok(()) => written += 1,
            // A file in the place of a folder is the same kind of error.
            Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_file() => {
                output::note(&format!("Left {} alone, since it exists.", path.display()));
            }
            Err(error) => return Err(error).context(format!("cannot write {}", path.display())),
        }
    }
    let done = format!("Wrote {} in {}.", text::counted(written, "file"), dir.display());
    let next = match team {
        true => first_mission(&dir, project),
        false => format!(
            "Add an agent with `fleetbook new card ID -o {}/ID.yaml`, or a team with --team. Then:\n  fleetbook serve {0}",
            text::shell_word(&dir.to_string_lossy())
        ),
    };
    output::print(&text::block(&format!("{done}\n\n{next}")))
}

/// Each embedded file's path and contents.
pub fn files_of<Folder: Embed>() -> impl Iterator<Item = (String, Vec<u8>)> {
    Folder::iter().filter_map(|name| Some((name.to_string(), Folder::get(&name)?.data.into())))
}

/// What is still to be done, by the settings as they are on disk.
fn first_mission(dir: &Path, project: Option<Project>) -> String {
    let file = dir.join(SETTINGS_FILE);
    let settings: toml::Table =
        fs::read_to_string(&file).ok().and_then(|it| it.parse().ok()).unwrap_or_default();
    let listed = settings.get("projects").and_then(toml::Value::as_table).into_iter().flatten();
    let is_meant = |table: &toml::Value| {
        let path = table.get("path").and_then(|it| dir.join(it.as_str()?).canonicalize().ok());
        project.as_ref().is_none_or(|it| path.is_some_and(|path| path == Path::new(&it.path)))
    };
    let (mut steps, mut listed) = (Vec::new(), listed.filter(|(_, table)| is_meant(table)));
    let name = listed.next().map(|(name, _)| name.clone()).unwrap_or_else(|| {
        let example = || Project { name: "NAME".into(), path: "/path/to/repository".into() };
        let project = project.as_ref().map_or_else(example, Project::clone);
        let table = project.table();
        steps.push(format!(
            "Let missions work in a git repository, by adding to {}:\n{table}",
            file.display()
        ));
        project.name
    });
    let serve = format!("fleetbook serve {}", text::shell_word(&dir.to_string_lossy()));
    steps.push(match settings.contains_key("models") {
        true => format!("Start the server:\n{serve}"),
        false => format!(
            "Start the server with an OpenAI-compatible model that can call tools, such as Ollama's:\n\
             {serve} --model-url http://127.0.0.1:11434/v1 --model llama3.2"
        ),
    });
    steps.push(format!(
        "In another terminal, give the team an objective:\n\
         fleetbook mission run \"Say in the README how to run the tests\" --project {}",
        text::shell_word(&name)
    ));
    let numbered = steps
        .iter()
        .zip(1..)
        .map(|(step, number)| format!("{number}. {}\n", step.trim_end().replace('\n', "\n     ")));
    numbered.collect()
}

impl Project {
    async fn at(folder: &Path) -> anyhow::Result<Self> {
        let unusable = || {
            format!(
                "cannot use {} as a project, which is the top folder of a git repository",
                folder.display()
            )
        };
        let root = folder.canonicalize().with_context(unusable)?;
        Tree::open(root.clone()).await.map_err(|why| anyhow!(why)).with_context(unusable)?;
        let path = root.to_str().context("its path is not UTF-8").with_context(unusable)?;
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self { name: Slug::choose(&(*name).into(), |_| false).to_string(), path: path.into() })
    }

    fn table(&self) -> String {
        format!("[projects.{}]\npath = {}\n", self.name, toml::Value::from(&*self.path))
    }
}
