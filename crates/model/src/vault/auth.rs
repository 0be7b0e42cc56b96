//! How a card, a server or a step asks for a credential to be sent.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Secrets, credential_name, is_header_value};
use crate::{
    egress,
    input::{Field, IssueKind},
};

/// Headers that frame a request, or that Fleetbook sets.
const OWN_HEADERS: [&str; 7] =
    ["host", "content-length", "transfer-encoding", "connection", "upgrade", "te", "expect"];

words! {
    AuthKind { Bearer = "bearer", Header = "header" }
}

/// One header. Through the API, its secret may be given inline, as `token` or `value`.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Auth {
    #[serde(rename = "type")]
    pub kind: AuthKind,
    /// For the type `header`, its name.
    pub name: Option<String>,
    /// A credential's name or id. With none, the secret that was given inline.
    pub credential: Option<String>,
    /// By default, the credential's first.
    pub field: Option<String>,
}

impl Auth {
    /// A list, or one alone.
    pub(crate) fn read_list(field: &Field) -> Vec<Self> {
        match field.value().is_some_and(Value::is_array) {
            true => field.list(0..=50, Self::read),
            false => vec![Self::read(field)],
        }
    }

    /// As [`Self::read_list`], for a holder that has no inline secrets.
    pub(crate) fn read_named(field: &Field) -> Vec<Self> {
        let all = Self::read_list(field);
        if all.iter().any(|auth| auth.credential.is_none()) {
            field.refuse("must name a `credential`");
        }
        all
    }

    fn read(field: &Field) -> Self {
        let mut object = field.object();
        let kind = object.required("type", |it| it.word());
        let auth = Self {
            kind,
            name: (kind == AuthKind::Header).then(|| object.required("name", header_name)),
            credential: object.nullable("credential", credential_name),
            field: object.nullable("field", |it| it.text(1..=200)),
        };
        for key in ["token", "value"] {
            object.nullable(key, |secret| {
                secret.refuse("is a secret, which no file may hold: store it with `fleetbook credential set NAME`, and name it in `credential`");
            });
        }
        object.deny_unknown();
        auth
    }

    /// A credential's field, for a program's argument or variable.
    pub(crate) fn read_reference(field: &Field) -> Self {
        let mut object = field.object();
        let credential = Some(object.required("credential", credential_name));
        let field = object.nullable("field", |it| it.text(1..=200));
        object.deny_unknown();
        Self { kind: AuthKind::Header, name: None, credential, field }
    }

    /// In lower case. It is also the field of an inline secret.
    pub fn header(&self) -> String {
        self.name.as_deref().unwrap_or("authorization").to_ascii_lowercase()
    }

    /// The secret that this asks for, or what is wrong with `secrets`.
    pub fn secret<'a>(&self, secrets: &'a Secrets) -> Result<&'a str, String> {
        let wanted =
            if self.credential.is_some() { self.field.clone() } else { Some(self.header()) };
        let found = secrets.0.iter().find(|(name, _)| wanted.as_ref().is_none_or(|it| it == name));
        let (name, secret) =
            found.ok_or_else(|| format!("has no field `{}`", wanted.unwrap_or_default()))?;
        let usable = Some(secret.trim()).filter(|secret| is_header_value(secret));
        usable.ok_or_else(|| format!("has a field `{name}` that is not one line of ASCII text"))
    }

    pub fn value(&self, secret: &str) -> String {
        match self.kind {
            AuthKind::Bearer => format!("Bearer {secret}"),
            AuthKind::Header => secret.to_owned(),
        }
    }
}

fn header_name(field: &Field) -> String {
    let (name, is_sound) = field.sound(|field| field.text(1..=200));
    if is_sound {
        check_header_name(&name, field);
    }
    name
}

pub(crate) fn check_header_name(name: &str, field: &Field) {
    if !egress::is_token(name) {
        field.reject(IssueKind::WrongForm("the name of a header"));
    }
    if OWN_HEADERS.iter().any(|own| own.eq_ignore_ascii_case(name)) {
        field.refuse("is a header that Fleetbook sets itself");
    }
}
