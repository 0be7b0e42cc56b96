//! Opening a database: migrations, and who may have it.

use fleetbook_store::{CommandError, StoreError, testing::TestDatabase};

use crate::{commit, open};

#[tokio::test]
async fn data_survives_closing_and_opening() {
    let database = TestDatabase::default();
    let writer = open(&database).await.unwrap();
    commit(&writer, |tx| {
        tx.spawn_position_set(7);
        Ok(())
    })
    .await;
    writer.close().await;
    let late = writer.run(|_, _| Ok(())).await;
    assert!(matches!(late, Err(CommandError::Store(StoreError::Closed))));

    assert_eq!(commit(&open(&database).await.unwrap(), |tx| tx.spawn_position()).await, 7);
}

#[tokio::test]
async fn d3_data_from_a_newer_version_is_refused_untouched() {
    let database = TestDatabase::default();
    database.script(
        "CREATE TABLE migrations (format INTEGER PRIMARY KEY); INSERT INTO migrations VALUES (900)",
    );
    assert!(matches!(open(&database).await, Err(StoreError::TooNew { found: 900, .. })));
    assert_eq!(database.integers("SELECT format FROM migrations"), [900]);
    // This would fail if the first migration had run.
    database.script("CREATE TABLE agents (number INTEGER)");
}

#[tokio::test]
async fn a_migration_that_fails_leaves_nothing_behind() {
    let database = TestDatabase::default();
    database.script("CREATE TABLE replies (mine INTEGER)");
    assert!(matches!(open(&database).await, Err(StoreError::Statement(_))));

    database.script("DROP TABLE replies");
    assert_eq!(commit(&open(&database).await.unwrap(), |tx| tx.spawn_position()).await, 0);
}

#[tokio::test]
async fn a_second_sole_writer_is_refused_until_the_first_has_closed() {
    let database = TestDatabase::default();
    let first = open(&database).await.unwrap();
    assert!(matches!(open(&database).await, Err(StoreError::InUse)));
    first.close().await;
    assert!(open(&database).await.is_ok());
}
