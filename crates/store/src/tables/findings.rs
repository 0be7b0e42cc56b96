//! Findings.

use std::{cmp::Reverse, ops::Range};

use fleetbook_model::{
    board::{Finding, FindingPlace},
    identity::AgentId,
    time::Timestamp,
};

use crate::{
    StoreError, Tx,
    driver::Value::{Bytes, Integer, Null},
    transaction::{Row, json},
};

/// What findings are looked up under.
#[derive(Debug, Clone)]
pub enum FindingKey {
    Task(String),
    Note(String),
    Tag(String),
}

impl Tx<'_> {
    pub fn finding_insert(&mut self, finding: &Finding) {
        let at = || Integer(finding.created_at.micros());
        let note = finding.knowledge_id.as_deref().map_or(Null, |id| Bytes(id.into()));
        self.write(
            "INSERT INTO findings (number, at, task, note, agent, record)
                VALUES ((SELECT COALESCE(MAX(number), 0) + 1 FROM findings), ?1, ?2, ?3, ?4, ?5)",
            vec![
                at(),
                Bytes(finding.task_id.as_bytes().into()),
                note,
                Bytes(finding.agent.as_bytes().into()),
                json(finding),
            ],
        );
        for tag in &finding.tags {
            self.write(
                "INSERT INTO finding_tags (tag, at, number) VALUES (?1, ?2, (SELECT MAX(number) FROM findings))
                    ON CONFLICT DO NOTHING",
                vec![Bytes(tag.as_bytes().into()), at()],
            );
        }
    }

    /// Up to `limit` findings past `after`, oldest first.
    pub fn findings(
        &mut self,
        key: &FindingKey,
        after: FindingPlace,
        limit: i64,
    ) -> Result<Vec<(FindingPlace, Finding)>, StoreError> {
        let (sql, key) = match key {
            FindingKey::Task(id) => (
                "SELECT at, number, agent, record FROM findings
                    WHERE task = ?1 AND (at, number) > (?2, ?3) ORDER BY at, number LIMIT ?4",
                id,
            ),
            FindingKey::Note(id) => (
                "SELECT at, number, agent, record FROM findings
                    WHERE note = ?1 AND (at, number) > (?2, ?3) ORDER BY at, number LIMIT ?4",
                id,
            ),
            FindingKey::Tag(tag) => (
                "SELECT tags.at, tags.number, agent, record FROM finding_tags AS tags JOIN findings USING (number)
                    WHERE tag = ?1 AND (tags.at, tags.number) > (?2, ?3) ORDER BY tags.at, tags.number LIMIT ?4",
                tag,
            ),
        };
        self.query(
            sql,
            vec![Bytes(key.as_bytes().into()), Integer(after.0), Integer(after.1), Integer(limit)],
            |row| {
                let place = FindingPlace(row.integer()?, row.integer()?);
                let agent = row.id()?.as_str().into();
                Ok((place, Finding { agent, ..row.json()? }))
            },
        )
    }

    /// Each with its row, and the last stored first.
    pub fn findings_before(
        &mut self,
        before: i64,
        limit: usize,
    ) -> Result<Vec<(i64, Finding)>, StoreError> {
        let sql = "SELECT number, agent, record FROM findings WHERE number < ?1 ORDER BY number DESC LIMIT ?2";
        self.query(sql, vec![Integer(before), Integer(limit as i64)], numbered)
    }

    /// Those among `rows` that any of `agents` has posted since then, the last stored first.
    pub fn findings_by(
        &mut self,
        agents: &[AgentId],
        rows: Range<i64>,
        since: Timestamp,
    ) -> Result<Vec<Finding>, StoreError> {
        let sql =
            "SELECT number, agent FROM findings WHERE number >= ?1 AND number < ?2 AND at >= ?3";
        let values = vec![Integer(rows.start), Integer(rows.end), Integer(since.micros())];
        let posted = self.query(sql, values, |row| Ok((row.integer()?, row.id()?)))?;
        let own = posted.iter().filter(|(_, agent)| agents.iter().any(|id| **id == *agent));
        let sql = "SELECT number, agent, record FROM findings WHERE number = ?1";
        let mut found = self.query_any(sql, own.map(|(number, _)| Integer(*number)), numbered)?;
        found.sort_unstable_by_key(|(number, _)| Reverse(*number));
        Ok(found.into_iter().map(|(_, finding)| finding).collect())
    }

    pub fn findings_reattribute(&mut self, from: &AgentId, to: &AgentId) {
        let ids = vec![Bytes(from.as_bytes().into()), Bytes(to.as_bytes().into())];
        self.write("UPDATE findings SET agent = ?2 WHERE agent = ?1", ids);
    }
}

fn numbered(row: &mut Row) -> Result<(i64, Finding), StoreError> {
    let (number, agent) = (row.integer()?, row.id()?.as_str().into());
    Ok((number, Finding { agent, ..row.json()? }))
}
