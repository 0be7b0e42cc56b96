//! Text with variables in `{{ }}`. It is parsed once, so what fills it in is never expanded.

use std::borrow::Cow;

use serde_json::Value;

use crate::input;

#[derive(Debug, Clone, Default)]
pub struct Template(Vec<Part>);

#[derive(Debug, Clone)]
enum Part {
    Text(String),
    Variable(Variable),
}

#[derive(Debug, Clone)]
pub(super) struct Variable {
    pub source: Source,
    pub path: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub enum Source {
    Given(Given),
    Step(usize),
}

words! {
    /// The variables that are no step's output. No step may have one of these names.
    Given {
        Question = "question",
        History = "history",
        Now = "now",
        Form = "form",
        State = "state",
        Item = "item",
        Index = "index",
        Loops = "loops",
        Output = "output",
    }
}

/// What a step's templates are filled in from.
pub trait Values {
    fn get(&self, source: Source) -> Cow<'_, Value>;
}

/// JSON whose strings are templates.
#[derive(Debug, Clone)]
pub enum Tree {
    Text(Template),
    List(Vec<Tree>),
    Object(Vec<(String, Tree)>),
    Plain(Value),
}

const MAX_MIB: usize = 4;

impl Template {
    pub fn literal(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }

    /// What is in braces and is not shaped like a name, such as JSON, is only text. `find` is given
    /// each name's parts, and reports one that it does not know.
    pub(super) fn parse(mut rest: &str, find: impl Fn(&[&str]) -> Option<Variable>) -> Self {
        let (mut parts, mut text) = (Vec::new(), String::new());
        while let Some((before, after)) = rest.split_once("{{") {
            let inner = after.trim_start();
            let (name, end) = inner.split_at(inner.find(|it| !is_in_name(it)).unwrap_or(0));
            let end = end.trim_start().strip_prefix("}}").filter(|_| !name.is_empty());
            match (before.strip_suffix('\\'), end) {
                (Some(before), _) => {
                    text.extend([before, "{{"]);
                    rest = after;
                }
                // The second brace may open a variable, as in `{{{ a }}}`.
                (None, None) => {
                    text.extend([before, "{"]);
                    rest = &rest[before.len() + 1..];
                }
                (None, Some(end)) => {
                    text.push_str(before);
                    parts.push(Part::Text(std::mem::take(&mut text)));
                    parts.extend(find(&name.split('.').collect::<Vec<_>>()).map(Part::Variable));
                    rest = end;
                }
            }
        }
        parts.push(Part::Text(text + rest));
        parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        Self(parts)
    }

    /// The text before the first variable, and whether that is all of it.
    pub(super) fn fixed_start(&self) -> (&str, bool) {
        match &self.0[..] {
            [Part::Text(text), rest @ ..] => (text, rest.is_empty()),
            parts => ("", parts.is_empty()),
        }
    }

    pub fn render(&self, values: &impl Values) -> Result<String, String> {
        self.render_with(values, Ok)
    }

    /// Each variable's text goes through `quote`.
    pub(super) fn render_with(
        &self,
        values: &impl Values,
        quote: impl Fn(String) -> Result<String, String>,
    ) -> Result<String, String> {
        let mut whole = String::new();
        for part in &self.0 {
            match part {
                Part::Text(text) => whole.push_str(text),
                Part::Variable(it) => whole.push_str(&quote(as_text(&it.value(values)).into())?),
            }
            within_limit(whole.len())?;
        }
        Ok(whole)
    }
}

fn within_limit(bytes: usize) -> Result<(), String> {
    match bytes > MAX_MIB << 20 {
        true => Err(format!("a text has grown past the limit of {MAX_MIB} MiB")),
        false => Ok(()),
    }
}

/// `$` and brackets are in other tools' variables, which must be refused rather than sent as text.
fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "_-.$[]".contains(character)
}

impl Variable {
    /// A path also reaches into text that is JSON.
    fn value(&self, values: &impl Values) -> Value {
        let whole = values.get(self.source);
        let mut found = Cow::Borrowed(&*whole);
        for name in &self.path {
            if let Value::String(text) = &*found {
                found = Cow::Owned(input::parse(text).unwrap_or_default());
            }
            found = match found {
                Cow::Borrowed(value) => Cow::Borrowed(part(value, name)),
                Cow::Owned(value) => Cow::Owned(part(&value, name).clone()),
            };
        }
        found.into_owned()
    }
}

fn part<'a>(value: &'a Value, name: &str) -> &'a Value {
    match (value, name.parse::<usize>()) {
        (Value::Array(_), Ok(index)) => &value[index],
        _ => &value[name],
    }
}

/// Text is itself, nothing is empty, and the rest is JSON.
pub fn as_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        other => other.to_string().into(),
    }
}

/// About how many bytes `value` has as JSON.
pub(super) fn size(value: &Value) -> usize {
    8 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(members) => members.iter().map(|(key, it)| key.len() + size(it)).sum(),
        _ => 0,
    }
}

impl Tree {
    pub fn render(&self, values: &impl Values) -> Result<Value, String> {
        self.render_counting(values, &mut 0)
    }

    fn render_counting(&self, values: &impl Values, bytes: &mut usize) -> Result<Value, String> {
        Ok(match self {
            Self::Text(template) => {
                let value = match &template.0[..] {
                    [Part::Variable(variable)] => variable.value(values),
                    _ => template.render(values)?.into(),
                };
                *bytes += size(&value);
                within_limit(*bytes)?;
                value
            }
            Self::List(items) => items
                .iter()
                .map(|it| it.render_counting(values, bytes))
                .collect::<Result<_, _>>()?,
            Self::Object(members) => (members.iter())
                .map(|(key, it)| Ok((key, it.render_counting(values, bytes)?)))
                .collect::<Result<_, String>>()?,
            Self::Plain(value) => value.clone(),
        })
    }
}
