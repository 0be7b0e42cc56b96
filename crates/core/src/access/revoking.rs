//! The write that takes access away, which a full disk must not stop.

use std::sync::Arc;

use fleetbook_model::access::Ability;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Caller, Error, Fleet, draft::Draft};

impl Fleet {
    /// As [`Self::write`]. On a full disk the command gets the room that is kept for revocations, so it
    /// needs an ability that no agent has.
    pub(crate) async fn write_revoking<T>(
        &self,
        caller: &Caller,
        command: impl Fn(&mut Draft) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
    {
        caller.actor().require(Ability::Manage)?;
        let (shared, caller) = (Arc::clone(&self.0.shared), caller.clone());
        let run = self.0.writer.run_revoking(move |tx, batch| {
            Draft::edit(&shared, tx, batch, Some(&caller), |draft| {
                caller.check(draft.state(), Ability::Manage, draft.now)?;
                match caller.retry() {
                    Some(retry) => retry.once(draft, &command),
                    None => command(draft),
                }
            })
        });
        run.await
    }
}
