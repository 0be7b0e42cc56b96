//! Everything that reads are answered from.

use std::{
    ops::{Deref, DerefMut},
    sync::{Arc, LazyLock},
};

use fleetbook_model::{
    board::Board,
    cluster::{Cluster, ReplicaId},
    event::EventCursor,
    gate::Switches,
    journal::Head,
    notes::Notes,
    settings::Settings,
};
use fleetbook_store::tables::Revision;

use crate::{
    access::Keyring, broker::Post, calls::Calls, library::Library, missions::Missions,
    roster::Roster, tools::Servers, vault::Vault,
};

/// The fleet as of one event. Its collections are persistent, so a copy costs next to nothing,
/// and a change to one copy leaves the others alone.
#[derive(Clone, Default)]
pub(crate) struct State {
    pub cursor: EventCursor,
    /// The last of the replicas' commits that it holds.
    pub commit: EventCursor,
    pub cluster: Part<Cluster>,
    /// This server, and the epoch that it last joined with.
    pub own: ReplicaId,
    pub epoch: u32,
    pub roster: Part<Roster>,
    pub library: Part<Library>,
    pub board: Part<Board>,
    pub notes: Part<Notes>,
    pub keys: Part<Keyring>,
    pub journal: Head,
    pub post: Part<Post>,
    pub switches: Part<Switches>,
    pub calls: Part<Calls>,
    pub missions: Part<Missions>,
    pub vault: Part<Vault>,
    pub servers: Part<Servers>,
    /// `None` until a fleet folder has been loaded.
    pub revision: Option<Arc<Revision>>,
    pub spawn_position: usize,
    pub fence_base: i64,
}

impl State {
    pub fn settings(&self) -> &Settings {
        static DEFAULTS: LazyLock<Settings> = LazyLock::new(Settings::default);
        self.revision.as_ref().map_or(&DEFAULTS, |revision| &revision.settings)
    }

    /// For a state that has just replaced the one that it was copied from.
    pub fn fold(&mut self) {
        if !self.calls.ledger.0.is_folded() {
            self.calls.ledger.0.fold();
        }
        if !self.post.inboxes.is_folded() {
            self.post.inboxes.fold();
        }
    }

    /// For a state that has been committed.
    pub fn publish(&mut self) {
        if !(self.calls.ledger.0.is_published() && self.calls.tallies.is_published()) {
            self.calls.ledger.0.publish();
            self.calls.tallies.publish();
        }
        if !self.post.inboxes.is_published() {
            self.post.inboxes.publish();
        }
    }

    pub fn revision_number(&self) -> Option<i64> {
        self.revision.as_ref().map(|revision| revision.number)
    }
}

/// A part of the state that is copied only when it is changed. Each command copies the state, and
/// most change one part of it.
#[derive(Default)]
pub(crate) struct Part<T>(Arc<T>);

impl<T> Part<T> {
    /// Whether neither has been changed since one was copied from the other.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Clone for Part<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> From<T> for Part<T> {
    fn from(part: T) -> Self {
        Self(Arc::new(part))
    }
}

impl<T> Deref for Part<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Clone> DerefMut for Part<T> {
    fn deref_mut(&mut self) -> &mut T {
        Arc::make_mut(&mut self.0)
    }
}
