//! One server in a client's file.

use std::path::{Path, PathBuf};

use fleetbook_model::{input::Field, tools::Transport, vault::Secrets};
use serde_json::{Map, Value, json};

use super::{
    secrets,
    variables::{Lookup, Variables},
};

/// They only steer the client's own prompts and display.
const COSMETIC_KEYS: [&str; 5] = ["autoApprove", "alwaysAllow", "gallery", "version", "name"];

pub struct Entry {
    pub name: String,
    /// The keys that a server's table has no place for.
    pub left_out: Vec<String>,
    project: Option<PathBuf>,
    is_disabled: bool,
    kind: Option<String>,
    description: Option<String>,
    url: Option<String>,
    headers: Vec<(String, String)>,
    command: Option<String>,
    args: Vec<String>,
    env: Vec<(String, String)>,
    cwd: Option<String>,
}

impl Entry {
    pub fn read(name: &str, field: &Field, project: Option<&Path>) -> Self {
        let pairs = |all: &Field| all.members(|name, it| (name.to_owned(), scalar(it)));
        let mut object = field.object();
        let mut first = |keys: &[&'static str]| {
            let given: Vec<_> =
                keys.iter().filter_map(|key| object.nullable(key, scalar)).collect();
            given.into_iter().find(|it| !it.is_empty())
        };
        let (kind, url) = (first(&["type", "transport"]), first(&["url", "serverUrl", "httpUrl"]));
        let (command, cwd, description) =
            (first(&["command"]), first(&["cwd"]), first(&["description"]));
        let switches = ["disabled", "enabled"].map(|key| object.nullable(key, |it| it.boolean()));
        Self {
            name: name.to_owned(),
            project: project.map(Path::to_owned),
            is_disabled: switches[0] == Some(true) || switches[1] == Some(false),
            kind,
            description,
            url,
            headers: object.nullable("headers", pairs).unwrap_or_default(),
            command,
            args: object.nullable("args", |it| it.list(0..=1000, scalar)).unwrap_or_default(),
            env: object.nullable("env", pairs).unwrap_or_default(),
            cwd,
            left_out: (object.keep_unknown().into_iter())
                .filter(|(key, value)| !COSMETIC_KEYS.contains(&&**key) && *value != json!([]))
                .map(|(key, _)| key)
                .collect(),
        }
    }

    /// Its table, with the secrets that this asks of `credential`. The error says why it is skipped.
    pub fn table(&self, credential: &str, lookup: Lookup) -> Result<(Value, Secrets), String> {
        if self.is_disabled {
            return Err("it is disabled".to_owned());
        }
        if self.is_fleetbook() {
            return Err("it is Fleetbook itself".to_owned());
        }
        if self.left_out.iter().any(|key| key == "envFile") {
            return Err("its variables are in an `envFile`; move them to `env`".to_owned());
        }
        let variables = Variables { lookup, project: self.project.as_deref(), given: &[] };
        let mut draft =
            Draft { credential, variables, table: Map::new(), secrets: Secrets::default() };
        draft.set("description", json!(self.description));
        let kind = self.kind.as_ref().map(|it| it.to_lowercase().replace(['-', '_'], ""));
        match (kind.as_deref(), &self.command, &self.url) {
            (None | Some("stdio"), Some(command), _) => self.program(command, &mut draft)?,
            (None | Some("http" | "streamablehttp" | "sse"), _, Some(url)) => {
                self.remote(url, kind.as_deref(), &mut draft)?;
            }
            (Some(kind), ..) if self.command.is_some() || self.url.is_some() => {
                return Err(format!("the type `{kind}` is unknown, or does not fit the rest"));
            }
            _ => return Err("it has neither a `command` nor a `url`".to_owned()),
        }
        Ok((draft.table.into(), draft.secrets))
    }

    /// An entry that `fleetbook connect` printed would lead back to the gateway.
    fn is_fleetbook(&self) -> bool {
        let is_program =
            |command: &String| Path::new(command).file_stem() == Some("fleetbook".as_ref());
        self.command.as_ref().is_some_and(is_program)
            || self.headers.iter().any(|(_, value)| value.starts_with("Bearer fbk_"))
    }

    fn program<'a>(&'a self, command: &str, draft: &mut Draft<'a>) -> Result<(), String> {
        let command = draft.variables.expand(command)?;
        draft.set("command", json!(command));
        let mut args = Vec::new();
        draft.variables.given = &self.env;
        for (index, given) in self.args.iter().enumerate() {
            let before =
                self.args[..index].last().filter(|it| it.starts_with('-') && !it.contains('='));
            let label = before.map_or("", |flag| flag);
            args.push(draft.setting(format!("argument-{}", index + 1), label, given)?);
        }
        draft.set("args", json!(Some(args).filter(|it| !it.is_empty())));
        let mut env = Map::new();
        draft.variables.given = &[];
        for (name, given) in &self.env {
            env.insert(name.clone(), draft.setting(name.clone(), name, given)?);
        }
        draft.set("env", json!(Some(env).filter(|it| !it.is_empty())));
        let cwd = self.cwd.as_ref().map(|it| draft.variables.expand(it)).transpose()?;
        let cwd = self
            .project
            .iter()
            .cloned()
            .chain(cwd.map(PathBuf::from))
            .reduce(|all, it| all.join(it));
        draft.set("cwd", json!(cwd.as_deref().map(Path::to_string_lossy)));
        Ok(())
    }

    fn remote(&self, given: &str, kind: Option<&str>, draft: &mut Draft) -> Result<(), String> {
        let url = draft.variables.expand(given)?;
        if secrets::is_inside(&url) || secrets::is_drawn_on(given) {
            return Err("its URL holds a secret, and the vault fills in only headers".to_owned());
        }
        let path = url.split('?').next().unwrap_or_default().trim_end_matches('/');
        let is_sse = kind.map_or(path.ends_with("/sse"), |kind| kind == "sse");
        draft.set("url", json!(url));
        draft.set("transport", json!(is_sse.then_some(Transport::Sse)));
        let mut auth = Vec::new();
        for (name, given) in self.headers.iter().filter(|(_, value)| !value.is_empty()) {
            let (field, value) = (name.to_ascii_lowercase(), draft.variables.expand(given)?);
            // Kept apart from its scheme, a token is scrubbed wherever a server echoes it.
            let token = value.strip_prefix("Bearer ").filter(|_| field == "authorization");
            let mut header = draft.secret(field, token.unwrap_or(&value))?;
            match token {
                Some(_) => header["type"] = json!("bearer"),
                None => (header["type"], header["name"]) = (json!("header"), json!(name)),
            }
            auth.push(header);
        }
        draft.set("auth", json!(Some(auth).filter(|it| !it.is_empty())));
        Ok(())
    }
}

struct Draft<'a> {
    credential: &'a str,
    variables: Variables<'a>,
    table: Map<String, Value>,
    secrets: Secrets,
}

impl Draft<'_> {
    fn set(&mut self, key: &str, value: Value) {
        self.table.extend((!value.is_null()).then(|| (key.to_owned(), value)));
    }

    /// An argument or a variable, which the `label` before it may show to be a secret.
    fn setting(&mut self, field: String, label: &str, given: &str) -> Result<Value, String> {
        let value = self.variables.expand(given)?;
        let is_secret = secrets::is_labelled(label, &value)
            || secrets::is_inside(&value)
            || (secrets::is_drawn_on(given) && !value.is_empty());
        if is_secret { self.secret(field, &value) } else { Ok(value.into()) }
    }

    fn secret(&mut self, field: String, value: &str) -> Result<Value, String> {
        if value.trim().is_empty() || !value.trim().bytes().all(|it| matches!(it, b' '..=b'~')) {
            return Err(format!("its secret `{field}` is not one line of ASCII text"));
        }
        let reference = json!({ "credential": self.credential, "field": field });
        self.secrets.set(field, value.to_owned());
        Ok(reference)
    }
}

/// Clients take a number or a boolean where they expect text.
fn scalar(field: &Field) -> String {
    match field.value() {
        Some(plain @ (Value::Number(_) | Value::Bool(_))) => plain.to_string(),
        _ => field.text(0..=100_000),
    }
}
