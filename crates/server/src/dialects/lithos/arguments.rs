//! The arguments that many tools share.

use fleetbook_core::{Page, Window, Worker};
use fleetbook_model::{access::Ability, identity::AgentId, refusal::Refusal};
use serde::{Deserialize, Serialize, Serializer, ser::SerializeMap};
use utoipa::ToSchema;

use super::Answer;
use crate::mcp::{Call, Output, Tool, ToolError};

/// Lithos's lists have no limit unless one is asked for. One that is longer than this is refused,
/// since a client that knows of no pages would take a part for the whole.
const MAX_LIST: usize = 100_000;

#[derive(Deserialize, ToSchema)]
pub struct Acting {
    /// Your agent id. If your key belongs to an agent, that agent is used instead.
    pub agent: Option<AgentId>,
}

#[derive(Deserialize, ToSchema)]
pub struct OnTask {
    /// The task's id, or its first 6 or more characters.
    pub task_id: String,
}

#[derive(Deserialize, ToSchema)]
pub struct Paging {
    /// The most to return. If there are more, the result has a `next_cursor`.
    limit: Option<i64>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

/// A tool that changes the board as some agent.
pub fn writer<F: Future<Output = Answer> + Send + 'static>(
    name: &'static str,
    handler: fn(Call) -> F,
    description: &'static str,
) -> Tool {
    Tool::new(name, Ability::BoardUse, handler, description).takes::<Acting>().asks_for("agent")
}

pub fn reader<F: Future<Output = Answer> + Send + 'static>(
    name: &'static str,
    handler: fn(Call) -> F,
    description: &'static str,
) -> Tool {
    Tool::new(name, Ability::BoardRead, handler, description).read_only()
}

impl Call {
    pub(super) fn worker(&self) -> Result<Worker, ToolError> {
        let Acting { agent } = self.part()?;
        if agent.is_none() && self.caller.actor().agent().is_none() {
            return Err(ToolError::Arguments("`agent` is required".to_owned()));
        }
        Ok(self.app.fleet.worker(&self.caller, agent)?)
    }

    pub(super) fn task_id(&self) -> Result<String, ToolError> {
        Ok(self.part::<OnTask>()?.task_id)
    }

    pub(super) fn window(&self, default_limit: Option<usize>) -> Result<Window, ToolError> {
        let Paging { limit, cursor } = self.part()?;
        let limit = limit.map(|limit| {
            usize::try_from(limit)
                .ok()
                .filter(|it| *it > 0)
                .ok_or_else(|| Refusal::invalid("limit", "must be at least 1"))
        });
        Ok(Window {
            cursor,
            limit: limit.transpose()?.or(default_limit).unwrap_or(MAX_LIST).min(MAX_LIST),
        })
    }

    /// `{key: [...]}`, with the cursor if there is one.
    pub(super) fn list<'a, T, R: Serialize>(
        &self,
        key: &'static str,
        page: &'a Page<T>,
        show: impl Fn(&'a T) -> R,
    ) -> Answer {
        if page.next.is_some()
            && page.items.len() == MAX_LIST
            && self.arguments.get("limit").is_none()
        {
            return Err(Refusal::invalid(
                "limit",
                format!("is required, since there are more than {MAX_LIST}"),
            )
            .into());
        }
        Ok(Output::json(&List {
            key,
            items: page.items.iter().map(show).collect(),
            next: page.next.as_deref(),
        }))
    }
}

struct List<'a, R> {
    key: &'static str,
    items: Vec<R>,
    next: Option<&'a str>,
}

impl<R: Serialize> Serialize for List<'_, R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry(self.key, &self.items)?;
        self.next.iter().try_for_each(|next| map.serialize_entry("next_cursor", next))?;
        map.end()
    }
}

/// Empty text is no filter.
pub fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}
