//! PostgreSQL. Statements that return nothing are sent together, so that a transaction costs a
//! few round trips however many commands it holds.

mod bulk;
mod session;
mod target;
mod values;

use std::{cell::Cell, time::Duration};

use self::{
    bulk::Queue,
    session::{PATIENCE, Session},
    target::Target,
};
use super::{Connection, EachRow, Sharing, Value};
use crate::StoreError;

/// For a migration, or for emptying a table.
const SCRIPT_PATIENCE: Duration = Duration::from_secs(60 * 60);
/// How many statements may wait to be sent.
const MAX_UNSENT: usize = 2000;
/// The first number of each advisory lock is ours alone; the second says which lock it is. The server
/// gives up before we do, since a session that we left would go on waiting and hold its place.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '9s';
    SELECT pg_advisory_xact_lock(1718379876, 1)";
const BEGIN_READING: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL idle_in_transaction_session_timeout = 0";
/// A server that has just ended may hold its lock for a moment longer.
const CLAIM_SOLE: &str =
    "BEGIN; SET LOCAL lock_timeout = '2s'; SELECT pg_advisory_lock(1718379876, 2); COMMIT";
const CLAIM_SHARED: &str =
    "BEGIN; SET LOCAL lock_timeout = '2s'; SELECT pg_advisory_lock_shared(1718379876, 2); COMMIT";
const EXCLUDE: &str = "SET LOCAL lock_timeout = '2s'; SELECT pg_advisory_xact_lock(1718379876, 2);
    SET LOCAL lock_timeout = 0";
/// The timeout frees the write lock of a process that has frozen, if no replica does so first. A plan
/// that is made while a table is small is kept while it grows, so none may scan. Our promise of
/// durability must not depend on how the database is configured, and no timeout that is set there may
/// cut a migration or a backup short, or end the session that holds our claim.
const SETTINGS: &str = "SET idle_in_transaction_session_timeout = '60s';
    SET enable_seqscan = off; SET jit = off;
    SELECT set_config(name, '0', false) FROM pg_settings
        WHERE name IN ('statement_timeout', 'lock_timeout', 'transaction_timeout', 'idle_session_timeout');
    SELECT set_config(name, 'lz4', false) FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals);
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

pub struct Postgres {
    target: Target,
    /// What each new session claims.
    sharing: Option<Sharing>,
    /// `None` after the connection broke. The next transaction or lone query makes a new one.
    session: Option<Session>,
    is_in_transaction: bool,
    unsent: Queue,
}

impl Postgres {
    pub fn connect(url: &str) -> Result<Self, StoreError> {
        let mut postgres = Self {
            target: Target::read(url)?,
            sharing: None,
            session: None,
            is_in_transaction: false,
            unsent: Queue::default(),
        };
        postgres.session = Some(postgres.session_open()?);
        Ok(postgres)
    }

    fn session_open(&self) -> Result<Session, StoreError> {
        let session = Session::open(&self.target)?;
        session.script(SETTINGS, PATIENCE)?;
        self.sharing.into_iter().try_for_each(|sharing| claim(&session, sharing))?;
        Ok(session)
    }

    /// Runs `work`, and forgets the session if it is no longer sound.
    fn run<T>(
        &mut self,
        work: impl FnOnce(&mut Session) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let mut session = match self.session.take() {
            Some(session) => session,
            None if self.is_in_transaction => return Err(StoreError::Closed),
            None => self.session_open()?,
        };
        let result = work(&mut session);
        self.session = (!matches!(result, Err(StoreError::Unreachable(_)))).then_some(session);
        result
    }

    /// A connection that broke while idle shows it only when used, so `work` gets a second try
    /// while it `may_repeat`.
    fn run_or_reconnect(
        &mut self,
        mut work: impl FnMut(&mut Session) -> Result<(), StoreError>,
        may_repeat: impl Fn() -> bool,
    ) -> Result<(), StoreError> {
        let may_be_stale = self.session.is_some() && !self.is_in_transaction;
        match self.run(&mut work) {
            Err(StoreError::Unreachable(_)) if may_be_stale && may_repeat() => self.run(work),
            result => result,
        }
    }

    fn rows(
        &mut self,
        each: EachRow,
        query: impl Fn(&mut Session, EachRow) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        self.flush()?;
        let has_rows = Cell::new(false);
        let mut take = |row| {
            has_rows.set(true);
            each(row)
        };
        self.run_or_reconnect(|session| query(session, &mut take), || !has_rows.get())
    }

    fn transaction_begin(&mut self, sql: &str) -> Result<(), StoreError> {
        self.run_or_reconnect(|session| session.script(sql, PATIENCE), || true)?;
        self.is_in_transaction = true;
        Ok(())
    }
}

fn claim(session: &Session, sharing: Sharing) -> Result<(), StoreError> {
    lock(session, if sharing == Sharing::Sole { CLAIM_SOLE } else { CLAIM_SHARED })
}

fn lock(session: &Session, sql: &str) -> Result<(), StoreError> {
    session.script(sql, PATIENCE).map_err(|error| match error {
        StoreError::Busy => StoreError::InUse,
        other => other,
    })
}

impl Connection for Postgres {
    fn is_postgres(&self) -> bool {
        true
    }

    fn claim(&mut self, sharing: Sharing) -> Result<(), StoreError> {
        self.run(|session| claim(session, sharing))?;
        self.sharing = Some(sharing);
        Ok(())
    }

    fn exclude_servers(&mut self) -> Result<(), StoreError> {
        self.run(|session| lock(session, EXCLUDE))
    }

    fn begin_reading(&mut self) -> Result<(), StoreError> {
        self.transaction_begin(BEGIN_READING)
    }

    fn begin(&mut self) -> Result<(), StoreError> {
        self.transaction_begin(BEGIN).inspect_err(|_| self.rollback())
    }

    fn execute(&mut self, sql: &'static str, values: Vec<Value>) -> Result<(), StoreError> {
        self.unsent.push(sql, values);
        if self.unsent.count() < MAX_UNSENT { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<(), StoreError> {
        let unsent = self.unsent.take();
        if unsent.is_empty() { Ok(()) } else { self.run(|session| session.send(&unsent)) }
    }

    fn query(
        &mut self,
        sql: &'static str,
        values: &[Value],
        each: EachRow,
    ) -> Result<(), StoreError> {
        self.rows(each, |session, each| session.rows(sql, values, each))
    }

    fn query_any(
        &mut self,
        sql: &'static str,
        keys: &[Value],
        each: EachRow,
    ) -> Result<(), StoreError> {
        self.rows(each, |session, each| session.rows_any(sql, keys, each))
    }

    fn script(&mut self, sql: &str) -> Result<(), StoreError> {
        self.flush()?;
        let sql =
            sql.replace("INTEGER", "BIGINT").replace("BLOB", "BYTEA").replace(" WITHOUT ROWID", "");
        self.run(|session| session.script(&sql, SCRIPT_PATIENCE))
    }

    fn commit(&mut self) -> Result<(), StoreError> {
        self.flush()?;
        self.run(|session| session.script("COMMIT", PATIENCE))?;
        self.is_in_transaction = false;
        Ok(())
    }

    fn rollback(&mut self) {
        self.unsent.take();
        self.is_in_transaction = false;
        // Closing a connection that cannot roll back has the same effect.
        self.session = self.session.take().filter(|it| it.script("ROLLBACK", PATIENCE).is_ok());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Tx, transaction::Row};

    #[test]
    #[ignore = "needs FLEETBOOK_TEST_POSTGRES; scripts/test runs it"]
    fn the_databases_own_timeouts_do_not_apply_and_errors_are_told_apart_by_their_codes() {
        let url = std::env::var("FLEETBOOK_TEST_POSTGRES").unwrap();
        let separator = if url.contains('?') { '&' } else { '?' };
        let url = format!("{url}{separator}options=-cstatement_timeout%3D7s");
        let mut postgres = Postgres::connect(&url).unwrap();
        let sql = "SELECT current_setting('statement_timeout')";
        assert_eq!(Tx::new(&mut postgres).query(sql, Vec::new(), Row::text).unwrap(), ["0"]);
        let mut raise = |name| postgres.script(&format!("DO 'BEGIN RAISE {name}; END'"));
        assert!(matches!(raise("disk_full"), Err(StoreError::Unreachable(_))));
        assert!(matches!(raise("lock_not_available"), Err(StoreError::Busy)));
        assert!(matches!(raise("insufficient_privilege"), Err(StoreError::Statement(_))));
    }
}
