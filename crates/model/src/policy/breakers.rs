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
    gate::Check, identity::AgentId, input::Field, journal::Entry, money::Money, settings::duration,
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

    fn limit(&self, agent: &AgentId, measure: Measure) -> Option<u64> {
        match measure {
            _ if self
                .agents
                .as_ref()
                .is_some_and(|all| !all.iter().any(|it| it.matches(agent))) =>
            {
                None
            }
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
    fn add(&mut self, at: Timestamp, amount: u64) {
        self.recent.push_back((at, amount));
        self.sum = self.sum.saturating_add(amount);
    }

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
    pub fn new(breakers: &[Breaker]) -> Self {
        Self { breakers: breakers.to_vec(), ..Self::default() }
    }

    pub fn is_of(&self, breakers: &[Breaker]) -> bool {
        self.breakers == breakers
    }

    /// Whether what was done `at` still counts.
    pub fn reaches(&self, at: Timestamp, now: Timestamp) -> bool {
        self.breakers.iter().any(|it| now.since(at) < it.window)
    }

    pub fn counts_money(&self) -> bool {
        self.breakers.iter().any(|it| it.usd.is_some())
    }

    pub fn forget(&mut self, agent: &AgentId) {
        self.windows.remove(agent);
    }

    /// Forgets what has left its window.
    pub fn slide(&mut self, now: Timestamp) {
        let breakers = &self.breakers;
        self.windows.retain(|_, own| {
            own.retain(|(index, _), window| {
                window.slide(now, breakers[*index].window);
                !window.recent.is_empty()
            });
            !own.is_empty()
        });
    }

    pub fn count_entry(&mut self, agent: &AgentId, entry: &Entry) -> Option<String> {
        let name = entry.facts.act.as_ref()?.names.first().map_or("", String::as_str);
        let mut measures = self.measures(entry).into_iter();
        measures.find_map(|(measure, amount)| self.count(agent, measure, amount, entry.at, name))
    }

    /// Takes in an act or a report of spending from before this meter was made. It trips nothing; the agent's next may.
    pub fn recall_entry(&mut self, agent: &AgentId, entry: &Entry) {
        if let Some(usd) = entry.facts.cost_usd {
            self.recall_spending(agent, usd, entry.at);
        }
        // What a stopped agent tries does not count.
        let mut objections = entry.facts.verdict.iter().flat_map(|it| &it.objections);
        if !objections.any(|it| it.check == Check::Stop) {
            for (measure, amount) in self.measures(entry) {
                self.recall(agent, measure, amount, entry.at);
            }
        }
    }

    pub fn recall_spending(&mut self, agent: &AgentId, usd: Money, at: Timestamp) {
        self.recall(agent, Measure::Micros, usd.micros(), at);
    }

    /// Puts what was recalled, in any order, in that of time.
    pub fn recalled(mut self) -> Self {
        for window in self.windows.values_mut().flat_map(HashMap::values_mut) {
            window.recent.make_contiguous().sort_unstable();
        }
        self
    }

    fn recall(&mut self, agent: &AgentId, measure: Measure, amount: u64, at: Timestamp) {
        for (index, breaker) in self.breakers.iter().enumerate() {
            if breaker.limit(agent, measure).is_some() {
                let own = self.windows.entry(agent.clone()).or_default();
                own.entry((index, measure)).or_default().add(at, amount);
            }
        }
    }

    /// A refused act counts as an act, since that is how most loops look.
    fn measures(&self, Entry { kind, facts, .. }: &Entry) -> Vec<(Measure, u64)> {
        let Some(act) = &facts.act else { return Vec::new() };
        let micros = act.amount_usd.map(Money::micros);
        let same = self.hasher.hash_one((&act.names, &facts.to, &facts.excerpt, micros));
        let spent = micros.filter(|_| Entry::is_of_deed(kind)).map(|it| (Measure::Micros, it));
        [(Measure::Repeats(same), 1), (Measure::Acts, 1)].into_iter().chain(spent).collect()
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
            let Some(limit) = breaker.limit(agent, measure) else { continue };
            let own = self.windows.entry(agent.clone()).or_default();
            let window = own.entry((index, measure)).or_default();
            window.slide(at, breaker.window);
            window.add(at, amount);
            if window.sum > limit {
                // So that each further act does not trip it again.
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
