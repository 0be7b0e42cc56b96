//! What upstream servers have asked of legacy clients, who answer in a POST of their own.

use std::collections::HashMap;

use fleetbook_core::Caller;
use fleetbook_outbound::mcp::Response;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use uuid::Uuid;

use crate::mcp::{rpc::Id, waits::Scope};

/// By the key that was asked and the id that the question was given.
#[derive(Default)]
pub struct Questions(Mutex<HashMap<Scope, oneshot::Sender<Response>>>);

impl Questions {
    pub fn put(&self, caller: &Caller, id: Uuid, answer: oneshot::Sender<Response>) {
        self.0.lock().insert(Scope::new(caller, id), answer);
    }

    /// An answer to no question of this key's is dropped.
    pub fn answer(&self, caller: &Caller, id: &Id, response: Response) {
        let Id::Text(id) = id else { return };
        let asker = id.parse().ok().and_then(|id| self.0.lock().remove(&Scope::new(caller, id)));
        let _ = asker.map(|asker| asker.send(response));
    }

    pub fn sweep(&self) {
        self.0.lock().retain(|_, asker| !asker.is_closed());
    }
}
