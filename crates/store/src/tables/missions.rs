//! Missions, their tasks, logs and files, and what they remember.

use fleetbook_model::{
    mission::{Change, MemoryEntry, Mission, MissionNews, MissionTask, ProjectPath},
    text::TextId,
};

use crate::{
    StoreError, Tx,
    driver::Value::{self, Bytes, Integer},
    transaction::{Row, json},
};

/// Whose changes: a mission's `task`, or with none all of its tasks that are done.
#[derive(Debug, Clone, Copy)]
pub struct Layer {
    pub mission: i64,
    pub task: Option<usize>,
}

/// A change without its texts.
pub struct ChangeOutline {
    pub path: ProjectPath,
    pub size: usize,
    pub is_deleted: bool,
}

impl Layer {
    fn with(self, more: impl IntoIterator<Item = Value>) -> Vec<Value> {
        [Integer(self.mission), Integer(self.task.map_or(-1, |it| it as i64))]
            .into_iter()
            .chain(more)
            .collect()
    }
}

impl Tx<'_> {
    pub fn mission_put(&mut self, mission: &Mission) {
        self.write(
            "INSERT INTO missions (id, is_active, record) VALUES (?1, ?2, ?3)
                ON CONFLICT (id) DO UPDATE SET is_active = excluded.is_active, record = excluded.record",
            vec![Integer(mission.id), Integer(mission.state.is_active().into()), json(mission)],
        );
    }

    pub fn missions_active(&mut self) -> Result<Vec<Mission>, StoreError> {
        self.query("SELECT record FROM missions WHERE is_active = 1", Vec::new(), Row::json)
    }

    /// Newest first.
    pub fn missions_before(
        &mut self,
        before: i64,
        limit: usize,
    ) -> Result<Vec<Mission>, StoreError> {
        let sql = "SELECT record FROM missions WHERE id < ?1 ORDER BY id DESC LIMIT ?2";
        self.query(sql, vec![Integer(before), Integer(limit as i64)], Row::json)
    }

    pub fn mission(&mut self, id: i64) -> Result<Option<Mission>, StoreError> {
        Ok(self
            .query("SELECT record FROM missions WHERE id = ?1", vec![Integer(id)], Row::json)?
            .pop())
    }

    pub fn mission_task_put(&mut self, mission: i64, task: &MissionTask) {
        self.write(
            "INSERT INTO mission_tasks (mission, number, record) VALUES (?1, ?2, ?3)
                ON CONFLICT (mission, number) DO UPDATE SET record = excluded.record",
            vec![Integer(mission), Integer(task.number as i64), json(task)],
        );
    }

    /// In order, from the task `first`.
    pub fn mission_tasks(
        &mut self,
        mission: i64,
        first: usize,
        limit: usize,
    ) -> Result<Vec<MissionTask>, StoreError> {
        let sql = "SELECT record FROM mission_tasks WHERE mission = ?1 AND number >= ?2 ORDER BY number LIMIT ?3";
        self.query(
            sql,
            vec![Integer(mission), Integer(first as i64), Integer(limit as i64)],
            Row::json,
        )
    }

    pub fn news_insert(&mut self, news: &MissionNews) {
        let values = vec![Integer(news.mission), Integer(news.number), json(news)];
        self.write("INSERT INTO mission_log (mission, number, record) VALUES (?1, ?2, ?3)", values);
    }

    pub fn news_after(
        &mut self,
        mission: i64,
        after: i64,
        limit: usize,
    ) -> Result<Vec<MissionNews>, StoreError> {
        let sql = "SELECT record FROM mission_log WHERE mission = ?1 AND number > ?2 ORDER BY number LIMIT ?3";
        self.query(sql, vec![Integer(mission), Integer(after), Integer(limit as i64)], Row::json)
    }

    /// Newest first.
    pub fn news_latest(
        &mut self,
        mission: i64,
        limit: usize,
    ) -> Result<Vec<MissionNews>, StoreError> {
        let sql = "SELECT record FROM mission_log WHERE mission = ?1 ORDER BY number DESC LIMIT ?2";
        self.query(sql, vec![Integer(mission), Integer(limit as i64)], Row::json)
    }

    /// A change that changes nothing is dropped.
    pub fn change_put(&mut self, layer: Layer, change: &Change) {
        let path = Bytes(change.path.as_bytes().into());
        if change.before == change.after {
            return self.write(
                "DELETE FROM mission_files WHERE mission = ?1 AND task = ?2 AND path = ?3",
                layer.with([path]),
            );
        }
        self.write(
            "INSERT INTO mission_files (mission, task, path, size, is_deleted, record) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                ON CONFLICT (mission, task, path)
                DO UPDATE SET size = excluded.size, is_deleted = excluded.is_deleted, record = excluded.record",
            layer.with([path, Integer(change.size() as i64), Integer(change.after.is_none().into()), json(change)]),
        );
    }

    pub fn change(
        &mut self,
        layer: Layer,
        path: &ProjectPath,
    ) -> Result<Option<Change>, StoreError> {
        let sql = "SELECT record FROM mission_files WHERE mission = ?1 AND task = ?2 AND path = ?3";
        Ok(self.query(sql, layer.with([Bytes(path.as_bytes().into())]), Row::json)?.pop())
    }

    pub fn changes(&mut self, layer: Layer) -> Result<Vec<Change>, StoreError> {
        let sql = "SELECT record FROM mission_files WHERE mission = ?1 AND task = ?2 ORDER BY path";
        self.query(sql, layer.with([]), Row::json)
    }

    pub fn change_outlines(&mut self, layer: Layer) -> Result<Vec<ChangeOutline>, StoreError> {
        let sql = "SELECT path, size, is_deleted FROM mission_files WHERE mission = ?1 AND task = ?2 ORDER BY path";
        self.query(sql, layer.with([]), |row| {
            let path = ProjectPath::parse(&row.id()?).map_err(StoreError::damaged)?;
            Ok(ChangeOutline {
                path,
                size: row.integer()? as usize,
                is_deleted: row.integer()? == 1,
            })
        })
    }

    pub fn changes_delete(&mut self, layer: Layer) {
        self.write("DELETE FROM mission_files WHERE mission = ?1 AND task = ?2", layer.with([]));
    }

    /// What the file held when the task of `layer` last read it.
    pub fn reading(
        &mut self,
        layer: Layer,
        path: &ProjectPath,
    ) -> Result<Option<TextId>, StoreError> {
        let sql = "SELECT record FROM mission_reads WHERE mission = ?1 AND task = ?2 AND path = ?3";
        Ok(self.query(sql, layer.with([Bytes(path.as_bytes().into())]), Row::json)?.pop())
    }

    pub fn reading_put(&mut self, layer: Layer, path: &ProjectPath, held: TextId) {
        self.write(
            "INSERT INTO mission_reads (mission, task, path, record) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT (mission, task, path) DO UPDATE SET record = excluded.record",
            layer.with([Bytes(path.as_bytes().into()), json(&held)]),
        );
    }

    pub fn readings_delete(&mut self, mission: i64) {
        self.write("DELETE FROM mission_reads WHERE mission = ?1", vec![Integer(mission)]);
    }

    pub fn memory_insert(&mut self, entry: &MemoryEntry) {
        let values = vec![Integer(entry.number), Bytes(entry.scope.as_bytes().into()), json(entry)];
        self.write("INSERT INTO memories (number, scope, record) VALUES (?1, ?2, ?3)", values);
    }

    /// Newest first.
    pub fn memories_before(
        &mut self,
        scope: &str,
        before: i64,
        limit: usize,
    ) -> Result<Vec<MemoryEntry>, StoreError> {
        let sql = "SELECT record FROM memories WHERE scope = ?1 AND number < ?2 ORDER BY number DESC LIMIT ?3";
        self.query(
            sql,
            vec![Bytes(scope.as_bytes().into()), Integer(before), Integer(limit as i64)],
            Row::json,
        )
    }

    pub fn memory_take(&mut self, number: i64) -> Result<Option<MemoryEntry>, StoreError> {
        self.write("DELETE FROM memories WHERE number = ?1", vec![Integer(number)]);
        Ok(self
            .query(
                "SELECT record FROM memories WHERE number = ?1",
                vec![Integer(number)],
                Row::json,
            )?
            .pop())
    }
}
