//! How the server is doing.

use fleetbook_model::{access::Ability, presence::PresenceState, refusal::Refusal};
use fleetbook_store::Progress;

use super::Fleet;
use crate::{Caller, calls::CallTotals};

/// Figures for monitoring.
pub struct Vitals {
    pub agents: Vec<(PresenceState, usize)>,
    pub events: i64,
    pub transactions: u64,
    /// Whether the writer is in a transaction, or its last one failed.
    pub is_writer_busy: bool,
    pub watchers: usize,
    pub folder_errors: usize,
    pub audit_entries: i64,
    pub messages_waiting: usize,
    pub approvals_pending: usize,
    pub calls_open: usize,
    pub calls_ended: CallTotals,
    pub switches: usize,
    pub is_mass_silence: bool,
    pub replicas: usize,
    pub is_leader: bool,
    pub is_healthy: bool,
}

impl Fleet {
    /// Whether the database answered the last time it was used.
    pub fn is_healthy(&self) -> bool {
        !self.progress().into_iter().any(Progress::is_failing)
    }

    /// Whether a transaction or a query is under way.
    pub fn is_store_busy(&self) -> bool {
        self.progress().into_iter().any(Progress::is_busy)
    }

    pub(crate) fn progress(&self) -> [Progress; 3] {
        [self.0.writer.progress(), self.0.reader.progress(), self.0.sentry.progress()]
    }

    pub fn vitals(&self, caller: &Caller) -> Result<Vitals, Refusal> {
        let state = self.read(caller, Ability::FleetRead)?;
        let progress = self.0.writer.progress();
        Ok(Vitals {
            agents: state.roster.count_by_presence(),
            events: state.cursor.number,
            transactions: progress.groups(),
            is_writer_busy: progress.is_stalled_since(progress),
            watchers: self.0.shared.feed.watchers(),
            folder_errors: self.0.folders.error_count(),
            audit_entries: state.journal.number,
            messages_waiting: state.post.inboxes.select(|_, all| Some(all.len())).iter().sum(),
            approvals_pending: state.post.pending.len(),
            calls_open: state.calls.len(),
            calls_ended: self.0.shared.telemetry.totals(),
            switches: state.switches.0.len(),
            is_mass_silence: state.cluster.silence.is_some(),
            replicas: state.cluster.replicas.len(),
            is_leader: state.term().is_some(),
            is_healthy: self.is_healthy(),
        })
    }
}
