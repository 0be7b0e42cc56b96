//! What accounts have spent, and what agents did each day.

use fleetbook_model::{
    budget::{Account, Balance},
    call::usage::{Spender, Tally},
    time::Day,
};

use crate::{
    StoreError, Tx,
    driver::Value::Integer,
    transaction::{Row, json},
};

/// A day, and some balances and that day's tallies.
pub type Posting = (Day, Vec<(Account, Balance)>, Vec<(Spender, Tally)>);

impl Tx<'_> {
    pub fn posting_append(&mut self, number: i64, posting: &Posting) {
        let values = vec![Integer(number), json(posting)];
        self.write("INSERT INTO postings (number, record) VALUES (?1, ?2)", values);
    }

    /// Oldest first, with their numbers.
    pub fn postings(&mut self) -> Result<Vec<(i64, Posting)>, StoreError> {
        let sql = "SELECT number, record FROM postings ORDER BY number";
        self.query(sql, Vec::new(), |row| Ok((row.integer()?, row.json()?)))
    }

    pub fn postings_delete(&mut self, through: i64) {
        self.write("DELETE FROM postings WHERE number <= ?1", vec![Integer(through)]);
    }

    pub fn balance_set(&mut self, account: &Account, balance: &Balance) {
        self.write(
            "INSERT INTO balances (account, record) VALUES (?1, ?2)
                ON CONFLICT (account) DO UPDATE SET record = excluded.record",
            vec![json(account), json(balance)],
        );
    }

    pub fn balances(&mut self) -> Result<Vec<(Account, Balance)>, StoreError> {
        let sql = "SELECT account, record FROM balances";
        self.query(sql, Vec::new(), |row| Ok((row.json()?, row.json()?)))
    }

    pub fn tally_set(&mut self, day: Day, spender: &Spender, tally: &Tally) {
        self.write(
            "INSERT INTO tallies (day, spender, record) VALUES (?1, ?2, ?3)
                ON CONFLICT (day, spender) DO UPDATE SET record = excluded.record",
            vec![Integer(day.0), json(&(&spender.agent, &spender.team)), json(tally)],
        );
    }

    pub fn tallies(&mut self, day: Day) -> Result<Vec<(Spender, Tally)>, StoreError> {
        self.query(
            "SELECT spender, record FROM tallies WHERE day = ?1",
            vec![Integer(day.0)],
            |row| {
                let (agent, team) = row.json()?;
                Ok((Spender { agent, team }, row.json()?))
            },
        )
    }

    /// The last day up to `through` on which anything was counted.
    pub fn tally_day(&mut self, through: Day) -> Result<Option<Day>, StoreError> {
        let sql = "SELECT day FROM tallies WHERE day <= ?1 ORDER BY day DESC LIMIT 1";
        Ok(self.query(sql, vec![Integer(through.0)], Row::integer)?.pop().map(Day))
    }
}
