//! `[redaction]` in `policy.toml`: what is sought, and where.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{DataKind, Redactor};
use crate::{
    Word,
    input::Field,
    policy::{Expression, Pattern},
};

const MAX_PATTERNS: usize = 100;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Redaction {
    kinds: Vec<DataKind>,
    /// The operator's own regular expressions, by name. They apply wherever anything is redacted.
    #[schema(value_type = BTreeMap<String, String>)]
    patterns: Arc<BTreeMap<String, Expression>>,
    /// Whether logs, events, audit exports and what viewers and approvers read are redacted.
    shown: bool,
    stored: Vec<Stored>,
    forward: Vec<Forward>,
}

words! {
    /// What is redacted before it is stored. With any of them, the audit log's excerpts are too.
    StoredRecords { Audit = "audit", Calls = "calls", Messages = "messages", ToolCalls = "tool_calls" }
}
pub use StoredRecords as Stored;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = ForwardRedaction)]
pub struct Forward {
    agents: Vec<Pattern>,
    tools: Vec<Pattern>,
    models: Vec<Pattern>,
    /// With none, those of the whole table.
    kinds: Option<Vec<DataKind>>,
}

/// Whom something is sent to.
#[derive(Clone, Copy)]
pub enum Recipient<'a> {
    Agent(&'a str),
    /// `server.tool`.
    Tool(&'a str),
    Model(&'a str),
}

impl Default for Redaction {
    fn default() -> Self {
        Self {
            kinds: DataKind::ALL.to_vec(),
            patterns: Arc::default(),
            shown: true,
            stored: Vec::new(),
            forward: Vec::new(),
        }
    }
}

impl Redaction {
    pub(crate) fn read(field: &Field) -> Self {
        let (mut table, usual) = (field.object(), Self::default());
        let redaction = Self {
            kinds: table.optional("kinds", words).unwrap_or(usual.kinds),
            patterns: table.optional("patterns", read_patterns).unwrap_or_default().into(),
            shown: table.optional("shown", |it| it.boolean()).unwrap_or(usual.shown),
            stored: table.optional("stored", words).unwrap_or_default(),
            forward: table
                .optional("forward", |it| it.list(0..=1000, Forward::read))
                .unwrap_or_default(),
        };
        table.deny_unknown();
        redaction
    }

    pub fn redactor(&self) -> Redactor {
        Redactor::of(&self.kinds, Arc::clone(&self.patterns))
    }

    pub fn for_showing(&self) -> Option<Redactor> {
        self.shown.then(|| self.redactor())
    }

    pub fn for_storing(&self, records: Stored) -> Option<Redactor> {
        let is_listed = self.stored.iter().any(|it| *it == records || records == Stored::Audit);
        is_listed.then(|| self.redactor())
    }

    /// What all the rules ask for that name any of `recipients`.
    pub fn for_forwarding<'a>(
        &self,
        recipients: impl IntoIterator<Item = Recipient<'a>>,
    ) -> Option<Redactor> {
        if self.forward.is_empty() {
            return None;
        }
        let mut rules = recipients
            .into_iter()
            .flat_map(|to| self.forward.iter().filter(move |it| it.names(to)))
            .peekable();
        rules.peek()?;
        let kinds = rules.flat_map(|rule| rule.kinds.as_ref().unwrap_or(&self.kinds));
        Some(Redactor::of(kinds, Arc::clone(&self.patterns)))
    }
}

impl Forward {
    fn read(field: &Field) -> Self {
        let mut table = field.object();
        let mut list = |key| table.optional(key, Pattern::read_list).unwrap_or_default();
        let (agents, tools, models) = (list("agents"), list("tools"), list("models"));
        let rule = Self { agents, tools, models, kinds: table.optional("kinds", words) };
        table.deny_unknown();
        if rule.agents.is_empty() && rule.tools.is_empty() && rule.models.is_empty() {
            field.refuse("must name `agents`, `tools` or `models`");
        }
        rule
    }

    fn names(&self, recipient: Recipient) -> bool {
        let (patterns, name) = match recipient {
            Recipient::Agent(id) => (&self.agents, id),
            Recipient::Tool(name) => (&self.tools, name),
            Recipient::Model(name) => (&self.models, name),
        };
        patterns.iter().any(|pattern| pattern.forbids(name))
    }
}

fn words<W: Word>(field: &Field) -> Vec<W> {
    field.list(0..=100, |it| it.word())
}

fn read_patterns(field: &Field) -> BTreeMap<String, Expression> {
    let all = field.members(|name, source| {
        // The name goes into a mark, which must not end a string or a line.
        if !(1..=40).contains(&name.len())
            || !name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-".contains(&it))
        {
            source.refuse("must be named with up to 40 letters, digits, `_` and `-`");
        }
        let expression = Expression::read(source)?;
        if expression.anywhere.is_match("") {
            source.refuse("matches empty text");
        }
        Some((name.to_owned(), expression))
    });
    if all.len() > MAX_PATTERNS {
        field.refuse(format!("has more than the limit of {MAX_PATTERNS} patterns"));
    }
    all.into_iter().flatten().collect()
}
