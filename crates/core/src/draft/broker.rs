//! A draft's changes to the journal, the inboxes, the approvals and the switches.

use std::sync::Arc;

use fleetbook_model::{
    event::{Event, EventKind},
    gate::Switch,
    identity::AgentUuid,
    journal::{Entry, Facts},
    mail::{Approval, ApprovalState, Inbox, Notice, Posted, Routing},
    redact::Stored,
    sla::Health,
};
use fleetbook_store::tables::SealedSecret;

use super::Draft;
use crate::{broker::WEBHOOK, mirror::Item, redaction::redact_payload};

impl Draft<'_, '_> {
    /// The number that the next entry in the journal will have.
    pub fn entry_number(&self) -> i64 {
        self.state.journal.number + 1
    }

    pub fn journal(&mut self, kind: impl ToString, mut facts: Facts) -> i64 {
        self.state.place(&mut facts);
        if let Some(redactor) = self.state.redactor_for_storing(Stored::Audit) {
            let texts = facts.excerpt.iter_mut().chain(&mut facts.detail);
            texts.for_each(|text| *text = redactor.data_text(text).into_owned());
        }
        let head = self.state.journal;
        let link = Entry::after(head, self.now, kind.to_string(), self.actor_name(), facts).link();
        self.state.journal = link.head;
        self.tx.journal_append(link);
        self.state.journal.number
    }

    /// An id that sorts by time.
    pub fn message_id(&self) -> String {
        let millis = self.now.millis().unsigned_abs();
        uuid::Builder::from_unix_timestamp_millis(millis, &rand::random()).into_uuid().to_string()
    }

    /// What the human gets, the webhook hears of.
    pub fn message_put(&mut self, posted: &Posted, is_id_given: bool) {
        let is_hooked = posted.inboxes.contains(&Inbox::Human) && self.has_room_at_webhook();
        // Only now, since the gate must judge what was sent.
        let clean = self.state.redactor_for_storing(Stored::Messages).map(|redactor| {
            let mut clean = posted.clone();
            redact_payload(Some(&redactor), &mut clean.message.payload);
            clean
        });
        self.tx.message_insert(clean.as_ref().unwrap_or(posted), is_id_given);
        for inbox in posted.inboxes.iter().copied().chain(is_hooked.then_some(Inbox::Webhook)) {
            self.delivery_set(inbox, posted.message.number, true);
        }
    }

    /// A notice cannot be refused as a sender can, so it may go past an inbox's limit, up to twice
    /// that. Beyond it, only the journal has it.
    pub fn notify(&mut self, notice: Notice, routing: &Routing, facts: Facts) {
        let limit = 2 * self.state.policy().limits.inbox_size;
        let mut inboxes = routing.inboxes();
        inboxes.retain(|inbox| self.state.post.count(*inbox) < limit);
        let (recipients, human) = (Some(routing.ids()), Some(routing.has_human));
        let detail = notice.payload["text"].as_str().map(str::to_owned);
        let number = self.journal(&notice.subtype, Facts { recipients, human, detail, ..facts });
        self.notice_put(notice, number, inboxes);
    }

    /// Posts a notice to the webhook alone, under the number of an entry that has no message.
    pub fn announce(&mut self, notice: Notice, number: i64) {
        if self.has_room_at_webhook() {
            self.notice_put(notice, number, vec![Inbox::Webhook]);
        }
    }

    fn notice_put(&mut self, notice: Notice, number: i64, inboxes: Vec<Inbox>) {
        if !inboxes.is_empty() {
            let message = notice.into_message(number, self.message_id(), self.now);
            self.message_put(&Posted::new(message, None, inboxes), false);
        }
    }

    fn has_room_at_webhook(&self) -> bool {
        let post = &self.state.post;
        post.webhook.is_some() && post.count(Inbox::Webhook) < self.state.policy().limits.inbox_size
    }

    /// Puts a message in an inbox or takes it out, and says whether that is a change.
    pub fn delivery_set(&mut self, inbox: Inbox, number: i64, is_waiting: bool) -> bool {
        let is_change = self.state.post.delivery_set(inbox, number, is_waiting);
        if is_change {
            self.tx.delivery_set(inbox, number, is_waiting);
            self.share(Item::Delivery(inbox, number));
            self.rung.extend(is_waiting.then_some(inbox));
        }
        is_change
    }

    /// Empties `inbox`, and puts what it held in `heir`.
    pub fn inbox_clear(&mut self, inbox: Inbox, heir: Option<Inbox>) {
        for number in self.state.post.waiting(inbox) {
            self.delivery_set(inbox, number, false);
            heir.into_iter().for_each(|heir| _ = self.delivery_set(heir, number, true));
        }
    }

    pub fn approval_put(&mut self, approval: &Approval) {
        let kind = match (approval.state, self.state.post.pending.contains_key(&approval.id)) {
            (ApprovalState::Pending, false) => EventKind::ApprovalRequested,
            (ApprovalState::Pending, true) => EventKind::ApprovalMoved,
            _ => EventKind::ApprovalSettled,
        };
        match kind {
            EventKind::ApprovalRequested => self.tx.approval_insert(approval),
            _ => self.tx.approval_update(approval),
        }
        self.state.post.approval_put(approval.outline());
        self.share(Item::Approval(approval.id));
        let outline = Box::new(approval.outline());
        self.record(kind, approval.id.to_string(), |event| event.approval = Some(outline));
    }

    pub fn switch_put(&mut self, switch: Switch) {
        self.tx.switch_put(&switch);
        self.state.switches.0.insert(switch.key.clone(), switch.clone());
        self.record(EventKind::SwitchSet, String::new(), |it| it.switch = Some(switch.into()));
    }

    pub fn switch_delete(&mut self, switch: Switch) {
        self.tx.switch_delete(&switch.key);
        self.state.switches.0.remove(&switch.key);
        self.record(EventKind::SwitchLifted, String::new(), |it| it.switch = Some(switch.into()));
    }

    pub fn webhook_set(&mut self, secret: Option<SealedSecret>) {
        match secret.clone() {
            Some(secret) => self.tx.secret_put(secret),
            None => {
                self.tx.secret_delete(WEBHOOK);
                self.inbox_clear(Inbox::Webhook, None);
            }
        }
        self.state.post.webhook = secret.map(Arc::new);
        self.record(EventKind::WebhookChanged, String::new(), |_| ());
    }

    pub fn health_put(&mut self, agent: AgentUuid, health: Health) {
        let health = Some(health).filter(|health| *health != Health::default());
        self.tx.health_set(agent, health.as_ref());
        self.tx.watched_time_set(self.shared.watched_time());
        self.state.post.health_set(agent, health.map(Arc::new));
        self.share(Item::Health(agent));
    }

    /// Gives an administrative change its entry in the journal.
    pub(super) fn audit(&mut self, event: &Event) {
        let has_card = || {
            let entry = event.agent.as_ref().and_then(|it| self.state.roster.get(&it.id));
            entry.is_some_and(|entry| entry.agent.card.is_some())
        };
        if event.kind.is_administrative() || (event.kind == EventKind::AgentCreated && has_card()) {
            self.journal(event.kind, Facts::of_event(event));
        }
    }
}
