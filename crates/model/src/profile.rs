//! The profile: what an agent says of itself. It never grants anything.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, value::RawValue};
use utoipa::ToSchema;

use crate::{
    input::Field,
    manifest::Manifest,
    refusal::Refusal,
    report::{Enrolment, Heartbeat, Registration},
    time::Timestamp,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Profile {
    pub name: Option<String>,
    /// What sort of program it is, such as `claude-code`.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    pub model: Option<String>,
    pub provider: Option<String>,
    pub version: Option<String>,
    pub capabilities: Arc<[Capability]>,
    pub metadata: Option<Metadata>,
    /// The text in `metadata.role`, if there is any.
    pub role: Option<String>,
    pub manifest: Option<Arc<Manifest>>,
    /// Shown only to those who may speak for the agent.
    pub session_key: Option<String>,
    pub task_id: Option<String>,
    pub task_title: Option<String>,
    pub registered_at: Timestamp,
    /// The fields of an imported record that Fleetbook has no place for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imported: Option<Metadata>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Capability {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

impl Profile {
    pub fn empty(at: Timestamp) -> Self {
        Self {
            name: None,
            kind: None,
            model: None,
            provider: None,
            version: None,
            capabilities: Arc::default(),
            metadata: None,
            role: None,
            manifest: None,
            session_key: None,
            task_id: None,
            task_title: None,
            registered_at: at,
            imported: None,
        }
    }

    /// Takes in a registration. What it leaves out is kept, and so is the current task.
    pub fn register(&mut self, registration: &Registration) {
        // A manifest is evidence about one runtime, so it goes when the runtime changes.
        let differs = |old: &Option<String>, new: &Option<String>, fold: fn(&str) -> String| {
            new.as_ref()
                .is_some_and(|new| fold(new.trim()) != fold(old.as_deref().unwrap_or("").trim()))
        };
        if self.manifest.is_some()
            && (differs(&self.provider, &registration.provider, str::to_lowercase)
                || differs(&self.model, &registration.model, str::to_lowercase)
                || differs(&self.version, &registration.version, str::to_owned))
        {
            self.manifest = None;
        }
        replace(&mut self.name, &registration.name);
        replace(&mut self.model, &registration.model);
        replace(&mut self.provider, &registration.provider);
        replace(&mut self.version, &registration.version);
        replace(&mut self.session_key, &registration.session_key);
        replace(&mut self.manifest, &registration.manifest);
        if let Some(capabilities) = &registration.capabilities {
            self.capabilities = Arc::clone(capabilities);
        }
        if let Some(members) = &registration.metadata {
            self.metadata = Some(Metadata::from_members(members));
            self.role = role_in(members);
        }
    }

    /// Takes in what an agent tells the board. Its capabilities are those in its metadata, if it lists any.
    pub fn enrol(&mut self, enrolment: &Enrolment) {
        replace(&mut self.kind, &enrolment.kind);
        let metadata = enrolment.metadata.clone().filter(|members| !members.is_empty());
        let listed = metadata.as_ref().and_then(|members| members.get("capabilities")?.as_array());
        let capabilities = listed.map(|all| {
            let names = all.iter().filter_map(Value::as_str).take(Registration::MAX_CAPABILITIES);
            names.map(|name| Capability { name: name.to_owned(), description: None }).collect()
        });
        self.register(&Registration {
            name: enrolment.name.clone(),
            capabilities,
            metadata,
            ..Registration::default()
        });
    }

    /// The profile after a heartbeat, or `None` if the heartbeat changes nothing in it.
    pub fn after(&self, heartbeat: &Heartbeat) -> Result<Option<Self>, Refusal> {
        let task_id = heartbeat.task_id.as_ref().unwrap_or(&self.task_id);
        let task_title = heartbeat.task_title.as_ref().unwrap_or(&self.task_title);
        let manifest = heartbeat.manifest.as_ref().or(self.manifest.as_ref());
        let (metadata, role) = match &heartbeat.metadata {
            Some(members) => {
                let role =
                    if members.contains_key("role") { role_in(members) } else { self.role.clone() };
                (Some(Metadata::merge(self.metadata.as_ref(), members)?), Some(role))
            }
            None => (None, None),
        };
        let metadata = metadata.as_ref().or(self.metadata.as_ref());
        let now = (task_id, task_title, manifest, metadata);
        if now == (&self.task_id, &self.task_title, self.manifest.as_ref(), self.metadata.as_ref())
        {
            return Ok(None);
        }
        Ok(Some(Self {
            task_id: task_id.clone(),
            task_title: task_title.clone(),
            manifest: manifest.cloned(),
            metadata: metadata.cloned(),
            role: role.unwrap_or_else(|| self.role.clone()),
            ..self.clone()
        }))
    }
}

fn replace<T: Clone>(kept: &mut Option<T>, given: &Option<T>) {
    if given.is_some() {
        kept.clone_from(given);
    }
}

fn role_in(metadata: &Map<String, Value>) -> Option<String> {
    let role = metadata.get("role")?.as_str()?;
    (1..=100).contains(&role.len()).then(|| role.to_owned())
}

/// Any JSON object. It is held as text, which is small and quick to send.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(value_type = HashMap<String, Value>)]
pub struct Metadata(Arc<RawValue>);

impl Metadata {
    /// Heartbeats merge, so without a limit the object could grow for ever.
    pub const MAX_BYTES: usize = 1024 * 1024;

    pub(crate) fn read_members(field: &Field) -> Map<String, Value> {
        field.object();
        field.value().and_then(Value::as_object).cloned().unwrap_or_default()
    }

    pub(crate) fn from_members(members: &Map<String, Value>) -> Self {
        Self(serde_json::value::to_raw_value(members).expect("JSON values serialize").into())
    }

    pub fn members(&self) -> Map<String, Value> {
        serde_json::from_str(self.0.get()).expect("metadata was parsed before it was stored")
    }

    /// Merges one level deep. A `null` is stored, not a removal.
    fn merge(old: Option<&Self>, members: &Map<String, Value>) -> Result<Self, Refusal> {
        let mut merged = old.map(Self::members).unwrap_or_default();
        merged.extend(members.clone());
        let merged = Self::from_members(&merged);
        if merged.0.get().len() > Self::MAX_BYTES {
            return Err(Refusal::invalid("metadata", "would pass its limit of 1 MiB once merged"));
        }
        Ok(merged)
    }
}

impl PartialEq for Metadata {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.get() == other.0.get()
    }
}
