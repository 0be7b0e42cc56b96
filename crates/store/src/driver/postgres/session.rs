//! One connection to PostgreSQL, for as long as it holds.

use std::{collections::HashMap, pin::pin, sync::Arc, time::Duration};

use futures_util::{FutureExt, TryStreamExt, future::maybe_done};
use tokio::runtime::Runtime;
use tokio_postgres::{
    Client, NoTls, RowStream, Statement,
    error::{Severity, SqlState},
    types::Type,
};

use super::{
    bulk::{Batch, Plain},
    target::Target,
    values::{Column, read_row},
};
use crate::{
    StoreError,
    driver::{EachRow, Value},
    error::Cause,
};

/// For each reply.
pub const PATIENCE: Duration = Duration::from_secs(10);

pub struct Session {
    client: Client,
    statements: HashMap<(&'static str, Form), Statement>,
    runtime: Runtime,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    Single,
    Bulk,
}

impl Session {
    pub fn open(target: &Target) -> Result<Self, StoreError> {
        let config = &target.config;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(StoreError::unreachable)?;
        let client = if let Some(tls) = target.tls()? {
            let opened = runtime.block_on(wait(PATIENCE, config.connect(tls)));
            let (client, connection) = opened.map_err(advised)?;
            runtime.spawn(connection);
            client
        } else {
            let (client, connection) = runtime.block_on(wait(PATIENCE, config.connect(NoTls)))?;
            runtime.spawn(connection);
            client
        };
        Ok(Self { client, statements: HashMap::new(), runtime })
    }

    pub fn script(&self, sql: &str, patience: Duration) -> Result<(), StoreError> {
        self.runtime.block_on(wait(patience, self.client.batch_execute(sql)))
    }

    /// `text` is asked for only the first time.
    fn prepared(
        &mut self,
        key: (&'static str, Form),
        text: impl FnOnce(&mut Self) -> Result<String, StoreError>,
    ) -> Result<Statement, StoreError> {
        if !self.statements.contains_key(&key) {
            let text = text(self)?.replace('?', "$");
            let statement = self.runtime.block_on(wait(PATIENCE, self.client.prepare(&text)))?;
            self.statements.insert(key, statement);
        }
        Ok(self.statements[&key].clone())
    }

    fn prepare(&mut self, sql: &'static str) -> Result<Statement, StoreError> {
        self.prepared((sql, Form::Single), |_| Ok(sql.to_owned()))
    }

    fn prepare_bulk(&mut self, sql: &'static str) -> Result<Statement, StoreError> {
        self.prepared((sql, Form::Bulk), |session| {
            let plain = Plain::of(sql).expect("no other is joined");
            Ok(plain.in_bulk(session.prepare(sql)?.params().iter().map(Type::name)))
        })
    }

    pub fn send(&mut self, batches: &[Batch]) -> Result<(), StoreError> {
        let mut requests = Vec::new();
        for Batch { sql, rows, .. } in batches {
            let statement = if rows.len() > 1 { self.prepare_bulk(sql) } else { self.prepare(sql) };
            requests.push((statement?, (0..rows[0].len()).map(|place| Column { rows, place })));
        }
        self.runtime.block_on(wait(PATIENCE, async {
            for reply in queued(
                requests.iter().map(|(it, values)| self.client.execute_raw(it, values.clone())),
            ) {
                reply.await?;
            }
            Ok(())
        }))
    }

    pub fn rows(
        &mut self,
        sql: &'static str,
        values: &[Value],
        each: EachRow,
    ) -> Result<(), StoreError> {
        let statement = self.prepare(sql)?;
        self.stream(self.client.query_raw(&statement, values), each)
    }

    pub fn rows_any(
        &mut self,
        sql: &'static str,
        keys: &[Value],
        each: EachRow,
    ) -> Result<(), StoreError> {
        let statement =
            self.prepared((sql, Form::Bulk), |_| Ok(sql.replace("= ?1", "= ANY(?1)")))?;
        self.stream(self.client.query_raw(&statement, [keys]), each)
    }

    /// Gives `each` the rows as they come.
    fn stream(
        &self,
        request: impl Future<Output = Result<RowStream, tokio_postgres::Error>>,
        each: EachRow,
    ) -> Result<(), StoreError> {
        self.runtime.block_on(async {
            let mut rows = pin!(wait(PATIENCE, request).await?);
            while let Some(row) = wait(PATIENCE, rows.try_next()).await? {
                each(read_row(&row).map_err(StoreError::damaged)?)?;
            }
            Ok(())
        })
    }
}

/// Sends all of `requests` before any reply is awaited.
fn queued<T>(
    requests: impl Iterator<Item = impl Future<Output = T>>,
) -> Vec<impl Future<Output = T>> {
    let replies = requests.map(|request| {
        // A request is queued when it is first polled, so this fixes their order.
        let mut reply = Box::pin(maybe_done(request));
        reply.as_mut().now_or_never();
        async move {
            reply.as_mut().await;
            reply.as_mut().take_output().expect("it is done")
        }
    });
    replies.collect()
}

async fn wait<T>(
    patience: Duration,
    work: impl Future<Output = Result<T, tokio_postgres::Error>>,
) -> Result<T, StoreError> {
    let result = tokio::time::timeout(patience, work).await;
    result.map_err(StoreError::unreachable)?.map_err(classify)
}

fn classify(error: tokio_postgres::Error) -> StoreError {
    let refusal = error.as_db_error().filter(|it| it.parsed_severity() == Some(Severity::Error));
    // The classes 53 and 58 are those of a full disk, of too little memory and of I/O errors.
    let is_of_server = |code: &SqlState| matches!(code.code().get(..2), Some("53" | "58"));
    match refusal.map(|refusal| refusal.code()) {
        Some(code) if *code == SqlState::LOCK_NOT_AVAILABLE => StoreError::Busy,
        Some(code) if !is_of_server(code) => StoreError::Statement(Arc::new(error)),
        _ => StoreError::unreachable(error),
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "TLS failed (in the URL, `sslrootcert=FILE` names a private authority, and `sslmode=disable` does without)"
)]
struct TlsFailed(#[source] Cause);

/// The driver tells a failed handshake apart only in words.
fn advised(error: StoreError) -> StoreError {
    match error {
        StoreError::Unreachable(cause) if cause.to_string().contains("TLS") => {
            StoreError::unreachable(TlsFailed(cause))
        }
        other => other,
    }
}
