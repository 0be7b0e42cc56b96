//! What would become of a letter: the gate's verdict, and whom it reaches.

use std::sync::Arc;

use fleetbook_model::{
    access::Actor,
    agent::Agent,
    call::{Call, CallId, Grant},
    gate::{Act, Approver, Permit, Ruling, Verdict},
    identity::AgentId,
    journal::Facts,
    mail::{Inbox, Letter, MailRefusal, Posted, Routing},
    policy::Route,
    refusal::Refusal,
    time::Timestamp,
};

use crate::state::State;

/// A letter, and who is at each end. With no agent at an end, it is a human.
#[derive(Clone, Copy)]
pub(crate) struct Envelope<'a> {
    pub letter: &'a Letter,
    pub sender: Option<&'a Agent>,
    pub addressee: Option<&'a Agent>,
    /// The call that the sender is serving, and that call's grant.
    pub under: Option<(CallId, &'a Grant)>,
}

impl<'a> Envelope<'a> {
    pub fn under(self, call: Option<&'a Arc<Call>>) -> Self {
        Self { under: call.map(|call| (call.id, &call.grant)), ..self }
    }

    pub fn grant(self) -> Option<&'a Grant> {
        self.under.map(|(_, grant)| grant)
    }
}

pub(crate) struct Plan<'a> {
    pub act: Act,
    pub verdict: Verdict,
    pub fate: Fate<'a>,
}

pub(crate) enum Fate<'a> {
    Deliver(Permit<Consignment<'a>>),
    /// Whom to ask. With no manager, it is a human.
    Ask(Option<&'a Agent>),
    Deny,
}

pub(crate) struct Consignment<'a> {
    pub envelope: Envelope<'a>,
    pub route: &'a Route,
    pub routing: Routing<'a>,
}

impl State {
    /// The agent that `actor` sends as. An agent's key cannot name another.
    pub(crate) fn sender(
        &self,
        actor: Actor,
        named: Option<&AgentId>,
    ) -> Result<Option<&Agent>, Refusal> {
        match (actor.agent(), named) {
            (Some(own), Some(named)) if own != named => Err(Refusal::OtherAgent(named.clone())),
            (own, named) => own.or(named).map(|id| Ok(&*self.seen(actor, id)?.agent)).transpose(),
        }
    }

    /// `request` is the message that the letter says it answers, if there is one.
    pub(crate) fn envelope<'a>(
        &'a self,
        actor: Actor,
        letter: &'a Letter,
        sender: Option<&'a Agent>,
        request: Option<&Posted>,
    ) -> Result<Envelope<'a>, Refusal> {
        let is_seen = |agent: &Agent| self.shows_agent(actor, agent);
        // A person has no ceilings, and the operators' inbox is the whole fleet's.
        if sender.is_none()
            && !actor.covers(None)
            && (letter.to.is_none() || letter.reply_to.is_some())
        {
            return Err(Refusal::invalid("to", "or `from` must be one of your teams' agents"));
        }
        let Some(number) = letter.reply_to else {
            let addressee = letter.to.as_ref().map(|to| self.gate().addressee(to, sender, is_seen));
            let addressee = addressee.transpose()?;
            return self.check_subject(actor, Envelope { letter, sender, addressee, under: None });
        };
        let got = request.filter(|request| request.inboxes.contains(&Inbox::of(sender)));
        let (asker, id) = (got.and_then(|request| Some((request.sender?, &request.message.from))))
            .ok_or(MailRefusal::NothingToAnswer(number))?;
        if letter.to.as_deref().is_some_and(|to| to != &**id) {
            return Err(Refusal::invalid(
                "to",
                format!("must be `{id}`, who sent message {number}"),
            ));
        }
        let addressee = match asker {
            Inbox::Agent(uuid) => Some(self.same_agent(id, uuid)?),
            _ => None,
        };
        self.check_subject(actor, Envelope { letter, sender, addressee, under: None })
    }

    /// A message about an agent can go to that one's manager and dependants.
    fn check_subject<'a>(
        &self,
        actor: Actor,
        envelope: Envelope<'a>,
    ) -> Result<Envelope<'a>, Refusal> {
        let Envelope { letter, sender, addressee, .. } = envelope;
        if let Some(id) = letter.subject().filter(|_| actor.teams().is_some())
            && self.gate().route(letter, sender, addressee).0.goes_by_subject()
        {
            self.seen(actor, &id.into())?;
        }
        Ok(envelope)
    }

    pub(crate) fn plan<'a>(
        &'a self,
        envelope: Envelope<'a>,
        approver: Option<Approver>,
        now: Timestamp,
    ) -> Plan<'a> {
        let (gate, Envelope { letter, sender, addressee, .. }) =
            (self.gate().under(envelope.grant()), envelope);
        let to = addressee.map(|agent| &agent.id);
        let act = Act { writes_to: gate.grant.and(to).cloned(), ..letter.act(gate.policy, to) };
        let (route, routing) = gate.route(letter, sender, addressee);
        let (verdict, permit) =
            gate.admit(Consignment { envelope, route, routing }, &act, sender, approver, now);
        let fate = match (permit, sender) {
            (Ok(permit), _) => Fate::Deliver(permit),
            (Err(_), Some(sender)) if verdict.ruling != Ruling::Deny => {
                Fate::Ask(gate.manager_to_ask(&act, sender, &verdict))
            }
            _ => Fate::Deny,
        };
        Plan { act, verdict, fate }
    }

    /// The kind of a plan's entry in the journal, and all that it says but the payload.
    pub(crate) fn facts(&self, envelope: Envelope, plan: &Plan) -> (&'static str, Facts) {
        let letter = envelope.letter;
        let facts = Facts {
            agent: envelope.sender.map(|agent| agent.id.clone()),
            subject: letter.id.clone(),
            revision: self.revision_number(),
            to: envelope.addressee.map(|agent| agent.id.clone()),
            priority: Some(letter.priority),
            act: Some(plan.act.clone()),
            verdict: Some(plan.verdict.clone()),
            call: envelope.under.map(|(call, _)| call),
            ..Facts::default()
        };
        let reaching = |routing: &Routing, facts| Facts {
            recipients: Some(routing.ids()),
            human: routing.has_human.then_some(true),
            ..facts
        };
        match &plan.fate {
            Fate::Deliver(permit) => {
                let Consignment { route, routing, .. } = permit.deed();
                let facts = Facts { route: Some(route.name.clone()), ..facts };
                ("message.delivered", reaching(routing, facts))
            }
            Fate::Ask(manager) => ("message.escalated", reaching(&Routing::one(*manager), facts)),
            Fate::Deny => ("message.denied", facts),
        }
    }
}
