//! The event stream: its order, its cursors, and who hears what.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use crate::support::{
    Client, EventStream, START, TestApp, assert_has, items, millis, seconds, text, wait_until,
};

fn number(cursor: &str) -> u64 {
    cursor.split_once('-').unwrap().1.parse().unwrap()
}

/// Reads up to the event numbered `last`, and asserts that none is missing or repeated.
async fn read_through(stream: &mut EventStream, last: u64) -> Vec<Value> {
    let mut events = Vec::new();
    for expected in number(&stream.last_id) + 1..=last {
        let event = stream.next().await;
        assert_eq!((number(&stream.last_id), &event["cursor"]), (expected, &json!(stream.last_id)));
        events.push(event);
    }
    events
}

/// A heartbeat that changes nothing makes no event, so last-seen times are left out.
fn remember(roster: &mut BTreeMap<String, Value>, agent: &Value) {
    let mut agent = agent.clone();
    agent["last_seen_at"].take();
    roster.insert(text(&agent["id"]), agent);
}

async fn listing(client: &Client) -> (BTreeMap<String, Value>, String) {
    let page = client.get("/v1/agents?archived=true&limit=1000").await.expect(200);
    let mut roster = BTreeMap::new();
    items(&page["items"]).iter().for_each(|agent| remember(&mut roster, agent));
    (roster, text(&page["events_cursor"]))
}

/// One write of any kind, which may well be refused.
fn any_write(random: &mut StdRng) -> (&'static str, String, Value) {
    let id = format!("wren-{}", random.random_range(0..8));
    let (at, mark) = (format!("/v1/agents/{id}"), random.random_range(0..4).to_string());
    match random.random_range(0..10) {
        0 | 1 => ("POST", "/v1/agents".to_owned(), json!({ "id": id, "capabilities": [mark] })),
        2 | 3 => ("POST", format!("{at}/heartbeat"), json!({ "task_id": mark })),
        4 => ("DELETE", at, json!({})),
        5 => ("PUT", format!("{at}/card"), json!({ "id": id, "team": mark, "maySpawn": true })),
        6 => ("DELETE", format!("{at}/card"), json!({})),
        7 => ("POST", format!("{at}/instances"), json!({})),
        8 => ("POST", format!("{at}/key"), json!({})),
        _ => ("POST", "/v1/spawns".to_owned(), json!({ "spawner": id })),
    }
}

#[tokio::test]
async fn w1_a_listing_and_the_events_after_it_equal_the_last_listing_through_any_disconnects() {
    let mut app = TestApp::with_timeout(seconds(3)).await;
    let (operator, mut random) = (app.operator(), StdRng::seed_from_u64(2));
    app.register("wren-0").await;
    let (mut roster, first) = listing(&operator).await;
    let mut stream = operator.watch_after(&first).await;

    for round in 1..=60 {
        let writes: Vec<_> = (0..5).map(|_| any_write(&mut random)).collect();
        let sent =
            writes.iter().map(|(method, path, body)| operator.send(method, path, body.to_string()));
        assert!(join_all(sent).await.iter().all(|reply| reply.status < 500));
        app.advance(millis(random.random_range(0..600))).await;
        if round % 25 == 0 {
            app.restart().await;
            stream = operator.watch_after(&stream.last_id).await;
        }

        let (seen, head) = (number(&stream.last_id), number(&app.cursor().await));
        let last = if round == 60 { head } else { random.random_range(seen..=head) };
        for event in read_through(&mut stream, last).await {
            if event["type"] == "agent.removed" {
                roster.remove(&text(&event["agent"]["id"])).unwrap();
            } else if let Some(agent) = event.get("agent") {
                remember(&mut roster, agent);
            }
        }
        if random.random_bool(0.5) {
            // As a browser does, it comes back to its first URL with a header that wins.
            stream = operator.header("last-event-id", &stream.last_id).watch_after(&first).await;
        }
    }
    assert!(number(&stream.last_id) > 200);
    assert_eq!(roster, listing(&operator).await.0);
    app.restart().await;
    let ids = |roster: BTreeMap<String, Value>| roster.into_keys().collect::<Vec<_>>();
    assert_eq!(ids(roster), ids(listing(&operator).await.0));
}

#[tokio::test]
async fn w2_a_cursor_from_before_the_kept_events_is_told_to_list_again() {
    let mut app = TestApp::with_settings("[events]\nkeep = 3").await;
    let mut cursors = Vec::new();
    for id in ["a", "b", "c", "d", "e"] {
        app.register(id).await;
        cursors.push(app.cursor().await);
    }
    app.advance(seconds(30)).await;
    assert_eq!(app.events().len(), 3);
    // The latest events are in memory too, until the server stops.
    app.restart().await;

    let refused = app.operator().get(&format!("/v1/events?after={}", cursors[0])).await;
    assert_eq!(refused.outcome(), "410 cursor_gone");
    assert!(text(&refused.body["detail"]).contains("List again"));
    assert_eq!(refused.header("cache-control"), "no-store");
    assert_eq!(app.operator().watch_after(&cursors[2]).await.next().await["agent"]["id"], "d");
}

#[tokio::test]
async fn w2_a_cursor_from_before_a_restore_is_told_to_list_again() {
    let mut app = TestApp::start().await;
    app.register("kept").await;
    let in_backup = app.cursor().await;
    app.database.script(
        "CREATE TABLE saved_agents AS SELECT * FROM agents; CREATE TABLE saved_events AS SELECT * FROM events",
    );
    for id in ["lost-1", "lost-2", "lost-3"] {
        app.register(id).await;
    }
    let lost = app.cursor().await;
    app.stop().await;
    app.database.script(
        "DELETE FROM agents; INSERT INTO agents SELECT * FROM saved_agents;
         DELETE FROM events; INSERT INTO events SELECT * FROM saved_events",
    );
    app.resume().await;

    let (operator, path) = (app.operator(), format!("/v1/events?after={lost}"));
    assert_eq!(operator.get(&path).await.outcome(), "410 cursor_gone");
    app.register("new-1").await;
    app.register("new-2").await;
    assert_eq!(number(&app.cursor().await), number(&lost), "the number is in use again");
    assert_eq!(operator.get(&path).await.outcome(), "410 cursor_gone");
    assert_eq!(operator.watch_after(&in_backup).await.next().await["type"], "agent.unconfirmed");
}

/// Makes 20 MB of events, which is more than the server keeps in memory and a socket holds.
async fn flood(app: &TestApp) -> u64 {
    let capabilities: Vec<_> = (0..1000).map(|number| format!("{number:0>200}")).collect();
    app.card_put(json!({ "id": "whale", "capabilities": capabilities })).await;
    for number in 0..100 {
        app.beat("whale", json!({ "task_id": number.to_string() })).await;
    }
    number(&app.cursor().await)
}

#[tokio::test]
async fn w3_one_stopped_watcher_among_a_hundred_delays_nobody_and_catches_up() {
    let app = TestApp::start().await;
    let operator = app.operator();
    let mut stopped = operator.watch().await;
    let flooded = flood(&app).await;

    let mut peers = join_all((0..99).map(|_| operator.watch())).await;
    assert_eq!(app.metric("fleetbook_event_watchers").await, 100);
    let writing = async {
        for number in 0..20 {
            app.register(&format!("minnow-{number}")).await;
        }
    };
    let reading = join_all(peers.iter_mut().map(|peer| read_through(peer, flooded + 20)));
    let ((), heard) = tokio::join!(writing, reading);
    assert!(heard.iter().all(|events| events[19]["agent"]["id"] == "minnow-19"));

    assert_eq!(read_through(&mut stopped, flooded + 20).await.len(), 121);
    drop((peers, stopped));
    wait_until("the streams are let go", async || {
        app.metric("fleetbook_event_watchers").await == 0
    })
    .await;
}

/// Were the server queueing events for the watcher, it would have them all to send.
#[tokio::test]
async fn w3_nothing_is_queued_for_a_stopped_watcher_so_past_retention_it_lists_again() {
    let mut app = TestApp::with_settings("[events]\nkeep = 1").await;
    let stopped = app.operator().watch().await;
    flood(&app).await;
    app.advance(seconds(30)).await;

    let mut heard = stopped.rest().await;
    assert_has(&heard.pop().unwrap(), json!({ "event": "list_again", "code": "cursor_gone" }));
    let numbers: Vec<_> = heard.iter().map(|event| number(&text(&event["cursor"]))).collect();
    assert!(numbers.len() < 101 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1));
}

#[tokio::test]
async fn an_event_names_its_actor_and_only_those_who_may_read_keys_hear_of_them() {
    let app = TestApp::start().await;
    let mut viewer = app.user("auditor", "viewer").await.watch().await;
    let mut caller = app.user("app", "caller").await.watch().await;
    let pool = app.user("pool", "shared").await;
    pool.post("/v1/agents", json!({ "id": "otter", "session_key": "hush" })).await.expect(201);

    for name in ["app", "pool"] {
        let expected = json!({ "type": "key.issued", "actor": "local", "key": { "name": name } });
        assert_has(&viewer.next().await, expected);
    }
    for event in [viewer.next().await, caller.next().await] {
        assert_has(
            &event,
            json!({ "type": "agent.registered", "actor": "pool", "at": START, "agent": { "id": "otter" } }),
        );
        assert!(!event.to_string().contains("hush"));
    }
}

#[tokio::test]
async fn s8_revoking_a_key_closes_its_streams_and_those_of_the_keys_below_it() {
    let app = TestApp::start().await;
    let issued = app.key_create("deploy", "operator").await;
    let run = app.holder(&app.holder(&issued).instance_start("otter").await.expect(201));
    let browser = app.anonymous().sign_in(&text(&issued["secret"])).await;
    let streams = [app.holder(&issued).watch().await, run.watch().await, browser.watch().await];
    let mut socket = run.socket("/ws").await.unwrap();

    app.key_revoke(&issued).await;
    app.register("too-late").await;
    for stream in streams {
        assert_eq!(stream.rest().await, [Value::Null; 0]);
    }
    assert_eq!(socket.next().await, Err(4001));
}

#[tokio::test]
async fn a_stream_ends_when_its_key_expires() {
    let mut app = TestApp::start().await;
    let request = json!({ "name": "brief", "role": "caller", "ttl_seconds": 5 });
    let issued = app.operator().post("/v1/keys", request).await.expect(201);
    let stream = app.holder(&issued).watch().await;
    app.advance(seconds(5)).await;
    assert_eq!(stream.rest().await, [Value::Null; 0]);
}

#[tokio::test]
async fn a_shutdown_ends_the_open_streams_cleanly() {
    let mut app = TestApp::start().await;
    let stream = app.operator().watch().await;
    let mut socket = app.operator().socket("/ws").await.unwrap();
    app.stop().await;
    assert_eq!(stream.rest().await, [Value::Null; 0]);
    assert_eq!(socket.next().await, Err(1001));
}
