//! What the broker keeps in memory. The messages themselves stay in the database.

use std::sync::Arc;

use fleetbook_model::{
    identity::AgentUuid,
    mail::{Approval, ApprovalState, Inbox},
    sla::Health,
    staged::Staged,
};
use fleetbook_store::{StoreError, Tx, tables::SealedSecret};
use imbl::{HashMap, OrdMap, OrdSet};

use crate::index::Index;

#[derive(Clone, Default)]
pub(crate) struct Post {
    /// The numbers of the messages in each inbox that has any.
    pub inboxes: Staged<Inbox, OrdSet<i64>>,
    /// Without their payloads.
    pub pending: OrdMap<i64, Arc<Approval>>,
    pending_by_agent: Index<AgentUuid, i64>,
    pub health: HashMap<AgentUuid, Arc<Health>>,
    pub webhook: Option<Arc<SealedSecret>>,
}

impl Post {
    pub fn load(tx: &mut Tx) -> Result<Self, StoreError> {
        let mut post = Self {
            inboxes: tx.inboxes()?.into_iter().map(|(inbox, all)| (inbox, all.into())).collect(),
            health: tx.health()?.into_iter().map(|(uuid, it)| (uuid, Arc::new(it))).collect(),
            ..Self::default()
        };
        tx.approvals_pending()?.into_iter().for_each(|approval| post.approval_put(approval));
        Ok(post)
    }

    pub fn waiting(&self, inbox: Inbox) -> OrdSet<i64> {
        self.inboxes.get(&inbox).unwrap_or_default()
    }

    pub fn holds(&self, inbox: Inbox, number: i64) -> bool {
        self.waiting(inbox).contains(&number)
    }

    pub fn count(&self, inbox: Inbox) -> usize {
        self.waiting(inbox).len()
    }

    pub fn pending_of(&self, agent: AgentUuid) -> usize {
        self.pending_by_agent.set(&agent).map_or(0, |ids| ids.len())
    }

    pub fn pending_by(&self, agent: AgentUuid) -> impl Iterator<Item = &Arc<Approval>> {
        self.pending_by_agent.get(&agent).filter_map(|id| self.pending.get(id))
    }

    /// Says whether that is a change.
    pub fn delivery_set(&mut self, inbox: Inbox, number: i64, is_waiting: bool) -> bool {
        let mut numbers = self.waiting(inbox);
        let was = if is_waiting { numbers.insert(number) } else { numbers.remove(&number) };
        self.inboxes.set(&inbox, Some(numbers).filter(|it| !it.is_empty()));
        was.is_some() != is_waiting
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
