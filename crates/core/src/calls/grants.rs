//! A grant's token: the call's id, and proof that we gave it out.
//!
//! Nothing of it is stored. It works while its call is running, at every replica.

use fleetbook_model::{
    access::Role,
    call::{Call, CallId},
    identity::KeyId,
    key::{BoundAgent, Key, KeyKind, KeySecret},
};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::SealingKey;

pub(crate) struct GrantKey([u8; 32]);

impl GrantKey {
    pub fn under(master_key: &SealingKey) -> Self {
        Self(master_key.derive("grants"))
    }

    pub fn token(&self, id: CallId) -> String {
        // What is hashed has one length, so the hash cannot be extended.
        let proof = Sha256::new().chain_update(self.0).chain_update(id.0).finalize();
        let mut digits = [0; 64];
        hex::encode_to_slice(
            [*id.0.as_bytes(), *proof.first_chunk().expect("it has 32")].as_flattened(),
            &mut digits,
        )
        .expect("there are two digits for each byte");
        ["fbk_", str::from_utf8(&digits).expect("they are digits")].concat()
    }

    /// The call that `secret` is the token of. Digests are compared, so timing tells nothing.
    pub fn call_of(&self, secret: &KeySecret) -> Option<CallId> {
        let id = CallId(Uuid::try_parse(secret.reveal().get(4..36)?).ok()?);
        (KeySecret::from(&*self.token(id)).digest() == secret.digest()).then_some(id)
    }

    /// The key that a token stands for.
    pub fn key(call: &Call) -> Key {
        Key {
            id: KeyId(call.id.0),
            name: call.agent.to_string(),
            role: Role::Agent,
            kind: KeyKind::Grant,
            agent: Some(BoundAgent { id: call.agent.clone(), uuid: call.agent_uuid }),
            identity: None,
            parent: None,
            created_at: call.at,
            expires_at: Some(call.grant.deadline),
            revoked_at: None,
            teams: call
                .grant
                .teams
                .as_ref()
                .map(|all| all.iter().chain(&call.team).cloned().collect()),
        }
    }
}
