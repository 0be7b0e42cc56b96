//! Breakers: limits on how fast an agent acts or spends, past which it is frozen.

use std::{
    collections::{HashMap, VecDeque},
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{DAY, MAX_RULES, Pattern};
use crate::{
    identity::AgentId, input::Field, journal::Entry, money::Money, settings::duration,
    time::Timestamp,
};

#[serde_with::serde_as]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = AgentBreaker)]
pub struct Breaker {
    /// With none, it watches every agent.
    agents: Option<Vec<Pattern>>,
    /// In seconds.
    #[serde_as(as = "serde_with::DurationSeconds")]
    #[schema(value_type = u64)]
    window: Duration,
    /// The most of one and the same act, the most acts of any sort, and the most money.
    repeats: Option<u64>,
    acts: Option<u64>,
    usd: Option<Money>,
}

impl Breaker {
    pub(super) fn read_list(field: &Field) -> Vec<Self> {
        field.list(0..=MAX_RULES, |field| {
            let count = |it: &Field| it.integer(1..=1_000_000).unsigned_abs();
            let mut table = field.object();
            let breaker = Self {
                agents: table.optional("agents", Pattern::read_some),
                window: table.required("window", |it| duration(it, 1000..=DAY.as_millis() as i64)),
                repeats: table.optional("repeats", count),
                acts: table.optional("acts", count),
                usd: table.optional("usd", Money::read),
            };
            table.deny_unknown();
            if breaker.repeats.is_none() && breaker.acts.is_none() && breaker.usd.is_none() {
                field.refuse("must give `repeats`, `acts` or `usd`");
            }
            Self { window: Duration::from_secs(breaker.window.as_secs()), ..breaker }
        })
    }

    fn limit(&self, measure: Measure) -> Option<u64> {
        match measure {
            Measure::Repeats(_) => self.repeats,
            Measure::Acts => self.acts,
            Measure::Micros => self.usd.map(Money::micros),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Measure {
    /// Of the act with this hash.
    Repeats(u64),
    Acts,
    Micros,
}

#[derive(Default)]
struct Window {
    recent: VecDeque<(Timestamp, u64)>,
    sum: u64,
}

impl Window {
    /// What the clock has been set back past is dropped too.
    fn slide(&mut self, now: Timestamp, span: Duration) {
        let is_out =
            |(at, _): &mut (Timestamp, u64)| now.since(*at) >= span || at.since(now) >= span;
        while let Some((_, amount)) = self.recent.pop_front_if(is_out) {
            self.sum = self.sum.saturating_sub(amount);
        }
    }
}

/// Counts what agents do against some breakers. Each method says why one trips, if one does.
#[derive(Default)]
pub struct Meter {
    breakers: Vec<Breaker>,
    windows: HashMap<AgentId, HashMap<(usize, Measure), Window>>,
    hasher: RandomState,
}

impl Meter {
    /// Starts afresh if the breakers have changed, and forgets what has left its window.
    pub fn follow(&mut self, breakers: &[Breaker], now: Timestamp) {
        if self.breakers != breakers {
            *self = Self { breakers: breakers.to_vec(), ..Self::default() };
        }
        self.windows.retain(|_, own| {
            own.retain(|(index, _), window| {
                window.slide(now, breakers[*index].window);
                !window.recent.is_empty()
            });
            !own.is_empty()
        });
    }

    /// A refused act counts as an act, since that is how most loops look.
    pub fn count_entry(
        &mut self,
        agent: &AgentId,
        Entry { at, kind, facts, .. }: &Entry,
    ) -> Option<String> {
        let act = facts.act.as_ref()?;
        let spent = act.amount_usd.filter(|_| Entry::is_of_deed(kind));
        let same = self.hasher.hash_one((
            &act.names,
            &facts.to,
            &facts.excerpt,
            act.amount_usd.map(Money::micros),
        ));
        let name = act.names.first().map_or("", String::as_str);
        (self.count(agent, Measure::Repeats(same), 1, *at, name))
            .or_else(|| self.count(agent, Measure::Acts, 1, *at, name))
            .or_else(|| self.count_spending(agent, spent?, *at))
    }

    pub fn count_spending(&mut self, agent: &AgentId, usd: Money, at: Timestamp) -> Option<String> {
        self.count(agent, Measure::Micros, usd.micros(), at, "")
    }

    fn count(
        &mut self,
        agent: &AgentId,
        measure: Measure,
        amount: u64,
        at: Timestamp,
        name: &str,
    ) -> Option<String> {
        for (index, breaker) in self.breakers.iter().enumerate() {
            let is_watched =
                breaker.agents.as_ref().is_none_or(|all| all.iter().any(|it| it.matches(agent)));
            let Some(limit) = breaker.limit(measure).filter(|_| is_watched) else { continue };
            let own = self.windows.entry(agent.clone()).or_default();
            let window = own.entry((index, measure)).or_default();
            window.slide(at, breaker.window);
            window.recent.push_back((at, amount));
            window.sum = window.sum.saturating_add(amount);
            if window.sum > limit {
                // Once it is resumed, it starts from nothing.
                self.windows.remove(agent);
                let excess = match measure {
                    Measure::Repeats(_) => format!("did `{name}` more than {limit} times"),
                    Measure::Acts => format!("acted more than {limit} times"),
                    Measure::Micros => format!("spent more than {}", Money::from_micros(limit)),
                };
                let span = humantime::format_duration(breaker.window);
                return Some(format!("breaker {} tripped: it {excess} in {span}", index + 1));
            }
        }
        None
    }
}
