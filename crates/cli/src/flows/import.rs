//! `fleetbook flow import`: a file becomes a flow on the server, or a file of ours.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use fleetbook_formats::{Imported, chronos, flow_file, import_flow};
use fleetbook_model::flow::{Blocks, FlowProblem, FlowView};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{files, views};
use crate::{
    output::{self, print_line},
    session::{Plain, Session},
    text,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A Chronos or Flowise export, or a flow in our YAML or JSON
    file: PathBuf,

    /// The flow's name, from which a new one gets its slug [default: its own, or the file's]
    #[arg(long)]
    name: Option<String>,

    /// The tool, server, URL or agent that stands for what an export names; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    map: Vec<(String, String)>,

    /// Replace this flow's draft, and create no other
    #[arg(long, value_name = "FLOW")]
    into: Option<String>,

    /// Save it, and do not publish it
    #[arg(long)]
    draft: bool,

    /// Only write it to this new .yaml file, which needs no server
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["into", "draft"])]
    #[arg(value_parser = yaml_file)]
    output: Option<PathBuf>,

    /// Let --output replace a file
    #[arg(long, requires = "output")]
    replace: bool,

    #[command(flatten)]
    options: Plain,
}

/// What the file says, and what the person adds to it.
struct Given {
    file: PathBuf,
    text: String,
    name: Option<String>,
    map: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Reading {
    flow: Value,
    problems: Vec<FlowProblem>,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { file, name, map, into, draft, output, replace, options } = arguments;
    let given = Given { text: files::read(&file)?, file, name, map: map.into_iter().collect() };
    let is_export = || serde_json::from_str(&given.text).is_ok_and(|it| chronos::is_flow(&it));
    if !given.map.is_empty() && !is_export() {
        output::note("warning: --map has no effect, since this is no Chronos or Flowise export");
    }
    match output {
        Some(path) => write(&given, &path, replace, options.is_json()),
        None => save(&given, &options.open()?, into, !draft).await,
    }
}

fn write(given: &Given, path: &Path, replaces: bool, is_json: bool) -> anyhow::Result<()> {
    let Imported { flow, problems } = import_flow(&given.text, Some(&given.name()), &given.map)
        .with_context(|| given.file.display().to_string())?;
    let Reading { flow, problems } = given.finish(Reading { flow, problems }, is_json)?;
    let shown = path.display().to_string();
    files::write(path, &flow_file(&flow), replaces)?;
    match is_json {
        true => output::print_json(&json!({ "path": shown, "flow": flow, "problems": problems }))?,
        false => print_line(&format!("Wrote {shown}"))?,
    }
    check_whole(&problems, &format!("{shown} is written, but cannot run"), "--replace")
}

async fn save(
    given: &Given,
    session: &Session,
    into: Option<String>,
    publishes: bool,
) -> anyhow::Result<()> {
    let client = &session.client;
    let held: Option<FlowView> = match into {
        Some(flow) => Some(client.get(&["flows", &flow])?.reply().await?),
        None => None,
    };
    let kept = held.as_ref().filter(|_| given.name.is_none()).map(|it| it.summary.name.clone());
    let body = json!({ "text": given.text, "name": kept.unwrap_or_else(|| given.name()), "map": given.map });
    let reading = client.post(&["flow-import"])?.body(&body).reply().await;
    let reading = reading.with_context(|| given.file.display().to_string())?;
    let Reading { flow, problems } = given.finish(reading, session.is_json())?;
    if problems.iter().any(|it| it.blocks == Some(Blocks::Save)) {
        session.print(json!({ "flow": flow, "problems": problems }), |_: Value| Ok(()))?;
        bail!(
            "nothing is saved; mend the errors, in the file that --output FILE.yaml writes if need be"
        );
    }

    let publish = publishes && problems.iter().all(|it| it.blocks.is_none());
    let request = match &held {
        Some(it) => client.request(Method::PUT, &["flows", &it.summary.id.to_string()])?,
        None => client.post(&["flows"])?,
    };
    let body = json!({ "flow": flow, "base": held.map(|it| it.digest), "publish": publish });
    let saved: FlowView = request.body(&body).reply().await?;
    let (summary, url) = (saved.summary.clone(), client.target()?.url);
    let slug = &summary.slug;
    // The conversion knows of gaps that the saved flow no longer shows.
    let reply = json!(FlowView { problems: problems.clone(), ..saved });
    session.print(reply, |_: Value| print_line(&format!("{slug}  {url}{}", summary.canvas)))?;
    let fate = format!("`{slug}` is saved as a draft, and is not published");
    check_whole(&problems, &fate, &format!("--into {slug}"))?;
    output::note(&match publish {
        true => views::in_force(&summary),
        false => format!("It is a draft until `fleetbook flow publish {slug}`."),
    });
    Ok(())
}

impl Given {
    /// For a flow that has none of its own.
    fn name(&self) -> String {
        let stem = || text::optional(self.file.file_stem().map(|stem| stem.display()));
        self.name.clone().unwrap_or_else(stem)
    }

    /// Tells of the problems, and lets `--name` win over the flow's own.
    fn finish(&self, mut reading: Reading, is_json: bool) -> anyhow::Result<Reading> {
        let has_steps = reading.flow["steps"].as_object().is_some_and(|it| !it.is_empty());
        ensure!(has_steps, "{} holds no flow: it has no `steps` or `nodes`", self.file.display());
        if let Some(name) = &self.name {
            reading.flow["name"] = name.as_str().into();
        }
        if !is_json {
            reading.problems.iter().for_each(|it| output::note(&views::problem(it)));
        }
        Ok(reading)
    }
}

/// Fails if a problem keeps the flow from running. `again` is the flag that a second try needs.
fn check_whole(problems: &[FlowProblem], fate: &str, again: &str) -> anyhow::Result<()> {
    let errors: Vec<_> = problems.iter().filter(|it| it.blocks.is_some()).collect();
    let wanted: BTreeSet<_> = errors.iter().filter_map(|it| it.mapping.as_deref()).collect();
    let flags = wanted.iter().map(|it| format!(" --map {}", text::shell_word(it)));
    let advice = (!wanted.is_empty())
        .then(|| format!("; import it again, and add {again}{}", flags.collect::<String>()));
    let count = text::counted(errors.len(), "error");
    ensure!(errors.is_empty(), "{fate} ({count}){}", text::optional(advice));
    Ok(())
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, value)| !name.is_empty() && !value.is_empty());
    let (name, value) = parts.ok_or("expected NAME=VALUE, such as gmail=mail.send")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn yaml_file(text: &str) -> Result<PathBuf, &'static str> {
    let is_yaml = text.ends_with(".yaml") || text.ends_with(".yml");
    is_yaml.then(|| text.into()).ok_or("expected a name that ends in .yaml")
}
