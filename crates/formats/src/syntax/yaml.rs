//! YAML syntax.

use std::{fmt, ops::Range};

use fleetbook_model::input::Step;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::{Error, Location, NonFiniteFloatPolicy, Spanned, UserMessageFormatter};

use crate::{
    document::{Document, Outline},
    source::Fault,
};

/// The parser takes much stack for each level.
const MAX_DEPTH: usize = 24;
/// How many values, and how much text, a document may come to once its aliases are expanded.
const MAX_ALIASED_VALUES: usize = 50_000;
const MAX_TEXT_BYTES: usize = 4 * 1024 * 1024;
/// Their values are kept as they are written, or `version: 1.10` would become `1.1`.
const TEXT_KEYS: [&str; 4] = ["id", "name", "version", "extends"];

pub enum Failure {
    Syntax(Fault),
    /// The text may be valid, so there is nothing to repair.
    Limit(Fault),
}

/// Parses the part `range` of `text`. Places are counted in the whole.
pub fn parse(text: &str, range: Range<usize>) -> Result<Document, Failure> {
    parse_piece(text, range, 1)
}

/// Parses one of a document's `pieces`, which share the limits on aliases between them.
pub fn parse_piece(text: &str, range: Range<usize>, pieces: usize) -> Result<Document, Failure> {
    parse_keeping(text, range, pieces, |key, value, _| {
        value.is_number() && TEXT_KEYS.contains(&key)
    })
}

/// Parses what Python's YAML 1.1 has written. It gives a number in plain decimal, with a point
/// before any exponent, and sees no need to quote a text such as the commit `12e4567`.
pub fn parse_data(text: &str, range: Range<usize>) -> Result<Document, Failure> {
    parse_keeping(text, range, 1, |_, value, written| {
        let is_plain = written.contains('.')
            || written.parse::<i128>().is_ok_and(|number| number.to_string() == written);
        // A number that is too large has become the text `.inf`.
        let is_number = value.is_number() || (value == ".inf" && !written.contains("inf"));
        is_number && !is_plain
    })
}

/// Whether a value is kept as it is written, given its key (empty in a list) and that text.
type IsText = fn(&str, &Value, &str) -> bool;

fn parse_keeping(
    text: &str,
    range: Range<usize>,
    pieces: usize,
    is_text: IsText,
) -> Result<Document, Failure> {
    let (values, bytes) =
        (MAX_ALIASED_VALUES / pieces, (MAX_TEXT_BYTES / pieces).max(2 * range.len()));
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        budget: serde_saphyr::budget! { max_depth: MAX_DEPTH, max_total_scalar_bytes: bytes },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: values },
    };
    let part = Part { text, start: range.start, is_text };
    let root: Node = serde_saphyr::from_str_with_options(&text[range.clone()], options)
        .map_err(|error| part.failure(&error))?;
    let (value, children) = part.convert(root);
    Ok(Document { value, outline: Outline { span: range.start..range.end, children } })
}

pub fn write(value: &Value) -> String {
    serde_saphyr::to_string(value).expect("JSON values can be written as YAML")
}

struct Part<'a> {
    text: &'a str,
    start: usize,
    is_text: IsText,
}

impl Part<'_> {
    fn span(&self, location: Location) -> Range<usize> {
        let span = location.span();
        let start = self.start + span.byte_offset().unwrap_or(0) as usize;
        start..start + span.byte_len().unwrap_or(0) as usize
    }

    fn failure(&self, error: &Error) -> Failure {
        // An error may carry no byte offset, but it has a line and a column in characters.
        let at = error.location().map_or(0, |place| {
            let mut lines = self.text[self.start..].split_inclusive('\n');
            let before: usize =
                lines.by_ref().take(place.line().saturating_sub(1) as usize).map(str::len).sum();
            let line = lines.next().unwrap_or_default().chars();
            before
                + line
                    .take(place.column().saturating_sub(1) as usize)
                    .map(char::len_utf8)
                    .sum::<usize>()
        });
        let fault = |message| Fault { span: self.start + at..self.start + at + 1, message };
        match error.original_error() {
            Error::Budget { .. }
            | Error::AliasReplayLimitExceeded { .. }
            | Error::AliasReplayStackDepthExceeded { .. } => Failure::Limit(fault(format!(
                "the YAML passes a limit: {MAX_DEPTH} levels of nesting, or {MAX_ALIASED_VALUES} \
                 values or 4 MiB of text through aliases"
            ))),
            error => {
                let message = error.render_with_formatter(&UserMessageFormatter);
                let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
                Failure::Syntax(fault(format!("invalid YAML: {cause}")))
            }
        }
    }

    fn kept(&self, key: &str, value: Value, place: Location) -> Value {
        let written = self.text.get(self.span(place));
        written.filter(|written| (self.is_text)(key, &value, written)).map_or(value, Value::from)
    }

    fn convert(&self, node: Node) -> (Value, Vec<(Step, Outline)>) {
        let mut children = Vec::new();
        let value = match node {
            Node::Scalar(value) => value,
            Node::List(items) => {
                let items = items.into_iter().enumerate().map(|(index, item)| {
                    let (span, (value, below)) =
                        (self.span(item.referenced), self.convert(item.value));
                    children.push((Step::Index(index), Outline { span, children: below }));
                    self.kept("", value, item.defined)
                });
                items.collect()
            }
            Node::Map(members) => {
                let members = members.into_iter().map(|(key, member)| {
                    let (value, below) = self.convert(member.value);
                    let value = self.kept(&key.value, value, member.defined);
                    let span = self.span(key.referenced).start..self.span(member.referenced).end;
                    children
                        .push((Step::Key(key.value.clone()), Outline { span, children: below }));
                    (key.value, value)
                });
                members.collect::<Map<_, _>>().into()
            }
        };
        (value, children)
    }
}

enum Node {
    Scalar(Value),
    List(Vec<Spanned<Node>>),
    Map(Vec<(Spanned<String>, Spanned<Node>)>),
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Node, E> {
            Ok(Node::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("text, a number, a list or a map")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| access.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| access.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Node::Map)
    }
}
