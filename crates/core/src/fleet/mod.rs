//! The handle to a running fleet, and the two ways into it: a checked read and a checked write.

mod shared;
mod start;
mod vitals;

use std::sync::{Arc, atomic::AtomicI64};

use fleetbook_model::{access::Ability, refusal::Refusal, time::Timestamp};
use fleetbook_outbound::{Agents, Guard};
use fleetbook_store::{Reader, Writer};
use serde::{Serialize, de::DeserializeOwned};
use tokio_util::sync::CancellationToken;

use crate::{
    Caller, Engine, Error, access::Sso, draft::Draft, flows::Compiled, folder::Folders,
    mirror::Mirror, missions::Dispatchers, recent::Recent, search::Searcher, state::State,
};

pub(crate) use self::shared::Shared;
pub use self::{
    start::{Options, StartError},
    vitals::Vitals,
};

#[derive(Clone)]
pub struct Fleet(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    pub shared: Arc<Shared>,
    pub writer: Writer<Mirror>,
    pub reader: Reader,
    /// For the short queries that no long read may hold up: the last commit, and the beacons.
    pub sentry: Reader,
    closing: CancellationToken,
    pub folders: Folders,
    pub searcher: Searcher,
    pub recent: Recent,
    pub reloads: bool,
    pub allows_guests: bool,
    pub guard: Guard,
    pub agents: Arc<Agents>,
    pub url: String,
    pub engine: Box<dyn Engine>,
    pub compiled: Compiled,
    pub dispatchers: Dispatchers,
    pub sso: Sso,
    /// The number of the last entry in the journal that an earlier run wrote.
    pub earlier_entries: AtomicI64,
}

impl Fleet {
    pub fn now(&self) -> Timestamp {
        self.0.shared.clocks.wall()
    }

    pub(crate) fn state(&self) -> Arc<State> {
        self.0.shared.state.load_full()
    }

    /// The state, for a caller who has `ability` in it.
    pub(crate) fn read(&self, caller: &Caller, ability: Ability) -> Result<Arc<State>, Refusal> {
        let state = self.state();
        caller.check(&state, ability, self.now())?;
        state.check_uncontained(caller.actor(), ability)?;
        Ok(state)
    }

    /// Commits a caller's command. The caller is checked again inside the transaction, so a key
    /// that was revoked while the command waited changes nothing.
    pub(crate) async fn write<T>(
        &self,
        caller: &Caller,
        ability: Ability,
        command: impl Fn(&mut Draft) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
    {
        let retry = caller.retry().cloned();
        let write = self.write_plain(caller, ability, move |draft| match &retry {
            Some(retry) => retry.once(draft, &command),
            None => command(draft),
        });
        write.await
    }

    /// As [`Self::write`], for a command whose result cannot be stored, and so is never given again.
    pub(crate) async fn write_plain<T: Send + 'static>(
        &self,
        caller: &Caller,
        ability: Ability,
        command: impl Fn(&mut Draft) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        caller.actor().require(ability)?;
        let (shared, caller) = (Arc::clone(&self.0.shared), caller.clone());
        let run = self.0.writer.run(move |tx, batch| {
            Draft::edit(&shared, tx, batch, Some(&caller), |draft| {
                caller.check(draft.state(), ability, draft.now)?;
                command(draft)
            })
        });
        run.await
    }

    /// Does the server's own work on each of `items`, a part to a transaction, so that other writes
    /// get their turn.
    pub(crate) async fn maintain_each<I: Clone + Send + 'static>(
        &self,
        items: Vec<I>,
        at_once: usize,
        command: fn(&mut Draft, &I) -> Result<(), Error>,
    ) -> Result<(), Error> {
        for part in items.chunks(at_once).map(<[_]>::to_vec) {
            self.maintain(move |draft| part.iter().try_for_each(|item| command(draft, item)))
                .await?;
        }
        Ok(())
    }

    /// Queues a command of the server's own. Nobody learns whether it was committed.
    pub(crate) fn maintain_later(
        &self,
        command: impl Fn(&mut Draft) -> Result<(), Error> + Send + 'static,
    ) {
        let shared = Arc::clone(&self.0.shared);
        let _ = self
            .0
            .writer
            .run_later(move |tx, batch| Draft::edit(&shared, tx, batch, None, &command));
    }

    /// Commits a command of the server's own.
    pub(crate) async fn maintain<T: Send + 'static>(
        &self,
        command: impl Fn(&mut Draft) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let shared = Arc::clone(&self.0.shared);
        self.0.writer.run(move |tx, batch| Draft::edit(&shared, tx, batch, None, &command)).await
    }
}
