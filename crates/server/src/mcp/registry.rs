//! Every tool, in the order of its definition, with what is worked out once for each.

use std::{collections::HashMap, panic::AssertUnwindSafe};

use fleetbook_core::{Caller, Error};
use fleetbook_model::access::{Ability, Actor};
use futures_util::FutureExt;
use serde_json::{
    Map, Value, json,
    value::{RawValue, to_raw_value},
};

use super::{Call, Group, Output, Tool, ToolError, ToolSet, arguments::Parameters, tool::Handler};
use crate::front::Shared;

#[derive(Default)]
pub struct Registry {
    entries: Vec<Entry>,
    by_name: HashMap<&'static str, usize>,
}

pub struct Entry {
    pub name: &'static str,
    /// As `tools/list` shows it.
    pub definition: Box<RawValue>,
    pub waits: bool,
    pub reaches_out: bool,
    group: Group,
    ability: Ability,
    parameters: Option<Parameters>,
    handler: Handler,
    render_error: fn(Error) -> Output,
}

impl Registry {
    pub fn new(sets: impl IntoIterator<Item = ToolSet>) -> Self {
        let mut registry = Self::default();
        for ToolSet { group, render_error, tools } in sets {
            for tool in tools {
                let earlier = registry.by_name.insert(tool.name, registry.entries.len());
                assert!(earlier.is_none(), "two tools are named {}", tool.name);
                registry.entries.push(Entry::new(tool, group, render_error));
            }
        }
        registry
    }

    pub fn offered(&self, actor: Actor, group: Option<Group>) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.is_offered(actor, group))
    }

    /// A tool that is not offered is as good as none.
    pub fn find(&self, name: &str, actor: Actor, group: Option<Group>) -> Option<&Entry> {
        Some(&self.entries[*self.by_name.get(name)?]).filter(|entry| entry.is_offered(actor, group))
    }
}

impl Entry {
    fn new(tool: Tool, group: Group, render_error: fn(Error) -> Output) -> Self {
        let definition = json!({
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool.schema.to_json(),
            "annotations": {
                "readOnlyHint": tool.is_read_only,
                "destructiveHint": tool.is_destructive,
                "openWorldHint": tool.reaches_out,
            },
        });
        Self {
            name: tool.name,
            definition: to_raw_value(&definition).expect("a value serializes"),
            waits: tool.waits,
            reaches_out: tool.reaches_out,
            group,
            ability: tool.ability,
            parameters: (!tool.checks_itself).then(|| Parameters::new(&tool.schema)),
            handler: tool.handler,
            render_error,
        }
    }

    fn is_offered(&self, actor: Actor, group: Option<Group>) -> bool {
        actor.may(self.ability) && group.is_none_or(|group| group == self.group)
    }

    pub async fn call(&self, app: &Shared, caller: &Caller, given: Map<String, Value>) -> Output {
        let run = async {
            let arguments = match &self.parameters {
                Some(parameters) => parameters.admit(given).map_err(ToolError::Arguments)?,
                None => given.into(),
            };
            (self.handler)(Call::new(app, caller, arguments)).await
        };
        let name = self.name;
        match AssertUnwindSafe(run).catch_unwind().await {
            Ok(Ok(output)) => output,
            Ok(Err(ToolError::Failed(error))) => (self.render_error)(error),
            Ok(Err(ToolError::Arguments(fault))) => {
                Output::prose_error(format!("Invalid arguments for {name}: {fault}."))
            }
            Err(_) => {
                Output::prose_error(format!("{name} failed. The server's log has the cause."))
            }
        }
    }
}
