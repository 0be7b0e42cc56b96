//! An MCP server, as an operator declares it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    card::Runtime,
    egress,
    identity::{ServerUuid, Slug},
    input::{self, Field, IssueKind},
    refusal::Refusal,
    team::{self, TeamNames},
    time::Timestamp,
    vault::{Auth, Holder},
};

text_id! {
    /// What comes before the dot in `server.tool`. It never changes, since cards name it.
    ServerSlug
}

impl ServerSlug {
    pub const MAX_LENGTH: usize = 60;
    const FORM: &str = "1 to 60 lower-case letters and digits, with single hyphens between them";

    pub fn parse(text: &str) -> Result<Self, Refusal> {
        let slug = Self::is_sound(text).then(|| text.into());
        slug.ok_or_else(|| Refusal::invalid("slug", format!("must be {}", Self::FORM)))
    }

    /// The first that is free of the slug of `name`, and that slug with `-1`, `-2` and so on.
    pub fn numbered(name: &str, is_taken: impl Fn(&str) -> bool) -> Self {
        let stem = Slug::of_text(name);
        let stem = stem.as_deref().unwrap_or("mcp-server");
        let (mut slug, mut number) = (stem.to_owned(), 0);
        while is_taken(&slug) {
            number += 1;
            let end = format!("-{number}");
            let kept = &stem[..stem.len().min(Self::MAX_LENGTH - end.len())];
            slug = kept.trim_end_matches('-').to_owned() + &end;
        }
        slug.as_str().into()
    }

    fn is_sound(text: &str) -> bool {
        let is_word = |word: &str| {
            !word.is_empty()
                && word.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit())
        };
        text.len() <= Self::MAX_LENGTH && text.split('-').all(is_word)
    }
}

words! {
    Transport { Http = "streamable-http", Sse = "sse", Stdio = "stdio" }
}

words! {
    /// A server from `fleetbook.toml` belongs to that file.
    ServerSource { File = "file", Api = "api" }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Server {
    pub slug: ServerSlug,
    pub uuid: ServerUuid,
    pub source: ServerSource,
    pub spec: Arc<ServerSpec>,
    pub is_enabled: bool,
    /// The headers of `spec.auth` that Chronos's API shows as `requestHeaders`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub request_headers: Vec<String>,
    pub created_by: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// When its team last changed. The calls before then were not that team's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_at: Option<Timestamp>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ServerSpec {
    pub name: Option<String>,
    pub description: Option<String>,
    /// The team whose operators manage it.
    pub team: Option<String>,
    /// By default, `streamable-http` for a `url` and `stdio` for a `command`.
    #[schema(required = false)]
    pub transport: Transport,
    pub url: Option<String>,
    /// Headers, filled in from the vault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub auth: Vec<Auth>,
    /// A program. Only `fleetbook.toml` can name one, or its arguments, environment and folder.
    pub command: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<Setting>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, Setting>,
    pub cwd: Option<String>,
    /// The only tools that any agent may use. Absent, it is all of them. Empty, it is none.
    pub allowed_tools: Option<BTreeSet<String>>,
    /// Whether a changed or new tool is offered without an operator accepting it.
    #[serde(default)]
    pub follow: bool,
    /// Whether a client may tell it its roots, which can widen what a file server reaches.
    #[serde(default)]
    pub roots: bool,
    /// By default, 60,000.
    pub timeout_ms: Option<u64>,
    /// For all agents together. `burst` is how many may come at once: by default, a minute's worth.
    pub calls_per_minute: Option<u64>,
    pub burst: Option<u64>,
    /// After how many failures in a row calls are refused, and for how long: by default, 5 and 30,000.
    pub breaker_failures: Option<u64>,
    pub breaker_rest_ms: Option<u64>,
}

/// Text, or a secret from the vault.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
#[schema(as = ProgramSetting)]
pub enum Setting {
    Plain(String),
    Secret(Auth),
}

impl Server {
    pub const MAX_COUNT: usize = 1000;

    /// What its credentials are bound to.
    pub fn place(&self) -> String {
        self.spec.place(&self.slug)
    }

    pub fn allows(&self, tool: &str) -> bool {
        self.spec.allowed_tools.as_ref().is_none_or(|list| list.contains(tool))
    }
}

impl Holder for Server {
    fn inline_name(&self) -> String {
        format!("server:{}", self.slug)
    }

    fn team(&self) -> Option<&str> {
        self.spec.team.as_deref()
    }

    /// The headers, then the secret arguments, then the secret variables.
    fn auth(&self) -> impl Iterator<Item = &Auth> {
        let settings = self.spec.args.iter().chain(self.spec.env.values());
        let secrets = settings
            .filter_map(|it| if let Setting::Secret(auth) = it { Some(auth) } else { None });
        self.spec.auth.iter().chain(secrets)
    }
}

impl ServerSpec {
    const PROGRAM_KEYS: [&str; 4] = ["command", "args", "env", "cwd"];

    /// `[servers]` in `fleetbook.toml`.
    pub(crate) fn read_all(field: &Field, teams: &TeamNames) -> BTreeMap<ServerSlug, Arc<Self>> {
        let servers = field.members(|slug, field| {
            if !ServerSlug::is_sound(slug) {
                field.refuse(format!("must be named with {}", ServerSlug::FORM));
            }
            (slug.into(), Self::read(field, |it| team::read_declared(it, teams)).into())
        });
        if servers.len() > Server::MAX_COUNT {
            field.refuse(format!("has more than the limit of {} servers", Server::MAX_COUNT));
        }
        servers.into_iter().collect()
    }

    /// A server that comes through the API, which can start no program.
    pub fn read_remote(body: &Value) -> Result<Self, Refusal> {
        let is_given = |key: &&str| !body[*key].is_null();
        let program = Self::PROGRAM_KEYS
            .into_iter()
            .find(is_given)
            .or((body["transport"] == "stdio").then_some("transport"));
        if let Some(key) = program {
            return Err(Refusal::invalid(
                key,
                "would start a program, which only `fleetbook.toml` may ask for",
            ));
        }
        input::read_request(body, |field| Self::read(field, team::read_name))
    }

    pub fn read(field: &Field, team: impl Fn(&Field) -> String) -> Self {
        let mut table = field.object();
        let count = |it: &Field| it.integer(1..=1_000_000_000).unsigned_abs();
        let command = table.nullable("command", |it| it.text(1..=4000));
        let usual = if command.is_some() { Transport::Stdio } else { Transport::Http };
        let spec = Self {
            name: table.nullable("name", |it| it.text(1..=200)),
            description: table.nullable("description", |it| it.text(0..=10_000)),
            team: table.nullable("team", team),
            transport: table.nullable("transport", |it| it.word()).unwrap_or(usual),
            url: table.nullable("url", |it| {
                let (url, is_sound) = it.sound(|it| it.trimmed(1..=2000));
                if is_sound && egress::origin(&url).is_none() {
                    it.reject(IssueKind::WrongForm("an http or https URL"));
                }
                url
            }),
            auth: table.nullable("auth", Auth::read_list).unwrap_or_default(),
            command,
            args: table
                .nullable("args", |list| list.list(0..=1000, Setting::read))
                .unwrap_or_default(),
            env: table
                .nullable("env", |all| {
                    all.members(|name, it| (name.to_owned(), Setting::read(it)))
                        .into_iter()
                        .collect()
                })
                .unwrap_or_default(),
            cwd: table.nullable("cwd", |it| it.text(1..=4000)),
            allowed_tools: table.nullable("allowed_tools", |list| {
                list.list(0..=10_000, tool_name).into_iter().collect()
            }),
            follow: table.nullable("follow", |it| it.boolean()).unwrap_or_default(),
            roots: table.nullable("roots", |it| it.boolean()).unwrap_or_default(),
            timeout_ms: table.nullable("timeout_ms", Runtime::read_millis),
            calls_per_minute: table.nullable("calls_per_minute", count),
            burst: table.nullable("burst", count),
            breaker_failures: table.nullable("breaker_failures", count),
            breaker_rest_ms: table.nullable("breaker_rest_ms", Runtime::read_millis),
        };
        // With `allowed_tools` misspelt, every tool would be allowed.
        table.deny_unknown();
        let (needed, idle) = match spec.transport {
            Transport::Stdio => ("command", &["url", "auth"][..]),
            _ => ("url", &Self::PROGRAM_KEYS[..]),
        };
        let is_given = |key: &str| field.get(key).value().is_some_and(|it| !it.is_null());
        if !is_given(needed) {
            field.get(needed).refuse(format!("is required for the transport {}", spec.transport));
        }
        for key in idle.iter().filter(|key| is_given(key)) {
            field.get(key).refuse(format!("has no use with the transport {}", spec.transport));
        }
        spec
    }

    /// As [`Server::place`], for the server `slug`.
    pub fn place(&self, slug: &ServerSlug) -> String {
        self.url.clone().unwrap_or_else(|| format!("program:{slug}"))
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.unwrap_or(60_000))
    }

    pub fn breaker_limit(&self) -> u64 {
        self.breaker_failures.unwrap_or(5)
    }

    pub fn breaker_rest(&self) -> Duration {
        Duration::from_millis(self.breaker_rest_ms.unwrap_or(30_000))
    }

    /// As the API shows it. People put secrets in a program's environment.
    pub fn shown(&self) -> Self {
        let hide = |(name, setting): (&String, &Setting)| match setting {
            Setting::Plain(_) => (name.clone(), Setting::Plain("[REDACTED]".to_owned())),
            secret => (name.clone(), secret.clone()),
        };
        Self { env: self.env.iter().map(hide).collect(), ..self.clone() }
    }
}

impl Setting {
    fn read(field: &Field) -> Self {
        match field.value().is_some_and(Value::is_object) {
            true => Self::Secret(Auth::read_reference(field)),
            false => Self::Plain(field.text(0..=100_000)),
        }
    }
}

fn tool_name(field: &Field) -> String {
    let name = field.text(1..=super::Tool::MAX_NAME);
    if name.contains('*') {
        field.refuse("must be a tool's own name; leave the list out to allow all");
    }
    name
}
