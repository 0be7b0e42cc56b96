//! One case of a `condition` step.

use regex::{Regex, RegexBuilder};

use super::{Template, Values, read::Reader};
use crate::input::Object;

#[derive(Debug)]
pub struct Test {
    value: Template,
    is: Comparison,
    to: Template,
    pattern: Option<Regex>,
}

words! {
    Comparison {
        Equal = "equal",
        NotEqual = "not_equal",
        Contains = "contains",
        NotContains = "not_contains",
        StartsWith = "starts_with",
        EndsWith = "ends_with",
        Matches = "matches",
        Greater = "greater",
        AtLeast = "at_least",
        Less = "less",
        AtMost = "at_most",
        Empty = "empty",
        NotEmpty = "not_empty",
    }
}

impl Test {
    pub(super) fn read(object: &mut Object, reader: Reader) -> Self {
        let value = object.nullable("value", |it| reader.template(it)).unwrap_or_default();
        let is = object.nullable("is", |it| it.word()).unwrap_or(Comparison::Equal);
        let (to, pattern) = object.required("to", |field| {
            let is_given = field.value().is_some_and(|it| !it.is_null());
            let to = if is_given { reader.template(field) } else { Template::default() };
            let pattern = match (is, to.fixed_start()) {
                (Comparison::Matches, (text, true)) => {
                    let built = RegexBuilder::new(text).size_limit(1 << 20).build();
                    built.map_err(|why| field.refuse(format!("is no pattern: {why}"))).ok()
                }
                (Comparison::Matches, _) => {
                    field.refuse("is a pattern, and may hold no variable");
                    None
                }
                _ => None,
            };
            (to, pattern)
        });
        Self { value, is, to, pattern }
    }

    pub fn holds(&self, values: &impl Values) -> Result<bool, String> {
        use Comparison::*;
        let (value, to) = (self.value.render(values)?, self.to.render(values)?);
        let (value, to) = (value.trim(), to.trim());
        let is_empty = matches!(value, "" | "[]" | "{}");
        Ok(match self.is {
            Equal => value == to,
            NotEqual => value != to,
            Contains => value.contains(to),
            NotContains => !value.contains(to),
            StartsWith => value.starts_with(to),
            EndsWith => value.ends_with(to),
            Matches => self.pattern.as_ref().is_some_and(|it| it.is_match(value)),
            Greater => number(value)? > number(to)?,
            AtLeast => number(value)? >= number(to)?,
            Less => number(value)? < number(to)?,
            AtMost => number(value)? <= number(to)?,
            Empty => is_empty,
            NotEmpty => !is_empty,
        })
    }
}

fn number(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|it: &f64| it.is_finite());
    number.ok_or_else(|| "it compares the size of what is no number".to_owned())
}
