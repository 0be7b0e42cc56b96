//! The tools that an agent has during its turn.

use serde_json::{Value, json};

use super::{
    Brief, Change, ProjectPath, Proposal,
    answer::{read_delegation, read_validation},
};
use crate::{
    authority::RiskTier,
    identity::AgentId,
    input::{self, Field},
    refusal::Refusal,
};

#[derive(Debug, Clone)]
pub enum MissionTool {
    Delegate(AgentId, Brief),
    ProposeMemory(String),
    RequestValidation(String, RiskTier),
    RequireSkill(String),
    ListFiles(Option<ProjectPath>),
    ReadFile(ProjectPath),
    /// With no content, it is deleted.
    WriteFile(ProjectPath, Option<String>),
    EditFile {
        path: ProjectPath,
        old: String,
        new: String,
    },
}

words! {
    ToolName {
        Delegate = "delegate",
        ProposeMemory = "proposeMemory",
        RequestValidation = "requestValidation",
        RequireSkill = "requireSkill",
        ListFiles = "listFiles",
        ReadFile = "readFile",
        WriteFile = "writeFile",
        EditFile = "editFile",
        DeleteFile = "deleteFile",
    }
}

impl MissionTool {
    pub fn is_named(name: &str) -> bool {
        name.parse::<ToolName>().is_ok()
    }

    pub fn read(name: &str, arguments: &Value) -> Result<Self, Refusal> {
        let name: ToolName =
            name.parse().map_err(|unknown| Refusal::invalid("tool", format!("{unknown}")))?;
        input::read_request(arguments, |field| {
            let mut object = field.object();
            let content = |it: &Field| it.text(0..=Change::MAX_BYTES);
            let tool = match name {
                ToolName::Delegate => {
                    let (to, subtask) = read_delegation(&mut object);
                    Self::Delegate(to, subtask)
                }
                ToolName::ProposeMemory => {
                    Self::ProposeMemory(object.required("item", Proposal::read))
                }
                ToolName::RequestValidation => {
                    let (action, risk) = read_validation(&mut object);
                    Self::RequestValidation(action, risk)
                }
                ToolName::RequireSkill => {
                    Self::RequireSkill(object.required("id", |it| it.text(1..=200)))
                }
                ToolName::ListFiles => Self::ListFiles(object.nullable("path", ProjectPath::read)),
                ToolName::ReadFile => Self::ReadFile(object.required("path", ProjectPath::read)),
                ToolName::DeleteFile => {
                    Self::WriteFile(object.required("path", ProjectPath::read), None)
                }
                ToolName::WriteFile => Self::WriteFile(
                    object.required("path", ProjectPath::read),
                    Some(object.required("content", content)),
                ),
                ToolName::EditFile => Self::EditFile {
                    path: object.required("path", ProjectPath::read),
                    old: object.required("old", |it| it.text(1..=Change::MAX_BYTES)),
                    new: object.required("new", content),
                },
            };
            object.deny_unknown();
            tool
        })
    }

    /// Each with its `name`, `description` and `parameters`. Those that write are only for a turn that may.
    pub fn definitions(may_write: bool) -> Vec<Value> {
        let (text, risk) = (
            json!({ "type": "string" }),
            json!({ "type": "string", "enum": ["low", "medium", "high", "blocking"] }),
        );
        let object = |properties: Value, optional: &[&str]| {
            let names = properties.as_object().into_iter().flat_map(|all| all.keys());
            let required: Vec<_> =
                names.filter(|it| !optional.contains(&it.as_str())).cloned().collect();
            json!({ "type": "object", "properties": properties, "required": required })
        };
        let subtask = object(
            json!({ "title": text, "description": text, "risk": risk, "sandbox": text }),
            &["sandbox"],
        );
        let all = [
            (
                ToolName::Delegate,
                "Hand a subtask to one of your `delegates`, and get its result.",
                json!({ "to": text, "subtask": subtask }),
            ),
            (
                ToolName::ProposeMemory,
                "Propose a fact for later missions of this project.",
                json!({ "item": text }),
            ),
            (
                ToolName::RequestValidation,
                "Ask a person's leave for a risky action, before you take it.",
                json!({ "action": text, "risk": risk }),
            ),
            (ToolName::RequireSkill, "Load the body of a skill.", json!({ "id": text })),
            (
                ToolName::ListFiles,
                "List the files in your sandbox, or below `path`.",
                json!({ "path": text }),
            ),
            (
                ToolName::ReadFile,
                "Read a text file. Paths start at the project's root.",
                json!({ "path": text }),
            ),
            (
                ToolName::WriteFile,
                "Create or replace a text file.",
                json!({ "path": text, "content": text }),
            ),
            (
                ToolName::EditFile,
                "Replace `old`, which must be in the file once, by `new`.",
                json!({ "path": text, "old": text, "new": text }),
            ),
            (ToolName::DeleteFile, "Delete a file.", json!({ "path": text })),
        ];
        let offered = all.into_iter().filter(|(name, ..)| may_write || *name < ToolName::WriteFile);
        let define = |(name, description, properties)| {
            let optional: &[_] = if name == ToolName::ListFiles { &["path"] } else { &[] };
            json!({ "name": name, "description": description, "parameters": object(properties, optional) })
        };
        offered.map(define).collect()
    }
}
