//! `outboundAuth` and `requestHeaders`, which together are one list of headers from the vault.

use fleetbook_model::{
    input::{self, Field, IssueKind},
    refusal::Refusal,
    vault::{Auth, AuthKind},
};
use serde_json::{Value, json};

/// Stands for a secret in a reply. Sent back, it keeps the secret.
pub const HIDDEN: &str = "[REDACTED]";

/// A list of headers, by the field that each came from.
pub struct Outbound {
    /// Those of a list that was written elsewhere, which neither field can show.
    others: Vec<Entry>,
    headers: Vec<Entry>,
    auth: Option<Entry>,
}

struct Entry {
    auth: Auth,
    /// One that has just been given inline.
    secret: Option<String>,
}

impl Outbound {
    /// `names` is what [`Self::header_names`] gave when `list` was written.
    pub fn of(list: &[Auth], names: &Value) -> Self {
        let names = names.as_array().map_or(&[][..], Vec::as_slice);
        let is_header = |Entry { auth, .. }: &Entry| {
            auth.credential.is_none()
                && auth.name.as_ref().is_some_and(|own| names.iter().any(|name| name == own))
        };
        let entries = list.iter().map(|auth| Entry { auth: auth.clone(), secret: None });
        let (headers, mut others): (Vec<_>, Vec<_>) = entries.partition(is_header);
        Self { auth: others.pop(), others, headers }
    }

    /// `outboundAuth`, without its secret.
    pub fn auth(&self) -> Value {
        let Some(Entry { auth, .. }) = &self.auth else { return Value::Null };
        let (secret, field) = keys(auth.kind);
        let members = [
            ("type", Some(auth.kind.to_string())),
            ("name", auth.name.clone()),
            (secret, auth.credential.is_none().then(|| HIDDEN.to_owned())),
            ("credentialId", auth.credential.clone()),
            (field, auth.field.clone()),
        ];
        members.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    /// `requestHeaders`, without their values.
    pub fn headers(&self) -> Value {
        let named = self.names().map(|name| (name, HIDDEN));
        if self.headers.is_empty() { Value::Null } else { named.collect() }
    }

    /// `null` takes it away.
    pub fn auth_set(&mut self, given: &Value) -> Result<(), Refusal> {
        let read = |body: &Field| body.object().nullable("outboundAuth", |it| self.read_auth(it));
        self.auth = input::read_request(&json!({ "outboundAuth": given }), read)?;
        Ok(())
    }

    /// Replaces them all.
    pub fn headers_set(&mut self, given: &Value) -> Result<(), Refusal> {
        let header = |name: &str, value: &Field| {
            let name = Some(name.to_owned());
            self.inline(Auth { kind: AuthKind::Header, name, credential: None, field: None }, value)
        };
        let read = |body: &Field| body.object().nullable("requestHeaders", |it| it.members(header));
        let headers = input::read_request(&json!({ "requestHeaders": given }), read)?;
        self.headers = headers.unwrap_or_default();
        Ok(())
    }

    /// As a card's `runtime.auth` is written, with the new secrets inline.
    pub fn list(&self) -> Value {
        let written = |Entry { auth, secret }: &Entry| {
            let mut entry = json!(auth);
            secret.iter().for_each(|it| entry[keys(auth.kind).0] = it.as_str().into());
            entry
        };
        self.sent().map(written).collect()
    }

    /// To be kept beside the list, which cannot tell `requestHeaders` from a header's `outboundAuth`.
    pub fn header_names(&self) -> Vec<String> {
        let sent = self.headers.iter().filter(|it| !self.is_overridden(it));
        sent.filter_map(|it| it.auth.name.clone()).collect()
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.headers.iter().filter_map(|it| it.auth.name.as_deref())
    }

    fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.others.iter().chain(&self.headers).chain(&self.auth)
    }

    fn sent(&self) -> impl Iterator<Item = &Entry> {
        self.entries().filter(|it| !self.is_overridden(it))
    }

    /// Of two entries for one header, the later wins.
    fn is_overridden(&self, entry: &Entry) -> bool {
        let header = entry.auth.header();
        let last = self.entries().rfind(|other| other.auth.header() == header);
        last.is_some_and(|last| !std::ptr::eq(last, entry))
    }

    fn read_auth(&self, field: &Field) -> Entry {
        let (mut object, line) = (field.object(), |it: &Field| it.text(0..=200));
        let kind = object.required("type", |it| it.word());
        let (secret_key, field_key) = keys(kind);
        let name = (kind == AuthKind::Header).then(|| object.required("name", line));
        let [credential, named] = ["credentialId", field_key]
            .map(|key| object.nullable(key, line).filter(|it| !it.is_empty()));
        let secret = field.get(secret_key);
        if credential.is_some() && secret.value().is_none_or(is_no_secret) {
            return Entry { auth: Auth { kind, name, credential, field: named }, secret: None };
        }
        self.inline(Auth { kind, name, credential: None, field: None }, &secret)
    }

    fn inline(&self, auth: Auth, given: &Field) -> Entry {
        let is_held = self.entries().any(|Entry { auth: held, .. }| {
            (held.kind, held.header(), &held.credential) == (auth.kind, auth.header(), &None)
        });
        let secret = match given.value() {
            Some(Value::String(text)) if text != HIDDEN && !text.is_empty() => Some(text.clone()),
            Some(plain @ (Value::Number(_) | Value::Bool(_))) => Some(plain.to_string()),
            value if is_held && value.is_none_or(|it| it == HIDDEN) => None,
            _ => {
                given.reject(IssueKind::WrongForm("the text to send"));
                None
            }
        };
        Entry { auth, secret }
    }
}

fn is_no_secret(value: &Value) -> bool {
    value.is_null() || value == "" || value == HIDDEN
}

/// The keys of an inline secret, and of the name of a credential's field.
fn keys(kind: AuthKind) -> (&'static str, &'static str) {
    match kind {
        AuthKind::Bearer => ("token", "tokenField"),
        AuthKind::Header => ("value", "valueField"),
    }
}
