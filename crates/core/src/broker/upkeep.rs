//! Clears away what the broker no longer needs.

use fleetbook_model::{journal::Facts, mail::Inbox, sla::Health, time::Timestamp};

use crate::{Error, Fleet};

const AT_ONCE: usize = 2000;

impl Fleet {
    pub(crate) async fn post_tidy(&self) -> Result<(), Error> {
        self.leftovers_settle().await?;
        let window = self.state().policy().limits.replay_window;
        let cutoff = Timestamp::from_millis(self.now().millis() - window.as_millis() as i64);
        self.approvals_prune(cutoff).await?;
        self.messages_prune(cutoff).await
    }

    /// A paused run needs its approval until it goes on, however long a switch holds it.
    async fn approvals_prune(&self, cutoff: Timestamp) -> Result<(), Error> {
        let mut settled = self.0.reader.read(move |tx| tx.approvals_settled(cutoff)).await?;
        settled.retain(|id| !self.state().calls.pauses.awaits(*id));
        let prune = self.maintain_each(settled, AT_ONCE, |draft, id| {
            draft.tx.approval_delete(*id);
            Ok(())
        });
        prune.await
    }

    /// It goes in strides, so that an old backlog holds up no other read.
    async fn messages_prune(&self, cutoff: Timestamp) -> Result<(), Error> {
        let mut after = 0;
        loop {
            let ages = self.0.reader.read(move |tx| tx.message_ages(after, AT_ONCE)).await?;
            let old = Vec::from_iter(ages.into_iter().take_while(|(_, at, _)| *at < cutoff));
            // A message that waits nowhere is never delivered again, so the reader's word holds.
            let spent = old.iter().filter(|(.., is_waiting)| !is_waiting).map(|it| it.0);
            let prune = self.maintain_each(spent.collect(), AT_ONCE, |draft, number| {
                draft.tx.message_delete(*number);
                Ok(())
            });
            prune.await?;
            let Some(last) = old.get(AT_ONCE - 1) else { return Ok(()) };
            after = last.0;
        }
    }

    /// The mail of an agent that has been removed goes to the human, and its health is forgotten.
    async fn leftovers_settle(&self) -> Result<(), Error> {
        let state = self.state();
        let owner = |inbox: &Inbox| if let Inbox::Agent(uuid) = inbox { Some(*uuid) } else { None };
        let mut gone = state.post.inboxes.select(|inbox, _| owner(inbox));
        gone.retain(|uuid| state.roster.with_uuid(uuid).is_none());
        let card = |uuid| state.roster.with_uuid(uuid).and_then(|it| it.agent.declared_card());
        let unwatched =
            Vec::from_iter(state.post.health.keys().filter(|it| card(it).is_none()).copied());
        for uuid in gone {
            let forward = self.maintain(move |draft| {
                let count = draft.state().post.count(Inbox::Agent(uuid));
                draft.inbox_clear(Inbox::Agent(uuid), Some(Inbox::Human));
                let detail = Some(format!("{count} messages for the removed agent {uuid}"));
                Ok(draft.journal(
                    "message.forwarded",
                    Facts { detail, human: Some(true), ..Facts::default() },
                ))
            });
            forward.await?;
        }
        if !state.post.health.is_empty() {
            let forget = self.maintain(move |draft| {
                unwatched.iter().for_each(|uuid| draft.health_put(*uuid, Health::default()));
                draft.tx.watched_time_set(draft.shared.watched_time());
                Ok(())
            });
            forget.await?;
        }
        Ok(())
    }
}
