//! Posting and listing findings.

use fleetbook_model::{
    access::Ability,
    board::{Finding, FindingFilter, FindingPlace, FindingPost, TaskId},
    event::{BoardChange, EventKind},
    identity::AgentId,
    refusal::Refusal,
};
use fleetbook_store::tables::FindingKey;

use super::{Worker, fresh_id};
use crate::{Caller, Error, Fleet, Page, Window, draft::Draft};

/// How many one query reads, so that a long list holds up no other reading.
const AT_ONCE: usize = 1000;

impl Fleet {
    /// It needs no claim, and no open task. Returns the task's title too, if there is such a task.
    pub async fn finding_post(
        &self,
        worker: &Worker,
        task: &str,
        mut post: FindingPost,
    ) -> Result<(Finding, Option<String>), Error> {
        let state = self.state();
        let task = state.board.resolve("task_id", task)?;
        post.check()?;
        post.knowledge_id =
            post.knowledge_id.map(|id| self.note_id(&state, &worker.caller, &id)).transpose()?;
        let work = self.work(worker, move |draft, by| {
            let finding = draft.finding_add(&task, post.clone(), by);
            let change = BoardChange {
                task_id: Some(task.clone()),
                finding_id: Some(finding.id.clone()),
                note_id: post.knowledge_id.clone(),
                tags: post.tags.clone(),
                ..BoardChange::by(by)
            };
            draft.board_record(EventKind::FindingPosted, String::new(), change);
            Ok(finding)
        });
        let finding = work.await?;
        let title = self.state().board.get(&finding.task_id).map(|entry| entry.task.title.clone());
        Ok((finding, title))
    }

    /// Of the whole board, newest first.
    pub async fn finding_timeline(
        &self,
        caller: &Caller,
        window: &Window,
    ) -> Result<Page<Finding>, Error> {
        self.read(caller, Ability::BoardRead)?;
        let read = |tx: &mut fleetbook_store::Tx, before, count| tx.findings_before(before, count);
        self.scan_back(window, read, |it| it.0, |it| Some(it.1)).await
    }

    /// Oldest first. The filter's ids may be the starts of ids.
    pub async fn finding_list(
        &self,
        caller: &Caller,
        mut filter: FindingFilter,
        window: &Window,
    ) -> Result<Page<Finding>, Error> {
        let state = self.read(caller, Ability::BoardRead)?;
        filter.task_id =
            filter.task_id.map(|id| state.board.resolve("task_id", &id)).transpose()?;
        filter.knowledge_id =
            filter.knowledge_id.map(|id| self.note_id(&state, caller, &id)).transpose()?;
        let key = (filter.task_id.as_ref().map(|id| FindingKey::Task(id.to_string())))
            .or_else(|| filter.knowledge_id.clone().map(FindingKey::Note))
            .or_else(|| filter.tags.first().cloned().map(FindingKey::Tag))
            .ok_or_else(|| Refusal::invalid("task_id", "or a note or a tag is required"))?;
        let since = filter.since.map(|at| FindingPlace(at.micros(), i64::MAX));
        let mut after = since.max(window.start()?).unwrap_or(FindingPlace(-1, 0));
        let mut found = Vec::new();
        while found.len() <= window.limit {
            let (key, count) = (key.clone(), window.limit.saturating_add(1).clamp(20, AT_ONCE));
            let rows = self.0.reader.read(move |tx| tx.findings(&key, after, count as i64)).await?;
            let last = rows.get(count - 1).map(|(place, _)| *place);
            found.extend(rows.into_iter().filter(|(_, finding)| filter.matches(finding)));
            let Some(last) = last else { break };
            after = last;
        }
        Ok(window.page(found.into_iter(), |finding| finding))
    }
}

impl Draft<'_, '_> {
    /// The caller records the event.
    pub(super) fn finding_add(
        &mut self,
        task: &TaskId,
        post: FindingPost,
        by: &AgentId,
    ) -> Finding {
        let FindingPost { summary, knowledge_id, tags } = post;
        let (task_id, agent, tags) = (task.clone(), by.clone(), tags.unwrap_or_default());
        let finding = Finding {
            id: fresh_id(),
            task_id,
            agent,
            summary,
            knowledge_id,
            tags,
            created_at: self.stamp(),
        };
        self.tx.finding_insert(&finding);
        finding
    }
}
