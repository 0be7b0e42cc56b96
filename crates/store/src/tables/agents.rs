//! Agents, their cards and their last-seen times.

use std::collections::BTreeSet;

use fleetbook_model::{agent::Agent, card::HeldCard, identity::AgentNumber, time::Timestamp};

use crate::{
    StoreError, Tx,
    driver::Value::{Bytes, Integer},
    transaction::{Row, json},
};

pub struct StoredAgent {
    pub agent: Agent,
    /// The later of the agent's last change and its last flushed heartbeat.
    pub last_seen_at: Option<Timestamp>,
}

macro_rules! agents {
    ($condition:literal) => {
        concat!(
            "SELECT record, (SELECT record FROM cards WHERE agent = number), (SELECT at FROM last_seen WHERE agent = number)
            FROM agents ", $condition, " ORDER BY number"
        )
    };
}

impl Tx<'_> {
    pub fn agents(&mut self) -> Result<Vec<StoredAgent>, StoreError> {
        self.query(agents!(""), Vec::new(), stored_agent)
    }

    pub fn agents_at(&mut self, numbers: &BTreeSet<i64>) -> Result<Vec<StoredAgent>, StoreError> {
        self.query_any(
            agents!("WHERE number = ?1"),
            numbers.iter().copied().map(Integer),
            stored_agent,
        )
    }

    pub fn agent_put(&mut self, agent: &Agent) {
        self.write(
            "INSERT INTO agents (number, id, record) VALUES (?1, ?2, ?3) ON CONFLICT (number) DO UPDATE SET record = excluded.record",
            vec![Integer(agent.number.0), Bytes(agent.id.as_bytes().to_vec()), json(agent)],
        );
    }

    pub fn agent_delete(&mut self, agent: AgentNumber) {
        self.write("DELETE FROM agents WHERE number = ?1", vec![Integer(agent.0)]);
        self.write("DELETE FROM last_seen WHERE agent = ?1", vec![Integer(agent.0)]);
        self.card_set(agent, None);
    }

    pub fn card_set(&mut self, agent: AgentNumber, card: Option<&HeldCard>) {
        match card {
            Some(card) => self.write(
                "INSERT INTO cards (agent, record) VALUES (?1, ?2)
                    ON CONFLICT (agent) DO UPDATE SET record = excluded.record",
                vec![Integer(agent.0), json(card)],
            ),
            None => self.write("DELETE FROM cards WHERE agent = ?1", vec![Integer(agent.0)]),
        }
    }

    pub fn last_seen_set(&mut self, agent: AgentNumber, at: Timestamp) {
        self.write(
            "INSERT INTO last_seen (agent, at) VALUES (?1, ?2) ON CONFLICT (agent) DO UPDATE SET at = excluded.at",
            vec![Integer(agent.0), Integer(at.millis())],
        );
    }
}

fn stored_agent(row: &mut Row) -> Result<StoredAgent, StoreError> {
    let mut agent: Agent = row.json()?;
    agent.card = row.nullable(Row::json)?;
    let flushed = row.nullable(Row::integer)?.map(Timestamp::from_millis);
    Ok(StoredAgent { last_seen_at: flushed.max(agent.last_seen_at), agent })
}
