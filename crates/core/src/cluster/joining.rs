//! How a server becomes a member.

use std::sync::atomic::Ordering;

use fleetbook_model::cluster::{Doorway, Replica};
use fleetbook_store::{Sharing, StoreError, Tx};

use crate::{Seal, fleet::Shared, state::State};

pub(crate) struct Applicant {
    pub doorway: Doorway,
    /// Whether it may put the database under its own master key.
    pub may_rekey: bool,
}

impl Applicant {
    pub fn join(&self, tx: &mut Tx, state: &mut State, shared: &Shared) -> Result<(), StoreError> {
        if shared.is_leaving.load(Ordering::Relaxed) {
            return Ok(());
        }
        // After an outage the others may only be late to reconnect, so this is for a start alone.
        let is_start = state.epoch == 0;
        for id in Vec::from_iter(state.cluster.peers_of(state.own).map(|peer| peer.id)) {
            if shared.sharing == Sharing::Sole || (is_start && tx.is_disconnected(id)?) {
                state.cluster.bury(id);
            }
        }
        let (seal, key) = (Seal::read(tx)?, &shared.master_key);
        match (seal.fits(key), self.may_rekey) {
            (false, false) => return Err(StoreError::OtherMasterKey),
            (false, true) if state.has_peers() => return Err(StoreError::RekeyAmongPeers),
            _ if seal.is_proof_of(key) => {}
            _ => Seal::write(tx, key),
        }
        let mut doorway = self.doorway;
        if doorway.address.ip().is_unspecified() {
            doorway.address.set_ip(tx.own_address()?.unwrap_or([127, 0, 0, 1].into()));
        }
        state.epoch = rand::random_range(1..=u32::MAX);
        let own = Replica {
            id: state.own,
            epoch: state.epoch,
            doorway,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            joined_at: shared.clocks.wall(),
            is_draining: false,
            local_key: shared.local_key.get().map(|stored| stored.key.id),
            applying: None,
        };
        state.cluster.join(own);
        Ok(())
    }
}
