//! The rules for a manifest's fields.

use std::{ops::RangeInclusive, sync::LazyLock};

use jiff::civil::Date;
use regex::Regex;

use super::{Evidence, KNOWN_CAPABILITIES, Manifest, Probe, secrets::looks_secret};
use crate::input::{Field, IssueKind};

/// A form that text must have, and the words for it.
struct Form(LazyLock<Regex>, &'static str);

macro_rules! form {
    ($pattern:literal, $description:literal) => {
        Form(LazyLock::new(|| Regex::new($pattern).expect("the pattern is valid")), $description)
    };
}

static IDENTIFIER: Form =
    form!("^[A-Za-z][A-Za-z0-9._:/-]*$", "a letter, then letters, digits and . _ : / -");
static CAPABILITY_ID: Form =
    form!("^[a-z][a-z0-9.-]*$", "a lower-case letter, then lower-case letters, digits, . and -");
static DIGEST: Form = form!("^sha256:[0-9a-f]{64}$", "`sha256:` and 64 lower-case hex digits");
static MOMENT: Form = form!(
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]+)?)?Z$",
    "a time in UTC, such as 2027-01-01T12:00:00Z"
);

impl Form {
    fn read(&self, field: &Field, reader: impl FnOnce(&Field) -> String) -> String {
        let (text, sound) = field.sound(reader);
        if sound && !self.0.is_match(&text) {
            field.reject(IssueKind::WrongForm(self.1));
        }
        text
    }

    fn trimmed(&self, field: &Field, length: RangeInclusive<usize>) -> String {
        self.read(field, |field| field.trimmed(length))
    }
}

impl Manifest {
    pub fn read(field: &Field) -> Self {
        let (manifest, sound) = field.sound(Self::read_fields);
        if sound {
            manifest.check_inventory(&field.get("capabilities"));
            if manifest.digest != manifest.expected_digest() {
                field.get("digest").refuse("does not match the manifest's contents");
            }
            manifest.check_for_secrets(field);
        }
        manifest
    }

    fn read_fields(field: &Field) -> Self {
        let identifier = |field: &Field| IDENTIFIER.trimmed(field, 1..=120);
        let mut object = field.object();
        let manifest = Self {
            schema_version: object.required("schemaVersion", |version| version.word()),
            probe_revision: object.required("probeRevision", |revision| revision.integer(1..=16))
                as u8,
            provider: object.required("provider", identifier),
            adapter: object.required("adapter", identifier),
            protocol_version: object.required("protocolVersion", identifier),
            provider_version: object.required("providerVersion", |text| text.trimmed(1..=200)),
            provider_build: object.optional("providerBuild", |text| text.trimmed(1..=300)),
            models: object
                .required("models", |list| list.list(0..=100, |model| model.trimmed(1..=200))),
            capabilities: object
                .required("capabilities", |list| list.list(0..=128, Evidence::read)),
            probe: object.required("probe", Probe::read),
            digest: object
                .required("digest", |digest| DIGEST.read(digest, |text| text.text(0..=200))),
        };
        object.deny_unknown();
        manifest
    }

    fn check_inventory(&self, list: &Field) {
        let has = |among: &[Evidence], id: &str| among.iter().any(|evidence| &*evidence.id == id);
        for (index, evidence) in self.capabilities.iter().enumerate() {
            if has(&self.capabilities[..index], &evidence.id) {
                list.at(index).get("id").refuse(format!("repeats {}", evidence.id));
            }
        }
        for id in KNOWN_CAPABILITIES.iter().filter(|id| !has(&self.capabilities, id)) {
            list.refuse(format!("lacks {id}"));
        }
    }

    fn check_for_secrets(&self, field: &Field) {
        let check = |field: Field, text: &str| {
            if looks_secret(text) {
                field.refuse("looks as if it holds a credential; redact it");
            }
        };
        let probe = field.get("probe");
        check(field.get("providerVersion"), &self.provider_version);
        check(field.get("providerBuild"), self.provider_build.as_deref().unwrap_or_default());
        check(probe.get("source"), &self.probe.source);
        for (index, diagnostic) in self.probe.diagnostics.iter().enumerate() {
            check(probe.get("diagnostics").at(index), diagnostic);
        }
        for (index, evidence) in self.capabilities.iter().enumerate() {
            check(field.get("capabilities").at(index).get("reason"), &evidence.reason);
        }
    }
}

impl Evidence {
    fn read(field: &Field) -> Self {
        let mut object = field.object();
        let evidence = Self {
            id: object.required("id", |id| CAPABILITY_ID.trimmed(id, 2..=80)).into(),
            state: object.required("state", |state| state.word()),
            source: object.required("source", |source| source.word()),
            reason: object.required("reason", |reason| reason.trimmed(1..=1000)).into(),
        };
        object.deny_unknown();
        evidence
    }
}

impl Probe {
    fn read(field: &Field) -> Self {
        let mut object = field.object();
        let probe = Self {
            state: object.required("state", |state| state.word()),
            probed_at: object.required("probedAt", moment),
            source: object.required("source", |source| source.trimmed(1..=200)),
            diagnostics: object
                .required("diagnostics", |list| list.list(0..=32, |text| text.trimmed(1..=1000))),
        };
        object.deny_unknown();
        probe
    }
}

fn moment(field: &Field) -> String {
    let (text, sound) = field.sound(|field| MOMENT.read(field, |text| text.text(0..=200)));
    if sound && text[..10].parse::<Date>().is_err() {
        field.reject(IssueKind::WrongForm("a date that exists"));
    }
    text
}
