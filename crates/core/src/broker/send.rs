//! Sending: parse, drop replays, check, judge, route, record, deliver.

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    budget::Spend,
    gate::{Permit, Verdict},
    journal::Facts,
    mail::{Inbox, Letter, MailRefusal, Message, Outcome, Posted, Receipt, Routing},
    refusal::Refusal,
    scrub,
};
use serde_json::Value;

use super::plan::{Consignment, Fate, Plan};
use crate::{Caller, Error, Fleet, draft::Draft, state::State};

/// A denial is committed like any other verdict, so it is no refusal until then.
type Sent = Result<Receipt, (i64, Verdict)>;

impl Fleet {
    /// Whatever comes of it is in the journal before the reply.
    pub async fn message_send(&self, caller: &Caller, body: &Value) -> Result<Receipt, Error> {
        caller.actor().require(Ability::Mail)?;
        let sent = match Letter::read(body) {
            Ok(letter) => {
                // Every write waits its turn for the one writer, so this is done before.
                let excerpt = letter.excerpt();
                let take = move |draft: &mut Draft| draft.letter_take(&letter, excerpt.clone());
                self.write(caller, Ability::Mail, take).await
            }
            Err(refusal) => Err(refusal.into()),
        };
        if let Err(Error::Refused(refusal)) = &sent {
            self.attempt_record(caller, &body.to_string(), &refusal.to_string()).await?;
        }
        sent?.map_err(|(number, verdict)| {
            Refusal::from(MailRefusal::Denied { number, verdict }).into()
        })
    }

    /// Records a `request` to send that never got as far as the gate.
    pub async fn attempt_record(
        &self,
        caller: &Caller,
        request: &str,
        cause: &str,
    ) -> Result<(), Error> {
        let facts = Facts { excerpt: Some(scrub::excerpt(request)), ..Facts::default() };
        self.refusal_record(caller, "message.refused", cause, facts).await
    }
}

impl Draft<'_, '_> {
    fn letter_take(&mut self, given: &Letter, excerpt: Option<String>) -> Result<Sent, Error> {
        self.touch_own()?;
        let state = self.state().clone();
        let sender = state.sender(self.actor(), given.from.as_ref())?;
        if let Some(id) = &given.id
            && let Some(first) = self.tx.message_given(Inbox::of(sender), id)?
        {
            // All operators' keys share their ids, and one's message is no repeat of another's.
            let to = first.message.to.as_ref().and_then(|id| state.team_of(id));
            let is_own = *first.message.from == *self.actor().name() && self.actor().covers(to);
            if sender.is_none() && !is_own {
                return Err(Refusal::NameReserved(id.clone()).into());
            }
            let detail = Some(format!("a repeat of entry {}", first.message.number));
            let (agent, subject) = (sender.map(|agent| agent.id.clone()), Some(id.clone()));
            self.journal("message.duplicate", Facts { agent, subject, detail, ..Facts::default() });
            return Ok(Ok(first.receipt(Outcome::Duplicate)));
        }
        let letter =
            Letter { id: given.id.clone().or_else(|| Some(self.message_id())), ..given.clone() };
        let request = letter.reply_to.map(|number| self.tx.message(number)).transpose()?.flatten();
        let under = self.under();
        let envelope =
            state.envelope(self.actor(), &letter, sender, request.as_ref())?.under(under.as_ref());
        let plan = state.plan(envelope, None, self.now);
        let (kind, facts) = state.facts(envelope, &plan);
        let number = self.entry_number();
        let approval = matches!(plan.fate, Fate::Ask(_)).then_some(number);
        self.journal(kind, Facts { approval, excerpt, ..facts });

        let Plan { act, verdict, fate } = plan;
        let message = Message {
            in_reply_to: request.as_ref().map(|request| request.message.id.clone()),
            ..Message::new(number, &letter, &act, sender, self.actor().name(), self.now)
        };
        let receipt = match (fate, sender) {
            (Fate::Deliver(permit), _) => self.deliver(permit, message, given.id.is_some())?,
            (Fate::Ask(manager), Some(agent)) => {
                let held = self.hold(envelope, agent, act, &verdict, manager, message)?;
                Receipt { cause: Some(verdict.cause()), ..held }
            }
            _ => return Ok(Err((number, verdict))),
        };
        request.zip(sender).into_iter().for_each(|(request, by)| self.reply_count(request, by));
        Ok(Ok(Receipt { flag: verdict.flag, ..receipt }))
    }

    /// The only way into an agent's inbox for anything but Fleetbook's own notices.
    pub(super) fn deliver(
        &mut self,
        permit: Permit<Consignment>,
        message: Message,
        is_id_given: bool,
    ) -> Result<Receipt, Refusal> {
        let Consignment { envelope, route, routing } = permit.spend();
        self.state().check_room(&routing)?;
        let message = Message {
            to: envelope.addressee.map(|agent| agent.id.clone()),
            route: Some(route.name.clone()),
            wants_receipt: route.receipt,
            ..message
        };
        let posted = Posted::new(message, Some(Inbox::of(envelope.sender)), routing.inboxes());
        let posted = Posted { recipients: routing.ids(), ..posted };
        self.message_put(&posted, is_id_given);
        if let (Some(sender), Some(usd)) = (envelope.sender, posted.message.amount_usd) {
            let accounts = self.state().gate().under(envelope.grant()).accounts([sender]);
            self.amount_spend(Some(sender), &accounts, Spend { usd, tokens: 0 });
        }
        Ok(posted.receipt(Outcome::Delivered))
    }

    /// What an agent writes with its own key shows that it is alive. What Fleetbook does in its name does not.
    pub fn touch_own(&mut self) -> Result<(), Refusal> {
        let is_run_by_us = self.under().is_some_and(|call| call.run.is_some());
        self.actor().agent().filter(|_| !is_run_by_us).map_or(Ok(()), |id| self.touch(id))
    }
}

impl State {
    pub(super) fn check_room(&self, routing: &Routing) -> Result<(), MailRefusal> {
        let limit = self.policy().limits.inbox_size;
        let agents = routing.agents.iter().copied().map(Some::<&Agent>);
        let mut owners = agents.chain(routing.has_human.then_some(None));
        let Some(owner) = owners.find(|owner| self.post.count(Inbox::of(*owner)) >= limit) else {
            return Ok(());
        };
        let whose = owner.map_or("the operators".to_owned(), |agent| format!("`{}`", agent.id));
        Err(MailRefusal::InboxFull { whose, limit })
    }
}
