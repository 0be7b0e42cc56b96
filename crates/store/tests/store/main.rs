//! Tests of the store, on whichever database `TestDatabase` gives.

mod events;
mod opening;
mod records;
mod writer;

use std::sync::{Arc, Mutex};

use fleetbook_store::{CommandError, Sharing, StoreError, Tx, View, Writer, testing::TestDatabase};

/// A view that lists what each committed transaction did.
#[derive(Clone, Default)]
struct Ledger(Arc<Mutex<Vec<Vec<&'static str>>>>);

impl View for Ledger {
    type Batch = Vec<&'static str>;

    fn begin(&mut self, _: &mut Tx) -> Result<Self::Batch, StoreError> {
        Ok(Vec::new())
    }

    fn publish(&mut self, batch: Self::Batch) {
        self.0.lock().unwrap().push(batch);
    }
}

async fn open(database: &TestDatabase) -> Result<Writer<Ledger>, StoreError> {
    Writer::open(database.location(), Sharing::Sole, Ledger::default()).await
}

async fn commit<T: Send + 'static>(
    writer: &Writer<Ledger>,
    command: impl Fn(&mut Tx) -> Result<T, StoreError> + Send + 'static,
) -> T {
    writer.run(move |tx, _| command(tx).map_err(CommandError::from)).await.unwrap()
}
