//! PostgreSQL. Statements that return nothing are sent together, so that a transaction costs a
//! few round trips however many commands it holds.

use std::{collections::HashMap, error::Error, mem, pin::pin, sync::Arc, time::Duration};

use bytes::BytesMut;
use futures_util::{FutureExt, TryStreamExt, future::maybe_done};
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::runtime::Runtime;
use tokio_postgres::{
    Client, Config, NoTls, Row, Statement,
    config::SslMode,
    error::Severity,
    types::{IsNull, ToSql, Type, to_sql_checked},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Connection, EachRow, Sharing, Value};
use crate::StoreError;

const PATIENCE: Duration = Duration::from_secs(10);
/// How many statements may wait to be sent.
const MAX_UNSENT: usize = 2000;
/// The first number of each advisory lock is ours alone; the second says which lock it is.
const BEGIN: &str =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(1718379876, 1)";
/// A server that has just ended may hold its lock for a moment longer.
const CLAIM: &str =
    "BEGIN; SET LOCAL lock_timeout = '2s'; SELECT pg_advisory_lock(1718379876, 2); COMMIT";
/// Our promise of durability must not depend on how the database is configured.
const SYNC_COMMITS: &str = "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

pub struct Postgres {
    config: Config,
    sharing: Sharing,
    /// `None` after the connection broke. The next transaction or lone query makes a new one.
    session: Option<Session>,
    is_in_transaction: bool,
    unsent: Vec<(&'static str, Vec<Value>)>,
}

struct Session {
    client: Client,
    statements: HashMap<&'static str, Statement>,
    runtime: Runtime,
}

impl Postgres {
    pub fn connect(url: &str, sharing: Sharing) -> Result<Self, StoreError> {
        let config: Config = url.parse().map_err(StoreError::unreachable)?;
        let session = Some(Session::open(&config, sharing)?);
        Ok(Self { config, sharing, session, is_in_transaction: false, unsent: Vec::new() })
    }

    /// Runs `work`, and forgets the session if it is no longer sound.
    fn run<T>(
        &mut self,
        work: impl FnOnce(&mut Session) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let mut session = match self.session.take() {
            Some(session) => session,
            None if self.is_in_transaction => return Err(StoreError::Closed),
            None => Session::open(&self.config, self.sharing)?,
        };
        let result = work(&mut session);
        self.session = (!matches!(result, Err(StoreError::Unreachable(_)))).then_some(session);
        result
    }

    /// Runs what is safe to repeat. A connection that broke while idle shows it only when used.
    fn run_or_reconnect<T>(
        &mut self,
        work: impl Fn(&mut Session) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let may_be_stale = self.session.is_some() && !self.is_in_transaction;
        match self.run(&work) {
            Err(StoreError::Unreachable(_)) if may_be_stale => self.run(&work),
            result => result,
        }
    }
}

impl Session {
    fn open(config: &Config, sharing: Sharing) -> Result<Self, StoreError> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(StoreError::unreachable)?;
        let client = if config.get_ssl_mode() == SslMode::Require {
            let (client, connection) = wait(&runtime, config.connect(tls()?))?;
            runtime.spawn(connection);
            client
        } else {
            let (client, connection) = wait(&runtime, config.connect(NoTls))?;
            runtime.spawn(connection);
            client
        };
        let session = Self { client, statements: HashMap::new(), runtime };
        session.script(SYNC_COMMITS)?;
        if sharing == Sharing::Sole {
            session.script(CLAIM).map_err(|error| match error {
                StoreError::Statement(_) => StoreError::InUse,
                other => other,
            })?;
        }
        Ok(session)
    }

    fn script(&self, sql: &str) -> Result<(), StoreError> {
        wait(&self.runtime, self.client.batch_execute(sql))
    }

    fn prepare(&mut self, sql: &'static str) -> Result<Statement, StoreError> {
        if !self.statements.contains_key(sql) {
            let statement = wait(&self.runtime, self.client.prepare(&sql.replace('?', "$")))?;
            self.statements.insert(sql, statement);
        }
        Ok(self.statements[sql].clone())
    }

    fn send(&mut self, unsent: &[(&'static str, Vec<Value>)]) -> Result<(), StoreError> {
        let statements: Vec<_> =
            unsent.iter().map(|(sql, _)| self.prepare(sql)).collect::<Result<_, _>>()?;
        wait(&self.runtime, async {
            let mut replies = Vec::new();
            for (statement, (_, values)) in statements.iter().zip(unsent) {
                // A request is queued when it is first polled, so this fixes their order.
                let mut reply = Box::pin(maybe_done(self.client.execute_raw(statement, values)));
                reply.as_mut().now_or_never();
                replies.push(reply);
            }
            for mut reply in replies {
                reply.as_mut().await;
                reply.as_mut().take_output().transpose()?;
            }
            Ok(())
        })
    }

    fn rows(&mut self, sql: &'static str, values: &[Value]) -> Result<Vec<Row>, StoreError> {
        let statement = self.prepare(sql)?;
        wait(&self.runtime, async {
            pin!(self.client.query_raw(&statement, values).await?).try_collect().await
        })
    }
}

impl Connection for Postgres {
    fn begin(&mut self) -> Result<(), StoreError> {
        self.run_or_reconnect(|session| session.script(BEGIN))?;
        self.is_in_transaction = true;
        Ok(())
    }

    fn execute(&mut self, sql: &'static str, values: Vec<Value>) -> Result<(), StoreError> {
        self.unsent.push((sql, values));
        if self.unsent.len() < MAX_UNSENT { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<(), StoreError> {
        let unsent = mem::take(&mut self.unsent);
        if unsent.is_empty() { Ok(()) } else { self.run(|session| session.send(&unsent)) }
    }

    fn query(
        &mut self,
        sql: &'static str,
        values: Vec<Value>,
        each: EachRow,
    ) -> Result<(), StoreError> {
        self.flush()?;
        let rows = self.run_or_reconnect(|session| session.rows(sql, &values))?;
        rows.into_iter().try_for_each(|row| each(read_row(&row).map_err(StoreError::damaged)?))
    }

    fn script(&mut self, sql: &str) -> Result<(), StoreError> {
        self.flush()?;
        self.run(|session| {
            session.script(
                &sql.replace("INTEGER", "BIGINT")
                    .replace("BLOB", "BYTEA")
                    .replace(" WITHOUT ROWID", ""),
            )
        })
    }

    fn commit(&mut self) -> Result<(), StoreError> {
        self.script("COMMIT")?;
        self.is_in_transaction = false;
        Ok(())
    }

    fn rollback(&mut self) {
        self.unsent.clear();
        self.is_in_transaction = false;
        // Closing a connection that cannot roll back has the same effect.
        self.session = self.session.take().filter(|session| session.script("ROLLBACK").is_ok());
    }
}

fn wait<T>(
    runtime: &Runtime,
    work: impl Future<Output = Result<T, tokio_postgres::Error>>,
) -> Result<T, StoreError> {
    let result = runtime.block_on(async { tokio::time::timeout(PATIENCE, work).await });
    result.map_err(StoreError::unreachable)?.map_err(|error| {
        match error.as_db_error().and_then(|error| error.parsed_severity()) {
            Some(Severity::Error) => StoreError::Statement(Arc::new(error)),
            _ => StoreError::unreachable(error),
        }
    })
}

/// TLS that checks the server's certificate and name against the system's roots.
fn tls() -> Result<MakeRustlsConnect, StoreError> {
    rustls::ClientConfig::with_platform_verifier()
        .map(MakeRustlsConnect::new)
        .map_err(StoreError::unreachable)
}

fn read_row(row: &Row) -> Result<Vec<Value>, tokio_postgres::Error> {
    let values = row.columns().iter().enumerate().map(|(index, column)| {
        let value = match *column.type_() {
            Type::INT8 => row.try_get::<_, Option<_>>(index)?.map(Value::Integer),
            Type::BYTEA => row.try_get::<_, Option<_>>(index)?.map(Value::Bytes),
            _ => row.try_get::<_, Option<_>>(index)?.map(Value::Text),
        };
        Ok(value.unwrap_or(Value::Null))
    });
    values.collect()
}

impl ToSql for Value {
    fn to_sql(
        &self,
        kind: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(number) => number.to_sql_checked(kind, out),
            Self::Text(text) => text.to_sql_checked(kind, out),
            Self::Bytes(bytes) => bytes.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
