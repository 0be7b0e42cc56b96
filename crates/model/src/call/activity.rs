//! Recent calls over time, and who has called whom.

use std::{collections::BTreeMap, time::Duration};

use serde::Serialize;
use utoipa::ToSchema;

use super::{Call, Outcome, Usage, usage::Tally};
use crate::{identity::AgentId, money::Money, time::Timestamp};

const BUCKETS: usize = 60;

#[derive(Debug, Serialize, ToSchema)]
pub struct CallActivity {
    pub since: Timestamp,
    pub until: Timestamp,
    pub bucket_seconds: u32,
    /// Whether there were more calls than are read, so that the older ones are left out.
    pub is_partial: bool,
    /// Oldest first.
    pub buckets: Vec<Bucket>,
    pub links: Vec<Link>,
}

/// The calls that began in one span. Of their costs, only those that are known are summed.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = ActivityBucket)]
pub struct Bucket {
    pub start: Timestamp,
    pub calls: u64,
    pub failures: u64,
    pub tokens: u64,
    pub usd: Money,
    /// Of the calls that have ended.
    pub p50_ms: Option<u64>,
    pub p95_ms: Option<u64>,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = ActivityLink)]
pub struct Link {
    /// `null` for a key that is no agent's, and for a mission's dispatcher.
    pub from: Option<AgentId>,
    pub to: AgentId,
    pub calls: u64,
    pub failures: u64,
}

/// What one call adds.
pub struct Pulse {
    at: Timestamp,
    ends: (Option<AgentId>, AgentId),
    tally: Tally,
    duration_ms: Option<u64>,
}

impl Pulse {
    pub fn new(call: &Call, outcome: Option<&Outcome>) -> Self {
        let open = || Tally { calls: call.model.is_none().into(), ..Tally::default() };
        Self {
            at: call.at,
            ends: (call.asker().cloned(), call.agent.clone()),
            tally: outcome.map_or_else(open, |it| Tally::of_call(call, it)),
            duration_ms: outcome
                .filter(|_| call.model.is_none())
                .and_then(|it| it.duration_ms(call)),
        }
    }
}

impl CallActivity {
    pub const MAX_CALLS: usize = 20_000;
    pub const MAX_MINUTES: u32 = 30 * 24 * 60;

    /// With no calls yet. Its buckets begin at whole multiples of their length, so that they keep
    /// their places as time passes.
    pub fn new(minutes: u32, now: Timestamp) -> Self {
        let width = i64::from(minutes) * 1000;
        let first = now.millis() / width + 1 - BUCKETS as i64;
        let since = Timestamp::from_millis(first * width);
        let (buckets, links) = Default::default();
        Self { since, until: now, bucket_seconds: minutes, is_partial: false, buckets, links }
    }

    pub fn with(self, pulses: Vec<Pulse>) -> Self {
        let width = Duration::from_secs(self.bucket_seconds.into());
        let mut spans = vec![(Tally::default(), Vec::new()); BUCKETS];
        let mut links = BTreeMap::<_, Tally>::new();
        for Pulse { at, ends, tally, duration_ms } in pulses {
            let place = (at.since(self.since).as_secs() / width.as_secs()) as usize;
            let (sum, durations) = &mut spans[place.min(BUCKETS - 1)];
            *sum += tally;
            durations.extend(duration_ms);
            if tally.calls > 0 {
                *links.entry(ends).or_default() += tally;
            }
        }
        let buckets = (0..).zip(spans).map(|(place, (sum, mut durations))| {
            durations.sort_unstable();
            let rank = |percent: usize| {
                durations.get((durations.len() * percent).div_ceil(100).checked_sub(1)?).copied()
            };
            Bucket {
                start: self.since + width * place,
                calls: sum.calls,
                failures: sum.failed,
                tokens: sum.usage.map_or(0, Usage::total),
                usd: sum.cost_usd.unwrap_or_default(),
                p50_ms: rank(50),
                p95_ms: rank(95),
            }
        });
        let link = |((from, to), sum): (_, Tally)| Link {
            from,
            to,
            calls: sum.calls,
            failures: sum.failed,
        };
        Self { buckets: buckets.collect(), links: links.into_iter().map(link).collect(), ..self }
    }
}
