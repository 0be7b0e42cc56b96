//! Texts and JSON with variables in them.

use fleetbook_model::input;
use serde_json::Value;

use super::{draft::Draft, html, inputs::text};

impl Draft<'_> {
    /// A template for a model or a person to read.
    pub fn prose(&mut self, value: &Value) -> String {
        self.template(&html::markdown(&text(value)))
    }

    /// A template for a program to read, which markup would spoil.
    pub fn plain(&mut self, value: &Value) -> String {
        self.template(&html::plain(&text(value)))
    }

    /// JSON with templates for strings, so that no variable's value can change its shape.
    pub fn structure(&mut self, value: &Value) -> Option<Value> {
        let mut value = json(&quote_variables(&html::plain(&text(value))))?;
        self.translate(&mut value);
        Some(value)
    }

    /// A tool's argument is text, unless it is a list or an object.
    pub fn argument(&mut self, value: &Value) -> Value {
        if value.is_number() || value.is_boolean() {
            return value.clone();
        }
        let source = html::plain(&text(value));
        let is_nested = source.starts_with(['[', '{']) && !source.starts_with("{{");
        let nested = is_nested.then(|| input::parse(&quote_variables(&source)).ok());
        let mut value = nested.flatten().unwrap_or(Value::String(source));
        self.translate(&mut value);
        value
    }

    fn translate(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.template(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.translate(item)),
            Value::Object(members) => {
                for (key, member) in members {
                    if key.contains("{{") {
                        self.error(format!("the key `{key}` cannot take a variable"));
                    }
                    self.translate(member);
                }
            }
            _ => {}
        }
    }

    fn template(&mut self, mut rest: &str) -> String {
        let mut out = String::new();
        while let Some(at) = rest.find("{{") {
            out.push_str(&rest[..at]);
            let found = reference(&rest[at..]);
            match found.and_then(|(name, len)| Some((self.variable(name)?, len))) {
                Some((name, len)) => {
                    if out.ends_with('\\') {
                        self.warn("a space now follows a backslash that would escape a variable");
                        out.push(' ');
                    }
                    out.extend(["{{ ", &name, " }}"]);
                    rest = &rest[at + len..];
                }
                None => {
                    out.push_str("\\{{");
                    rest = &rest[at + 2..];
                }
            }
        }
        out + rest
    }

    /// Our name for a variable, or `None` if these braces are only text.
    fn variable(&mut self, name: &str) -> Option<String> {
        let path = name.replace('[', ".").replace([']', '\\'], "");
        let parts: Vec<_> = path.split('.').collect();
        let (head, tail): (&str, &[&str]) = match parts[..] {
            ["question"] => ("question", &[]),
            ["chat_history"] => ("history", &[]),
            ["current_date_time"] => ("now", &[]),
            ["loop_count"] => ("loops", &[]),
            ["$form", ref tail @ ..] => ("form", tail),
            ["$flow", "state", ref tail @ ..] => ("state", tail),
            ["$iteration", ref tail @ ..] => ("item", tail),
            ["output", ref tail @ ..] => ("output", tail),
            [id, ref tail @ ..] if let Some(node) = self.graph.node(id) => {
                let tail: &[&str] = match (node.kind, tail) {
                    ("humanInput", [] | ["output", "content"]) => &["feedback"],
                    (_, ["output", "content"]) => &[],
                    ("http", ["output", "http", "data", tail @ ..]) => tail,
                    ("llm" | "agent", ["output", tail @ ..]) | (_, tail @ []) => tail,
                    _ => return self.lack(name, "use the step's whole output"),
                };
                (&node.step, tail)
            }
            ["$vars", ..] => {
                return self.lack(name, "declare it in `state`, or keep a secret in the vault");
            }
            ["file_attachment" | "runtime_messages_length"] | ["$flow", ..] => {
                return self.lack(name, "have the caller send it in the message or a form");
            }
            [head, ..] if self.graph.is_taken(head) => {
                self.warn(format!("`{name}` was no variable there, so it stays text"));
                return None;
            }
            _ => return Some(name.to_owned()),
        };
        Some([&[head], tail].concat().join("."))
    }

    fn lack(&mut self, name: &str, advice: &str) -> Option<String> {
        self.error(format!("we lack the variable `{name}`; {advice}"));
        Some(name.to_owned())
    }
}

/// Reads JSON as loosely as it is read there.
pub fn json(text: &str) -> Option<Value> {
    crate::syntax::json::loose(text)
}

/// The name in the `{{ }}` that `text` starts with, and the length of the whole.
fn reference(text: &str) -> Option<(&str, usize)> {
    let inner = text.strip_prefix("{{")?;
    let end = inner.find(['{', '}', '\n']).filter(|&end| inner[end..].starts_with("}}"))?;
    let name = inner[..end].trim();
    // The keys of a form and of the state may hold spaces.
    let is_part = |it: char| {
        it.is_alphanumeric() || "_-.$[]\\".contains(it) || it == ' ' && name.starts_with('$')
    };
    (!name.is_empty() && name.chars().all(is_part)).then_some((name, end + 4))
}

/// Puts quotes around each variable that stands for a whole JSON value.
fn quote_variables(text: &str) -> String {
    let (mut out, mut rest) = (String::new(), text);
    let (mut quote, mut is_escaped) = (None, false);
    while let Some(next) = rest.chars().next() {
        if let Some((_, len)) = reference(rest).filter(|_| quote.is_none()) {
            out.push_str(&Value::from(&rest[..len]).to_string());
            rest = &rest[len..];
            continue;
        }
        match quote {
            None if matches!(next, '"' | '\'') => quote = Some(next),
            Some(open) if open == next && !is_escaped => quote = None,
            _ => {}
        }
        is_escaped = next == '\\' && !is_escaped;
        out.push(next);
        rest = &rest[next.len_utf8()..];
    }
    out
}
