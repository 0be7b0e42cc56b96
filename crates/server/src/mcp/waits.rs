//! The requests under way that `notifications/cancelled` can reach.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
};

use fleetbook_core::Caller;
use fleetbook_model::identity::KeyId;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::rpc::Id;

/// One client's conversation. It includes the key, since a session id is no credential.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope {
    key: Option<KeyId>,
    session: Uuid,
}

impl Scope {
    pub fn new(caller: &Caller, session: Uuid) -> Self {
        Self { key: caller.actor().key_id(), session }
    }
}

#[derive(Default, Clone)]
pub struct Waits(Arc<Mutex<HashMap<(Scope, Id), CancellationToken>>>);

/// Keeps a request within reach until it is dropped.
pub struct Wait {
    waits: Waits,
    place: Option<(Scope, Id)>,
    token: CancellationToken,
}

impl Waits {
    /// A request with no scope, or with the id of another under way, cannot be cancelled by id.
    pub fn begin(&self, scope: Option<Scope>, id: &Id) -> Wait {
        let token = CancellationToken::new();
        let place = scope.and_then(|scope| match self.0.lock().entry((scope, id.clone())) {
            Entry::Vacant(place) => Some(place.insert_entry(token.clone()).key().clone()),
            Entry::Occupied(_) => None,
        });
        Wait { waits: self.clone(), place, token }
    }

    pub fn cancel(&self, scope: Scope, id: Id) {
        if let Some(token) = self.0.lock().get(&(scope, id)) {
            token.cancel();
        }
    }
}

impl Wait {
    pub async fn cancelled(&self) {
        self.token.cancelled().await;
    }
}

impl Drop for Wait {
    fn drop(&mut self) {
        if let Some(place) = &self.place {
            self.waits.0.lock().remove(place);
        }
    }
}
