//! An agentflow's columns, read from our document and written to it.

use std::collections::BTreeMap;

use fleetbook_core::FlowSave;
use fleetbook_formats::chronos::{self, Converted, Remark};
use fleetbook_model::{
    card::Card,
    flow::FlowView,
    input::{self, Field, Issue, Severity},
    refusal::Refusal,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{agent_card, json_text};

pub const KIND: &str = "AGENTFLOW";
/// The columns that nothing here would act on, and what to use in their place.
pub const LACKING: [(&str, &str); 6] = [
    ("isPublic", "give each caller a key with the role `caller`"),
    ("apikeyid", "give each caller a key with the role `caller`, and limit it by policy"),
    ("chatbotConfig", "configure the chat in your own client"),
    ("apiConfig", "limit calls by the card's `budget` and by policy"),
    ("analytic", "use the server's OTLP export"),
    ("followUpPrompts", "ask for them in a model step"),
];

/// A canvas as it was sent. It is stored as the flow's original together with its map, so that a
/// later save converts it in the same way.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub flow_data: String,
    pub tool_map: BTreeMap<String, String>,
}

impl Source {
    /// A flow that was not drawn in Chronos's form is its own source.
    pub fn of(flow: &Value, original: Option<&str>) -> Self {
        let stored = original.and_then(|text| serde_json::from_str(text).ok());
        stored.unwrap_or_else(|| Self { flow_data: flow.to_string(), ..Self::default() })
    }

    /// With the `flowData` of `body`, and with its `toolMap` laid over this one's.
    fn updated(mut self, body: &Value) -> Result<Self, Refusal> {
        input::read_request(body, |body| {
            let mut object = body.object();
            if let Some(text) = object.nullable("flowData", read_text) {
                self.flow_data = text;
            }
            let target = |it: &Field| it.text(1..=Card::MAX_LOCATION);
            let entries = object.nullable("toolMap", |map| {
                map.members(|key, it| (key.to_owned(), is_given(it).then(|| target(it))))
            });
            for (key, target) in entries.into_iter().flatten() {
                match target {
                    Some(target) => self.tool_map.insert(key, target),
                    None => self.tool_map.remove(&key),
                };
            }
            self
        })
    }

    /// `None` for a document of our own.
    fn converted(&self) -> Option<Converted> {
        let canvas = match json_text::read(&self.flow_data.as_str().into()) {
            blank if is_blank(&blank) => json!({ "nodes": [], "edges": [] }),
            canvas => canvas,
        };
        chronos::is_flow(&canvas).then(|| chronos::convert(&canvas, &self.tool_map))
    }
}

/// A new flow, and the warnings of its conversion.
pub fn created(body: &Value, owner: &str) -> Result<(FlowSave, Vec<String>), Refusal> {
    let name = input::read_request(body, |body| body.object().required("name", read_name))?;
    let blank = json!({ "name": name, "owner": owner });
    let source = Source::default().updated(body)?;
    let (mut save, warnings) = redrawn(&blank, None, &source, body)?;
    label(&mut save.flow, &Value::Null, body)?;
    Ok((save, warnings))
}

/// A column that is given as it is shown changes nothing, so a row can be sent back whole.
pub fn updated(old: &FlowView, body: &Value) -> Result<(FlowSave, Vec<String>), Refusal> {
    let shown = Source::of(&old.flow, old.original.as_deref());
    let source = shown.clone().updated(body)?;
    let (mut save, warnings) = if source == shown {
        let (flow, original) = (old.flow.clone(), old.original.clone());
        (FlowSave { flow, original, ..FlowSave::default() }, Vec::new())
    } else {
        redrawn(&old.flow, Some(&shown), &source, body)?
    };
    label(&mut save.flow, &old.flow, body)?;
    Ok((FlowSave { base: Some(old.digest.clone()), ..save }, warnings))
}

pub fn remark(step: Option<&str>, message: &str) -> String {
    step.map_or_else(|| message.to_owned(), |step| format!("at the step `{step}`, {message}"))
}

/// A canvas gives only the steps and their approvals. The rest of `old`, such as a budget, stays.
fn redrawn(
    old: &Value,
    before: Option<&Source>,
    source: &Source,
    body: &Value,
) -> Result<(FlowSave, Vec<String>), Refusal> {
    let Some(Converted { flow: mut drawn, remarks }) = source.converted() else {
        if !is_blank(&body["toolMap"]) && before.is_none_or(|it| it.tool_map != source.tool_map) {
            return Err(Refusal::invalid("toolMap", "is only for a canvas of `nodes` and `edges`"));
        }
        return Ok((FlowSave { flow: own(old, source)?, ..FlowSave::default() }, Vec::new()));
    };
    let told = |it: &Remark| remark(it.step.as_deref(), &it.message);
    let (errors, warnings): (Vec<_>, Vec<_>) =
        remarks.iter().partition(|it| it.severity == Severity::Error);
    if !errors.is_empty() {
        let why = |it| format!("cannot be converted with this `toolMap`: {}", told(it));
        let issues = errors.into_iter().map(|it| Issue::at(&["flowData"], it.severity, why(it)));
        return Err(Refusal::Invalid(issues.collect()));
    }
    let mut flow = old.clone();
    if drawn["description"].is_string() {
        flow["description"] = drawn["description"].take();
    }
    let replaced = before.and_then(Source::converted).map(|it| it.flow).unwrap_or_default();
    let is_kept = |it: &&Value| ![&replaced, &drawn].iter().any(|by| approvals(by).contains(it));
    let all: Vec<_> = approvals(old).iter().filter(is_kept).chain(approvals(&drawn)).collect();
    if !all.is_empty() || !approvals(old).is_empty() {
        flow["authority"]["requiresApprovalFor"] = json!(all);
    }
    flow["steps"] = drawn["steps"].take();
    // Chronos saves a canvas on which nothing runs yet, and a flow of ours needs a step that does.
    let steps = flow["steps"].as_object_mut();
    if let Some(steps) = steps.filter(|all| all.values().all(|it| it["type"] == "comment")) {
        steps.insert("_start".to_owned(), json!({ "type": "start" }));
    }
    let original = Some(json!(source).to_string());
    let warnings = warnings.into_iter().map(told).collect();
    Ok((FlowSave { flow, original, ..FlowSave::default() }, warnings))
}

fn own(old: &Value, source: &Source) -> Result<Value, Refusal> {
    let mut flow = json_text::read(&source.flow_data.as_str().into());
    if flow["steps"].is_null() {
        let why = "must be JSON with `nodes` and `edges`, or a Fleetbook flow with `steps`";
        return Err(Refusal::invalid("flowData", why));
    }
    if flow["name"].is_null() && old["name"].is_string() {
        flow["name"] = old["name"].clone();
    }
    Ok(flow)
}

/// Writes the columns beside `flowData` that differ from those of `old`.
fn label(flow: &mut Value, old: &Value, body: &Value) -> Result<(), Refusal> {
    input::read_request(body, |body| {
        let mut object = body.object();
        for (column, instead) in LACKING {
            object.nullable(column, |it| refuse_unless_blank(it, instead));
        }
        object.nullable("type", |kind| {
            if kind.text(0..=Card::MAX_LINE) != KIND {
                kind.refuse(format!("must be {KIND}; redraw it with an agentflow's nodes"));
            }
        });
        if let Some(name) = object.optional("name", read_name).filter(|it| old["name"] != **it) {
            flow["name"] = name.into();
        }
        let text = |it: &Field| is_given(it).then(|| it.text(0..=Card::MAX_LOCATION));
        let given = object.optional("category", text).map(Value::from);
        if let Some(given) = given.filter(|it| it != category(old)) {
            agent_card::keep(flow, "category", given);
        }
    })
}

pub fn category(flow: &Value) -> &Value {
    &flow[agent_card::KEPT]["category"]
}

pub fn refuse_unless_blank(field: &Field, instead: &str) {
    if field.value().is_some_and(|it| !is_blank(&json_text::read(it))) {
        field.refuse(format!("is not supported; {instead}"));
    }
}

fn approvals(flow: &Value) -> &[Value] {
    flow["authority"]["requiresApprovalFor"].as_array().map_or(&[], Vec::as_slice)
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || *value == false || *value == json!({})
}

fn is_given(field: &Field) -> bool {
    field.value().is_some_and(|it| !it.is_null())
}

fn read_name(field: &Field) -> String {
    field.trimmed(1..=Card::MAX_LINE)
}

fn read_text(field: &Field) -> String {
    match field.value() {
        Some(value @ Value::Object(_)) => value.to_string(),
        _ => field.text(0..=usize::MAX),
    }
}
