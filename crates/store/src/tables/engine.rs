//! What a database knows of itself. This alone is asked of each in its own words.

use std::net::IpAddr;

use fleetbook_model::cluster::ReplicaId;

use crate::{
    StoreError, Tx,
    driver::{
        Value::{self, Text},
        label,
    },
    migrations,
    transaction::Row,
};

impl Tx<'_> {
    pub fn has_table(&mut self, name: &str) -> Result<bool, StoreError> {
        let sql = match self.is_postgres() {
            true => {
                "SELECT 'yes' FROM pg_tables WHERE tablename::text = ?1 AND schemaname = current_schema()"
            }
            false => "SELECT 'yes' FROM sqlite_schema WHERE name = ?1",
        };
        Ok(!self.query(sql, vec![Text(name.into())], Row::text)?.is_empty())
    }

    /// Refuses a user who could not do all that a server does, a database that could not hold all
    /// text, and data in a newer format.
    pub fn privileges_check(&mut self) -> Result<(), StoreError> {
        let sql = "SELECT name FROM current_setting('server_encoding') AS name
            WHERE name NOT IN ('UTF8', 'SQL_ASCII')";
        if let Some(encoding) = self.ask_postgres(sql, Vec::new())?.pop() {
            return Err(StoreError::Encoding(encoding));
        }
        let sql = "SELECT name FROM unnest(string_to_array(?1, ' ')) AS name,
            unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) AS needed
            WHERE NOT has_table_privilege(to_regclass(name), needed) LIMIT 1";
        let tables = migrations::tables(migrations::KNOWN)
            .chain(["migrations"])
            .collect::<Vec<_>>()
            .join(" ");
        match self.ask_postgres(sql, vec![Text(tables)])?.pop() {
            Some(table) => Err(StoreError::Forbidden(table)),
            None => self.format().map(drop),
        }
    }

    /// Whether `replica` is known to have no connection.
    pub fn is_disconnected(&mut self, replica: ReplicaId) -> Result<bool, StoreError> {
        let sql = "SELECT 'yes' WHERE NOT EXISTS (SELECT FROM pg_stat_activity
            WHERE application_name = ?1 AND datname = current_database())";
        Ok(!self.ask_postgres(sql, vec![Text(label(replica))])?.is_empty())
    }

    /// Ends the connections of `replica`, and so frees the write lock if it holds that.
    pub fn disconnect(&mut self, replica: ReplicaId) -> Result<(), StoreError> {
        let sql = "SELECT pg_terminate_backend(pid)::text FROM pg_stat_activity
            WHERE application_name = ?1 AND datname = current_database() AND usename = session_user";
        self.ask_postgres(sql, vec![Text(label(replica))]).map(drop)
    }

    /// The address that the database sees us at, if we reach it over a network.
    pub fn own_address(&mut self) -> Result<Option<IpAddr>, StoreError> {
        let sql = "SELECT host(inet_client_addr()) WHERE inet_client_addr() IS NOT NULL";
        Ok(self.ask_postgres(sql, Vec::new())?.pop().and_then(|text| text.parse().ok()))
    }

    fn ask_postgres(
        &mut self,
        sql: &'static str,
        values: Vec<Value>,
    ) -> Result<Vec<String>, StoreError> {
        if self.is_postgres() { self.query(sql, values, Row::text) } else { Ok(Vec::new()) }
    }
}
