//! Service levels: an agent's uptime and response time, against its card's `sla`.
//!
//! Times here are milliseconds on a clock that runs only while a server does, across restarts.
//! So our own downtime is in no window.

use std::{collections::VecDeque, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use crate::{
    agent::Agent,
    card::Sla,
    mail::Notice,
    presence::{PresenceState, Signal},
};

/// Replies are counted in this many parts of the window.
const SLICES: u64 = 24;
/// The response time is kept while at most one reply in this many is late.
const LATE_ONE_IN: u64 = 20;
const MAX_OUTAGES: usize = 1000;

/// What is remembered of one agent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Health {
    /// Those that have ended, as their starts and ends.
    outages: VecDeque<(u64, u64)>,
    down_since: Option<u64>,
    slices: VecDeque<Slice>,
    /// What the agent's manager was last told.
    is_short_of_uptime: bool,
    is_slow: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Slice {
    start: u64,
    replies: u64,
    late: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SlaReport {
    pub agent: crate::identity::AgentId,
    pub window_seconds: u64,
    pub is_down: bool,
    /// In percent of the whole window.
    pub uptime: f64,
    pub uptime_target: f64,
    pub is_uptime_breached: bool,
    pub response_time_ms: u64,
    pub replies: u64,
    pub late_replies: u64,
    pub is_response_time_breached: bool,
}

impl Health {
    /// Whether anyone would be told that `agent` is down. A clean exit counts only against an SLA.
    pub fn is_down(agent: &Agent) -> bool {
        let is_owed = |card: &crate::card::Card| match agent.presence.reason {
            Signal::TimedOut | Signal::ProbeFailed => {
                card.sla.is_some() || card.org.reports_to.is_some()
            }
            Signal::Imported => false,
            _ => card.sla.is_some(),
        };
        agent.presence.state == PresenceState::Lapsed
            && agent.declared_card().is_some_and(|held| is_owed(&held.card))
    }

    pub fn count_reply(&mut self, took: Duration, sla: &Sla, now: u64, window: Duration) {
        let span = window.as_millis() as u64 / SLICES;
        if self.slices.back().is_none_or(|last| last.start + span <= now) {
            self.slices.push_back(Slice { start: now, replies: 0, late: 0 });
        }
        if let Some(slice) = self.slices.back_mut() {
            slice.replies += 1;
            slice.late += u64::from(took.as_millis() > sla.response_time_ms.into());
        }
    }

    pub fn report(&self, agent: &Agent, now: u64, window: Duration) -> Option<SlaReport> {
        let (sla, span) = (agent.card()?.sla.as_ref()?, window.as_millis() as u64);
        let start = now.saturating_sub(span);
        let outages = self.outages.iter().copied().chain(self.down_since.map(|since| (since, now)));
        let down: u64 = outages.map(|(from, to)| to.saturating_sub(from.max(start))).sum();
        let uptime = 100.0 * span.saturating_sub(down) as f64 / span as f64;
        let slices = || self.slices.iter().filter(|slice| slice.start >= start);
        let replies = slices().map(|slice| slice.replies).sum();
        let late_replies = slices().map(|slice| slice.late).sum();
        Some(SlaReport {
            agent: agent.id.clone(),
            window_seconds: window.as_secs(),
            is_down: self.down_since.is_some(),
            uptime,
            uptime_target: sla.uptime_target,
            is_uptime_breached: uptime < sla.uptime_target,
            response_time_ms: sla.response_time_ms,
            replies,
            late_replies,
            is_response_time_breached: late_replies * LATE_ONE_IN > replies,
        })
    }

    /// Brings the record up to `now`, and says what has changed since it was last told.
    pub fn review(&mut self, agent: &Agent, now: u64, window: Duration) -> Vec<Notice> {
        let (id, mut notices) = (&agent.id, Vec::new());
        let mut tell = |subtype, text: String, report: Option<&SlaReport>| {
            notices
                .push(Notice::new(subtype, json!({ "text": text, "subject": id, "sla": report })));
        };
        match (self.down_since, Self::is_down(agent)) {
            (None, true) => {
                self.down_since = Some(now);
                tell("health.lapsed", format!("`{id}` is down ({}).", agent.presence.reason), None);
            }
            (Some(since), false) => {
                self.down_since = None;
                self.outage_add(since, now);
                if agent.presence.is_live() {
                    tell("health.recovered", format!("`{id}` is back."), None);
                }
            }
            _ => {}
        }
        let start = now.saturating_sub(window.as_millis() as u64);
        let report = self.report(agent, now, window);
        self.outages.retain(|(_, end)| *end > start && report.is_some());
        self.slices.retain(|slice| slice.start >= start && report.is_some());
        let Some(report) = report else {
            (self.is_short_of_uptime, self.is_slow) = (false, false);
            return notices;
        };
        for (was, is, measure) in [
            (&mut self.is_short_of_uptime, report.is_uptime_breached, "uptime"),
            (&mut self.is_slow, report.is_response_time_breached, "response time"),
        ] {
            if std::mem::replace(was, is) != is {
                let (subtype, verb) =
                    if is { ("sla.breached", "misses") } else { ("sla.recovered", "again meets") };
                tell(subtype, format!("`{id}` {verb} its {measure} target."), Some(&report));
            }
        }
        notices
    }

    /// Past the limit, the two oldest become one of the same length.
    fn outage_add(&mut self, since: u64, now: u64) {
        self.outages.push_back((since, now));
        if self.outages.len() > MAX_OUTAGES
            && let Some((from, to)) = self.outages.pop_front()
        {
            self.outages[0].0 -= to - from;
        }
    }
}
