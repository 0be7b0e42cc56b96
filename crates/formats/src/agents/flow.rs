//! A flow's file, which is ours or another system's.

use std::collections::BTreeMap;

use fleetbook_model::{
    card::{Format, HeldCard},
    declaration::FilePlace,
    flow::{Blocks, Checked, FlowLink, FlowProblem},
    input::{Issue, IssueKind, Severity, Step},
    refusal::Refusal,
    text::Text,
};
use serde_json::Value;

use super::{Content, Reader, Syntax, parse};
use crate::{
    chronos::{self, Converted, Remark},
    source::Source,
    syntax::yaml,
};

pub struct Imported {
    pub flow: Value,
    pub problems: Vec<FlowProblem>,
}

/// Reads the text of a file. `name` is for a flow that has none, and `map` for what another system's flow has and we lack.
pub fn import_flow(
    text: &str,
    name: Option<&str>,
    map: &BTreeMap<String, String>,
) -> Result<Imported, Refusal> {
    let source = Source { path: String::new(), text: text.trim_start_matches('\u{feff}').into() };
    let syntax =
        if source.text.trim_start().starts_with('{') { Syntax::Json } else { Syntax::Yaml };
    let value = match parse(syntax, &source) {
        Ok(parsed) => parsed.map(|it| it.document.value).unwrap_or_default(),
        Err(fault) => {
            let problem = source.error(fault);
            let why = format!("cannot be read at line {}: {}", problem.line, problem.message);
            return Err(Refusal::invalid("text", why));
        }
    };
    let Converted { mut flow, remarks } = converted(value, map);
    if let (Some(members), Some(name)) =
        (flow.as_object_mut().filter(|it| !it.contains_key("name")), name)
    {
        members.shift_insert(0, "name".to_owned(), name.into());
    }
    let own = Checked::new(&flow, &"flow".into()).problems();
    // The conversion says more about a gap than that it is there.
    let is_told = |it: &FlowProblem| {
        it.blocks == Some(Blocks::Publish)
            && remarks.iter().any(|told| is_about(told, it.step.as_deref()))
    };
    let told = remarks.iter().map(|Remark { step, severity, message, mapping, .. }| FlowProblem {
        step: step.clone(),
        field: None,
        message: message.clone(),
        blocks: (*severity == Severity::Error).then_some(Blocks::Publish),
        mapping: mapping.clone(),
    });
    let problems = told.chain(own.into_iter().filter(|it| !is_told(it))).collect();
    Ok(Imported { flow, problems })
}

/// A flow as a file of ours.
pub fn flow_file(flow: &Value) -> String {
    yaml::write(flow)
}

fn converted(value: Value, map: &BTreeMap<String, String>) -> Converted {
    match chronos::is_flow(&value) {
        true => chronos::convert(&value, map),
        false => Converted { flow: value, remarks: Vec::new() },
    }
}

fn is_about(remark: &Remark, step: Option<&str>) -> bool {
    remark.severity == Severity::Error && remark.step.as_deref() == step
}

impl Reader {
    pub(super) fn flow(
        &mut self,
        place: &FilePlace,
        value: Value,
    ) -> Option<(Content, Option<Text>)> {
        let Converted { flow, remarks } = converted(value, &BTreeMap::new());
        let id = place.file_name().rsplit_once('.').map_or("", |(stem, _)| stem).into();
        let checked = Checked::new(&flow, &id);
        let told = remarks.iter().map(|Remark { node, severity, message, .. }| {
            let advice = if *severity == Severity::Error { MAPPING } else { "" };
            let path = node.iter().flat_map(|it| [Step::Key("nodes".into()), Step::Index(*it)]);
            let kind =
                IssueKind::Custom(format!("is converted with this remark: {message}{advice}"));
            Issue { path: path.collect(), severity: *severity, kind }
        });
        let is_sound = remarks.iter().all(|it| it.severity != Severity::Error);
        let own = checked.issues.iter().chain(&checked.gaps).filter(|_| is_sound).cloned();
        let misnamed = id.check_length().err().map(|_| {
            Issue::at(&[], Severity::Error, "needs a file name of 1 to 100 characters".into())
        });
        self.problems
            .extend(told.chain(own).chain(misnamed).map(|issue| self.page.problem(&issue)));

        let text = Text::from(flow.to_string());
        let (held, _) =
            HeldCard::from_file(checked.card(&checked.flow), place.clone(), Format::Card);
        let flow = Some(FlowLink::of_file(text.id).into());
        Some((Content::Card(HeldCard { flow, ..held }), Some(text)))
    }
}

const MAPPING: &str = " (`fleetbook flow import FILE --map NAME=VALUE --output FILE.yaml` maps it)";
