//! One problem in an input, and the words for it.

use std::fmt;

use serde::Serialize;

#[derive(Debug, Clone, PartialEq)]
pub struct Issue {
    pub path: Vec<Step>,
    pub severity: Severity,
    pub kind: IssueKind,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Step {
    Key(String),
    Index(usize),
}

words! {
    /// An error stops what it is found in from loading; a warning does not.
    Severity { Error = "error", Warning = "warning" }
}

#[derive(Debug, Clone, PartialEq)]
pub enum IssueKind {
    /// `found` is `None` when the value is missing.
    WrongType {
        expected: &'static str,
        found: Option<&'static str>,
    },
    TooSmall {
        measure: Measure,
        minimum: i64,
    },
    TooBig {
        measure: Measure,
        maximum: i64,
    },
    NotOneOf(&'static [&'static str]),
    /// Text that is not of the form described.
    WrongForm(&'static str),
    UnknownKeys {
        keys: Vec<String>,
        suggestion: Option<&'static str>,
    },
    Custom(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Measure {
    Text,
    Items,
    Number,
}

impl Issue {
    /// An issue at the member that `keys` lead to.
    pub fn at(keys: &[&str], severity: Severity, message: String) -> Self {
        let path = keys.iter().map(|key| Step::Key((*key).to_owned())).collect();
        Self { path, severity, kind: IssueKind::Custom(message) }
    }

    /// The path as a programmer writes it: `capabilities[0].name`.
    pub fn place(&self) -> String {
        let steps = self.path.iter().map(|step| match step {
            Step::Key(key) => format!(".{key}"),
            Step::Index(index) => format!("[{index}]"),
        });
        steps.collect::<String>().trim_start_matches('.').to_owned()
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.is_empty() {
            write!(formatter, "the document {}", self.kind)
        } else {
            write!(formatter, "`{}` {}", self.place(), self.kind)
        }
    }
}

impl fmt::Display for IssueKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WrongType { found: None, .. } => write!(formatter, "is required"),
            Self::WrongType { expected, found: Some(found) } => {
                write!(formatter, "must be {}, not {}", described(expected), described(found))
            }
            Self::TooSmall { measure: Measure::Text | Measure::Items, minimum: 1 } => {
                write!(formatter, "must not be empty")
            }
            Self::TooSmall { measure, minimum } => measure.bound(formatter, "least", *minimum),
            Self::TooBig { measure, maximum } => measure.bound(formatter, "most", *maximum),
            Self::NotOneOf([word]) => write!(formatter, "must be {word}"),
            Self::NotOneOf(words) => write!(formatter, "must be one of: {}", words.join(", ")),
            Self::WrongForm(form) => write!(formatter, "must be {form}"),
            Self::UnknownKeys { keys, suggestion } => {
                let count = if keys.len() == 1 { "an unknown key" } else { "unknown keys" };
                write!(formatter, "has {count}: `{}`", keys.join("`, `"))?;
                suggestion.map_or(Ok(()), |key| write!(formatter, " (did you mean `{key}`?)"))
            }
            Self::Custom(message) => formatter.write_str(message),
        }
    }
}

impl Measure {
    fn bound(self, formatter: &mut fmt::Formatter<'_>, side: &str, bound: i64) -> fmt::Result {
        match self {
            Self::Text => write!(formatter, "must have at {side} {bound} characters"),
            Self::Items => write!(formatter, "must have at {side} {bound} items"),
            Self::Number => write!(formatter, "must be at {side} {bound}"),
        }
    }
}

fn described(type_name: &str) -> &str {
    match type_name {
        "string" => "text",
        "number" => "a number",
        "int" => "a whole number",
        "boolean" => "true or false",
        "array" => "a list",
        "object" => "an object",
        other => other,
    }
}
