//! Keys: their records, their secrets and their digests.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use crate::{
    access::{Actor, Role},
    identity::{AgentId, AgentUuid, KeyId},
    input,
    refusal::Refusal,
    sso::Identity,
    team,
    time::Timestamp,
};

/// What is known of a key. The secret itself is never stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Key {
    pub id: KeyId,
    pub name: String,
    pub role: Role,
    /// The teams that it is confined to. With none, its role holds over the whole fleet.
    pub teams: Option<Vec<String>>,
    pub kind: KeyKind,
    /// The agent that an `agent` key acts as. The key dies with it.
    pub agent: Option<BoundAgent>,
    /// Whom the identity provider vouched for, in a session from single sign-on or a `token`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<Identity>,
    /// The key that this one was made under. Revoking that revokes this.
    pub parent: Option<KeyId>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BoundAgent {
    pub id: AgentId,
    pub uuid: AgentUuid,
}

words! {
    /// How a key came to be. `local` is the operator key in the data folder, `first` comes from
    /// `FLEETBOOK_OPERATOR_KEY`, and `environment` from `VERITAS_API_KEYS` or `VERITAS_ADMIN_KEY`.
    /// An `enrolment` is traded once for an agent's key. A `grant` stands for a call's token, and is never stored.
    /// A `token` stands for an access token from the identity provider.
    KeyKind {
        Created = "created",
        Local = "local",
        First = "first",
        Environment = "environment",
        Card = "card",
        Spawn = "spawn",
        Instance = "instance",
        SignInLink = "sign_in_link",
        Enrolment = "enrolment",
        Session = "session",
        Token = "token",
        Grant = "grant",
    }
}

impl KeyKind {
    /// Whether the record is dropped once the key is dead, rather than kept as history.
    pub fn is_transient(self) -> bool {
        self.is_one_time()
            || matches!(self, Self::Spawn | Self::Instance | Self::Session | Self::Token)
    }

    /// Whether it lets no request in, and can only be traded for a key that does.
    pub fn is_one_time(self) -> bool {
        matches!(self, Self::SignInLink | Self::Enrolment)
    }
}

impl Key {
    pub const SIGN_IN_LINK_LIFE: Duration = Duration::from_secs(30 * 60);
    pub const SESSION_LIFE: Duration = Duration::from_secs(7 * 24 * 60 * 60);
    /// How many keys may live under one key. It bounds what a key that is not an operator's can store.
    pub const MAX_CHILDREN: usize = 10_000;

    /// How many sessions and tokens from the identity provider are kept: for one subject, and in all.
    pub const MAX_PER_SUBJECT: usize = 1000;
    pub const MAX_VOUCHED: usize = 100_000;

    /// Whether its record must stay even if it is revoked, since it would be let in again as new.
    pub fn is_readmissible(&self, now: Timestamp) -> bool {
        self.kind == KeyKind::Token && self.expires_at.is_some_and(|end| now < end)
    }

    pub fn is_live(&self, now: Timestamp) -> bool {
        self.revoked_at.is_none() && self.expires_at.is_none_or(|end| now < end)
    }

    /// Ties this key to `parent`: it ends when that one does, if not before.
    pub fn under(mut self, parent: Option<&Self>) -> Self {
        self.parent = parent.map(|parent| parent.id);
        let ends = [self.expires_at, parent.and_then(|parent| parent.expires_at)];
        self.expires_at = ends.into_iter().flatten().min();
        self
    }
}

/// A key's secret. It cannot be displayed, and its debug form hides it.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct KeySecret(String);

impl KeySecret {
    pub fn from_random(bytes: [u8; 24]) -> Self {
        Self(format!("fbk_{}", hex::encode(bytes)))
    }

    /// For agents that expect a secret of 64 hex digits and nothing else.
    pub fn bare(bytes: [u8; 32]) -> Self {
        Self(hex::encode(bytes))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// Secrets that we make have 192 random bits, so a fast hash is enough.
    pub fn digest(&self) -> KeyDigest {
        KeyDigest(Sha256::digest(&self.0).into())
    }
}

impl From<&str> for KeySecret {
    fn from(secret: &str) -> Self {
        Self(secret.to_owned())
    }
}

impl fmt::Debug for KeySecret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("KeySecret(..)")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyDigest(pub [u8; 32]);

/// A new key, with the secret that is shown this once.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct IssuedKey {
    pub key: Key,
    pub secret: KeySecret,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct KeyRequest {
    /// For the `agent` role, the id of the agent, which need not exist yet.
    #[schema(min_length = 1, max_length = 100)]
    pub name: String,
    pub role: Role,
    /// The teams that it is confined to. By default, those of the key that makes it.
    pub teams: Option<Vec<String>>,
    /// With none, the key lasts until it is revoked.
    #[schema(minimum = 1)]
    pub ttl_seconds: Option<u64>,
}

impl KeyRequest {
    const MAX_TTL_SECONDS: i64 = 100 * 365 * 24 * 60 * 60;

    pub fn read(body: &Value) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let mut object = field.object();
            let request = Self {
                name: object.required("name", |name| name.text(1..=AgentId::MAX_LENGTH)),
                role: object.required("role", |role| role.word()),
                teams: object.nullable("teams", |it| team::read_names(it, team::read_name)),
                ttl_seconds: object.nullable("ttl_seconds", |ttl| {
                    ttl.integer(1..=Self::MAX_TTL_SECONDS).unsigned_abs()
                }),
            };
            object.deny_unknown();
            request
        })
    }

    /// Whether the key could stand in for a person, rather than serve a program. If the identity
    /// provider vouched for its maker, it must not outlast that word.
    pub fn is_personal(&self) -> bool {
        matches!(self.role, Role::Operator | Role::Approver | Role::Viewer)
    }

    /// The new key's teams. No key is wider than its `maker`, to whom other teams look unknown.
    pub fn teams_under(
        &self,
        maker: Actor,
        is_known: impl Fn(&str) -> bool,
    ) -> Result<Option<Vec<String>>, Refusal> {
        let mut asked = self.teams.iter().flatten();
        if let Some(team) = asked.find(|it| !maker.covers(Some(it)) || !is_known(it)) {
            return Err(team::unknown("teams", team));
        }
        let teams = self.teams.clone().or(maker.teams().map(<[_]>::to_vec));
        if teams.is_some() && self.role == Role::Shared {
            let why = "cannot be `shared` in a team, since an agent with no card has no team";
            return Err(Refusal::invalid("role", why));
        }
        Ok(teams)
    }
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct EnrolmentRequest {
    /// The agent, which need not exist yet.
    pub agent: AgentId,
    /// For how long the token can be used: by default an hour, and at most thirty days.
    #[schema(minimum = 1)]
    pub ttl_seconds: Option<u64>,
}

impl EnrolmentRequest {
    pub fn read(body: &Value) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let mut object = field.object();
            let request = Self {
                agent: object.required("agent", AgentId::read),
                ttl_seconds: object.nullable("ttl_seconds", |ttl| {
                    ttl.integer(1..=30 * 24 * 60 * 60).unsigned_abs()
                }),
            };
            object.deny_unknown();
            request
        })
    }

    pub fn life(&self) -> Duration {
        Duration::from_secs(self.ttl_seconds.unwrap_or(60 * 60))
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
#[schema(as = KeyRotation)]
pub struct Rotation {
    /// For how long the old keys go on working, up to thirty days. By default they end at once.
    pub overlap_seconds: Option<u64>,
}

impl Rotation {
    pub fn read_overlap(field: &input::Field) -> u64 {
        field.integer(0..=30 * 24 * 60 * 60).unsigned_abs()
    }

    pub fn read(body: &Value) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let mut object = field.object();
            let overlap_seconds = object.nullable("overlap_seconds", Self::read_overlap);
            object.deny_unknown();
            Self { overlap_seconds }
        })
    }
}

/// A key that the operator gives the server when it starts.
#[derive(Debug, Clone)]
pub struct GivenKey {
    pub name: String,
    pub role: Role,
    pub kind: KeyKind,
    pub secret: KeySecret,
}
