//! Flows' versions, their runs, and what they remember.

use fleetbook_model::{
    call::CallId,
    flow::{Memory, PausedRun, RunRecord, Version},
    identity::AgentUuid,
};
use uuid::Uuid;

use crate::{
    StoreError, Tx,
    driver::Value::{Bytes, Integer, Text},
    transaction::{Row, json},
};

impl Tx<'_> {
    pub fn version_insert(&mut self, agent: AgentUuid, version: &Version) {
        self.write(
            "INSERT INTO flow_versions (agent, number, record) VALUES (?1, ?2, ?3)",
            vec![Text(agent.to_string()), Integer(version.number), json(version)],
        );
    }

    /// Newest first, from the version `through`.
    pub fn versions(
        &mut self,
        agent: AgentUuid,
        through: i64,
        limit: usize,
    ) -> Result<Vec<Version>, StoreError> {
        let sql = "SELECT record FROM flow_versions WHERE agent = ?1 AND number <= ?2
            ORDER BY number DESC LIMIT ?3";
        self.query(
            sql,
            vec![Text(agent.to_string()), Integer(through), Integer(limit as i64)],
            Row::json,
        )
    }

    pub fn versions_delete(&mut self, agent: AgentUuid) {
        self.write("DELETE FROM flow_versions WHERE agent = ?1", vec![Text(agent.to_string())]);
    }

    /// `record` is a [`RunRecord`] as JSON.
    pub fn run_insert(&mut self, id: CallId, record: String) {
        let values = vec![Integer(id.number()), Text(record)];
        self.write(
            "INSERT INTO runs (number, record) VALUES (?1, ?2) ON CONFLICT DO NOTHING",
            values,
        );
    }

    pub fn run(&mut self, id: CallId) -> Result<Option<RunRecord>, StoreError> {
        let sql = "SELECT record FROM runs WHERE number = ?1";
        Ok(self.query(sql, vec![Integer(id.number())], Row::json)?.pop())
    }

    pub fn pause_insert(&mut self, paused: &PausedRun, progress: String) {
        self.write(
            "INSERT INTO pauses (number, record, progress) VALUES (?1, ?2, ?3)",
            vec![Integer(paused.call.id.number()), json(paused), Text(progress)],
        );
    }

    pub fn pause_update(&mut self, paused: &PausedRun) {
        let values = vec![Integer(paused.call.id.number()), json(paused)];
        self.write("UPDATE pauses SET record = ?2 WHERE number = ?1", values);
    }

    pub fn pauses(&mut self) -> Result<Vec<PausedRun>, StoreError> {
        self.query("SELECT record FROM pauses", Vec::new(), Row::json)
    }

    pub fn pause_progress(&mut self, id: CallId) -> Result<String, StoreError> {
        let sql = "SELECT progress FROM pauses WHERE number = ?1";
        let found = self.query(sql, vec![Integer(id.number())], Row::text)?.pop();
        found.ok_or_else(|| StoreError::damaged(format!("the paused run {id} is missing")))
    }

    pub fn pause_delete(&mut self, id: CallId) {
        self.write("DELETE FROM pauses WHERE number = ?1", vec![Integer(id.number())]);
    }

    /// `record` is a [`Memory`] as JSON.
    pub fn conversation_put(&mut self, id: Uuid, latest: CallId, record: String) {
        self.write(
            "INSERT INTO conversations (id, latest, record) VALUES (?1, ?2, ?3)
                ON CONFLICT (id) DO UPDATE SET latest = excluded.latest, record = excluded.record",
            vec![Bytes(id.as_bytes().into()), Integer(latest.number()), Text(record)],
        );
    }

    pub fn conversation(&mut self, id: Uuid) -> Result<Option<Memory>, StoreError> {
        let sql = "SELECT record FROM conversations WHERE id = ?1";
        Ok(self.query(sql, vec![Bytes(id.as_bytes().into())], Row::json)?.pop())
    }

    /// Drops what belongs to the calls up to the number `last`.
    pub(super) fn runs_prune(&mut self, last: i64) {
        self.write("DELETE FROM runs WHERE number <= ?1", vec![Integer(last)]);
        self.write("DELETE FROM conversations WHERE latest <= ?1", vec![Integer(last)]);
    }
}
