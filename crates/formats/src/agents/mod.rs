//! Reads one file into what it holds: a card, an overlay, a skill, the settings, or nothing of ours.

mod a2a;
mod fields;
mod flow;
mod harness;
mod kind;
mod sentences;
mod skill;

use std::sync::Arc;

pub use a2a::{TOOLS_EXTENSION, read_a2a};
use fleetbook_model::{
    card::{Card, Format, HeldCard, Overlay},
    declaration::{FilePlace, FileProblem},
    fiche,
    input::{self, Field, Severity},
    library::Skill,
    policy::Policy,
    settings::Settings,
    text::Text,
};
pub use flow::{Imported, flow_file, import_flow};
use kind::Kind;
pub use kind::{POLICY, SETTINGS, Setting, Syntax, is_agents_folder};
use serde_json::Value;

use crate::{
    document::{Document, Page},
    landmarks::Landmarks,
    source::{self, Fault, Slip, Source},
    syntax::{
        front_matter::{self, Split},
        json, repair, toml, yaml,
    },
};

#[derive(Debug)]
pub enum Content {
    Card(HeldCard),
    Overlay(Arc<Overlay>),
    Skill(Arc<Skill>),
    Settings(Box<Settings>),
    Policy(Box<Policy>),
    /// Why the file is none of these.
    Skipped(String),
    /// It is meant to be one of these, and has an error.
    Broken,
}

#[derive(Debug)]
pub struct Reading {
    pub content: Content,
    pub problems: Vec<FileProblem>,
    /// For showing the problems that are found later, between files.
    pub page: Option<Landmarks>,
}

/// A file as its syntax was read.
struct Parsed {
    document: Document,
    /// What follows the front matter.
    body: Option<String>,
    slips: Vec<Slip>,
}

impl Reading {
    pub fn skipped(reason: impl Into<String>) -> Self {
        Self { content: Content::Skipped(reason.into()), problems: Vec::new(), page: None }
    }

    pub fn broken(problem: FileProblem) -> Self {
        Self { content: Content::Broken, problems: vec![problem], page: None }
    }

    /// A file whose text cannot be had whole. `start` is as much of it as there is.
    pub fn unreadable(setting: &Setting, start: &str, cause: &str) -> Self {
        match setting.is_meant(start) {
            true => {
                Self::broken(source::unreadable(&setting.place.path, format!("the file {cause}")))
            }
            false => Self::skipped(format!("it {cause}")),
        }
    }
}

/// Reads a file. Its long text, a prompt or a skill's body, comes apart from the rest.
pub fn read(setting: &Setting, text: String) -> (Reading, Option<Text>) {
    let source = Source { path: setting.place.path.clone(), text };
    let Parsed { document, body, slips } = match parse(setting.syntax, &source) {
        Ok(Some(parsed)) => parsed,
        Ok(None) if setting.is_skill() && !setting.place.is_scanned => {
            let message = "the file is skipped, since a skill needs front matter".to_owned();
            let problems = vec![source.problem(Severity::Warning, Fault { span: 0..0, message })];
            return (
                Reading { problems, ..Reading::skipped("a skill with no front matter") },
                None,
            );
        }
        Ok(None) => return (Reading::skipped("a document with no front matter"), None),
        Err(fault) if setting.must_parse(&source.text) => {
            return (Reading::broken(source.error(fault)), None);
        }
        Err(fault) => return (Reading::skipped(format!("no agent, and {}", fault.message)), None),
    };
    let kind = match setting.kind(&document.value) {
        Ok(kind) => kind,
        Err(reason) => return (Reading::skipped(reason), None),
    };
    let mut reader =
        Reader { page: Page { source, outline: document.outline }, problems: Vec::new() };
    for Slip { fault, is_harmless } in slips {
        // A guess about a card of the operator's own could change what its agent may do.
        let is_refused = matches!(kind, Kind::Card | Kind::Flow | Kind::Overlay) && !is_harmless;
        let severity = if is_refused { Severity::Error } else { Severity::Warning };
        reader.problems.push(reader.page.source.problem(severity, fault));
    }
    let body = body.filter(|body| !body.is_empty());
    let found = reader.content(kind, setting.place, document.value, body);
    let Reader { page, problems } = reader;
    let is_sound = problems.iter().all(|problem| problem.severity != Severity::Error);
    let (content, text) = found.filter(|_| is_sound).unwrap_or((Content::Broken, None));
    (Reading { content, problems, page: is_sound.then(|| Landmarks::of(&page)) }, text)
}

/// `None` for Markdown with no front matter.
fn parse(syntax: Syntax, source: &Source) -> Result<Option<Parsed>, Fault> {
    let text = &*source.text;
    let strict = |document| Parsed { document, body: None, slips: Vec::new() };
    Ok(Some(match syntax {
        Syntax::Toml => strict(toml::parse(source)?),
        Syntax::Json => {
            let json::Parsed { document, slip } = json::parse(source)?;
            Parsed { slips: slip.map(Slip::doubtful).into_iter().collect(), ..strict(document) }
        }
        Syntax::Yaml => strict(
            yaml::parse(text, 0..text.len())
                .map_err(|(yaml::Failure::Syntax(fault) | yaml::Failure::Limit(fault))| fault)?,
        ),
        Syntax::Markdown => match front_matter::split(text) {
            Split::Absent => return Ok(None),
            Split::Unclosed(at) => {
                let message = "the front matter is never closed with a line of `---`".to_owned();
                return Err(Fault { span: at..at + 3, message });
            }
            Split::Found { matter, closing, body } => {
                let repair::Repaired { document, mut slips } = repair::parse(text, matter)?;
                if text[closing.clone()].trim_end().len() > 3 {
                    let message =
                        "strict YAML ends the front matter with just three dashes".to_owned();
                    slips.push(Slip::harmless(Fault { span: closing, message }));
                }
                Parsed { document, body: Some(body.to_owned()), slips }
            }
        },
    }))
}

struct Reader {
    page: Page,
    problems: Vec<FileProblem>,
}

impl Reader {
    /// Reads a value with one of the model's readers, and places what it finds wrong.
    fn read<T>(&mut self, value: &Value, reader: impl FnOnce(&Field) -> T) -> Option<T> {
        let (result, issues) = input::read(value, reader);
        self.problems.extend(issues.iter().map(|issue| self.page.problem(issue)));
        result
    }

    fn content(
        &mut self,
        kind: Kind,
        place: &FilePlace,
        mut value: Value,
        body: Option<String>,
    ) -> Option<(Content, Option<Text>)> {
        let is_json = Syntax::of(place.file_name()) == Some(Syntax::Json);
        if matches!(kind, Kind::Card | Kind::Foreign(Format::Fiche)) && !is_json {
            sentences::mend(&mut value, &self.page);
        }
        let (format, (value, body)) = match kind {
            Kind::Settings => {
                return Some((Content::Settings(self.read(&value, Settings::read)?.into()), None));
            }
            Kind::Policy => {
                return Some((Content::Policy(self.read(&value, Policy::read)?.into()), None));
            }
            Kind::Overlay => {
                let overlay = self.read(&value, |field| Overlay::read(field, &place.path))?;
                return Some((Content::Overlay(Arc::new(overlay)), None));
            }
            Kind::Skill => {
                let body = Text::from(body.unwrap_or_default());
                let skill = Skill {
                    about: skill::summary(value, place),
                    place: place.clone(),
                    body: body.id,
                };
                return Some((Content::Skill(Arc::new(skill)), Some(body)));
            }
            Kind::Flow => return self.flow(place, value),
            Kind::Card => (Format::Card, (value, body)),
            Kind::Foreign(Format::A2a) => (Format::A2a, (a2a::card(value, place), None)),
            Kind::Foreign(format) => {
                if format == Format::Fiche {
                    self.read(&value, fiche::check);
                }
                (format, harness::card(value, format, place, body))
            }
        };
        let card = self.read(&value, |field| {
            let mut card = Card::read(field);
            if let Some(body) = body
                && card.instructions.replace(body).is_some()
            {
                field
                    .get("instructions")
                    .refuse("is given again by the text below the front matter");
            }
            card
        });
        let (held, text) = HeldCard::from_file(card?, place.clone(), format);
        Some((Content::Card(held), text))
    }
}
