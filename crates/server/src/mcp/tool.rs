//! How a tool is defined.

use std::sync::Arc;

use fleetbook_core::{Caller, Error};
use fleetbook_model::{access::Ability, refusal::Refusal};
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{Output, schema::InputSchema};
use crate::front::Shared;

/// A group has a path of its own, for a client that wants only those tools.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Board,
    Fleet,
    /// The MCP servers' tools.
    Tools,
    /// The same, under the names that Chronos gives them.
    Chronos,
}

/// Tools of one group that put an error in the same words.
pub struct ToolSet {
    pub group: Group,
    pub render_error: fn(Error) -> Output,
    pub tools: Vec<Tool>,
}

pub struct Tool {
    pub(super) name: &'static str,
    /// Without it, a caller neither sees the tool nor can call it.
    pub(super) ability: Ability,
    pub(super) description: &'static str,
    pub(super) schema: InputSchema,
    pub(super) is_read_only: bool,
    pub(super) is_destructive: bool,
    pub(super) reaches_out: bool,
    pub(super) waits: bool,
    pub(super) checks_itself: bool,
    pub(super) handler: Handler,
}

pub(super) type Handler =
    Box<dyn Fn(Call) -> BoxFuture<'static, Result<Output, ToolError>> + Send + Sync>;

impl Tool {
    /// A tool that takes no arguments, and writes without destroying anything.
    pub fn new<T: Into<Output>, F: Future<Output = Result<T, ToolError>> + Send + 'static>(
        name: &'static str,
        ability: Ability,
        handler: impl Fn(Call) -> F + Send + Sync + 'static,
        description: &'static str,
    ) -> Self {
        Self {
            name,
            ability,
            description,
            schema: InputSchema::default(),
            is_read_only: false,
            is_destructive: false,
            reaches_out: false,
            waits: false,
            checks_itself: false,
            handler: Box::new(move |call| {
                let answer = handler(call);
                Box::pin(async { answer.await.map(Into::into) })
            }),
        }
    }

    /// Adds the fields of `T` to the arguments. The handler reads them with [`Call::part`].
    pub fn takes<T: ToSchema>(mut self) -> Self {
        self.schema.merge::<T>();
        self
    }

    /// Lists an optional argument as required, so that models send it, without insisting on it.
    pub fn asks_for(mut self, name: &'static str) -> Self {
        self.schema.ask_for(name);
        self
    }

    pub fn read_only(self) -> Self {
        Self { is_read_only: true, ..self }
    }

    /// It removes or overwrites something.
    pub fn destructive(self) -> Self {
        Self { is_destructive: true, ..self }
    }

    /// What it does happens outside Fleetbook, and so may be anything.
    pub fn reaches_out(self) -> Self {
        Self { reaches_out: true, ..self.destructive() }
    }

    /// It may take minutes, so it is dropped when its client cancels it or the server stops.
    pub fn waits(self) -> Self {
        Self { waits: true, ..self }
    }

    /// The handler gets the arguments as they came, and refuses the bad ones itself.
    pub fn checks_itself(self) -> Self {
        Self { checks_itself: true, ..self }
    }
}

/// What a handler is given.
pub struct Call {
    pub app: Shared,
    pub caller: Caller,
    /// An object, with no unknown or null members unless the tool [checks itself](Tool::checks_itself).
    pub arguments: Value,
}

impl Call {
    pub(super) fn new(app: &Shared, caller: &Caller, arguments: Value) -> Self {
        Self { app: Arc::clone(app), caller: caller.clone(), arguments }
    }

    /// The arguments that `T` has fields for.
    pub fn part<'a, T: Deserialize<'a>>(&'a self) -> Result<T, ToolError> {
        // Tracking the path costs an allocation per member, so only a failure pays for it.
        T::deserialize(&self.arguments).or_else(|_| {
            serde_path_to_error::deserialize(&self.arguments).map_err(|error| {
                ToolError::Arguments(match error.path().iter().next() {
                    Some(_) => format!("`{}`: {}", error.path(), error.inner()),
                    None => error.inner().to_string(),
                })
            })
        })
    }
}

pub enum ToolError {
    /// The arguments do not fit the schema. Every tool says so in prose, with `isError`.
    Arguments(String),
    /// The tool's set puts this in its own words.
    Failed(Error),
}

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Refusal> for ToolError {
    fn from(refusal: Refusal) -> Self {
        Self::Failed(refusal.into())
    }
}
