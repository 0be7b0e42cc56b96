//! TOML syntax.

use fleetbook_model::input::Step;
use toml::de::{DeTable, DeValue};

use crate::{
    document::{Document, Outline},
    source::{Fault, Source},
};

pub fn parse(source: &Source) -> Result<Document, Fault> {
    let fault = |error: toml::de::Error| Fault {
        span: error.span().unwrap_or_default(),
        message: format!("invalid TOML: {}", error.message()),
    };
    let value = toml::from_str(&source.text).map_err(fault)?;
    let table = DeTable::parse(&source.text).map_err(fault)?;
    Ok(Document { value, outline: Outline { span: 0..0, children: members(table.get_ref()) } })
}

fn members(table: &DeTable) -> Vec<(Step, Outline)> {
    let members = table.iter().map(|(key, value)| {
        let span = key.span().start..value.span().end.max(key.span().end);
        (
            Step::Key(key.get_ref().to_string()),
            Outline { span, children: children(value.get_ref()) },
        )
    });
    members.collect()
}

fn children(value: &DeValue) -> Vec<(Step, Outline)> {
    match value {
        DeValue::Table(table) => members(table),
        DeValue::Array(items) => {
            let outlines = items
                .iter()
                .map(|item| Outline { span: item.span(), children: children(item.get_ref()) });
            (0..).map(Step::Index).zip(outlines).collect()
        }
        _ => Vec::new(),
    }
}
