//! What comes back from an agent, as far as the fleet cares.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{budget::Spend, money::Money};

words! {
    /// What a call is asked in, or an agent answers in. `chat` is OpenAI's chat completions.
    Protocol { Chat = "chat", A2a = "a2a" }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Usage {
    pub fn total(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// `None` only if both are.
    pub fn sum(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        one.into_iter().chain(other).reduce(|one, other| Self {
            input_tokens: one.input_tokens.saturating_add(other.input_tokens),
            output_tokens: one.output_tokens.saturating_add(other.output_tokens),
        })
    }

    /// The figures are the agent's own.
    pub(super) fn bounded(self) -> Self {
        let [input_tokens, output_tokens] =
            [self.input_tokens, self.output_tokens].map(|count| count.min(Spend::MAX_TOKENS));
        Self { input_tokens, output_tokens }
    }
}

/// What an agent's reply has said of itself so far.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reading {
    pub usage: Option<Usage>,
    pub model: Option<String>,
    /// What the agent says that the call cost.
    pub cost_usd: Option<Money>,
    /// An A2A agent's own id for its task.
    pub remote_task: Option<String>,
}

/// Why an agent gave no whole answer. No text here holds a URL's path or a secret.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Fault {
    /// The request was certainly not sent.
    Unreachable(String),
    /// Nor was it, for a limit of our own.
    Full(String),
    /// It may have run.
    Garbled(String),
    /// It answered with a status that is no success. `code` is its own name for the cause.
    Status { status: u16, code: Option<String>, detail: String, retry_after: Option<String> },
    /// It ran, and says that it failed.
    Failed(String),
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (what, quoted) = self.parts();
        write!(formatter, "{what}: {quoted}")
    }
}

impl Fault {
    /// The request was refused as it stands, so nothing ran.
    pub fn refused(detail: String, code: Option<String>) -> Self {
        Self::Status { status: 400, code, detail, retry_after: None }
    }

    /// What happened, and the detail, which may be in the agent's own words.
    pub fn parts(&self) -> (String, &str) {
        match self {
            Self::Unreachable(why) => ("cannot be reached".into(), why),
            Self::Full(why) => ("takes no more now".into(), why),
            Self::Garbled(why) => ("gave a reply that was cut short or not understood".into(), why),
            Self::Status { status, detail, .. } => (format!("answered {status}"), detail),
            Self::Failed(why) => ("failed".into(), why),
        }
    }

    pub fn is_unsent(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::Full(_))
    }
}
