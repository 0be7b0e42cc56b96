//! MCP servers, their tools, and the calls of those.

use fleetbook_model::tools::{Catalogue, Pass, Server, ToolCall, ToolCallFilter, ToolOutcome};

use crate::{
    StoreError, Tx,
    driver::Value::{Bytes, Integer, Null, Text},
    transaction::{Row, json},
};

/// A query for the tool calls before a number, newest first.
macro_rules! tool_calls {
    ($condition:literal) => {
        concat!(
            "SELECT calls.record, outcomes.record FROM tool_calls AS calls
                LEFT JOIN tool_outcomes AS outcomes ON outcomes.number = calls.number
                WHERE calls.number < ?1 ",
            $condition,
            " ORDER BY calls.number DESC LIMIT ?2"
        )
    };
}

impl Tx<'_> {
    pub fn server_put(&mut self, server: &Server) {
        self.write(
            "INSERT INTO servers (slug, record) VALUES (?1, ?2)
                ON CONFLICT (slug) DO UPDATE SET record = excluded.record",
            vec![Text(server.slug.to_string()), json(server)],
        );
    }

    pub fn catalogue_set(&mut self, slug: &str, catalogue: &Catalogue) {
        self.write(
            "UPDATE servers SET catalogue = ?2 WHERE slug = ?1",
            vec![Text(slug.into()), json(catalogue)],
        );
    }

    pub fn server_delete(&mut self, slug: &str) {
        self.write("DELETE FROM servers WHERE slug = ?1", vec![Text(slug.into())]);
    }

    pub fn servers(&mut self) -> Result<Vec<(Server, Option<Catalogue>)>, StoreError> {
        self.query("SELECT record, catalogue FROM servers", Vec::new(), |row| {
            Ok((row.json()?, row.nullable(Row::json)?))
        })
    }

    pub fn pass_put(&mut self, pass: &Pass) {
        self.write(
            "INSERT INTO passes (digest, record) VALUES (?1, ?2)
                ON CONFLICT (digest) DO UPDATE SET record = excluded.record",
            vec![Text(pass.digest.clone()), json(pass)],
        );
    }

    pub fn pass_delete(&mut self, digest: &str) {
        self.write("DELETE FROM passes WHERE digest = ?1", vec![Text(digest.into())]);
    }

    pub fn passes(&mut self) -> Result<Vec<Pass>, StoreError> {
        self.query("SELECT record FROM passes", Vec::new(), Row::json)
    }

    pub fn tool_call_insert(&mut self, call: &ToolCall) {
        let agent = call.agent.as_ref().map_or(Null, |agent| Bytes(agent.as_bytes().into()));
        self.write(
            "INSERT INTO tool_calls (number, agent, serving, record) VALUES (?1, ?2, ?3, ?4)",
            vec![
                Integer(call.number),
                agent,
                call.call.map_or(Null, |id| Integer(id.number())),
                json(call),
            ],
        );
    }

    pub fn tool_outcome_insert(&mut self, number: i64, outcome: &ToolOutcome) {
        self.write(
            "INSERT INTO tool_outcomes (number, record) VALUES (?1, ?2) ON CONFLICT (number) DO NOTHING",
            vec![Integer(number), json(outcome)],
        );
    }

    /// Newest first. Of `filter`, it applies only what has an index.
    pub fn tool_calls(
        &mut self,
        filter: &ToolCallFilter,
        before: i64,
        limit: usize,
    ) -> Result<Vec<(ToolCall, Option<ToolOutcome>)>, StoreError> {
        let (sql, value) = match (filter.call, &filter.agent) {
            (Some(call), _) => (tool_calls!("AND serving = ?3"), Some(Integer(call.number()))),
            (_, Some(agent)) => {
                (tool_calls!("AND agent = ?3"), Some(Bytes(agent.as_bytes().into())))
            }
            _ => (tool_calls!(""), None),
        };
        let values = [Integer(before), Integer(limit as i64)].into_iter().chain(value).collect();
        self.query(sql, values, |row| Ok((row.json()?, row.nullable(Row::json)?)))
    }

    /// Drops up to `limit` of the tool calls up to `through`, and says whether it dropped any.
    pub fn tool_calls_prune(&mut self, through: i64, limit: i64) -> Result<bool, StoreError> {
        let sql = "SELECT number FROM tool_calls WHERE number <= ?1 ORDER BY number LIMIT ?2";
        let Some(last) =
            self.query(sql, vec![Integer(through), Integer(limit)], Row::integer)?.pop()
        else {
            return Ok(false);
        };
        self.write("DELETE FROM tool_calls WHERE number <= ?1", vec![Integer(last)]);
        self.write("DELETE FROM tool_outcomes WHERE number <= ?1", vec![Integer(last)]);
        Ok(true)
    }
}
