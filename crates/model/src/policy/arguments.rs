//! Rules on the values of a tool's arguments. An act that fails one is denied.

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{MAX_RULES, Pattern, Policy, one_or_more};
use crate::{identity::AgentId, input::Field};

/// Every condition that is given must hold, and for a list, of each item.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ArgumentRule {
    #[serde(rename = "match")]
    tools: Vec<Pattern>,
    /// With none, it binds everyone.
    agents: Option<Vec<AgentId>>,
    /// A JSON pointer into the arguments.
    at: String,
    /// Whether the argument may be left out.
    optional: bool,
    #[schema(value_type = Option<Vec<Value>>)]
    one_of: Option<Vec<Value>>,
    /// A regular expression for the whole text.
    #[schema(value_type = Option<String>)]
    matches: Option<Expression>,
    /// A regular expression for any part of the text.
    #[schema(value_type = Option<String>)]
    lacks: Option<Expression>,
    /// Folders. A path with a `..` step is under none.
    under: Option<Vec<String>>,
    min: Option<f64>,
    max: Option<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Expression {
    pub anywhere: Regex,
    whole: Regex,
}

impl Expression {
    pub fn read(field: &Field) -> Option<Self> {
        let built = Self::try_from(field.text(1..=2000));
        let cause = |error: &regex::Error| {
            error.to_string().lines().last().unwrap_or_default().replace("error: ", "")
        };
        built
            .inspect_err(|error| {
                field.refuse(format!("is no regular expression: {}", cause(error)))
            })
            .ok()
    }
}

impl TryFrom<String> for Expression {
    type Error = regex::Error;

    fn try_from(source: String) -> Result<Self, regex::Error> {
        let build = |source: &str| RegexBuilder::new(source).size_limit(4 << 20).build();
        Ok(Self { anywhere: build(&source)?, whole: build(&format!(r"\A(?:{source})\z"))? })
    }
}

impl From<Expression> for String {
    fn from(expression: Expression) -> Self {
        expression.anywhere.as_str().to_owned()
    }
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.anywhere.as_str() == other.anywhere.as_str()
    }
}

impl ArgumentRule {
    pub(super) fn read_list(field: &Field) -> Vec<Self> {
        field.list(0..=MAX_RULES, Self::read)
    }

    fn read(field: &Field) -> Self {
        let number = |it: &Field| it.number(i64::MIN..=i64::MAX);
        let mut table = field.object();
        let rule = Self {
            tools: table.required("match", Pattern::read_some),
            agents: table.optional("agents", |it| one_or_more(it, AgentId::read)),
            at: table.required("at", super::pointer),
            optional: table.optional("optional", |it| it.boolean()).unwrap_or_default(),
            one_of: table
                .optional("one_of", |list| list.list(0..=10_000, |it| it.value().cloned().into())),
            matches: table.optional("matches", Expression::read).flatten(),
            lacks: table.optional("lacks", Expression::read).flatten(),
            under: table.optional("under", |it| one_or_more(it, |it| it.text(1..=4000))),
            min: table.optional("min", number),
            max: table.optional("max", number),
        };
        table.deny_unknown();
        if rule.agents.as_ref().is_some_and(Vec::is_empty) {
            field.get("agents").refuse("can never match: it is empty");
        }
        rule
    }

    /// It never repeats the value, which may not be kept.
    fn breach(&self, arguments: &Value) -> Option<String> {
        let values = match (is_ambiguous(arguments, &self.at), arguments.pointer(&self.at)) {
            (true, _) => return Some("is given in more than one spelling".to_owned()),
            (_, None) => return (!self.optional).then(|| "must be given".to_owned()),
            // To many a tool, an empty list means no restriction.
            (_, Some(Value::Array(items))) if items.is_empty() && !self.optional => {
                return Some("must not be empty".to_owned());
            }
            (_, Some(Value::Array(items))) => items.as_slice(),
            (_, Some(value)) => std::slice::from_ref(value),
        };
        values
            .iter()
            .find_map(|value| self.unmet(value))
            .map(|condition| format!("must {condition}"))
    }

    fn unmet(&self, value: &Value) -> Option<String> {
        let (text, number) = (value.as_str(), value.as_f64());
        let is_same = |it: &Value| it == value || (number.is_some() && it.as_f64() == number);
        let one_of = self.one_of.as_ref().filter(|all| !all.iter().any(is_same));
        let matches =
            self.matches.as_ref().filter(|it| !text.is_some_and(|text| it.whole.is_match(text)));
        let lacks =
            self.lacks.as_ref().filter(|it| text.is_none_or(|text| it.anywhere.is_match(text)));
        let under = self.under.as_ref().filter(|all| {
            !text.is_some_and(|path| all.iter().any(|folder| is_under(path, folder)))
        });
        (one_of.map(|all| format!("be one of {}", Value::from(all.clone()))))
            .or(matches.map(|it| format!("match `{}`", it.anywhere)))
            .or(lacks.map(|it| format!("be text without `{}`", it.anywhere)))
            .or(under.map(|all| format!("be a path under `{}`", all.join("` or `"))))
            .or(self
                .min
                .filter(|min| number.is_none_or(|it| it < *min))
                .map(|min| format!("be at least {min}")))
            .or(self
                .max
                .filter(|max| number.is_none_or(|it| it > *max))
                .map(|max| format!("be at most {max}")))
    }
}

/// Whether a key on the way to `pointer` is also given in another case. Some servers read a key in
/// any case, and so would read a value that was not judged.
pub(super) fn is_ambiguous(value: &Value, pointer: &str) -> bool {
    pointer.match_indices('/').any(|(place, _)| {
        let step = pointer[place + 1..].split('/').next().unwrap_or_default();
        let members = value.pointer(&pointer[..place]).and_then(Value::as_object);
        members
            .is_some_and(|it| has_other_spelling(it, &step.replace("~1", "/").replace("~0", "~")))
    })
}

pub fn has_other_spelling(members: &Map<String, Value>, key: &str) -> bool {
    fn fold(text: &str) -> impl Iterator<Item = char> {
        text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase)
    }
    let is_alike = |other: &str| match other.is_ascii() && key.is_ascii() {
        true => other.eq_ignore_ascii_case(key),
        false => fold(other).eq(fold(key)),
    };
    members.keys().any(|other| other != key && is_alike(other))
}

/// By the text alone, since only the server can follow a link.
fn is_under(path: &str, folder: &str) -> bool {
    let Some(rest) = path.strip_prefix(folder.trim_end_matches(['/', '\\'])) else { return false };
    let plain =
        rest.to_ascii_lowercase().replace("%2e", ".").replace("%2f", "/").replace("%5c", "/");
    (rest.is_empty() || rest.starts_with(['/', '\\']))
        && !rest.contains(char::is_control)
        && !plain.split(['/', '\\']).any(|step| step.trim() == "..")
}

impl Policy {
    /// How `arguments` fail the rules for the tool `dotted`. `lineage` is the agent, and those that it
    /// is an instance or a sub-agent of.
    pub fn breaches(
        &self,
        dotted: &str,
        lineage: impl Fn(&AgentId) -> bool,
        arguments: &Value,
    ) -> Vec<String> {
        let rules = self
            .argument_rules(dotted)
            .filter(|rule| rule.agents.as_ref().is_none_or(|all| all.iter().any(&lineage)));
        rules
            .filter_map(|rule| {
                Some(format!("the argument at `{}` {}", rule.at, rule.breach(arguments)?))
            })
            .collect()
    }

    pub(super) fn argument_rules(&self, dotted: &str) -> impl Iterator<Item = &ArgumentRule> {
        self.arguments.iter().filter(move |rule| rule.tools.iter().any(|it| it.forbids(dotted)))
    }

    pub fn keeps_arguments(&self, dotted: &str) -> bool {
        self.keep_arguments.iter().any(|pattern| pattern.matches(dotted))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::input::read_request;

    #[test]
    fn a_value_passes_only_if_it_plainly_meets_the_rule() {
        for (condition, passing, failing) in [
            (
                json!({ "under": "/srv/shop/" }),
                json!([{ "x": "/srv/shop" }, { "x": ["/srv/shop/a..b", "/srv/shop/./c"] }]),
                json!([{}, { "x": "/srv/shopping" }, { "x": "/srv/shop/../etc" }, { "x": "/srv/shop/%2E%2e/etc" },
                    { "x": ["/srv/shop/a", "/etc"] }, { "x": 5 }, { "x": null }, { "x": "/srv/shop", "X": "/etc" }]),
            ),
            (
                json!({ "matches": "a|b\\d" }),
                json!([{ "x": "a" }, { "x": "b1" }]),
                json!([{ "x": "ab" }, { "x": "a\n" }]),
            ),
            (
                json!({ "lacks": "(?i)drop", "optional": true }),
                json!([{}, { "x": "select" }]),
                json!([{ "x": "; DROP" }, { "x": { "a": "drop" } }, { "X": "drop" }]),
            ),
            (
                json!({ "min": 1, "max": 5 }),
                json!([{ "x": 1 }, { "x": 5.0 }]),
                json!([{ "x": 0 }, { "x": 5.1 }, { "x": "3" }]),
            ),
            (
                json!({ "one_of": [1, "a"] }),
                json!([{ "x": 1.0 }, { "x": "a" }]),
                json!([{ "x": "1" }, { "x": [] }, { "x": [["a"]] }]),
            ),
        ] {
            let mut rule = json!({ "match": "files.*", "at": "/x", "agents": "coder" });
            rule.as_object_mut().unwrap().extend(condition.as_object().unwrap().clone());
            let policy = read_request(&json!({ "arguments": [rule] }), Policy::read).unwrap();
            let policy: Policy = serde_json::from_value(json!(policy)).unwrap();
            let passes = |agent: &str, arguments: &Value| {
                policy.breaches("files.write", |id| **id == *agent, arguments).is_empty()
            };
            passing.as_array().unwrap().iter().for_each(|it| assert!(passes("coder", it), "{it}"));
            failing
                .as_array()
                .unwrap()
                .iter()
                .for_each(|it| assert!(!passes("coder", it) && passes("other", it), "{it}"));
        }
    }
}
