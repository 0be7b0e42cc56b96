//! Approvals. The payload is apart, so that a list does not read it.

use fleetbook_model::{mail::Approval, time::Timestamp};

use crate::{
    StoreError, Tx,
    driver::Value::{Integer, Null},
    transaction::{Row, json},
};

impl Tx<'_> {
    pub fn approval_insert(&mut self, approval: &Approval) {
        self.write(
            "INSERT INTO approvals (number, record, payload) VALUES (?1, ?2, ?3)",
            vec![Integer(approval.id), json(&approval.outline()), json(&approval.message.payload)],
        );
    }

    pub fn approval_update(&mut self, approval: &Approval) {
        let settled_at = approval.decided_at.map_or(Null, |at| Integer(at.micros()));
        self.write(
            "UPDATE approvals SET settled_at = ?2, record = ?3 WHERE number = ?1",
            vec![Integer(approval.id), settled_at, json(&approval.outline())],
        );
    }

    pub fn approval(&mut self, id: i64) -> Result<Option<Approval>, StoreError> {
        let sql = "SELECT record, payload FROM approvals WHERE number = ?1";
        let mut found = self.query(sql, vec![Integer(id)], |row| {
            let mut approval: Approval = row.json()?;
            approval.message.payload = row.json()?;
            Ok(approval)
        })?;
        Ok(found.pop())
    }

    pub fn approvals_pending(&mut self) -> Result<Vec<Approval>, StoreError> {
        self.query("SELECT record FROM approvals WHERE settled_at IS NULL", Vec::new(), Row::json)
    }

    /// Up to `limit` approvals past `after`, oldest first.
    pub fn approvals(&mut self, after: i64, limit: i64) -> Result<Vec<Approval>, StoreError> {
        let sql = "SELECT record FROM approvals WHERE number > ?1 ORDER BY number LIMIT ?2";
        self.query(sql, vec![Integer(after), Integer(limit)], Row::json)
    }

    pub fn approvals_before(
        &mut self,
        before: i64,
        limit: usize,
    ) -> Result<Vec<Approval>, StoreError> {
        let sql = "SELECT record FROM approvals WHERE number < ?1 ORDER BY number DESC LIMIT ?2";
        self.query(sql, vec![Integer(before), Integer(limit as i64)], Row::json)
    }

    /// The ids of those that were settled before `cutoff`.
    pub fn approvals_settled(&mut self, cutoff: Timestamp) -> Result<Vec<i64>, StoreError> {
        let sql = "SELECT number FROM approvals WHERE settled_at < ?1";
        self.query(sql, vec![Integer(cutoff.micros())], Row::integer)
    }

    pub fn approval_delete(&mut self, id: i64) {
        self.write("DELETE FROM approvals WHERE number = ?1", vec![Integer(id)]);
    }
}
