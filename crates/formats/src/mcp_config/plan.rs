//! What an import would add to a fleet. Nothing here changes anything.

use std::collections::{BTreeMap, HashSet};

use fleetbook_model::{
    declaration::FileProblem,
    egress,
    input::{self, Severity},
    settings::Settings,
    tools::{ServerSlug, ServerSpec, Setting},
    vault::Secrets,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::{ClientConfig, Lookup, entry::Entry};
use crate::{agents::SETTINGS, document::Page, source::Source, syntax};

/// The fleet that is imported into.
pub struct Fleet<'a> {
    /// Where it listens.
    pub url: &'a str,
    /// The text of its `fleetbook.toml`, which is empty if it has none.
    pub settings: &'a str,
    /// Those from the API too, since a table of the same slug would replace one.
    pub servers: BTreeMap<ServerSlug, ServerSpec>,
    pub credentials: HashSet<String>,
}

pub struct Plan {
    /// One for each entry.
    pub lines: Vec<Line>,
    pub credentials: Vec<NewCredential>,
    /// What to append to `fleetbook.toml`.
    pub tables: String,
}

#[derive(Serialize)]
pub struct Line {
    /// As the client's file has it.
    pub name: String,
    #[serde(flatten)]
    pub fate: Fate,
}

#[derive(Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Fate {
    /// `secrets` are the names of the fields that go to the vault.
    Added {
        slug: ServerSlug,
        secrets: Vec<String>,
        left_out: Vec<String>,
    },
    Present {
        slug: ServerSlug,
    },
    Skipped {
        reason: String,
    },
}

pub struct NewCredential {
    pub name: String,
    pub origin: String,
    pub secrets: Secrets,
}

impl ClientConfig {
    /// It fails if `fleetbook.toml` has an error, or would have one.
    pub fn plan(&self, mut fleet: Fleet, lookup: Lookup) -> Result<Plan, String> {
        let declared = settings(fleet.settings).map_err(|it| it.brief())?;
        fleet.servers.extend(declared.servers.into_iter().map(|(slug, it)| (slug, (*it).clone())));
        let mut plan = Plan { lines: Vec::new(), credentials: Vec::new(), tables: String::new() };
        let mut used = HashSet::new();
        for entry in &self.0 {
            let fate = plan.add(entry, &mut fleet, &mut used, lookup);
            let fate = fate.unwrap_or_else(|reason| Fate::Skipped { reason });
            plan.lines.push(Line { name: entry.name.clone(), fate });
        }
        if fleet.settings.is_empty() {
            plan.tables = plan.tables.trim_start().to_owned();
        } else if !fleet.settings.ends_with('\n') && !plan.tables.is_empty() {
            plan.tables.insert(0, '\n');
        }
        if fleet.settings.contains("\r\n") {
            plan.tables = plan.tables.replace('\n', "\r\n");
        }
        settings(&[fleet.settings, &plan.tables].concat()).map_err(|it| {
            format!("{SETTINGS} cannot take more `[servers.SLUG]`: {}", it.message)
        })?;
        Ok(plan)
    }
}

impl Plan {
    /// `used` are the slugs of the earlier entries, which may differ from this one only in a secret.
    fn add(
        &mut self,
        entry: &Entry,
        fleet: &mut Fleet,
        used: &mut HashSet<ServerSlug>,
        lookup: Lookup,
    ) -> Result<Fate, String> {
        let stem = stem(&entry.name);
        let name = numbered(&stem).find(|name| !fleet.credentials.contains(name));
        let name = name.unwrap_or_default();
        let (table, secrets) = entry.table(&name, lookup)?;
        let spec = spec(&table)?;
        if spec.url.as_deref().is_some_and(|url| egress::origin(url) == egress::origin(fleet.url)) {
            return Err("it is Fleetbook itself".to_owned());
        }
        let fits = |slug: &ServerSlug| {
            !used.contains(slug) && fleet.servers.get(slug).is_none_or(|it| is_same(it, &spec))
        };
        let slug = numbered(&stem).map(|it| ServerSlug::from(&*it)).find(fits);
        let slug = slug.expect("the numbers do not end");
        used.insert(slug.clone());
        if fleet.servers.contains_key(&slug) {
            return Ok(Fate::Present { slug });
        }
        self.tables += &written(&slug, &table);
        let fields: Vec<_> = secrets.0.iter().map(|(field, _)| field.clone()).collect();
        if !fields.is_empty() {
            fleet.credentials.insert(name.clone());
            self.credentials.push(NewCredential { name, origin: spec.place(&slug), secrets });
        }
        Ok(Fate::Added { slug, secrets: fields, left_out: entry.left_out.clone() })
    }
}

fn settings(text: &str) -> Result<Settings, FileProblem> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let source = Source { path: SETTINGS.to_owned(), text };
    let document = syntax::toml::parse(&source).map_err(|fault| source.error(fault))?;
    let (settings, issues) = input::read(&document.value, Settings::read);
    let page = Page { source, outline: document.outline };
    match issues.iter().find(|issue| issue.severity == Severity::Error) {
        Some(issue) => Err(page.problem(issue)),
        None => Ok(settings.unwrap_or_default()),
    }
}

fn spec(table: &Value) -> Result<ServerSpec, String> {
    let (spec, issues) =
        input::read(table, |it| ServerSpec::read(it, fleetbook_model::team::read_name));
    spec.ok_or_else(|| issues.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))
}

/// A slug for `name`, with room for a number.
fn stem(name: &str) -> String {
    let mut slug = slug::slugify(name);
    slug.truncate(ServerSlug::MAX_LENGTH - 5);
    if slug.is_empty() { "server" } else { slug.trim_end_matches('-') }.to_owned()
}

fn numbered(stem: &str) -> impl Iterator<Item = String> {
    [stem.to_owned()].into_iter().chain((2..).map(move |number| format!("{stem}-{number}")))
}

/// Whether both lead to the same place. A secret cannot be read back, so it equals any other.
fn is_same(left: &ServerSpec, right: &ServerSpec) -> bool {
    let address = |spec: &ServerSpec| {
        let args = spec.args.iter().map(|it| matches!(it, Setting::Plain(_)).then(|| json!(it)));
        json!([spec.url, spec.command, args.collect::<Vec<_>>()])
    };
    address(left) == address(right)
}

fn written(slug: &ServerSlug, table: &Value) -> String {
    let pairs = table.as_object().into_iter().flatten().map(|(key, value)| {
        let value = toml::Value::try_from(value).expect("a table holds only text");
        format!("{key} = {value}\n")
    });
    format!("\n[servers.{slug}]\n{}", pairs.collect::<String>())
}
