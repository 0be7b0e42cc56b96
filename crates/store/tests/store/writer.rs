//! Group commit.

use std::{pin::Pin, sync::mpsc};

use fleetbook_model::{refusal::Refusal, time::Timestamp};
use fleetbook_store::{CommandError, Sharing, StoreError, Tx, Writer, testing::TestDatabase};
use futures_util::{FutureExt, future::join_all};

use crate::Ledger;

type Outcome = Result<(), CommandError>;
type Ending = fn(&mut Tx) -> Outcome;

fn row_add(tx: &mut Tx, name: &str) {
    tx.reply_insert(name.as_bytes(), Timestamp::from_millis(1), Vec::new());
}

struct Group {
    outcomes: Vec<String>,
    /// What each transaction after the first published.
    published: Vec<Vec<&'static str>>,
    rows: i64,
}

/// Queues `commands` while the writer is busy. Each adds a row under its name, and then ends its own way.
async fn run_together(commands: &[(&'static str, Ending)]) -> Group {
    let (database, ledger) = (TestDatabase::default(), Ledger::default());
    let writer = Writer::open(database.location(), Sharing::Sole, ledger.clone()).await.unwrap();
    let ((started, has_started), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let mut runs: Vec<Pin<Box<dyn Future<Output = Outcome>>>> =
        vec![Box::pin(writer.run(move |_, _| {
            started.send(()).unwrap();
            let _ = released.recv();
            Ok(())
        }))];
    assert!(runs[0].as_mut().now_or_never().is_none());
    has_started.recv().unwrap();
    for &(name, ending) in commands {
        let mut run = Box::pin(writer.run(move |tx, batch| {
            row_add(tx, name);
            ending(tx).map(|()| batch.push(name))
        }));
        assert!(run.as_mut().now_or_never().is_none(), "answered before its commit");
        runs.push(run);
    }
    drop(release);
    let outcomes = join_all(runs).await.into_iter().skip(1);
    Group {
        outcomes: outcomes.map(|it| it.map_or_else(|e| e.to_string(), |()| "ok".into())).collect(),
        published: ledger.0.lock().unwrap()[1..].to_vec(),
        rows: database.integers("SELECT COUNT(*) FROM replies")[0],
    }
}

const SUCCEED: Ending = |_| Ok(());

#[tokio::test]
async fn waiting_commands_share_one_commit_in_order() {
    let group = run_together(&[("a", SUCCEED), ("b", SUCCEED), ("c", SUCCEED)]).await;
    assert_eq!(group.outcomes, ["ok"; 3]);
    assert_eq!((group.published, group.rows), (vec![vec!["a", "b", "c"]], 3));
}

#[tokio::test]
async fn a_refused_command_writes_nothing_and_leaves_the_group_whole() {
    let refuse: Ending = |_| Err(Refusal::KeyNotFound.into());
    let group = run_together(&[("a", SUCCEED), ("b", refuse), ("c", SUCCEED)]).await;
    assert_eq!(group.outcomes, ["ok", "There is no such key.", "ok"]);
    assert_eq!((group.published, group.rows), (vec![vec!["a", "c"]], 2));
}

#[tokio::test]
async fn a_statement_that_the_database_refuses_fails_its_command_alone() {
    let repeat_a: Ending = |tx| {
        row_add(tx, "a");
        Ok(())
    };
    let group = run_together(&[("a", SUCCEED), ("b", repeat_a), ("c", SUCCEED)]).await;
    assert_eq!(group.outcomes, ["ok", "the database refused a statement", "ok"]);
    assert_eq!((group.published, group.rows), (vec![vec!["a"], vec!["c"]], 2));
}

#[tokio::test]
async fn a_command_that_is_refused_after_it_has_spilled_still_leaves_nothing() {
    let refuse_late: Ending = |tx| {
        tx.spill()?;
        Err(Refusal::KeyNotFound.into())
    };
    let group = run_together(&[("a", SUCCEED), ("b", refuse_late), ("c", SUCCEED)]).await;
    assert_eq!((group.published, group.rows), (vec![vec!["a"], vec!["c"]], 2));
}

#[tokio::test]
async fn a_panic_fails_its_command_alone() {
    let group = run_together(&[("a", SUCCEED), ("b", |_| panic!("a bug")), ("c", SUCCEED)]).await;
    assert_eq!(group.outcomes, ["ok", &StoreError::Panicked.to_string(), "ok"]);
    assert_eq!((group.published, group.rows), (vec![vec!["a"], vec!["c"]], 2));
}

#[tokio::test]
async fn a_command_sees_the_writes_of_those_before_it_in_the_group() {
    let needs_a: Ending = |tx| tx.reply(b"a")?.map(drop).ok_or(Refusal::KeyNotFound.into());
    let group = run_together(&[("early", needs_a), ("a", SUCCEED), ("late", needs_a)]).await;
    assert_eq!(group.published, [["a", "late"]]);
}

#[tokio::test]
async fn two_writers_on_one_database_lose_no_update() {
    let database = TestDatabase::default();
    let open = || Writer::open(database.location(), Sharing::Shared, Ledger::default());
    let writers = [open().await.unwrap(), open().await.unwrap()];
    let count = async |writer: &Writer<Ledger>| {
        for _ in 0..25 {
            crate::commit(writer, |tx| tx.spawn_position().map(|n| tx.spawn_position_set(n + 1)))
                .await;
        }
    };
    join_all(writers.iter().map(count)).await;
    assert_eq!(database.integers("SELECT value FROM counters"), [50]);
}

#[tokio::test]
async fn a_command_that_nobody_awaits_keeps_its_place_and_is_never_left_behind() {
    let (database, ledger) = (TestDatabase::default(), Ledger::default());
    let writer = Writer::open(database.location(), Sharing::Sole, ledger.clone()).await.unwrap();
    let add = |name: &'static str| {
        move |tx: &mut Tx, batch: &mut Vec<&'static str>| {
            row_add(tx, name);
            batch.push(name);
            Ok(())
        }
    };
    writer.run_later(add("before")).unwrap();
    writer.run(add("awaited")).await.unwrap();
    assert_eq!(ledger.0.lock().unwrap().concat(), ["before", "awaited"]);

    writer.run_later(add("alone")).unwrap();
    while ledger.0.lock().unwrap().concat().len() < 3 {
        tokio::task::yield_now().await;
    }
    writer.run_later(add("last")).unwrap();
    writer.close().await;
    assert_eq!(database.integers("SELECT COUNT(*) FROM replies"), [4]);
}
