//! Credentials: secrets that Fleetbook holds and sends to agents.

mod auth;

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

pub(crate) use self::auth::check_header_name;
pub use self::auth::{Auth, AuthKind};
use crate::{
    card::Card,
    egress,
    identity::{AgentId, CredentialId},
    input::{self, Field, IssueKind},
    refusal::Refusal,
    time::Timestamp,
};

/// All of a credential that can be read back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Credential)]
pub struct HeldCredential {
    pub id: CredentialId,
    /// The secrets that were given inline are under `agent:ID` or `server:SLUG`.
    pub name: String,
    pub kind: Option<String>,
    /// The team whose operators manage it, and whose agents and servers alone it serves. An inline one is its holder's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// The names of its fields.
    pub fields: Vec<String>,
    /// The only place that it is sent to. With none, the first that it is used for.
    pub origin: Option<String>,
    pub created_by: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl HeldCredential {
    pub const MAX_COUNT: usize = 100_000;

    /// No name that an operator gives has a colon.
    pub fn inline_name(agent: &AgentId) -> String {
        format!("agent:{agent}")
    }

    /// What was given inline is no other holder's to name, nor is a team's any but that team's.
    pub fn serves(&self, holder: &impl Holder) -> bool {
        !self.is_inline() && self.team.as_deref().is_none_or(|team| Some(team) == holder.team())
    }

    pub fn is_inline(&self) -> bool {
        self.name.contains(':')
    }
}

/// Something that we send secrets to, such as an agent, a model or an MCP server.
pub trait Holder {
    /// The name of the credential that has its inline secrets. By default, one that none can have.
    fn inline_name(&self) -> String {
        String::new()
    }

    fn team(&self) -> Option<&str> {
        None
    }

    fn auth(&self) -> impl Iterator<Item = &Auth>;
}

impl Holder for Card {
    fn inline_name(&self) -> String {
        HeldCredential::inline_name(&self.id)
    }

    fn team(&self) -> Option<&str> {
        self.team.as_deref()
    }

    fn auth(&self) -> impl Iterator<Item = &Auth> {
        self.runtime().auth.iter()
    }
}

/// What a secret that is sent to `place` is bound to: a URL's origin, or `program:SLUG`.
pub fn origin(place: &str) -> Option<String> {
    if place.starts_with("program:") { Some(place.to_owned()) } else { egress::origin(place) }
}

/// A credential's fields, in the order given. It cannot be displayed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Secrets(pub Vec<(String, String)>);

impl Secrets {
    const MAX_LENGTH: usize = 16 * 1024;

    fn read(field: &Field) -> Self {
        let fields =
            field.members(|name, value| (name.to_owned(), value.text(0..=Self::MAX_LENGTH)));
        if !(1..=100).contains(&fields.len()) || fields.iter().any(|(name, _)| name.len() > 200) {
            field.refuse("must have 1 to 100 fields, with names of at most 200 bytes");
        }
        Self(fields)
    }

    /// Takes the inline secrets out of a card that comes through the API.
    pub fn take_inline(card: &mut Value) -> Result<Self, Refusal> {
        Self::take_at(card, "/runtime/auth")
    }

    /// Takes the inline secrets out of the `auth` at `pointer`.
    pub fn take_at(body: &mut Value, pointer: &str) -> Result<Self, Refusal> {
        let entries = match body.pointer_mut(pointer) {
            Some(Value::Array(entries)) => entries.iter_mut().collect(),
            entry => Vec::from_iter(entry),
        };
        let mut secrets = Self::default();
        for entry in entries.into_iter().filter_map(Value::as_object_mut) {
            let given = ["token", "value"].map(|key| entry.shift_remove(key));
            let Some(secret) = given.into_iter().flatten().find(|it| !it.is_null()) else {
                continue;
            };
            let text = secret.as_str().map(str::trim);
            let Some(text) = text.filter(|it| it.len() <= Self::MAX_LENGTH && is_header_value(it))
            else {
                let why = "has a secret that is empty, too long, or not one line of ASCII text";
                return Err(Refusal::invalid(&pointer[1..].replace('/', "."), why));
            };
            // What is inline wins over a credential that is named too.
            entry.retain(|key, _| key != "credential" && key != "field");
            let name = entry.get("name").and_then(Value::as_str).unwrap_or("authorization");
            secrets.set(name.to_ascii_lowercase(), text.to_owned());
        }
        Ok(secrets)
    }

    pub fn set(&mut self, name: String, secret: String) {
        match self.0.iter_mut().find(|(known, _)| *known == name) {
            Some((_, known)) => *known = secret,
            None => self.0.push((name, secret)),
        }
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secrets(..)")
    }
}

/// A new credential, or a change to one.
#[derive(Debug, Clone, ToSchema)]
pub struct CredentialRequest {
    /// Required for a new one.
    pub name: Option<String>,
    /// A label.
    pub kind: Option<String>,
    /// The team whose operators manage and use it.
    pub team: Option<String>,
    /// The secrets, by name. Required for a new one. In a change, they replace all the old ones.
    #[schema(value_type = Option<std::collections::BTreeMap<String, String>>)]
    pub fields: Option<Secrets>,
    /// A URL, of which the scheme, host and port count. It changes only together with `fields`.
    pub origin: Option<String>,
}

impl CredentialRequest {
    pub fn read(body: &Value, is_new: bool) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let mut object = field.object();
            let request = Self {
                name: object.nullable("name", credential_name),
                kind: object.nullable("kind", |it| it.text(1..=200)),
                team: object.nullable("team", crate::team::read_name),
                fields: object.nullable("fields", Secrets::read),
                origin: object.nullable("origin", |it| {
                    origin(&it.text(1..=2000)).unwrap_or_else(|| {
                        it.reject(IssueKind::WrongForm("an http or https URL"));
                        String::new()
                    })
                }),
            };
            if is_new && request.name.is_none() {
                field.get("name").refuse("is required");
            }
            if request.fields.is_none() && (is_new || request.origin.is_some()) {
                field.get("fields").refuse("is required");
            }
            object.deny_unknown();
            request
        })
    }
}

fn credential_name(field: &Field) -> String {
    let name = field.trimmed(1..=200);
    if name.contains(':') {
        field.refuse("may not hold a colon");
    }
    name
}

fn is_header_value(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|it| it == b' ' || it.is_ascii_graphic())
}
