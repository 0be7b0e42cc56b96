//! One Markdown note, as Lithos writes it or as a person does.

use std::{path::Path, time::UNIX_EPOCH};

use fleetbook_model::{
    input::Step,
    notes::{ACCESS_SCOPES, Note},
    time::Timestamp,
};
use serde_json::{Map, Value, json};

use crate::{
    document::{Document, Outline},
    source::{self, Fault, Source},
    syntax::{
        front_matter::{self, Split},
        repair, yaml,
    },
};

const MAX_FILE_MIB: usize = 16;

/// The note at `path` below `folder` and the slips in it, or the fault that stops it.
pub fn read(folder: &Path, path: &str) -> Result<(Note, Vec<String>), String> {
    let file = folder.join(path);
    let shown = file.display().to_string();
    let text = source::text(&file, MAX_FILE_MIB).map_err(|(_, it)| format!("{shown}: {it}"))?;
    let source = Source { path: shown, text };
    let placed = |fault| source.error(fault).brief();
    let modified = file.metadata().and_then(|metadata| metadata.modified()).unwrap_or(UNIX_EPOCH);
    let millis = modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
    let saved_at = Timestamp::from_millis(millis.try_into().unwrap_or(i64::MAX));

    let (mut matter, body) = Matter::split(&source.text).map_err(placed)?;
    let note = matter.note(path, body, saved_at).map_err(placed)?;
    Ok((note, matter.slips.into_iter().map(placed).collect()))
}

/// Front matter. Each field is taken out as it is read, and what remains is the note's metadata.
#[derive(Default)]
struct Matter<'a> {
    text: &'a str,
    members: Map<String, Value>,
    outline: Outline,
    slips: Vec<Fault>,
}

impl<'a> Matter<'a> {
    fn split(text: &'a str) -> Result<(Self, &'a str), Fault> {
        let (range, body) = match front_matter::split(text) {
            Split::Absent => return Ok((Self::default(), text)),
            Split::Unclosed(at) => {
                let message = "the front matter is never closed; end it with `---`".to_owned();
                return Err(Fault { span: at..at, message });
            }
            Split::Found { matter, body, .. } => (matter, body),
        };
        let (Document { value, outline }, slips) = match yaml::parse_data(text, range.clone()) {
            Ok(document) => (document, Vec::new()),
            Err(_) => repair::parse(text, range).map(|it| (it.document, it.slips))?,
        };
        let slips = slips.into_iter().map(|slip| slip.fault).collect();
        Ok(match value {
            Value::Object(members) => (Self { text, members, outline, slips }, body),
            Value::Null => (Self::default(), body),
            // These were two rules with prose between them.
            _ => (Self::default(), text),
        })
    }

    fn note(&mut self, path: &str, body: &str, saved_at: Timestamp) -> Result<Note, Fault> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("default", path));
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let (heading, content) = heading(body.trim());
        let (created_at, updated_at) = (self.time("created_at")?, self.time("updated_at")?);
        let updated_at = updated_at.unwrap_or(saved_at);
        let version = self.text("version")?.and_then(|text| text.parse::<u32>().ok());
        Ok(Note {
            id: self.text("id")?.unwrap_or_else(|| Note::id_at(path)),
            title: heading.map(str::to_owned).or(self.text("title")?).unwrap_or(stem.to_owned()),
            path: path.to_owned(),
            owner: Default::default(),
            content: content.to_owned(),
            author: self.text("author")?.as_deref().unwrap_or("unknown").into(),
            contributors: self.list("contributors")?.iter().map(|id| id.as_str().into()).collect(),
            tags: self.list("tags")?,
            created_at: created_at.unwrap_or(updated_at),
            updated_at,
            version: version.unwrap_or(1).max(1).into(),
            source_task: self.text("source")?,
            source_url: self.text("source_url")?,
            derived_from_ids: self.list("derived_from_ids")?,
            expires_at: self.time("expires_at")?,
            traits: self.traits(folder)?,
            metadata: std::mem::take(&mut self.members),
        })
    }

    /// With the values that Lithos assumes for those that are left out.
    fn traits(&mut self, folder: &str) -> Result<Map<String, Value>, Fault> {
        let confidence = self.text("confidence")?.and_then(|text| text.parse::<f64>().ok());
        let confidence =
            confidence.filter(|it| it.is_finite()).map_or(1.0, |it| it.clamp(0.0, 1.0));
        let mut traits = Map::from_iter([
            ("confidence".to_owned(), json!(confidence)),
            ("aliases".to_owned(), json!(self.list("aliases")?)),
            ("schema_version".to_owned(), json!(1)),
        ]);
        for (key, default) in [
            ("namespace", folder),
            ("access_scope", "shared"),
            ("note_type", "observation"),
            ("status", "active"),
        ] {
            traits.insert(key.to_owned(), self.text(key)?.as_deref().unwrap_or(default).into());
        }
        // A misspelt scope must not show a private note to everyone.
        if !ACCESS_SCOPES.split(' ').any(|scope| traits["access_scope"] == scope) {
            let scopes = ACCESS_SCOPES.replace(' ', ", ");
            return Err(self.fault("access_scope", &format!("must be one of: {scopes}")));
        }
        for key in ["schema_version", "supersedes", "summaries", "entities", "entities_extractor"] {
            traits.extend(self.take(key).map(|value| (key.to_owned(), value)));
        }
        Ok(traits)
    }

    fn take(&mut self, key: &str) -> Option<Value> {
        self.members.shift_remove(key).filter(|value| !value.is_null() && value != "")
    }

    fn text(&mut self, key: &str) -> Result<Option<String>, Fault> {
        let Some(value) = self.take(key) else { return Ok(None) };
        // A number is taken as it is written, or the id `007` would become `7`.
        let entry = self.text.get(self.place(key)).filter(|_| value.is_number());
        let written = entry.and_then(|entry| Some(entry.split_once(':')?.1.trim().to_owned()));
        let text = written.or_else(|| plain(&value));
        text.map(Some).ok_or_else(|| self.fault(key, "must be text, not a list or a map"))
    }

    /// People also write a list as one line with commas.
    fn list(&mut self, key: &str) -> Result<Vec<String>, Fault> {
        let items = match self.take(key) {
            None => Vec::new(),
            Some(Value::Array(items)) => items,
            Some(Value::String(line)) => {
                line.split(',').map(str::trim).filter(|it| !it.is_empty()).map(Into::into).collect()
            }
            Some(one) => vec![one],
        };
        let texts = items.iter().filter(|item| !item.is_null()).map(plain);
        texts.collect::<Option<_>>().ok_or_else(|| self.fault(key, "must be a list of texts"))
    }

    fn time(&mut self, key: &str) -> Result<Option<Timestamp>, Fault> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        let advice = format!("is {text:?}; write a time such as 2027-01-31T12:00:00Z");
        Timestamp::from_iso(&text).map(Some).ok_or_else(|| self.fault(key, &advice))
    }

    fn place(&self, key: &str) -> std::ops::Range<usize> {
        let step = Step::Key(key.to_owned());
        let child = self.outline.children.iter().find(|(own, _)| *own == step);
        child.map_or(0..0, |(_, child)| child.span.clone())
    }

    fn fault(&self, key: &str, cause: &str) -> Fault {
        Fault { span: self.place(key), message: format!("`{key}` {cause}") }
    }
}

fn plain(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The title that opens `body`, if one does, and the rest.
fn heading(body: &str) -> (Option<&str>, &str) {
    let (first, rest) = body.split_once('\n').unwrap_or((body, ""));
    match first.strip_prefix("# ").map(str::trim).filter(|title| !title.is_empty()) {
        Some(title) => (Some(title), rest.trim()),
        None => (None, body),
    }
}
