//! The way of a stream's pieces to its caller.

use bytes::Bytes;
use fleetbook_model::{
    redact::{self, Redactor},
    time::Timestamp,
};
use fleetbook_outbound::Sink;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::{Error, Fleet};

pub(crate) struct Relay {
    /// With none, nobody reads the pieces.
    pieces: Option<mpsc::Sender<Result<Bytes, Error>>>,
    wants_steps: bool,
    fleet: Fleet,
    pub(super) first_at: Mutex<Option<Timestamp>>,
    /// Where policy redacts what goes to the caller, the pieces that are held back for that.
    held: Option<Mutex<redact::Pieces>>,
}

impl Relay {
    pub(super) fn new(
        fleet: Fleet,
        pieces: Option<mpsc::Sender<Result<Bytes, Error>>>,
        wants_steps: bool,
        redactor: Option<Redactor>,
    ) -> Self {
        let held = redactor.map(|it| redact::Pieces::new(it).into());
        Self {
            wants_steps: wants_steps && pieces.is_some(),
            pieces,
            fleet,
            first_at: Mutex::default(),
            held,
        }
    }

    /// Tells a caller who asked for it of a run's progress, which is no part of the answer.
    pub async fn tell(&self, news: impl FnOnce() -> Value) {
        if self.wants_steps {
            self.pass(news().to_string().into()).await;
        }
    }

    /// Sends what is still held back.
    pub(super) async fn finish(&self) {
        self.pass_all(self.held.as_ref().map(|held| held.lock().finish()).unwrap_or_default())
            .await;
    }

    async fn pass(&self, piece: Bytes) {
        match (&self.pieces, &self.held) {
            (None, _) => {}
            (Some(pieces), None) => _ = pieces.send(Ok(piece)).await,
            (Some(_), Some(held)) => {
                let free = held.lock().push(serde_json::from_slice(&piece).unwrap_or_default());
                self.pass_all(free).await;
            }
        }
    }

    async fn pass_all(&self, free: Vec<Value>) {
        let Some(pieces) = &self.pieces else { return };
        for piece in free {
            let _ = pieces.send(Ok(piece.to_string().into())).await;
        }
    }
}

impl Sink for Relay {
    async fn send(&self, piece: Bytes) {
        self.first_at.lock().get_or_insert_with(|| self.fleet.now());
        self.pass(piece).await;
    }
}
