//! What the relay keeps for each client. A session belongs to one key and one server, so its id is
//! no credential.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
    time::Duration,
};

use fleetbook_core::{Caller, Fleet};
use fleetbook_model::{
    identity::KeyId,
    refusal::{Refusal, RefusalClass},
    time::Timestamp,
};
use fleetbook_outbound::mcp::Lane;
use fleetbook_wire::mcp::subscription::Filter;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};
use uuid::Uuid;

const IDLE: Duration = Duration::from_secs(15 * 60);
/// Of one key on one server. Many clients never end a session, so the oldest idle one makes room.
const MAX_SESSIONS: usize = 256;
/// Likewise, of those that hold a session or a child of the upstream server.
const MAX_OPEN_LANES: usize = 16;

#[derive(Default)]
pub struct Session {
    pub lane: Lane,
    pub capabilities: Map<String, Value>,
    pub log_level: Mutex<Option<String>>,
    /// The resources that a legacy client has subscribed to.
    pub wanted: watch::Sender<Filter>,
    /// What its GET stream is listening for, if it has one.
    pub heard: watch::Sender<Option<Filter>>,
    /// Ends its GET stream when a newer one takes its place.
    pub stream: Mutex<Option<DropGuard>>,
    pub ended: CancellationToken,
}

struct Entry {
    session: Arc<Session>,
    opener: Caller,
    used: Timestamp,
}

type Owner = (Option<KeyId>, String);

#[derive(Default)]
pub struct Sessions(Mutex<HashMap<Owner, HashMap<Uuid, Entry>>>);

impl Sessions {
    pub fn open(
        &self,
        owner: (&Caller, &str),
        id: Uuid,
        capabilities: &Map<String, Value>,
        now: Timestamp,
    ) -> Result<Arc<Session>, Refusal> {
        let mut all = self.0.lock();
        let own = all.entry(owner_of(owner)).or_default();
        if !own.contains_key(&id) {
            make_room(own, MAX_OPEN_LANES, |entry| entry.session.lane.is_open());
            make_room(own, MAX_SESSIONS, |_| true);
            Refusal::check_limit("sessions of one key on one server", own.len(), MAX_SESSIONS)?;
        }
        let new = || Session { capabilities: capabilities.clone(), ..Session::default() };
        let entry = own.entry(id).or_insert_with(|| Entry {
            session: new().into(),
            opener: owner.0.clone(),
            used: now,
        });
        entry.used = now;
        Ok(Arc::clone(&entry.session))
    }

    /// A modern client has no session, but a legacy server needs one for each set of capabilities.
    pub fn implied(
        &self,
        owner: (&Caller, &str),
        capabilities: &Map<String, Value>,
        now: Timestamp,
    ) -> Result<Arc<Session>, Refusal> {
        let mut hasher = DefaultHasher::new();
        capabilities.hash(&mut hasher);
        self.open(owner, Uuid::from_u64_pair(0, hasher.finish()), capabilities, now)
    }

    pub fn find(&self, owner: (&Caller, &str), id: Uuid, now: Timestamp) -> Option<Arc<Session>> {
        let mut all = self.0.lock();
        let entry = all.get_mut(&owner_of(owner))?.get_mut(&id).filter(|it| it.lives(now))?;
        entry.used = now;
        Some(Arc::clone(&entry.session))
    }

    pub fn end(&self, owner: (&Caller, &str), id: Uuid) {
        self.0.lock().get_mut(&owner_of(owner)).and_then(|own| own.remove(&id));
    }

    /// An instance's key ends with its process, and its sessions must not hold children for longer.
    pub fn sweep(&self, fleet: &Fleet) {
        let now = fleet.now();
        self.0.lock().retain(|(_, server), own| {
            let has_key = |entry: &Entry| {
                let refusal = fleet.server_admits(&entry.opener, server).err();
                refusal.is_none_or(|it| !matches!(it.code().0, RefusalClass::Unauthenticated))
            };
            own.values_mut().filter(|entry| entry.is_busy()).for_each(|entry| entry.used = now);
            own.retain(|_, entry| entry.lives(now) && has_key(entry));
            !own.is_empty()
        });
    }
}

impl Entry {
    /// Whether a request or a stream holds it.
    fn is_busy(&self) -> bool {
        Arc::strong_count(&self.session) > 1
    }

    fn lives(&self, now: Timestamp) -> bool {
        self.is_busy() || now < self.used + IDLE
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.session.ended.cancel();
    }
}

fn owner_of((caller, server): (&Caller, &str)) -> Owner {
    (caller.actor().key_id(), server.into())
}

fn make_room(own: &mut HashMap<Uuid, Entry>, limit: usize, counts: fn(&Entry) -> bool) {
    let counted = || own.iter().filter(|(_, entry)| counts(entry));
    let oldest =
        counted().filter(|(_, entry)| !entry.is_busy()).min_by_key(|(_, entry)| entry.used);
    if let Some((&id, _)) = oldest.filter(|_| counted().count() >= limit) {
        own.remove(&id);
    }
}
