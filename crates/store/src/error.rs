//! How the store fails.

use std::{error::Error, sync::Arc};

use fleetbook_model::refusal::Refusal;

pub(crate) type Cause = Arc<dyn Error + Send + Sync>;

/// One failure may end many commands, so it can be cloned.
#[derive(Debug, Clone, thiserror::Error)]
pub enum StoreError {
    /// No statement is to blame, so every command would fail alike.
    #[error("the database cannot be reached")]
    Unreachable(#[source] Cause),
    #[error("the database refused a statement")]
    Statement(#[source] Cause),
    #[error("a stored record cannot be read")]
    Damaged(#[source] Cause),
    #[error("{0} requests are already waiting for the database")]
    Overloaded(usize),
    #[error("another writer has held the database for too long")]
    Busy,
    #[error("the database has been closed")]
    Closed,
    #[error("a command failed on a fault in Fleetbook")]
    Panicked,
    #[error("another Fleetbook server is using this database")]
    InUse,
    #[error(
        "the data has format {found}, from a newer Fleetbook; this one knows up to format {known}"
    )]
    TooNew { found: i64, known: i64 },
    #[error(
        "an older Fleetbook is running on it, with format {found}; stop every server, since this one upgrades it to format {known}"
    )]
    OlderRunning { found: i64, known: i64 },
    #[error("its URL cannot be read")]
    BadUrl(#[source] Cause),
    #[error("this user may not read and write the table `{0}`")]
    Forbidden(String),
    #[error(
        "its encoding is {0}, which cannot hold all text; restore a backup of it to one in UTF8"
    )]
    Encoding(String),
    #[error("it is under another master key than this server's")]
    OtherMasterKey,
    #[error("its master key cannot change while other replicas run; stop them first")]
    RekeyAmongPeers,
}

impl StoreError {
    pub(crate) fn unreachable(cause: impl Error + Send + Sync + 'static) -> Self {
        Self::Unreachable(Arc::new(cause))
    }

    pub fn damaged(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Damaged(cause.into().into())
    }
}

/// Why a command changed nothing.
#[derive(Debug, Clone, thiserror::Error)]
pub enum CommandError {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Store(#[from] StoreError),
}
