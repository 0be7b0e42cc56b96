//! JSON syntax.

use std::collections::HashSet;

use fleetbook_model::input::Step;
use jsonc_parser::{ParseOptions, ast, common::Ranged};
use serde_json::Value;

use crate::{
    document::{Document, Outline},
    source::{Fault, Source},
};

/// Parses strict JSON. A repeated key is a fault, since one of its values would be lost.
pub fn parse(source: &Source) -> Result<Document, Fault> {
    let value = serde_json::from_str(&source.text).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let at = source.offset(error.line(), error.column()).min(source.text.trim_end().len());
        Fault { span: at..at + 1, message: format!("invalid JSON: {cause}") }
    })?;
    let tree =
        jsonc_parser::parse_to_ast(&source.text, &Default::default(), &ParseOptions::default());
    let outline = tree.ok().and_then(|tree| tree.value).map(|root| outline(&root, root.start()));
    Ok(Document { value, outline: outline.transpose()?.unwrap_or_default() })
}

/// Parses JSON with comments and trailing commas, as editors' and compilers' settings are written.
pub fn parse_loosely(source: &Source) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(&source.text, &ParseOptions::default()).ok()?
}

fn outline(value: &ast::Value, start: usize) -> Result<Outline, Fault> {
    let mut children = Vec::new();
    match value {
        ast::Value::Object(object) => {
            let mut seen = HashSet::new();
            for member in &object.properties {
                let key = member.name.as_str();
                if !seen.insert(key) {
                    let span = member.name.start()..member.name.end();
                    return Err(Fault { span, message: format!("the key `{key}` is given twice") });
                }
                children.push((Step::Key(key.to_owned()), outline(&member.value, member.start())?));
            }
        }
        ast::Value::Array(array) => {
            for (index, item) in array.elements.iter().enumerate() {
                children.push((Step::Index(index), outline(item, item.start())?));
            }
        }
        _ => {}
    }
    Ok(Outline { span: start..value.end(), children })
}
