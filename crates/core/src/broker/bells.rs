//! Wakes those who wait at an inbox, and nobody else.

use std::collections::HashMap;

use fleetbook_model::{mail::Inbox, refusal::Refusal};
use parking_lot::Mutex;
use tokio::sync::watch;

const MAX_WAITING: usize = 100;

#[derive(Default)]
pub(crate) struct Bells(Mutex<HashMap<Inbox, watch::Sender<()>>>);

impl Bells {
    pub fn listen(&self, inbox: Inbox) -> Result<watch::Receiver<()>, Refusal> {
        let mut bells = self.0.lock();
        let bell = bells.entry(inbox).or_default();
        Refusal::check_limit("waits on one inbox", bell.receiver_count(), MAX_WAITING)?;
        Ok(bell.subscribe())
    }

    pub fn ring(&self, inboxes: &[Inbox]) {
        let bells = self.0.lock();
        inboxes.iter().filter_map(|inbox| bells.get(inbox)).for_each(|bell| bell.send_replace(()));
    }

    pub fn ring_all(&self) {
        self.0.lock().values().for_each(|bell| bell.send_replace(()));
    }

    pub fn forget_unused(&self) {
        self.0.lock().retain(|_, bell| !bell.is_closed());
    }
}
