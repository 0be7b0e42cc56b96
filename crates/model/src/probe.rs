//! Health probes: where an agent is asked whether it is there, and what its answers mean.

use std::{ops::RangeInclusive, time::Duration};

use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use crate::{agent::Agent, card::Card, egress, time::Timestamp};

/// The bounds of the interval: a tenth of a second to a day.
pub const INTERVAL_MS: RangeInclusive<i64> = 100..=24 * 60 * 60 * 1000;
const FAILURES_TO_DEMOTE: u32 = 3;
const RETRY: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, PartialEq)]
pub struct Probe {
    pub url: String,
    /// Whether the URL is made for probes, rather than being where calls go.
    is_health: bool,
    pub patience: Duration,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ProbeResult {
    pub is_healthy: bool,
    pub at: Timestamp,
    /// `null` if no answer came.
    pub status: Option<u16>,
    pub latency_ms: Option<u64>,
    pub error: Option<String>,
}

impl Probe {
    /// Only an operator's own card is probed. A path in `health` is under the endpoint's origin.
    pub fn of(agent: &Agent) -> Option<Self> {
        let card: &Card = &agent.declared_card()?.card;
        let health = card.endpoints.as_ref()?.health.as_deref().filter(|it| !it.is_empty());
        let url = match (health, card.endpoint()) {
            (Some(url), _) if egress::origin(url).is_some() => url.to_owned(),
            (Some(path), endpoint) => Url::parse(endpoint?).ok()?.join(path).ok()?.into(),
            (None, endpoint) => endpoint?.to_owned(),
        };
        let patience = card.runtime().health_timeout_ms.map_or(PATIENCE, Duration::from_millis);
        Some(Self { url, is_health: health.is_some(), patience })
    }

    /// Where calls go, nothing need answer a GET, so a 404 or a 405 shows that the agent is there.
    pub fn is_passed_by(&self, status: u16) -> bool {
        (200..300).contains(&status)
            || (!self.is_health && status < 500 && !matches!(status, 401 | 403))
    }
}

/// The failures in a row.
#[derive(Debug, Clone, Copy, Default)]
pub struct Failures(u32);

impl Failures {
    /// Takes a result, and says whether it demotes the agent. That happens once in a run of
    /// failures, so an agent that heartbeats through them does not lose its lease again and again.
    pub fn count(&mut self, is_healthy: bool) -> bool {
        self.0 = if is_healthy { 0 } else { self.0.saturating_add(1) };
        self.0 == FAILURES_TO_DEMOTE
    }

    /// An agent is suspect once a call to it has failed.
    pub fn rest(self, interval: Duration, is_suspect: bool) -> Duration {
        let is_in_doubt = self.0 < FAILURES_TO_DEMOTE && (self.0 > 0 || is_suspect);
        if is_in_doubt { RETRY.min(interval) } else { interval }
    }

    /// Probes judge a probed agent, so its silence counts only once they have had their turns.
    pub fn least_timeout(interval: Duration) -> Duration {
        interval * 2 + (RETRY + PATIENCE) * FAILURES_TO_DEMOTE
    }
}
