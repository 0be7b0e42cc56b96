//! `[sso]` in `fleetbook.toml`.

use std::{ops::RangeInclusive, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Host, Url};

use super::{Identity, Rights, SsoFault, SsoRefusal, Vouched, rules::Rule};
use crate::{
    card::Card,
    egress,
    input::Field,
    key::{Key, KeyKind},
    settings::duration,
    team::TeamNames,
    vault::{Auth, Holder},
};

/// A minute to thirty days.
const SESSION_MS: RangeInclusive<i64> = 60 * 1000..=30 * 24 * 60 * 60 * 1000;
const DEFAULT_SESSION: Duration = Duration::from_secs(12 * 60 * 60);
const MAX_SCOPES: usize = 50;
/// So that no file can have another of the server's secrets sent to an issuer.
pub const VARIABLE_PREFIX: &str = "FLEETBOOK_SSO_";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SsoSettings {
    /// What people call the provider.
    pub name: String,
    pub issuer: String,
    pub client_id: String,
    /// With none, we are a public client.
    pub client_secret: Option<ClientSecret>,
    /// What a sign-in asks for, besides `openid`.
    pub scopes: Vec<String>,
    /// What MCP clients are told to ask for.
    pub token_scopes: Vec<String>,
    /// A claim's name, or a JSON pointer.
    pub(super) groups_claim: String,
    /// What an access token must be for. With none, this server's URL.
    pub(super) audience: Vec<String>,
    pub(super) session: Duration,
    rules: Vec<Rule>,
}

/// Where the secret is kept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ClientSecret {
    Vault(Auth),
    Variable(String),
}

impl SsoSettings {
    pub(crate) fn read(field: &Field, teams: &TeamNames) -> Self {
        let mut table = field.object();
        let issuer = table.required("issuer", read_issuer);
        let client_id = table.required("client_id", |it| it.text(1..=500));
        let host = || Some(egress::web_url(&issuer)?.host_str()?.to_owned());
        let settings = Self {
            name: table.optional("name", |it| it.trimmed(1..=60)).or_else(host).unwrap_or_default(),
            client_secret: table.optional("client_secret", ClientSecret::read),
            scopes: (table.optional("scopes", read_scopes))
                .unwrap_or_else(|| vec!["profile".to_owned(), "email".to_owned()]),
            token_scopes: table.optional("token_scopes", read_token_scopes).unwrap_or_default(),
            groups_claim: (table.optional("groups_claim", |it| it.text(1..=500)))
                .unwrap_or_else(|| "groups".to_owned()),
            audience: (table.optional("audience", |it| read_audience(it, &client_id)))
                .unwrap_or_default(),
            session: (table.optional("session", |it| duration(it, SESSION_MS)))
                .unwrap_or(DEFAULT_SESSION),
            rules: table.required("rules", |all| all.list(1..=10_000, |it| Rule::read(it, teams))),
            issuer,
            client_id,
        };
        table.deny_unknown();
        settings
    }

    pub fn rights(&self, vouched: &Vouched) -> Result<Rights, SsoFault> {
        let Vouched { name, identity, kind, .. } = vouched;
        Rights::under(&self.rules, identity, *kind).ok_or_else(|| {
            let (subject, groups) = (&identity.subject, &identity.groups);
            let cause =
                format!("no rule matches the subject `{subject}`, in the groups {groups:?}");
            SsoRefusal::Unmapped.because(cause).of(name)
        })
    }

    /// Whether a rule for a group comes before any that `identity` is known to match.
    pub(super) fn turns_on_groups(&self, identity: &Identity, kind: KeyKind) -> bool {
        self.rules.iter().take_while(|rule| !rule.admits(identity, kind)).any(Rule::has_group)
    }

    /// Whether what was verified and read under `other` would be so under these settings too.
    pub fn trusts_as(&self, other: &Self) -> bool {
        (&self.issuer, &self.client_id, &self.groups_claim, &self.audience)
            == (&other.issuer, &other.client_id, &other.groups_claim, &other.audience)
    }

    /// Whether these settings would give the holder of `key` just what it has, for as long.
    pub fn upholds(&self, key: &Key) -> bool {
        let rights = key.identity.as_ref().and_then(|it| Rights::under(&self.rules, it, key.kind));
        rights == Some(Rights::of(key))
            && (key.kind == KeyKind::Token || key.expires_at <= Some(key.created_at + self.session))
    }
}

impl Holder for SsoSettings {
    fn auth(&self) -> impl Iterator<Item = &Auth> {
        self.client_secret.iter().filter_map(|secret| match secret {
            ClientSecret::Vault(auth) => Some(auth),
            ClientSecret::Variable(_) => None,
        })
    }
}

impl ClientSecret {
    fn read(field: &Field) -> Self {
        if !field.value().is_some_and(Value::is_object) {
            field.refuse("is a secret, which no file may hold: write `{ credential = \"NAME\" }` or `{ env = \"FLEETBOOK_SSO_SECRET\" }`");
            return Self::Variable(String::new());
        }
        if field.get("env").value().is_none() {
            return Self::Vault(Auth::read_reference(field));
        }
        let mut table = field.object();
        let name = table.required("env", |field| {
            let (name, is_sound) = field.sound(|it| it.text(1..=200));
            if is_sound && !name.starts_with(VARIABLE_PREFIX) {
                field.refuse(format!("must start with `{VARIABLE_PREFIX}`"));
            }
            name
        });
        table.deny_unknown();
        Self::Variable(name)
    }
}

/// Whether nobody on the network can read or change what is exchanged with `url`.
pub fn is_protected(url: &Url) -> bool {
    let is_local = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(ip)) => ip.is_loopback(),
        Some(Host::Ipv6(ip)) => ip.is_loopback(),
        None => false,
    };
    url.scheme() == "https" || (url.scheme() == "http" && is_local)
}

fn read_issuer(field: &Field) -> String {
    let (issuer, is_sound) = field.sound(|it| it.trimmed(1..=Card::MAX_LOCATION));
    let is_fit = |url: Url| {
        is_protected(&url) && url.as_str() == url.origin().ascii_serialization() + url.path()
    };
    if is_sound && !egress::web_url(&issuer).is_some_and(is_fit) {
        field.refuse("must be an https URL, or an http one on loopback, with no login or query");
    }
    issuer
}

fn read_scopes(field: &Field) -> Vec<String> {
    field.list(0..=MAX_SCOPES, read_scope)
}

fn read_token_scopes(field: &Field) -> Vec<String> {
    field.list(0..=MAX_SCOPES, |field| {
        let scope = read_scope(field);
        if scope == "offline_access" {
            field.refuse("is no scope of a resource; leave it out, and a client that wants a refresh token asks for it");
        }
        scope
    })
}

fn read_scope(field: &Field) -> String {
    let scope = field.text(1..=200);
    if !scope.bytes().all(|it| it.is_ascii_graphic() && !b"\"\\".contains(&it)) {
        field.refuse("must be one scope, with no space, quote or backslash");
    }
    scope
}

/// A list, or one alone.
fn read_audience(field: &Field, client_id: &str) -> Vec<String> {
    let read = |field: &Field| {
        let (audience, is_sound) = field.sound(|it| it.text(1..=Card::MAX_LOCATION));
        if is_sound && audience == client_id {
            field.refuse("must differ from `client_id`, which is the audience of ID tokens");
        }
        audience
    };
    match field.value().is_some_and(Value::is_array) {
        true => field.list(1..=20, read),
        false => vec![read(field)],
    }
}
