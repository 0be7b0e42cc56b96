//! JSON syntax.

use std::collections::HashSet;

use fleetbook_model::input::{self, Step, Untrusted};
use jsonc_parser::{ParseOptions, ast, common::Ranged};
use serde_json::Value;

use crate::{
    document::{Document, Outline},
    source::{Fault, Source},
};

pub struct Parsed {
    pub document: Document,
    /// Set if the text is not strict JSON, or repeats a key and so loses a value.
    pub slip: Option<Fault>,
}

/// Parses JSON, with the comments and trailing commas that people write by hand.
pub fn parse(source: &Source) -> Result<Parsed, Fault> {
    let text = &*source.text;
    let (value, mut slip) = match input::parse(text) {
        Ok(value) => (value, None),
        Err(error) => {
            let fault = fault(source, &error);
            match loose(text) {
                Some(value) => (value, Some(fault)),
                None => return Err(fault),
            }
        }
    };
    let tree = jsonc_parser::parse_to_ast(text, &Default::default(), &ParseOptions::default());
    let outline =
        tree.ok().and_then(|tree| tree.value).map(|it| outline(&it, it.start(), &mut slip));
    Ok(Parsed { document: Document { value, outline: outline.unwrap_or_default() }, slip })
}

/// The value alone, with no word of what is not strict.
pub fn loose(text: &str) -> Option<Value> {
    let found: Option<Untrusted> =
        jsonc_parser::parse_to_serde_value(text, &ParseOptions::default()).ok()?;
    found.map(|it| it.0)
}

fn fault(source: &Source, error: &serde_json::Error) -> Fault {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let at = source.offset(error.line(), error.column()).min(source.text.trim_end().len());
    Fault { span: at..at + 1, message: format!("invalid JSON: {cause}") }
}

fn outline(value: &ast::Value, start: usize, slip: &mut Option<Fault>) -> Outline {
    let mut children = Vec::new();
    match value {
        ast::Value::Object(object) => {
            let mut seen = HashSet::new();
            for member in &object.properties {
                let key = member.name.as_str();
                if !seen.insert(key) {
                    slip.get_or_insert_with(|| Fault::twice(key, member.name.start()));
                }
                let child = outline(&member.value, member.start(), slip);
                children.push((Step::Key(key.to_owned()), child));
            }
        }
        ast::Value::Array(array) => {
            for (index, item) in array.elements.iter().enumerate() {
                children.push((Step::Index(index), outline(item, item.start(), slip)));
            }
        }
        _ => {}
    }
    Outline { span: start..value.end(), children }
}
