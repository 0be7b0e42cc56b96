//! What a change to the fleet would do, before it is made: who gains or loses what, and which
//! recorded acts the gate would judge differently. Every answer comes from the gate's own rules.

mod cards;
mod deed;
mod network;
mod reach;
mod replay;
mod rules;
mod unused;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::{
    deed::Deed,
    network::{Power, PowerKind},
    reach::{Reacher, reachers},
    replay::{Rejudged, Replay},
    unused::{Unused, UnusedList, Uses},
};
use crate::{
    agent::Agent,
    call::{Grant, Terms},
    card::Card,
    declaration::FileProblem,
    gate::Gate,
    identity::AgentId,
    settings::Settings,
    text::TextId,
    time::Timestamp,
    tools::Server,
};

/// A fleet, as it is or as it would be.
#[derive(Clone, Copy)]
pub struct World<'a> {
    pub gate: Gate<'a>,
    pub settings: &'a Settings,
    pub stock: &'a dyn Stock,
}

/// The MCP servers and the skills of a fleet.
pub trait Stock {
    fn slugs(&self) -> Vec<&str>;

    fn skills(&self) -> Vec<(&str, TextId)>;

    fn server(&self, slug: &str) -> Option<&Server>;

    fn is_read_only(&self, dotted: &str) -> bool;
}

/// A fleet, and its agents that have a card of their own, the library's among them.
pub type Cast<'a> = (World<'a>, &'a [&'a Agent]);

impl World<'_> {
    /// The widest grant that an agent can serve under, when `callers` have called in turn.
    fn grant_along<'b>(self, callers: impl Iterator<Item = &'b Agent>) -> Grant {
        let (card, terms, now) = (Card::default(), Terms::default(), Timestamp::from_micros(0));
        let under = |asker, parent: Option<&_>| {
            Grant::new(asker, parent, &card, &terms, &self.settings.calls, now)
        };
        let grant =
            callers.fold(under(None, None), |parent, asker| under(Some(asker), Some(&parent)));
        Grant { chain: Vec::new(), depth: 1, ..grant }
    }

    /// Whether the server of the tool `dotted` lets anyone use it. One that is missing may yet come.
    fn server_allows(self, dotted: &str) -> bool {
        let (slug, tool) = dotted.split_once('.').unwrap_or_default();
        self.stock.server(slug).is_none_or(|server| server.allows(tool))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Plan {
    /// The revision that it is compared with.
    pub revision: Option<i64>,
    /// Whether anyone would gain anything, or might.
    pub widens: bool,
    /// How many changes there are of each direction. Only the first 2,000 of each are listed.
    pub counts: Counts,
    pub changes: Vec<Change>,
    /// How many recorded acts were judged again, and how many of them would fare differently.
    pub acts: u64,
    pub acts_changed: u64,
    /// The 500 most frequent of those.
    pub rejudged: Vec<Rejudged>,
    /// A file with an error would stay as it is in force.
    pub errors: Vec<FileProblem>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = PlanCounts)]
pub struct Counts {
    pub gain: usize,
    pub review: usize,
    pub loss: usize,
    pub route: usize,
    pub other: usize,
}

words! {
    /// Of one to `review`, it cannot be worked out whether anyone gains. A `route` changes where
    /// messages or approvals go, and an `other` changes nobody's authority.
    ChangeDirection { Gain = "gain", Review = "review", Loss = "loss", Route = "route", Other = "other" }
}
use ChangeDirection as Direction;

words! {
    /// A `rule` is of policy, and an `agent` change is any other of a card.
    ChangeKind {
        Tool = "tool",
        Model = "model",
        Resource = "resource",
        Call = "call",
        Money = "money",
        Risk = "risk",
        Budget = "budget",
        Agent = "agent",
        Rule = "rule",
        Setting = "setting",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = PlanChange)]
pub struct Change {
    pub direction: ChangeDirection,
    /// With none, it is the whole fleet's.
    pub agent: Option<AgentId>,
    pub kind: ChangeKind,
    /// The tool, model, resource or agent, or the field of the card or the file.
    pub name: String,
    /// The agents that it is reached through, in the order of their calls.
    pub via: Vec<AgentId>,
    /// The change in words, with the agent as its subject.
    pub text: String,
}

impl Plan {
    const MAX_CHANGES: usize = 2000;

    pub fn between(before: Cast, after: Cast) -> Self {
        let mut plan = Self::default();
        rules::compare(before.0, after.0, &mut plan);
        let networks = network::pair(before, after);
        cards::compare(&networks, &mut plan);
        network::compare(&networks, &mut plan);
        plan.changes
            .sort_by(|it, next| (it.direction, &it.agent).cmp(&(next.direction, &next.agent)));
        plan
    }

    /// `change` is asked only while there is room in the list.
    fn add(&mut self, direction: Direction, change: impl FnOnce() -> Change) {
        let count = match direction {
            Direction::Gain => &mut self.counts.gain,
            Direction::Review => &mut self.counts.review,
            Direction::Loss => &mut self.counts.loss,
            Direction::Route => &mut self.counts.route,
            Direction::Other => &mut self.counts.other,
        };
        *count += 1;
        self.changes.extend((*count <= Self::MAX_CHANGES).then(change));
        self.widens |= direction <= Direction::Review;
    }

    fn note(
        &mut self,
        direction: Direction,
        agent: Option<&AgentId>,
        (kind, name): (ChangeKind, &str),
        text: String,
    ) {
        let (agent, name) = (agent.cloned(), name.to_owned());
        self.add(direction, || Change { direction, agent, kind, name, via: Vec::new(), text });
    }
}

impl Direction {
    /// For something of which more is more authority.
    fn of<T: Ord>(before: T, after: T) -> Option<Self> {
        (before != after).then_some(if before < after { Self::Gain } else { Self::Loss })
    }
}

/// What only `after` has, with true, and what only `before` has.
fn differences<'a, T: PartialEq>(
    before: &'a [T],
    after: &'a [T],
) -> impl Iterator<Item = (bool, &'a T)> {
    let (before, after) = if before == after { (&[][..], &[][..]) } else { (before, after) };
    let added = after.iter().filter(move |it| !before.contains(it)).map(|it| (true, it));
    added.chain(before.iter().filter(move |it| !after.contains(it)).map(|it| (false, it)))
}
