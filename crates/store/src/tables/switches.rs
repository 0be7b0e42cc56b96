//! Stop switches.

use fleetbook_model::gate::{Switch, SwitchKey};

use crate::{
    StoreError, Tx,
    transaction::{Row, json},
};

impl Tx<'_> {
    pub fn switch_put(&mut self, switch: &Switch) {
        let sql = "INSERT INTO switches (name, record) VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET record = excluded.record";
        self.write(sql, vec![json(&switch.key), json(switch)]);
    }

    pub fn switch_delete(&mut self, key: &SwitchKey) {
        self.write("DELETE FROM switches WHERE name = ?1", vec![json(key)]);
    }

    pub fn switches(&mut self) -> Result<Vec<Switch>, StoreError> {
        self.query("SELECT record FROM switches", Vec::new(), Row::json)
    }
}
