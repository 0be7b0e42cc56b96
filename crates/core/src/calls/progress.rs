//! Shows the other replicas how far our running calls have got.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::atomic::Ordering,
};

use fleetbook_wire::Transcript;

use super::Open;
use crate::{Error, Fleet};

const AT_ONCE: usize = 100;

impl Fleet {
    pub(crate) async fn progress_share(&self) -> Result<(), Error> {
        let state = self.state();
        let moved = state.calls.iter().filter_map(|Open { call, live, .. }| {
            let reply = live.transcript.get().and_then(Transcript::reply);
            let run = live.run.get().map(|log| log.lock().record.clone());
            let run =
                run.map(|record| serde_json::to_string(&record).expect("it has only text keys"));
            let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one((&reply, &run));
            let is_new = (reply.is_some() || run.is_some())
                && live.shared.swap(digest, Ordering::Relaxed) != digest;
            is_new.then(|| {
                (call.id, reply.and_then(|it| state.kept(&it)), run.map(|it| state.kept_record(it)))
            })
        });
        self.maintain_each(moved.collect(), AT_ONCE, |draft, (id, reply, run)| {
            draft.tx.call_progress_set(*id, reply.clone().map(Vec::from), run.clone());
            Ok(())
        })
        .await
    }
}
