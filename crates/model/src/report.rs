//! What an agent sends about itself: registrations and heartbeats, and the rules for their fields.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::{
    identity::{AgentId, InstanceId},
    input::{self, Field, IssueKind, Object},
    manifest::Manifest,
    presence::Activity,
    profile::{Capability, Metadata},
    refusal::Refusal,
};

/// How a wire format spells the fields of a report. The rules are the same under every spelling.
pub struct Spelling {
    pub activity: &'static str,
    pub task_id: &'static str,
    pub task_title: &'static str,
    pub manifest: &'static str,
    pub session_key: &'static str,
    /// `None` in a format that has no instances.
    pub instance: Option<&'static str>,
    pub max_id_length: usize,
    /// Whether the name may be left out, and a capability may be given as plain text.
    pub allows_shorthand: bool,
}

impl Spelling {
    pub const NATIVE: Self = Self {
        activity: "activity",
        task_id: "task_id",
        task_title: "task_title",
        manifest: "manifest",
        session_key: "session_key",
        instance: Some("instance"),
        max_id_length: AgentId::MAX_LENGTH,
        allows_shorthand: true,
    };
}

/// Announces an agent, or updates it. A field that is left out keeps its value.
#[derive(Debug, Clone, Default, ToSchema)]
pub struct Registration {
    pub id: AgentId,
    #[schema(nullable = false, min_length = 1, max_length = 100)]
    pub name: Option<String>,
    #[schema(nullable = false, max_length = 100)]
    pub model: Option<String>,
    #[schema(nullable = false, max_length = 50)]
    pub provider: Option<String>,
    #[schema(nullable = false, value_type = Option<Vec<CapabilityOrName>>)]
    pub capabilities: Option<Arc<[Capability]>>,
    #[schema(nullable = false, max_length = 50)]
    pub version: Option<String>,
    /// Replaces the stored object.
    #[schema(nullable = false, value_type = Option<HashMap<String, Value>>)]
    pub metadata: Option<Map<String, Value>>,
    #[schema(nullable = false)]
    pub manifest: Option<Arc<Manifest>>,
    #[schema(nullable = false, max_length = 200)]
    pub session_key: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum CapabilityOrName {
    Name(String),
    Capability(Capability),
}

impl Registration {
    pub const MAX_CAPABILITIES: usize = 1000;

    pub fn read(body: &Value, spelling: &Spelling) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let mut object = field.object();
            let registration = Self::read_members(&mut object, spelling);
            object.deny_unknown();
            registration
        })
    }

    pub fn read_members(object: &mut Object, spelling: &Spelling) -> Self {
        let name = |name: &Field| name.text(1..=100);
        Self {
            id: object.required("id", |id| id.text(1..=spelling.max_id_length)).as_str().into(),
            name: if spelling.allows_shorthand {
                object.optional("name", name)
            } else {
                Some(object.required("name", name))
            },
            model: object.optional("model", model),
            provider: object.optional("provider", |provider| provider.text(0..=50)),
            capabilities: object.optional("capabilities", |list| {
                list.list(0..=Self::MAX_CAPABILITIES, |item| capability(item, spelling)).into()
            }),
            version: object.optional("version", |version| version.text(0..=50)),
            metadata: object.optional("metadata", Metadata::read_members),
            manifest: manifest(object, spelling),
            session_key: object.optional(spelling.session_key, |key| key.text(0..=200)),
        }
    }
}

/// What an agent tells the board of itself. A field that is left out keeps its value.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Enrolment {
    /// For people to read.
    pub name: Option<String>,
    /// What sort of program it is, such as `claude-code`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Replaces the stored object, unless it is empty. `capabilities` lists what the agent can do.
    #[schema(value_type = Option<HashMap<String, Value>>)]
    pub metadata: Option<Map<String, Value>>,
}

impl Enrolment {
    const MAX_TEXT_BYTES: usize = 1000;

    pub fn check(&self) -> Result<(), Refusal> {
        let listed = self.metadata.as_ref().and_then(|all| all.get("capabilities")?.as_array());
        if listed.is_some_and(|all| all.len() > Registration::MAX_CAPABILITIES) {
            let message = format!("must have at most {} items", Registration::MAX_CAPABILITIES);
            return Err(Refusal::invalid("metadata.capabilities", message));
        }
        let long = [("name", &self.name), ("type", &self.kind)]
            .into_iter()
            .find(|(_, text)| text.as_ref().is_some_and(|text| text.len() > Self::MAX_TEXT_BYTES));
        long.map_or(Ok(()), |(field, _)| {
            Err(Refusal::invalid(
                field,
                format!("must have at most {} bytes", Self::MAX_TEXT_BYTES),
            ))
        })
    }
}

/// Says that an agent is alive. A field that is left out keeps its value.
#[derive(Debug, Clone, Default, ToSchema)]
pub struct Heartbeat {
    #[schema(nullable = false)]
    pub activity: Option<Activity>,
    /// `null` or empty text clears it.
    #[schema(value_type = Option<String>, max_length = 100)]
    pub task_id: Option<Option<String>>,
    /// `null` or empty text clears it.
    #[schema(value_type = Option<String>, max_length = 200)]
    pub task_title: Option<Option<String>>,
    /// Merged into the stored object, one level deep.
    #[schema(nullable = false, value_type = Option<HashMap<String, Value>>)]
    pub metadata: Option<Map<String, Value>>,
    #[schema(nullable = false)]
    pub manifest: Option<Arc<Manifest>>,
    /// If given, the heartbeat is refused unless this instance still holds the id.
    #[schema(nullable = false)]
    pub instance: Option<InstanceId>,
}

impl Heartbeat {
    pub fn read(body: &Value, spelling: &Spelling) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let mut object = field.object();
            let heartbeat = Self {
                activity: object.optional(spelling.activity, |activity| activity.word()),
                task_id: object.optional(spelling.task_id, task_id),
                task_title: object.optional(spelling.task_title, task_title),
                metadata: object.optional("metadata", Metadata::read_members),
                manifest: manifest(&mut object, spelling),
                instance: spelling.instance.and_then(|key| object.optional(key, instance)),
            };
            object.deny_unknown();
            heartbeat
        })
    }
}

pub(crate) fn model(field: &Field) -> String {
    field.text(0..=100)
}

pub(crate) fn capability_name(field: &Field) -> String {
    field.text(1..=50)
}

pub fn task_id(field: &Field) -> Option<String> {
    clearable(field, 100)
}

pub fn task_title(field: &Field) -> Option<String> {
    clearable(field, 200)
}

fn clearable(field: &Field, max_length: usize) -> Option<String> {
    field.value().filter(|value| !value.is_null())?;
    Some(field.text(0..=max_length)).filter(|text| !text.is_empty())
}

fn capability(field: &Field, spelling: &Spelling) -> Capability {
    if spelling.allows_shorthand && field.value().is_some_and(Value::is_string) {
        return Capability { name: capability_name(field), description: None };
    }
    let mut object = field.object();
    Capability {
        name: object.required("name", capability_name),
        description: object.optional("description", |text| text.text(0..=200)),
    }
}

fn manifest(object: &mut Object, spelling: &Spelling) -> Option<Arc<Manifest>> {
    object.optional(spelling.manifest, |field| Arc::new(Manifest::read(field)))
}

fn instance(field: &Field) -> InstanceId {
    let uuid = field.value().and_then(Value::as_str).and_then(|text| text.parse().ok());
    InstanceId(uuid.unwrap_or_else(|| {
        field.reject(IssueKind::WrongForm("a UUID"));
        uuid::Uuid::nil()
    }))
}
