//! What one server acknowledges, the next one knows.

use futures_util::future::join_all;
use serde_json::json;

use crate::support::{Setup, TestApp, text};

async fn pair() -> (TestApp, TestApp) {
    let east = Setup { is_shared: true, ..Setup::default() }.start().await;
    let west = east.twin().await;
    (east, west)
}

#[tokio::test]
async fn each_reads_at_once_what_the_other_acknowledged() {
    let (east, west) = pair().await;
    let card = east.card_put(json!({ "id": "heron", "capabilities": ["fly"] })).await;
    assert_eq!(west.agent("heron").await, card);
    west.beat("heron", json!({ "activity": "busy" })).await;
    assert_eq!(east.find("capability=fly&activity=busy&presence=alive").await, ["heron"]);

    let first = east.register("otter").await;
    assert_eq!(west.agent("otter").await["uuid"], first["uuid"]);
    east.operator().delete("/v1/agents/otter").await.expect(200);
    east.register("mink").await;
    let second = east.register("otter").await;
    assert_eq!(west.agent("otter").await["uuid"], second["uuid"]);
    assert_eq!(west.find("").await, ["heron", "mink", "otter"]);
}

#[tokio::test]
async fn a_key_made_on_one_works_on_the_other_until_the_first_revokes_it() {
    let (east, west) = pair().await;
    let issued = east.key_create("app", "caller").await;
    let mut stream = west.holder(&issued).watch().await;
    east.register("otter").await;
    assert_eq!(stream.next().await["agent"]["id"], "otter");

    east.key_revoke(&issued).await;
    assert_eq!(west.holder(&issued).get("/v1/agents").await.outcome(), "401 key_invalid");
    assert_eq!(stream.rest().await.len(), 0);
}

#[tokio::test]
async fn what_is_exclusive_stays_so_and_the_log_keeps_one_order() {
    let (east, west) = pair().await;
    east.card_put(json!({ "id": "heron" })).await;
    let (start, operators) = (east.cursor().await, [east.operator(), west.operator()]);
    let on_both = async |path| {
        join_all(operators.iter().cycle().take(10).map(|one| one.post(path, json!({})))).await
    };

    let collected = on_both("/v1/agents/heron/key").await;
    assert_eq!(collected.iter().filter(|reply| reply.status == 201).count(), 1);
    assert!(on_both("/v1/spawns").await.iter().all(|reply| reply.status == 201));
    assert_eq!(east.find("role=specialist").await.len(), 10);
    assert_eq!(east.find("").await, west.find("").await);

    // A watcher may move between the servers at any event.
    let (mut cursor, logged) = (start, east.events());
    for (expected, operator) in logged[2..].iter().zip(operators.iter().cycle()) {
        assert_eq!(&operator.watch_after(&cursor).await.next().await, expected);
        cursor = text(&expected["cursor"]);
    }
}
