//! One-time tokens, by which an agent fetches a key that nobody else has seen.

use fleetbook_model::{
    access::Ability,
    key::{EnrolmentRequest, IssuedKey, Key, KeyKind, KeySecret},
    refusal::Refusal,
};
use serde_json::Value;

use crate::{Caller, Error, Fleet};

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
        let is_token = |kind| kind == KeyKind::Enrolment;
        let trade = self.key_trade(token, is_token, Refusal::EnrolmentInvalid, |draft, token| {
            let Key { id, name, role, agent, teams, .. } = token;
            draft.key_remove(id);
            Ok(Key { agent, teams, ..draft.key_new(&name, role, KeyKind::Created) })
        });
        trade.await
    }
}
