//! Reads untrusted JSON into typed values, and reports every problem at once.
//!
//! A reader never stops. When a value is wrong it records an [`Issue`] and hands back a
//! placeholder, so reading code is a plain struct literal; [`read`] throws the result away if any
//! error was recorded. Lengths count UTF-16 code units, as the JavaScript clients do.

mod issue;
mod parse;

use std::{cell::RefCell, ops::RangeInclusive};

pub use issue::{Issue, IssueKind, Measure, Severity, Step};
pub(crate) use parse::{MAX_DEPTH, RESERVED_KEY_PREFIX, depth, has_reserved_key, is_storable};
pub use parse::{Untrusted, check_keys, decode, parse};
use serde_json::{Map, Value};

use crate::{Word, refusal::Refusal};

/// Past this many issues, more would only make the reply large.
const MAX_ISSUES: usize = 200;

/// Reads `value`. The result is `None` if any of the issues is an error.
pub fn read<T>(value: &Value, reader: impl FnOnce(&Field) -> T) -> (Option<T>, Vec<Issue>) {
    let log = RefCell::default();
    let result = reader(&Field { value: Some(value), place: None, log: &log, muted: false });
    let Log { issues, errors } = log.into_inner();
    ((errors == 0).then_some(result), issues)
}

/// Reads a request, where only errors matter.
pub fn read_request<T>(value: &Value, reader: impl FnOnce(&Field) -> T) -> Result<T, Refusal> {
    let (result, mut issues) = read(value, reader);
    issues.retain(|issue| issue.severity == Severity::Error);
    result.ok_or(Refusal::Invalid(issues))
}

/// Reads what a model or a person wrote: JSON, which may be in a Markdown code block. The error
/// follows a name for the text.
pub fn read_text<T>(text: &str, reader: impl FnOnce(&Field) -> T) -> Result<T, String> {
    let fenced = text.trim().strip_prefix("```").and_then(|it| it.strip_suffix("```"));
    let text = fenced.map_or(text, |inner| inner.trim_start_matches("json"));
    let (result, issues) =
        read(&parse(text).map_err(|error| format!("is not JSON ({error})"))?, reader);
    let faults: Vec<_> = issues.iter().take(5).map(Issue::to_string).collect();
    result.ok_or_else(|| format!("does not fit: {}", faults.join("; ")))
}

#[derive(Default)]
struct Log {
    issues: Vec<Issue>,
    errors: usize,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Key(&'a str),
    Index(usize),
}

/// One place in the input, which may be empty.
pub struct Field<'a> {
    value: Option<&'a Value>,
    place: Option<(&'a Field<'a>, Place<'a>)>,
    log: &'a RefCell<Log>,
    /// Set below a value of the wrong type, which has been reported already.
    muted: bool,
}

impl<'a> Field<'a> {
    pub fn value(&self) -> Option<&'a Value> {
        self.value
    }

    pub fn text(&self, length: RangeInclusive<usize>) -> String {
        self.text_as(length, |text| text)
    }

    /// Text without the white space around it, as JavaScript's `trim` sees it.
    pub fn trimmed(&self, length: RangeInclusive<usize>) -> String {
        self.text_as(length, |text| text.trim_matches(is_space))
    }

    fn text_as(&self, length: RangeInclusive<usize>, clean: fn(&str) -> &str) -> String {
        let Some(text) = self.typed("string", Value::as_str).map(clean) else {
            return String::new();
        };
        self.measure(Measure::Text, text.encode_utf16().count(), length);
        text.to_owned()
    }

    pub fn boolean(&self) -> bool {
        self.typed("boolean", Value::as_bool).unwrap_or_default()
    }

    pub fn number(&self, range: RangeInclusive<i64>) -> f64 {
        self.number_where("number", range, |_| true)
    }

    /// A whole number. `16.0` is one, as it is in JavaScript and in JSON Schema.
    pub fn integer(&self, range: RangeInclusive<i64>) -> i64 {
        self.number_where("int", range, |number| number.fract() == 0.0) as i64
    }

    fn number_where(
        &self,
        expected: &'static str,
        range: RangeInclusive<i64>,
        fits: fn(&f64) -> bool,
    ) -> f64 {
        let (minimum, maximum) = range.into_inner();
        let number = self.typed(expected, |value| value.as_f64().filter(fits));
        let number = number.unwrap_or(minimum as f64);
        if number < minimum as f64 {
            self.reject(IssueKind::TooSmall { measure: Measure::Number, minimum });
        } else if number > maximum as f64 {
            self.reject(IssueKind::TooBig { measure: Measure::Number, maximum });
        }
        number.clamp(minimum as f64, maximum as f64)
    }

    pub fn word<W: Word>(&self) -> W {
        let found = self.value.and_then(Value::as_str).and_then(|word| W::from_word(word).ok());
        found.unwrap_or_else(|| {
            self.reject(IssueKind::NotOneOf(W::WORDS));
            W::ALL[0]
        })
    }

    pub fn list<T>(&self, length: RangeInclusive<usize>, item: impl Fn(&Field) -> T) -> Vec<T> {
        let Some(items) = self.typed("array", Value::as_array) else { return Vec::new() };
        let read = items.iter().take(*length.end()).enumerate();
        let read = read.map(|(index, _)| item(&self.at(index))).collect();
        self.measure(Measure::Items, items.len(), length);
        read
    }

    pub fn object(&self) -> Object<'_> {
        Object { field: self, members: self.typed("object", Value::as_object), known: Vec::new() }
    }

    /// Reads each member of an object whose keys are names that people choose.
    pub fn members<T>(&self, member: impl Fn(&str, &Field) -> T) -> Vec<T> {
        let keys = self.typed("object", Value::as_object).into_iter().flat_map(Map::keys);
        keys.map(|key| member(key, &self.get(key))).collect()
    }

    /// The member `key` of this object.
    pub fn get<'b>(&'b self, key: &'b str) -> Field<'b> {
        let members = self.value.and_then(Value::as_object);
        self.below(Place::Key(key), members.and_then(|all| all.get(key)), members.is_none())
    }

    /// The item `index` of this list.
    pub fn at(&self, index: usize) -> Field<'_> {
        self.below(Place::Index(index), self.value.and_then(|list| list.get(index)), false)
    }

    fn below<'b>(&'b self, place: Place<'b>, value: Option<&'b Value>, muted: bool) -> Field<'b> {
        Field { value, place: Some((self, place)), log: self.log, muted: muted || self.muted }
    }

    /// Runs `reader`, and also says whether it found no error, for checks that need sound values.
    pub fn sound<T>(&self, reader: impl FnOnce(&Self) -> T) -> (T, bool) {
        let before = self.log.borrow().errors;
        let result = reader(self);
        (result, !self.muted && self.log.borrow().errors == before)
    }

    pub fn reject(&self, kind: IssueKind) {
        self.record(Severity::Error, kind);
    }

    pub fn refuse(&self, message: impl Into<String>) {
        self.reject(IssueKind::Custom(message.into()));
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.record(Severity::Warning, IssueKind::Custom(message.into()));
    }

    fn record(&self, severity: Severity, kind: IssueKind) {
        if self.muted {
            return;
        }
        let mut log = self.log.borrow_mut();
        log.errors += usize::from(severity == Severity::Error);
        let is_first_error = severity == Severity::Error && log.errors == 1;
        if log.issues.len() < MAX_ISSUES || is_first_error {
            log.issues.push(Issue { path: self.path(), severity, kind });
        }
    }

    fn path(&self) -> Vec<Step> {
        let Some((parent, place)) = self.place else { return Vec::new() };
        let mut path = parent.path();
        path.push(match place {
            Place::Key(key) => Step::Key(key.to_owned()),
            Place::Index(index) => Step::Index(index),
        });
        path
    }

    fn typed<T>(&self, expected: &'static str, cast: impl Fn(&'a Value) -> Option<T>) -> Option<T> {
        let result = self.value.and_then(cast);
        if result.is_none() {
            self.reject(IssueKind::WrongType { expected, found: self.value.map(type_name) });
        }
        result
    }

    fn measure(&self, measure: Measure, size: usize, range: RangeInclusive<usize>) {
        if size < *range.start() {
            self.reject(IssueKind::TooSmall { measure, minimum: *range.start() as i64 });
        } else if size > *range.end() {
            self.reject(IssueKind::TooBig { measure, maximum: *range.end() as i64 });
        }
    }
}

/// An object being read. It remembers which keys were asked for.
pub struct Object<'a> {
    field: &'a Field<'a>,
    members: Option<&'a Map<String, Value>>,
    known: Vec<&'static str>,
}

impl Object<'_> {
    pub fn required<T>(&mut self, key: &'static str, reader: impl FnOnce(&Field) -> T) -> T {
        self.known.push(key);
        reader(&self.field.get(key))
    }

    /// A member that may be absent. `null` is a value, which `reader` sees.
    pub fn optional<T>(
        &mut self,
        key: &'static str,
        reader: impl FnOnce(&Field) -> T,
    ) -> Option<T> {
        self.members.filter(|members| !members.is_empty())?;
        self.required(key, |field| field.value.map(|_| reader(field)))
    }

    /// A member that may be absent or `null`.
    pub fn nullable<T>(
        &mut self,
        key: &'static str,
        reader: impl FnOnce(&Field) -> T,
    ) -> Option<T> {
        self.optional(key, |field| (field.value != Some(&Value::Null)).then(|| reader(field)))?
    }

    /// Refuses the keys that nobody asked for.
    pub fn deny_unknown(self) {
        let keys: Vec<String> = self.unknown().map(|(key, _)| key.clone()).collect();
        if let Some(first) = keys.first() {
            let suggestion = self.likely_meant(first);
            self.field.reject(IssueKind::UnknownKeys { keys, suggestion });
        }
    }

    /// Keeps the keys that nobody asked for, with a warning for each that looks like a slip.
    pub fn keep_unknown(self) -> Map<String, Value> {
        for (key, _) in self.unknown() {
            if let Some(meant) = self.likely_meant(key) {
                self.field.get(key).warn(format!("has no effect; did you mean `{meant}`?"));
            }
        }
        self.unknown().map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    fn unknown(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.members.into_iter().flatten().filter(|(key, _)| !self.known.contains(&key.as_str()))
    }

    fn likely_meant(&self, key: &str) -> Option<&'static str> {
        let plain = |key: &str| key.to_lowercase().replace(['_', '-'], "");
        let key = plain(key);
        let is_close = |known: &&'static str| {
            key.len().abs_diff(known.len()) <= 3
                && strsim::osa_distance(&key, &plain(known)) <= known.len() / 6
        };
        self.known.iter().copied().find(is_close)
    }
}

/// White space as JavaScript defines it.
pub(crate) fn is_space(character: char) -> bool {
    character == '\u{feff}' || (character.is_whitespace() && character != '\u{85}')
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// The items of a list, or else the value itself.
pub fn members(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
