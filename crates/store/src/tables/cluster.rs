//! The servers that are running, and their signs of life.

use std::collections::BTreeMap;

use fleetbook_model::cluster::{Cluster, ReplicaId};

use crate::{
    StoreError, Tx,
    driver::Value::Integer,
    transaction::{Row, json},
};

impl Tx<'_> {
    pub fn cluster(&mut self) -> Result<Cluster, StoreError> {
        let sql = "SELECT record FROM cluster";
        Ok(self.query(sql, Vec::new(), Row::json)?.pop().unwrap_or_default())
    }

    pub fn cluster_set(&mut self, cluster: &Cluster) {
        self.write(
            "INSERT INTO cluster (number, record) VALUES (1, ?1) ON CONFLICT (number) DO UPDATE SET record = excluded.record",
            vec![json(cluster)],
        );
    }

    /// Raises the count of `own` at once, and reads everyone's. It does not wait for PostgreSQL's
    /// disk, since requests wait for this connection, and a count that is lost only looks changed.
    pub fn beacon_raise(&mut self, own: ReplicaId) -> Result<BTreeMap<ReplicaId, i64>, StoreError> {
        macro_rules! raise {
            ($rest:literal) => {
                concat!(
                    "INSERT INTO beacons (replica, count) VALUES (?1, 1)
                    ON CONFLICT (replica) DO UPDATE SET count = beacons.count + 1 ",
                    $rest
                )
            };
        }
        let unsynced = raise!("RETURNING set_config('synchronous_commit', 'off', true)");
        let sql = if self.is_postgres() { unsynced } else { raise!("") };
        self.query(sql, vec![Integer(own.0.into())], |_| Ok(()))?;
        let counts = self.query("SELECT replica, count FROM beacons", Vec::new(), |row| {
            let replica = row.integer()?.try_into().map_err(StoreError::damaged)?;
            Ok((ReplicaId(replica), row.integer()?))
        })?;
        Ok(counts.into_iter().collect())
    }

    /// It takes effect at once.
    pub fn beacon_delete(&mut self, replica: ReplicaId) -> Result<(), StoreError> {
        let sql = "DELETE FROM beacons WHERE replica = ?1";
        self.query(sql, vec![Integer(replica.0.into())], |_| Ok(())).map(drop)
    }
}
