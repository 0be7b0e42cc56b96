//! An agent's blast radius: what it has done since some time, and who has taken that in.

use std::{collections::BTreeMap, ops::ControlFlow};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    board::{self, Finding},
    gate::Ruling,
    identity::AgentId,
    journal::{Entry, Facts},
    money::Money,
    notes::Note,
    sieve::{Facet, Sought, Term},
    text::abridged,
    time::Timestamp,
};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = BlastRadius)]
pub struct Radius {
    pub agent: AgentId,
    pub since: Timestamp,
    /// Newest first.
    pub effects: Vec<Effect>,
    /// Everyone that an effect reached, the most reached first.
    pub reached: Vec<Reached>,
    /// The money that the effects committed.
    pub amount_usd: Money,
    /// How many of its acts the gate did not let through at once.
    pub refused: usize,
    /// Whether there are older effects than the 10,000 of a sort that are listed. Ask again with `until`.
    pub is_partial: bool,
    /// Where the audit log begins, if retention has dropped entries that may be later than `since`.
    pub recorded_from: Option<Timestamp>,
    /// How many acts, findings and notes have been taken.
    #[serde(skip)]
    counts: [usize; 3],
}

words! {
    /// An `answer` is a call that the agent served, an `approval` one that it gave, and a `request` a flow's HTTP step.
    EffectKind {
        Call = "call",
        Answer = "answer",
        Model = "model",
        Tool = "tool",
        Request = "request",
        Message = "message",
        Approval = "approval",
        Finding = "finding",
        Note = "note",
    }
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Effect {
    pub kind: EffectKind,
    pub at: Timestamp,
    /// The agent itself, an instance or a sub-agent of it, or one that was serving its call.
    pub by: AgentId,
    /// The act's name, the start of a finding, or a note's title.
    pub what: String,
    /// Its entry in the audit log.
    pub number: Option<i64>,
    /// Of the execution, the message, the approval, the finding's task or the note.
    pub id: Option<String>,
    pub amount_usd: Option<Money>,
    pub consumers: Vec<Consumer>,
}

words! {
    /// A `key` is someone who is no agent, and `operators` is their inbox.
    PartyKind { Agent = "agent", Key = "key", Operators = "operators", Server = "server", Model = "model" }
}

words! {
    /// `waiting` is a message that has not been acknowledged. Nobody's reading of a finding is
    /// recorded, so those who made or claimed its task are `likely`.
    Uptake { Taken = "taken", Waiting = "waiting", Likely = "likely" }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Consumer {
    pub kind: PartyKind,
    pub name: String,
    pub uptake: Uptake,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Reached {
    pub kind: PartyKind,
    pub name: String,
    pub effects: usize,
}

impl Consumer {
    pub fn new(kind: PartyKind, name: &str) -> Self {
        Self { kind, name: name.to_owned(), uptake: Uptake::Taken }
    }
}

/// Each sort is taken newest first, until its `take_` method breaks.
impl Radius {
    const MAX_EFFECTS: usize = 10_000;

    pub fn new(agent: AgentId, since: Timestamp) -> Self {
        Self {
            agent,
            since,
            effects: Vec::new(),
            reached: Vec::new(),
            amount_usd: Money::default(),
            refused: 0,
            is_partial: false,
            recorded_from: None,
            counts: [0; 3],
        }
    }

    /// `family` is the agent with its instances and sub-agents.
    pub fn sought(&self, family: &[AgentId], until: Option<Timestamp>) -> Sought {
        let own = [Facet::Agent, Facet::Chain].map(|facet| Term::new(facet, &self.agent));
        let served =
            family.iter().flat_map(|id| [Facet::To, Facet::Actor].map(|it| Term::new(it, id)));
        Sought { groups: vec![served.chain(own).collect()], since: Some(self.since), until }
    }

    pub fn take_entry(&mut self, entry: Entry, family: &[AgentId]) -> ControlFlow<()> {
        let Entry { number, at, kind, actor, facts, .. } = entry;
        if let Some(by) = family.iter().find(|id| kind == "approval.approved" && ***id == actor) {
            return self.take(Effect {
                kind: EffectKind::Approval,
                at,
                by: by.clone(),
                what: abridged(&facts.detail.unwrap_or_default(), 200),
                number: Some(number),
                id: facts.approval.map(|id| id.to_string()),
                amount_usd: None,
                consumers: facts
                    .agent
                    .iter()
                    .map(|id| Consumer::new(PartyKind::Agent, id))
                    .collect(),
            });
        }
        let Facts { agent, to, act: Some(act), verdict, .. } = &facts else {
            return ControlFlow::Continue(());
        };
        let is_own = agent.iter().chain(facts.chain.iter().flatten()).any(|id| *id == self.agent);
        let served = to.as_ref().filter(|to| family.contains(to));
        let (name, call) = (act.names.first(), facts.call.map(|id| id.to_string()));
        let name = name.map_or("", String::as_str);
        let (head, tail) = name.split_once('.').unwrap_or((name, ""));
        let one = |kind, name: &str| vec![Consumer::new(kind, name)];
        let (kind, by, id, consumers) = match (&*kind, to) {
            ("call.started", _) if !is_own => {
                let asker =
                    agent.as_ref().map_or((PartyKind::Key, &*actor), |id| (PartyKind::Agent, id));
                (EffectKind::Answer, served, call, one(asker.0, asker.1))
            }
            _ if !is_own => return ControlFlow::Continue(()),
            ("call.started", Some(to)) => {
                (EffectKind::Call, agent.as_ref(), call, one(PartyKind::Agent, to))
            }
            ("call.started", None) => {
                (EffectKind::Model, agent.as_ref(), call, one(PartyKind::Model, tail))
            }
            ("tool.called", _) => {
                (EffectKind::Tool, agent.as_ref(), None, one(PartyKind::Server, head))
            }
            ("http.sent", _) => {
                let origin = facts.detail.as_deref().unwrap_or_default();
                (EffectKind::Request, agent.as_ref(), None, one(PartyKind::Server, origin))
            }
            ("message.delivered", _) => {
                let agents = facts.recipients.iter().flatten().map(|id| (PartyKind::Agent, &**id));
                let human = (facts.human == Some(true)).then_some((PartyKind::Operators, ""));
                let all = agents.chain(human).map(|(kind, name)| Consumer::new(kind, name));
                (EffectKind::Message, agent.as_ref(), facts.subject.clone(), all.collect())
            }
            _ => {
                self.refused +=
                    usize::from(verdict.as_ref().is_none_or(|it| it.ruling != Ruling::Allow));
                return ControlFlow::Continue(());
            }
        };
        let Some(by) = by.cloned() else { return ControlFlow::Continue(()) };
        let (what, amount_usd) = (name.to_owned(), act.amount_usd.filter(|_| is_own));
        self.take(Effect { kind, at, by, what, number: Some(number), id, amount_usd, consumers })
    }

    pub fn take_finding(
        &mut self,
        finding: Finding,
        task: Option<&board::Entry>,
    ) -> ControlFlow<()> {
        let workers = task.into_iter().flat_map(|it| {
            it.holds.iter().map(|hold| &hold.claim.agent).chain([&it.task.created_by])
        });
        let likely = |id: &AgentId| Consumer {
            uptake: Uptake::Likely,
            ..Consumer::new(PartyKind::Agent, id)
        };
        self.take(Effect {
            kind: EffectKind::Finding,
            at: finding.created_at,
            consumers: workers.map(likely).collect(),
            by: finding.agent,
            what: abridged(&finding.summary, 200),
            number: None,
            id: Some(finding.task_id.to_string()),
            amount_usd: None,
        })
    }

    pub fn take_note(
        &mut self,
        note: &Note,
        by: &AgentId,
        readers: Vec<Consumer>,
    ) -> ControlFlow<()> {
        self.take(Effect {
            kind: EffectKind::Note,
            at: note.updated_at,
            by: by.clone(),
            what: note.title.clone(),
            number: None,
            id: Some(note.id.clone()),
            amount_usd: None,
            consumers: readers,
        })
    }

    fn take(&mut self, effect: Effect) -> ControlFlow<()> {
        let [acts, findings, notes] = &mut self.counts;
        let count = match effect.kind {
            EffectKind::Finding => findings,
            EffectKind::Note => notes,
            _ => acts,
        };
        if *count == Self::MAX_EFFECTS {
            self.is_partial = true;
            return ControlFlow::Break(());
        }
        *count += 1;
        self.effects.push(effect);
        ControlFlow::Continue(())
    }

    /// Sorts and sums. Nobody is a consumer of its own work.
    pub fn finished(mut self) -> Self {
        let mut reached: BTreeMap<_, usize> = BTreeMap::new();
        for Effect { by, consumers, amount_usd, .. } in &mut self.effects {
            consumers.retain(|it| it.kind != PartyKind::Agent || *it.name != **by);
            consumers.sort_unstable();
            consumers.dedup();
            consumers
                .iter()
                .for_each(|it| *reached.entry((it.kind, it.name.clone())).or_default() += 1);
            self.amount_usd = self.amount_usd + amount_usd.unwrap_or_default();
        }
        self.reached = reached
            .into_iter()
            .map(|((kind, name), effects)| Reached { kind, name, effects })
            .collect();
        self.reached.sort_by_key(|it| std::cmp::Reverse(it.effects));
        self.effects.sort_by_key(|it| std::cmp::Reverse((it.at, it.number)));
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sort_has_its_own_limit_and_only_an_effect_past_it_makes_a_radius_partial() {
        let (by, at) = (AgentId::from("a"), Timestamp::from_millis(0));
        let effect = |kind| Effect {
            kind,
            at,
            by: by.clone(),
            what: String::new(),
            number: None,
            id: None,
            amount_usd: None,
            consumers: Vec::new(),
        };
        let mut radius = Radius::new(by.clone(), at);
        for kind in [EffectKind::Call, EffectKind::Finding, EffectKind::Note] {
            assert!((0..10_000).all(|_| radius.take(effect(kind)).is_continue()));
        }
        assert!(!radius.is_partial);
        assert!(radius.take(effect(EffectKind::Tool)).is_break());
        assert_eq!((radius.is_partial, radius.effects.len()), (true, 30_000));
    }
}
