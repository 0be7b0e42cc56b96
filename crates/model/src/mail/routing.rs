//! Whom a message goes to.

use std::collections::HashSet;

use super::{Inbox, Letter, MailRefusal};
use crate::{
    agent::Agent,
    gate::Gate,
    identity::AgentId,
    policy::{Route, Target},
    presence::{Activity, PresenceState},
    refusal::Refusal,
};

#[derive(Default)]
pub struct Routing<'a> {
    pub agents: Vec<&'a Agent>,
    pub has_human: bool,
}

impl<'a> Routing<'a> {
    /// To `agent`, or with none to the human.
    pub fn one(agent: Option<&'a Agent>) -> Self {
        Self { agents: agent.into_iter().collect(), has_human: agent.is_none() }
    }

    pub fn inboxes(&self) -> Vec<Inbox> {
        let agents = self.agents.iter().map(|agent| Inbox::Agent(agent.uuid));
        agents.chain(self.has_human.then_some(Inbox::Human)).collect()
    }

    pub fn ids(&self) -> Vec<AgentId> {
        self.agents.iter().map(|agent| agent.id.clone()).collect()
    }
}

impl<'a> Gate<'a> {
    /// The agent that `to` means, among those that the sender sees.
    pub fn addressee(
        self,
        to: &str,
        sender: Option<&Agent>,
        is_seen: impl Fn(&Agent) -> bool,
    ) -> Result<&'a Agent, Refusal> {
        let Some(capability) = to.strip_prefix("capability:") else {
            let id = to.into();
            return self
                .chart
                .agent(&id)
                .filter(|it| is_seen(it))
                .ok_or(Refusal::AgentNotFound(id));
        };
        self.least_busy(capability, |it| {
            is_seen(it) && Some(it.uuid) != sender.map(|sender| sender.uuid)
        })
    }

    /// Of the live agents whose cards declare `capability`, among those that are `wanted`.
    pub fn least_busy(
        self,
        capability: &str,
        is_wanted: impl Fn(&Agent) -> bool,
    ) -> Result<&'a Agent, Refusal> {
        let fit = self.chart.capable(capability).into_iter().filter(|agent| {
            agent.presence.is_live()
                && agent.card().is_some_and(|card| card.declares(capability))
                && is_wanted(agent)
                && self.switch_over(agent).is_none()
                && self.disabled_over(agent).is_none()
        });
        let busyness = |agent: &&Agent| {
            let is_doubtful = agent.presence.state != PresenceState::Alive;
            (is_doubtful, agent.activity == Activity::Busy, self.chart.load(agent))
        };
        fit.min_by_key(busyness).ok_or_else(|| MailRefusal::NobodyCapable(capability.into()).into())
    }

    /// The first rule that matches, and whom it means. A reply always reaches whoever asked, who
    /// is the `addressee` or with none the human. What no agent would get goes to the human.
    pub fn route(
        self,
        letter: &Letter,
        sender: Option<&'a Agent>,
        addressee: Option<&'a Agent>,
    ) -> (&'a Route, Routing<'a>) {
        let kind = sender.and_then(|sender| sender.card()?.kind.as_deref());
        let is_reply = letter.reply_to.is_some();
        let is_addressed = addressee.is_some() || is_reply;
        let matches =
            |route: &&Route| route.matches(letter.priority, &letter.subtype, kind, is_addressed);
        let route = self.policy.routes().find(matches).expect("the last rule takes anything");
        let subject = letter.subject().and_then(|id| self.chart.agent(&id.into())).or(sender);
        let reply = is_reply.then_some(addressee.map_or(&Target::Human, |_| &Target::Addressee));
        let mut routing = self.targets(route.to.iter().chain(reply), sender, addressee, subject);
        routing.has_human |= routing.agents.is_empty();
        (route, routing)
    }

    /// Who is told of `agent`'s health: its manager and its dependants. The human stands in for
    /// the manager of an agent that has an SLA.
    pub fn watchers(self, agent: &'a Agent) -> Routing<'a> {
        let targets = [Target::SubjectManager, Target::Dependants];
        let has_sla = agent.card().is_some_and(|card| card.sla.is_some());
        let has_human = has_sla && self.chart.manager(agent).is_none();
        Routing { has_human, ..self.targets(targets.iter(), None, None, Some(agent)) }
    }

    fn targets<'t>(
        self,
        targets: impl Iterator<Item = &'t Target>,
        sender: Option<&'a Agent>,
        addressee: Option<&'a Agent>,
        subject: Option<&'a Agent>,
    ) -> Routing<'a> {
        let (chart, mut routing) = (self.chart, Routing::default());
        let is_other = |agent: &&Agent| Some(agent.uuid) != sender.map(|sender| sender.uuid);
        for target in targets {
            let agents = &mut routing.agents;
            match target {
                Target::Human => routing.has_human = true,
                Target::Addressee => agents.extend(addressee),
                Target::Manager => agents.extend(sender.and_then(|it| chart.manager(it))),
                Target::SubjectManager => agents.extend(subject.and_then(|it| chart.manager(it))),
                Target::Dependants => {
                    let sla = subject.and_then(|it| it.card()?.sla.as_ref());
                    let ids = sla.into_iter().flat_map(|sla| &sla.critical_dependencies);
                    agents.extend(ids.filter_map(|id| chart.agent(id)).filter(is_other));
                }
                Target::Type(kind) => {
                    agents.extend(chart.of_type(kind).into_iter().filter(is_other))
                }
            }
        }
        if routing.agents.len() > 1 {
            let mut seen = HashSet::new();
            routing.agents.retain(|agent| seen.insert(agent.uuid));
        }
        routing
    }
}
