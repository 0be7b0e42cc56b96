//! What the broker keeps in memory. The messages themselves stay in the database.

use std::sync::Arc;

use fleetbook_model::{
    identity::AgentUuid,
    mail::{Approval, ApprovalState, Inbox},
    sla::Health,
    staged::Staged,
};
use fleetbook_store::{StoreError, Tx, tables::SealedSecret};
use imbl::{HashMap, OrdMap};

use crate::index::Index;

#[derive(Clone, Default)]
pub(crate) struct Post {
    /// How many messages each inbox that has any holds.
    pub counts: Staged<Inbox, usize>,
    /// Without their payloads.
    pub pending: OrdMap<i64, Arc<Approval>>,
    pending_by_agent: Index<AgentUuid, i64>,
    pub health: HashMap<AgentUuid, Arc<Health>>,
    pub webhook: Option<Arc<SealedSecret>>,
}

impl Post {
    pub fn load(tx: &mut Tx) -> Result<Self, StoreError> {
        let mut post = Self {
            counts: tx.inbox_counts()?.into(),
            health: tx.health()?.into_iter().map(|(uuid, it)| (uuid, Arc::new(it))).collect(),
            ..Self::default()
        };
        tx.approvals_pending()?.into_iter().for_each(|approval| post.approval_put(approval));
        Ok(post)
    }

    pub fn count(&self, inbox: Inbox) -> usize {
        self.counts.get(&inbox).unwrap_or(0)
    }

    pub fn pending_of(&self, agent: AgentUuid) -> usize {
        self.pending_by_agent.set(&agent).map_or(0, |ids| ids.len())
    }

    pub fn pending_by(&self, agent: AgentUuid) -> impl Iterator<Item = &Arc<Approval>> {
        self.pending_by_agent.get(&agent).filter_map(|id| self.pending.get(id))
    }

    pub fn count_set(&mut self, inbox: Inbox, count: usize) {
        self.counts.set(&inbox, (count > 0).then_some(count));
    }

    pub fn health_set(&mut self, agent: AgentUuid, health: Option<Arc<Health>>) {
        self.health = self.health.alter(|_| health, agent);
    }

    pub fn approval_remove(&mut self, id: i64) {
        let gone = self.pending.remove(&id);
        gone.into_iter().for_each(|it| self.pending_by_agent.remove(&it.agent_uuid, &id));
    }

    pub fn approval_put(&mut self, approval: Approval) {
        if approval.state == ApprovalState::Pending {
            self.pending_by_agent.insert(approval.agent_uuid, approval.id);
            self.pending.insert(approval.id, Arc::new(approval));
        } else {
            self.approval_remove(approval.id);
        }
    }
}
