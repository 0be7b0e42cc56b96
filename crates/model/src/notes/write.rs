//! Writing and changing a note.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::{
    Note, Notes,
    table::{Name, title_slug},
};
use crate::{
    board::{BoardRefusal, check_size, merge, time},
    egress,
    identity::AgentId,
    refusal::Refusal,
    time::Timestamp,
};

const MAX_NAME_BYTES: usize = 2000;
pub const ACCESS_SCOPES: &str = "shared task agent_private";
const NOTE_TYPES: &str = "observation agent_finding summary concept task_record hypothesis";
const STATUSES: &str = "active archived quarantined";
/// A note's own fields are shown beside its metadata, which must not hide them.
const RESERVED_KEYS: &str = "id title author created_at updated_at tags aliases confidence contributors \
    source source_url supersedes derived_from_ids expires_at version schema_version namespace \
    access_scope note_type status summaries entities entities_extractor";

/// On an update, a field that is left out keeps its value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NoteWrite {
    /// The note to update, or the start of its id. With none, a note is created.
    pub id: Option<String>,
    /// No two notes have one title.
    pub title: Option<String>,
    /// Markdown. `[[Title]]` links to another note.
    pub content: Option<String>,
    /// Labels to find it by.
    pub tags: Option<Vec<String>>,
    /// For a new note: a folder, or a whole path that ends in `.md`.
    pub path: Option<String>,
    /// The task that the note came from.
    pub source_task: Option<String>,
    /// No two notes have one. Empty text clears it.
    pub source_url: Option<String>,
    /// The notes that this one draws on.
    pub derived_from_ids: Option<Vec<String>>,
    /// How long until the note is stale.
    pub ttl_hours: Option<f64>,
    /// When the note becomes stale. Empty text clears it.
    pub expires_at: Option<String>,
    /// If given, an update is refused unless this is still the note's version.
    pub expected_version: Option<i64>,
    /// From 0 to 1.
    pub confidence: Option<f64>,
    /// The version of the note's format. It is only stored.
    pub schema_version: Option<i64>,
    /// A name that groups notes.
    pub namespace: Option<String>,
    /// `shared`, `task`, or `agent_private` to hide it from other agents' keys.
    pub access_scope: Option<String>,
    /// `observation`, `agent_finding`, `summary`, `concept`, `task_record` or `hypothesis`.
    pub note_type: Option<String>,
    /// `active`, `archived` or `quarantined`.
    pub status: Option<String>,
    /// `short` and `long` texts.
    #[schema(value_type = Option<HashMap<String, Value>>)]
    pub summaries: Option<Map<String, Value>>,
    /// Keys of your own, which a list can filter by.
    #[schema(value_type = Option<HashMap<String, Value>>)]
    pub metadata: Option<Map<String, Value>>,
}

/// What an update's metadata does to the note's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MetadataEdit {
    Replace,
    /// By key. A `null` removes.
    Merge,
}

impl Notes {
    /// The note that `request` makes of `old`, or with `None` a new one under `fresh_id`. Its
    /// names clash only with notes that are `is_visible`, or a refusal would tell of the others.
    pub fn written(
        &self,
        old: Option<&Note>,
        (request, edit): (&NoteWrite, MetadataEdit),
        fresh_id: String,
        (by, now): (&AgentId, Timestamp),
        is_visible: impl Fn(&Note) -> bool,
    ) -> Result<Note, Refusal> {
        request.check()?;
        let mut note = match old {
            Some(old) if request.expected_version.is_some_and(|version| version != old.version) => {
                return Err(BoardRefusal::NoteChanged(old.version).into());
            }
            Some(_) if request.changes_nothing(edit) => {
                return Err(Refusal::invalid("title", "or another field to change is required"));
            }
            Some(old) => Note {
                version: old.version + 1,
                updated_at: now.max(old.updated_at.next()),
                ..old.clone()
            },
            None => {
                Refusal::check_limit("notes", self.all().len(), Self::MAX_COUNT)?;
                request.blank(fresh_id, by, now)?
            }
        };
        request.apply(&mut note, edit, now)?;
        note.credit(by);
        check_size(&note.tags, &note.metadata)?;
        // Only a name that is new to this note can clash, so imported namesakes stay editable.
        // To the others, all the names of a note that was private are new.
        let known = old.filter(|old| !old.is_private() || note.is_private());
        let had: Vec<_> = known.iter().flat_map(|old| old.names()).collect();
        let is_rival = |other: &&Arc<Note>| other.id != note.id && is_visible(other);
        for (kind, what, code) in [
            (Name::Url, "source URL", "duplicate"),
            (Name::Title, "title", "slug_collision"),
            (Name::Path, "path", "path_collision"),
        ] {
            let mut new = note.names().filter(|name| name.0 == kind && !had.contains(name));
            if let Some(other) = new.find_map(|(_, name)| self.named(kind, &name).find(is_rival)) {
                return Err(BoardRefusal::NoteExists { what, code, id: other.id.clone() }.into());
            }
        }
        Ok(note)
    }
}

impl NoteWrite {
    fn changes_nothing(&self, edit: MetadataEdit) -> bool {
        let metadata =
            self.metadata.clone().filter(|it| edit == MetadataEdit::Merge && it.is_empty());
        *self
            == Self {
                id: self.id.clone(),
                expected_version: self.expected_version,
                metadata,
                ..Self::default()
            }
    }

    fn check(&self) -> Result<(), Refusal> {
        let require = |is_so: bool, field: &str, message: &str| {
            if is_so { Ok(()) } else { Err(Refusal::invalid(field, message)) }
        };
        let is_among = |word: &str, words: &str| words.split(' ').any(|own| own == word);
        for (field, given, words) in [
            ("access_scope", &self.access_scope, ACCESS_SCOPES),
            ("note_type", &self.note_type, NOTE_TYPES),
            ("status", &self.status, STATUSES),
        ] {
            require(
                given.iter().all(|word| is_among(word, words)),
                field,
                &format!("must be one of: {}", words.replace(' ', ", ")),
            )?;
        }
        for (field, name) in
            [("title", &self.title), ("path", &self.path), ("source_url", &self.source_url)]
        {
            require(
                name.iter().all(|name| name.len() <= MAX_NAME_BYTES),
                field,
                "must have at most 2000 bytes",
            )?;
        }
        let reserved =
            self.metadata.iter().flat_map(Map::keys).find(|key| is_among(key, RESERVED_KEYS));
        require(
            reserved.is_none(),
            "metadata",
            &format!(
                "may not hold `{}`, which is a note's own field",
                reserved.map_or("", |it| it)
            ),
        )?;
        let is_summary =
            |(key, text): (&String, &Value)| is_among(key, "short long") && text.is_string();
        require(
            self.summaries.iter().flatten().all(is_summary),
            "summaries",
            "may hold only the texts `short` and `long`",
        )?;
        require(
            self.confidence.is_none_or(|it| (0.0..=1.0).contains(&it)),
            "confidence",
            "must be from 0 to 1",
        )?;
        require(self.ttl_hours.is_none_or(|hours| hours > 0.0), "ttl_hours", "must be above 0")?;
        require(
            self.ttl_hours.is_none() || self.expires_at.is_none(),
            "ttl_hours",
            "cannot be given with `expires_at`",
        )
    }

    fn blank(&self, id: String, by: &AgentId, now: Timestamp) -> Result<Note, Refusal> {
        let (Some(title), Some(_)) = (&self.title, &self.content) else {
            return Err(Refusal::invalid("title", "and `content` are required for a new note"));
        };
        let path = match self.path.as_deref().unwrap_or_default().trim_end_matches('/') {
            "" => format!("{}.md", title_slug(title)),
            path if path.split(['/', '\\']).any(|part| matches!(part, "" | "." | "..")) => {
                return Err(Refusal::invalid(
                    "path",
                    "must be relative, with no `.` or `..` in it",
                ));
            }
            file if file.ends_with(".md") => file.to_owned(),
            folder => format!("{folder}/{}.md", title_slug(title)),
        };
        let traits = [
            ("confidence", json!(1.0)),
            ("access_scope", json!("shared")),
            ("note_type", json!("observation")),
            ("status", json!("active")),
        ];
        Ok(Note {
            id,
            owner: Default::default(),
            title: title.clone(),
            path,
            content: String::new(),
            author: by.clone(),
            contributors: Vec::new(),
            tags: Vec::new(),
            created_at: now,
            updated_at: now,
            version: 1,
            source_task: None,
            source_url: None,
            derived_from_ids: Vec::new(),
            expires_at: None,
            traits: traits.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
            metadata: Map::new(),
        })
    }

    fn apply(&self, note: &mut Note, edit: MetadataEdit, now: Timestamp) -> Result<(), Refusal> {
        fn set<T: Clone>(own: &mut T, given: &Option<T>) {
            given.iter().for_each(|given| own.clone_from(given));
        }
        set(&mut note.title, &self.title);
        set(&mut note.content, &self.content);
        set(&mut note.tags, &self.tags);
        set(&mut note.derived_from_ids, &self.derived_from_ids);
        set(&mut note.source_task, &self.source_task.clone().map(Some));
        set(&mut note.source_url, &self.source_url.as_deref().map(source_url).transpose()?);
        if self.expires_at.is_some() {
            note.expires_at = time("expires_at", self.expires_at.as_deref())?;
        }
        if let Some(hours) = self.ttl_hours {
            note.expires_at =
                Some(now + Duration::try_from_secs_f64(hours * 3600.0).unwrap_or(Duration::MAX));
        }
        let traits = [
            ("confidence", json!(self.confidence)),
            ("schema_version", json!(self.schema_version)),
            ("namespace", json!(self.namespace)),
            ("access_scope", json!(self.access_scope)),
            ("note_type", json!(self.note_type)),
            ("status", json!(self.status)),
            ("summaries", json!(self.summaries)),
        ];
        note.traits.extend(
            traits
                .into_iter()
                .filter(|(_, it)| !it.is_null())
                .map(|(key, it)| (key.to_owned(), it)),
        );
        match &self.metadata {
            Some(patch) if edit == MetadataEdit::Merge => merge(&mut note.metadata, patch),
            given => set(&mut note.metadata, given),
        }
        Ok(())
    }
}

/// The form under which two spellings of one page compare equal. It is only kept, never fetched.
fn source_url(given: &str) -> Result<Option<String>, Refusal> {
    if given.is_empty() {
        return Ok(None);
    }
    let url = egress::web_url(given);
    let mut url =
        url.ok_or_else(|| Refusal::invalid("source_url", "must be an http or https URL"))?;
    url.set_fragment(None);
    let path = url.path().trim_end_matches('/').to_owned();
    url.set_path(&path);
    Ok(Some(url.into()))
}
