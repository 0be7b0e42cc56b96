//! How an agent is called.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Card;
use crate::{
    budget::Spend, call::CallSettings, discovery::fold_case, gate::Circle, input::Field,
    money::Money, vault::Auth,
};

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = CardRuntime)]
pub struct Runtime {
    /// Sent as `model` in place of the caller's.
    pub model: Option<String>,
    /// For the whole call, a stream included.
    pub timeout_ms: Option<u64>,
    pub health_timeout_ms: Option<u64>,
    /// How many calls it takes at once.
    pub max_calls: Option<usize>,
    /// What each call reserves in the budgets, and is charged if its cost stays unknown.
    pub estimate_usd: Option<Money>,
    pub estimate_tokens: Option<u64>,
    /// Headers for each call and probe, filled in from the vault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub auth: Vec<Auth>,
    /// With `chronos`, each call also carries the headers and fields that Chronos's agents expect.
    pub dialect: Option<Dialect>,
}

words! {
    Dialect { Chronos = "chronos" }
}

impl Runtime {
    /// The bounds of a timeout: a millisecond to a day.
    pub(crate) const MILLIS: RangeInclusive<i64> = 1..=24 * 60 * 60 * 1000;
    /// Half of all that may be open, so that an agent that hangs leaves room for the others.
    pub const USUAL_MAX_CALLS: usize = crate::call::Call::MAX_OPEN / 2;

    pub(crate) fn read_millis(field: &Field) -> u64 {
        field.integer(Self::MILLIS).unsigned_abs()
    }

    pub(super) fn read(field: &Field) -> Self {
        let mut object = field.object();
        let runtime = Self {
            model: object.nullable("model", |it| it.text(1..=Card::MAX_LINE)),
            timeout_ms: object.nullable("timeoutMs", Self::read_millis),
            health_timeout_ms: object.nullable("healthTimeoutMs", Self::read_millis),
            max_calls: object.nullable("maxCalls", |it| it.integer(1..=1_000_000) as usize),
            estimate_usd: object.nullable("estimateUsd", Money::read),
            estimate_tokens: object.nullable("estimateTokens", Spend::read_tokens),
            auth: object.nullable("auth", Auth::read_list).unwrap_or_default(),
            dialect: object.nullable("dialect", |it| it.word()),
        };
        // With `auth` misspelt, calls would go out without it.
        object.deny_unknown();
        runtime
    }
}

/// An agent's id, `team:NAME`, `capability:NAME`, or `*` for anyone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Delegate(String);

impl Delegate {
    pub(super) fn read_list(field: &Field) -> Vec<Self> {
        crate::authority::names(field).into_iter().map(Self).collect()
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    pub(crate) fn circle(&self) -> Circle<'_> {
        match self.0.split_once(':') {
            Some(("team", team)) => Circle::Team(team),
            Some(("capability", name)) => Circle::capable(name),
            _ if self.0 == "*" => Circle::Anyone,
            _ => Circle::Named(&self.0),
        }
    }
}

impl std::fmt::Display for Delegate {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Card {
    pub fn runtime(&self) -> &Runtime {
        static USUAL: std::sync::LazyLock<Runtime> = std::sync::LazyLock::new(Runtime::default);
        self.runtime.as_deref().unwrap_or(&USUAL)
    }

    /// What is set aside for one call to it, or by it to a model.
    pub fn estimate(&self, usual: &CallSettings) -> Spend {
        let Runtime { estimate_usd, estimate_tokens, .. } = self.runtime();
        Spend {
            usd: estimate_usd.unwrap_or(usual.estimate.usd),
            tokens: estimate_tokens.unwrap_or(usual.estimate.tokens),
        }
    }

    /// The model that it is asked for and priced by.
    pub fn own_model(&self) -> Option<&String> {
        self.runtime().model.as_ref().or(self.model.as_ref())
    }

    pub fn allows_model(&self, name: &str) -> bool {
        self.allowed_models.iter().any(|it| it == "*" || it == name)
    }

    pub fn declares(&self, capability: &str) -> bool {
        let wanted = fold_case(capability);
        self.capabilities.iter().any(|name| fold_case(name) == wanted)
    }

    pub fn is_monitor(&self) -> bool {
        self.kind.as_deref() == Some("monitor")
    }

    /// Whether the agent acts only while it serves a call.
    pub fn needs_grant(&self) -> bool {
        self.endpoint().is_some() && self.autonomous != Some(true)
    }
}
