//! The fleet's revisions, and its place in the sequence of sub-agents' names.

use fleetbook_model::{card::HeldCard, identity::AgentId, settings::Settings, time::Timestamp};

use crate::{
    StoreError, Tx,
    driver::Value::{Bytes, Integer, Null},
    transaction::json,
};

/// One loading of a fleet folder that changed something.
#[derive(Debug, Clone)]
pub struct Revision {
    pub number: i64,
    pub applied_at: Timestamp,
    pub settings: Settings,
}

impl Tx<'_> {
    pub fn revision_latest(&mut self) -> Result<Option<Revision>, StoreError> {
        let sql = "SELECT number, applied_at, settings FROM revisions ORDER BY number DESC LIMIT 1";
        let mut found = self.query(sql, Vec::new(), |row| {
            let number = row.integer()?;
            Ok(Revision {
                number,
                applied_at: Timestamp::from_millis(row.integer()?),
                settings: row.json()?,
            })
        })?;
        Ok(found.pop())
    }

    /// Stores a revision, with the cards in which it differs from the one before.
    pub fn revision_insert(
        &mut self,
        revision: &Revision,
        changes: &[(AgentId, Option<HeldCard>)],
    ) {
        self.write(
            "INSERT INTO revisions (number, applied_at, settings) VALUES (?1, ?2, ?3)",
            vec![
                Integer(revision.number),
                Integer(revision.applied_at.millis()),
                json(&revision.settings),
            ],
        );
        for (id, card) in changes {
            self.write(
                "INSERT INTO revision_cards (revision, agent_id, card) VALUES (?1, ?2, ?3)",
                vec![
                    Integer(revision.number),
                    Bytes(id.as_bytes().to_vec()),
                    card.as_ref().map_or(Null, json),
                ],
            );
        }
    }

    pub fn spawn_position(&mut self) -> Result<usize, StoreError> {
        usize::try_from(self.counter("spawn_position")?).map_err(StoreError::damaged)
    }

    pub fn spawn_position_set(&mut self, position: usize) {
        self.counter_set("spawn_position", position as i64);
    }
}
