//! Agents, their cards and their last-seen times.

use std::ops::RangeInclusive;

use fleetbook_model::{agent::Agent, card::HeldCard, identity::AgentNumber, time::Timestamp};

use super::numbered::bounds;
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

impl Tx<'_> {
    pub fn agents(
        &mut self,
        ranges: impl IntoIterator<Item = RangeInclusive<i64>>,
    ) -> Result<Vec<StoredAgent>, StoreError> {
        let sql = "SELECT agents.record, cards.record, last_seen.at FROM agents
            LEFT JOIN cards ON cards.agent = number LEFT JOIN last_seen ON last_seen.agent = number
            WHERE number BETWEEN ?1 AND ?2 ORDER BY number";
        self.query_each(sql, &bounds(ranges), |row| {
            let mut agent: Agent = row.json()?;
            agent.card = row.nullable(Row::json)?;
            let flushed = row.nullable(Row::integer)?.map(Timestamp::from_millis);
            Ok(StoredAgent { last_seen_at: flushed.max(agent.last_seen_at), agent })
        })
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
