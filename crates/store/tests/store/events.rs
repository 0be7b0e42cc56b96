//! The event log.

use fleetbook_model::{
    event::{Event, EventCursor, EventKind},
    time::Timestamp,
};
use fleetbook_store::{Reader, Writer, testing::TestDatabase};

use crate::{Ledger, commit, open};

fn cursor(number: i64) -> EventCursor {
    EventCursor { epoch: u32::MAX, number }
}

/// A log that holds the events 1 to 10.
async fn log(database: &TestDatabase) -> (Writer<Ledger>, Reader) {
    let writer = open(database).await.unwrap();
    commit(&writer, |tx| {
        for cursor in (1..=10).map(cursor) {
            let (kind, at, actor) =
                (EventKind::FleetApplied, Timestamp::from_millis(0), "a".into());
            let event = Event {
                mission: None,
                team: None,
                cursor,
                kind,
                at,
                actor,
                agent: None,
                key: None,
                revision: None,
                board: None,
                approval: None,
                switch: None,
                credential: None,
                server: None,
            };
            tx.event_append(&event, String::new());
        }
        Ok(())
    })
    .await;
    (writer, Reader::open(database.location()).await.unwrap())
}

async fn three_after(reader: &Reader, after: EventCursor) -> Option<Vec<i64>> {
    let events = reader.read(move |tx| tx.events_after(after, 3)).await.unwrap()?;
    Some(events.iter().map(|event| event.cursor.number).collect())
}

#[tokio::test]
async fn events_are_read_in_order_from_any_cursor() {
    let database = TestDatabase::default();
    let (_writer, reader) = log(&database).await;
    assert_eq!(reader.read(|tx| tx.event_head()).await.unwrap(), cursor(10));
    assert_eq!(three_after(&reader, EventCursor::default()).await, Some(vec![1, 2, 3]));
    assert_eq!(three_after(&reader, cursor(4)).await, Some(vec![5, 6, 7]));
    assert_eq!(three_after(&reader, cursor(10)).await, Some(vec![]));
}

#[tokio::test]
async fn w2_a_cursor_that_is_pruned_ahead_or_from_another_history_is_not_held() {
    let database = TestDatabase::default();
    let (writer, reader) = log(&database).await;
    assert!(commit(&writer, |tx| tx.events_prune(6, 3)).await, "two are left to drop");
    assert!(!commit(&writer, |tx| tx.events_prune(6, 3)).await);

    assert_eq!(three_after(&reader, cursor(6)).await, Some(vec![7, 8, 9]));
    let restored = EventCursor { epoch: 1, number: 7 };
    for gone in [EventCursor::default(), cursor(5), cursor(11), restored] {
        assert_eq!(three_after(&reader, gone).await, None, "{gone}");
    }
}
