//! Mail that comes through a queue, whose sender is not there to be answered.

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    identity::AgentId,
    journal::Facts,
    mail::{Inbox, Notice, Routing},
    refusal::Refusal,
    scrub,
};
use fleetbook_outbound::nats;
use serde_json::json;

use crate::{Caller, Error, Fleet, state::State};

/// Something that was published to an outbox and refused.
pub struct Bounce {
    /// The outbox's token.
    pub outbox: String,
    /// Who published it, if its key was valid.
    pub caller: Option<Caller>,
    /// The `id` that the letter had or was given.
    pub id: String,
    /// What was published, if the attempt is not in the journal yet.
    pub unrecorded: Option<String>,
    pub refusal: Refusal,
}

impl Fleet {
    /// Refuses any key but that of the agent whose outbox has `token`.
    pub fn outbox_check(&self, caller: &Caller, token: &str) -> Result<(), Refusal> {
        let state = self.read(caller, Ability::Mail)?;
        let Some(own) = state.sender(caller.actor(), None)? else {
            return Err(Refusal::invalid("Authorization", "must hold the agent's own key"));
        };
        if nats::token(&own.id, &own.slug) != token {
            return Err(Refusal::OtherAgent(token.into()));
        }
        Ok(())
    }

    /// Records a refusal, and leaves a notice of it in the inbox of the outbox's agent.
    pub async fn bounce(&self, bounce: Bounce) -> Result<(), Error> {
        let Bounce { outbox, caller, id, unrecorded, refusal } = bounce;
        let sender = caller.as_ref().and_then(|caller| caller.actor().agent().cloned());
        let (id, cause) = (scrub::excerpt(&id), scrub::excerpt(&refusal.to_string()));
        let attempt = unrecorded.map(|request| Facts {
            agent: sender.clone(),
            subject: Some(id.clone()),
            detail: Some(scrub::excerpt(&format!("In the NATS outbox `{outbox}`: {cause}"))),
            excerpt: Some(scrub::excerpt(&request)),
            ..Facts::default()
        });
        let mut payload = refusal.facts();
        payload.insert("code".to_owned(), json!(refusal.code().1));
        payload.insert("text".to_owned(), json!(cause));
        let record = self.maintain(move |draft| {
            attempt.iter().for_each(|facts| _ = draft.journal("message.refused", facts.clone()));
            let state = draft.state().clone();
            // What the owner did not provably send must not fill its inbox.
            let may_be_told = |owner: &&Agent| {
                sender.as_ref() == Some(&owner.id)
                    || state.post.count(Inbox::Agent(owner.uuid))
                        < state.policy().limits.inbox_size.div_ceil(2)
            };
            if let Some(owner) = state.outbox_owner(&outbox).filter(may_be_told) {
                let notice = Notice::new("receipt.refused", payload.clone().into());
                let (agent, subject) = (Some(owner.id.clone()), Some(id.clone()));
                draft.notify(
                    Notice { in_reply_to: Some(id.clone()), ..notice },
                    &Routing::one(Some(owner)),
                    Facts { agent, subject, ..Facts::default() },
                );
            }
            Ok(())
        });
        record.await
    }
}

impl State {
    fn outbox_owner(&self, token: &str) -> Option<&Agent> {
        let owns = |agent: &&Agent| nats::token(&agent.id, &agent.slug) == token;
        if token.starts_with('~') {
            return self.roster.iter().map(|entry| &*entry.agent).find(owns);
        }
        self.roster.require(&AgentId::from(token)).ok().map(|entry| &*entry.agent).filter(owns)
    }
}
