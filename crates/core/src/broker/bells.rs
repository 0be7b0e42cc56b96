//! Wakes those who wait at an inbox, and nobody else.

use std::collections::HashMap;

use fleetbook_model::{mail::Inbox, refusal::Refusal};
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

const MAX_WAITING: usize = 100;

#[derive(Default)]
pub(crate) struct Bells {
    each: Mutex<HashMap<Inbox, watch::Sender<()>>>,
    /// For the copier, which listens at many inboxes.
    pub any: Notify,
}

impl Bells {
    pub fn listen(&self, inbox: Inbox) -> Result<watch::Receiver<()>, Refusal> {
        let mut bells = self.each.lock();
        let bell = bells.entry(inbox).or_default();
        Refusal::check_limit("waits on one inbox", bell.receiver_count(), MAX_WAITING)?;
        Ok(bell.subscribe())
    }

    pub fn ring(&self, inboxes: &[Inbox]) {
        let bells = self.each.lock();
        for bell in inboxes.iter().filter_map(|inbox| bells.get(inbox)) {
            bell.send_replace(());
            self.any.notify_one();
        }
    }

    pub fn ring_all(&self) {
        self.each.lock().values().for_each(|bell| bell.send_replace(()));
    }

    pub fn forget_unused(&self) {
        self.each.lock().retain(|_, bell| !bell.is_closed());
    }
}
