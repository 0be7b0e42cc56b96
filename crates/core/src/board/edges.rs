//! Adding and deleting the edges between tasks.

use std::sync::Arc;

use fleetbook_model::{
    board::{self, Board, EdgeType, Entry, Link, Task, request::EdgeEnds},
    event::{BoardChange, EventKind},
    refusal::Refusal,
};
use serde_json::{Map, Value};

use super::Worker;
use crate::{Error, Fleet};

impl Fleet {
    /// Returns the two tasks.
    pub async fn task_link(
        &self,
        worker: &Worker,
        ends: EdgeEnds,
        metadata: Map<String, Value>,
    ) -> Result<[Arc<Task>; 2], Error> {
        let link = move |board: &Board, link, _: &Entry, to: &Entry| {
            board.linked(to, Link { metadata: metadata.clone(), ..link })
        };
        self.edge_change(worker, ends, EventKind::TaskLinked, link).await
    }

    pub async fn task_unlink(
        &self,
        worker: &Worker,
        ends: EdgeEnds,
    ) -> Result<[Arc<Task>; 2], Error> {
        self.edge_change(worker, ends, EventKind::TaskUnlinked, |_, link, from, to| {
            to.unlinked(from, link.kind)
        })
        .await
    }

    async fn edge_change(
        &self,
        worker: &Worker,
        ends: EdgeEnds,
        event: EventKind,
        change: impl Fn(&Board, Link, &Entry, &Entry) -> Result<Entry, Refusal> + Send + 'static,
    ) -> Result<[Arc<Task>; 2], Error> {
        let board = &self.state().board;
        let (from, to) = (
            board.resolve("from_task_id", &ends.from_task_id)?,
            board.resolve("to_task_id", &ends.to_task_id)?,
        );
        let kind: EdgeType = board::word("type", "invalid_edge_type", &ends.kind)?;
        let ends = EdgeEnds { from_task_id: from.to_string(), to_task_id: to.to_string(), ..ends };
        let work = self.work(worker, move |draft, by| {
            let board = &draft.state().board;
            let (from, to) = (board.require(&from)?, board.require(&to)?);
            let entry = change(board, Link::new(from, kind, by, draft.now), from, to)?;
            let tasks = [from, to].map(|entry| Arc::clone(&entry.task));
            draft.task_put(
                event,
                entry,
                BoardChange { task_edge: Some(ends.clone()), ..BoardChange::by(by) },
            );
            Ok(tasks)
        });
        work.await
    }
}
