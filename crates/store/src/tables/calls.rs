//! Calls and their outcomes.

use fleetbook_model::{
    call::{Call, CallId, Outcome},
    flow::RunRecord,
    identity::AgentId,
};

use crate::{
    StoreError, Tx,
    driver::Value::{self, Bytes, Integer, Null, Text},
    transaction::{Row, json},
};

pub struct StoredCall {
    pub call: Call,
    pub outcome: Option<Outcome>,
}

/// A query for [`StoredCall`]s.
macro_rules! calls {
    ($rest:literal) => {
        concat!(
            "SELECT calls.record, outcomes.record FROM calls
                LEFT JOIN outcomes ON outcomes.number = calls.number ",
            $rest
        )
    };
}

impl Tx<'_> {
    pub fn call_insert(&mut self, call: &Call, owner: u32, mark: i64, request: Option<Vec<u8>>) {
        let link = |id: Option<CallId>| id.map_or(Null, |id| Integer(id.number()));
        let (number, agent) = (Integer(call.id.number()), Bytes(call.agent.as_bytes().into()));
        let values = vec![number.clone(), Integer(owner.into())];
        self.write("INSERT INTO open_calls (number, owner) VALUES (?1, ?2)", values);
        self.write(
            "INSERT INTO calls (number, agent, root, task, mark, record, request)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
            vec![
                number,
                agent,
                link(call.root),
                link(call.task),
                Integer(mark),
                json(call),
                request.map_or(Null, Bytes),
            ],
        );
    }

    pub fn call_update(&mut self, call: &Call) {
        let values = vec![Integer(call.id.number()), json(call)];
        self.write("UPDATE calls SET record = ?2 WHERE number = ?1", values);
    }

    pub fn outcome_insert(&mut self, id: CallId, outcome: &Outcome, response: Option<Vec<u8>>) {
        self.write("DELETE FROM open_calls WHERE number = ?1", vec![Integer(id.number())]);
        self.write(
            "INSERT INTO outcomes (number, record, response) VALUES (?1, ?2, ?3)",
            vec![Integer(id.number()), json(outcome), response.map_or(Null, Bytes)],
        );
    }

    pub fn outcome_update(&mut self, id: CallId, outcome: &Outcome) {
        let values = vec![Integer(id.number()), json(outcome)];
        self.write("UPDATE outcomes SET record = ?2 WHERE number = ?1", values);
    }

    pub fn call_owner_set(&mut self, id: CallId, owner: u32) {
        let values = vec![Integer(id.number()), Integer(owner.into())];
        self.write("UPDATE open_calls SET owner = ?2 WHERE number = ?1", values);
    }

    pub fn call_progress_set(&mut self, id: CallId, reply: Option<Vec<u8>>, run: Option<String>) {
        let values = vec![Integer(id.number()), reply.map_or(Null, Bytes), run.map_or(Null, Text)];
        self.write("UPDATE open_calls SET reply = ?2, run = ?3 WHERE number = ?1", values);
    }

    /// An open call's answer and steps, as far as they have been stored.
    pub fn call_progress(
        &mut self,
        id: CallId,
    ) -> Result<(Option<Vec<u8>>, Option<RunRecord>), StoreError> {
        let sql = "SELECT reply, run FROM open_calls WHERE number = ?1";
        let mut found = self.query(sql, vec![Integer(id.number())], |row| {
            Ok((row.nullable(Row::bytes)?, row.nullable(Row::json)?))
        })?;
        Ok(found.pop().unwrap_or_default())
    }

    /// Each with its owner.
    pub fn calls_open(&mut self) -> Result<Vec<(Call, u32)>, StoreError> {
        let sql = "SELECT (SELECT record FROM calls WHERE calls.number = open_calls.number), owner
            FROM open_calls";
        self.query(sql, Vec::new(), |row| {
            Ok((row.json()?, row.integer()?.try_into().map_err(StoreError::damaged)?))
        })
    }

    /// The number alone does not name a call, since it can be guessed.
    pub fn call(&mut self, id: CallId) -> Result<Option<StoredCall>, StoreError> {
        let mut found =
            self.calls(calls!("WHERE calls.number = ?1"), vec![Integer(id.number())])?;
        Ok(found.pop().filter(|stored| stored.call.id == id))
    }

    /// A call's request and its response.
    pub fn call_bodies(&mut self, id: CallId) -> Result<[Option<Vec<u8>>; 2], StoreError> {
        let sql = "SELECT request, response FROM calls
            LEFT JOIN outcomes ON outcomes.number = calls.number WHERE calls.number = ?1";
        let mut found = self.query(sql, vec![Integer(id.number())], |row| {
            Ok([row.nullable(Row::bytes)?, row.nullable(Row::bytes)?])
        })?;
        Ok(found.pop().unwrap_or_default())
    }

    /// Newest first.
    pub fn calls_before(
        &mut self,
        agent: Option<&AgentId>,
        before: i64,
        limit: usize,
    ) -> Result<Vec<StoredCall>, StoreError> {
        let mut values = vec![Integer(before), Integer(limit as i64)];
        values.extend(agent.map(|agent| Bytes(agent.as_bytes().into())));
        let sql = match agent {
            Some(_) => {
                calls!("WHERE agent = ?3 AND calls.number < ?1 ORDER BY calls.number DESC LIMIT ?2")
            }
            None => calls!("WHERE calls.number < ?1 ORDER BY calls.number DESC LIMIT ?2"),
        };
        self.calls(sql, values)
    }

    /// The calls in the chains that `root` began, past `after`, oldest first.
    pub fn calls_below(
        &mut self,
        root: CallId,
        after: i64,
        limit: usize,
    ) -> Result<Vec<StoredCall>, StoreError> {
        let sql = calls!("WHERE root = ?1 AND calls.number > ?2 ORDER BY calls.number LIMIT ?3");
        self.calls(sql, vec![Integer(root.number()), Integer(after), Integer(limit as i64)])
    }

    /// The latest call of the task that the call `task` began.
    pub fn task_call(&mut self, task: CallId) -> Result<Option<StoredCall>, StoreError> {
        let sql = calls!("WHERE task = ?1 ORDER BY calls.number DESC LIMIT 1");
        match self.calls(sql, vec![Integer(task.number())])?.pop() {
            Some(latest) => Ok(Some(latest).filter(|it| it.call.task == Some(task))),
            None => Ok(self.call(task)?.filter(|it| it.call.task.is_none())),
        }
    }

    /// Drops up to `limit` of the oldest calls that have ended, if they are up to `through` or their
    /// marks are below `mark`. Says whether it dropped any.
    pub fn calls_prune(&mut self, through: i64, mark: i64, limit: i64) -> Result<bool, StoreError> {
        let sql = "SELECT number FROM
            (SELECT number, mark FROM calls WHERE number NOT IN (SELECT number FROM open_calls) ORDER BY number LIMIT ?3)
            AS oldest WHERE number <= ?1 OR mark < ?2 ORDER BY number DESC LIMIT 1";
        let values = vec![Integer(through), Integer(mark), Integer(limit)];
        let Some(last) = self.query(sql, values, Row::integer)?.pop() else { return Ok(false) };
        self.calls_pruned_raise(last)?;
        let sql = "DELETE FROM calls WHERE number <= ?1 AND number NOT IN (SELECT number FROM open_calls)";
        self.write(sql, vec![Integer(last)]);
        self.write("DELETE FROM outcomes WHERE number <= ?1", vec![Integer(last)]);
        self.runs_prune(last);
        Ok(true)
    }

    pub fn call_last_mark(&mut self) -> Result<i64, StoreError> {
        let sql = "SELECT mark FROM calls ORDER BY number DESC LIMIT 1";
        Ok(self.query(sql, Vec::new(), Row::integer)?.pop().unwrap_or(0))
    }

    fn calls(
        &mut self,
        sql: &'static str,
        values: Vec<Value>,
    ) -> Result<Vec<StoredCall>, StoreError> {
        self.query(sql, values, |row| {
            Ok(StoredCall { call: row.json()?, outcome: row.nullable(Row::json)? })
        })
    }
}
