//! Search over the roster, the library and the notes.
//!
//! The catalogue is brought up to date when someone searches, from the difference between two
//! snapshots. So writes pay nothing for it, and a search sees every acknowledged change.

mod catalogue;
mod meaning;

use catalogue::Catalogue;
use fleetbook_model::{
    access::Ability,
    search::{Hit, HitKind, Method, Search},
};
use fleetbook_outbound::Embedder;
use fleetbook_store::StoreError;
use parking_lot::{RwLock, RwLockWriteGuard};

use crate::{Caller, Error, Fleet};

#[derive(Default)]
pub(crate) struct Searcher {
    catalogue: RwLock<Catalogue>,
    embedder: Option<Embedder>,
}

impl Searcher {
    pub fn new(embedder: Option<Embedder>) -> Self {
        Self { embedder, ..Self::default() }
    }
}

impl Fleet {
    pub async fn search(
        &self,
        caller: &Caller,
        search: Search,
    ) -> Result<(Vec<Hit>, Method), Error> {
        self.read(
            caller,
            if search.wants(HitKind::Note) { Ability::BoardRead } else { Ability::RosterRead },
        )?;
        search.check()?;
        let meaning = self.meaning_of(&search.text).await;
        let (caller, now) = (caller.clone(), self.now());
        self.with_catalogue(move |catalogue| {
            catalogue.find(&search, meaning.as_ref(), caller.actor(), now)
        })
        .await
    }

    /// Runs `work` on a catalogue that is up to date. The first time, that takes a while.
    async fn with_catalogue<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Catalogue) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let fleet = self.clone();
        let done = tokio::task::spawn_blocking(move || {
            let lock = &fleet.0.searcher.catalogue;
            let mut catalogue = lock.read();
            if !catalogue.is_of(&fleet.state()) {
                drop(catalogue);
                let mut stale = lock.write();
                stale.follow(fleet.state());
                catalogue = RwLockWriteGuard::downgrade(stale);
            }
            work(&catalogue)
        });
        Ok(done.await.map_err(|_| StoreError::Panicked)?)
    }
}
