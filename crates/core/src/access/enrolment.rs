//! One-time tokens, by which an agent fetches a key that nobody else has seen.

use fleetbook_model::{
    access::Ability,
    key::{EnrolmentRequest, IssuedKey, Key, KeyKind, KeySecret},
    refusal::Refusal,
    time::Timestamp,
};
use serde_json::Value;

use crate::{Caller, Error, Fleet, state::State};

impl Fleet {
    pub async fn enrolment_create(
        &self,
        caller: &Caller,
        body: &Value,
    ) -> Result<IssuedKey, Error> {
        caller.actor().require(Ability::Manage)?;
        let request = EnrolmentRequest::read(body)?;
        let create = self.write(caller, Ability::Manage, move |draft| {
            let token = draft.agent_key_for(&request.agent, KeyKind::Enrolment)?;
            Ok(draft.key_issue(Key { expires_at: Some(draft.now + request.life()), ..token })?)
        });
        create.await
    }

    /// Trades `token`, which is used up, for its agent's key.
    pub async fn enrol(&self, token: &KeySecret) -> Result<IssuedKey, Error> {
        let digest = token.digest();
        let presented = move |state: &State, now: Timestamp| {
            let key = state.keys.find(digest).map(|stored| stored.key.clone());
            key.filter(|key| key.is_live(now) && key.kind == KeyKind::Enrolment)
                .ok_or(Refusal::EnrolmentInvalid)
        };
        // Anyone may ask, so a wrong token must not cost a transaction.
        self.catch_up().await?;
        presented(&self.state(), self.now())?;
        let trade = self.maintain(move |draft| {
            let Key { id, name, role, agent, teams, .. } = presented(draft.state(), draft.now)?;
            draft.key_remove(id);
            let key = Key { agent, teams, ..draft.key_new(&name, role, KeyKind::Created) };
            Ok(draft.key_issue(key)?)
        });
        trade.await
    }
}
