//! What the SLA monitor remembers.

use fleetbook_model::{identity::AgentUuid, sla::Health};

use crate::{StoreError, Tx, driver::Value::Text, transaction::json};

impl Tx<'_> {
    pub fn health_set(&mut self, agent: AgentUuid, health: Option<&Health>) {
        let agent = Text(agent.to_string());
        match health {
            Some(health) => self.write(
                "INSERT INTO health (agent, record) VALUES (?1, ?2)
                    ON CONFLICT (agent) DO UPDATE SET record = excluded.record",
                vec![agent, json(health)],
            ),
            None => self.write("DELETE FROM health WHERE agent = ?1", vec![agent]),
        }
    }

    pub fn health(&mut self) -> Result<Vec<(AgentUuid, Health)>, StoreError> {
        self.query("SELECT agent, record FROM health", Vec::new(), |row| {
            Ok((AgentUuid(row.text()?.parse().map_err(StoreError::damaged)?), row.json()?))
        })
    }

    /// For how many milliseconds servers have watched this fleet.
    pub fn watched_time(&mut self) -> Result<u64, StoreError> {
        Ok(self.counter("watched_time")?.unsigned_abs())
    }

    pub fn watched_time_set(&mut self, millis: u64) {
        self.counter_set("watched_time", millis as i64);
    }
}
