//! Notes, what lies between them, and the log of who read them.

use serde_json::{Value, json};

use super::{Hand, code, minutes};
use crate::support::{TestApp, assert_has, column};

#[tokio::test]
async fn a_note_is_written_changed_read_and_deleted() {
    let app = TestApp::with_guests().await;
    let [otter, newt] = Hand::guests(&app, ["otter", "newt"]);
    let first = json!({ "path": "works", "tags": ["wet"], "metadata": { "a": 1, "b": 2 } });
    let id = otter.note("Beaver dams", "Mud", first).await;
    let rewrite = json!({ "id": &id[..6], "content": "Héavy logs", "expected_version": 1 });
    assert_has(
        &newt.act("write", rewrite.clone()).await,
        json!({ "status": "updated", "version": 2 }),
    );
    assert_has(
        &newt.attempt("write", rewrite).await,
        json!({ "status": "version_conflict", "current_version": 2 }),
    );
    newt.act("note_update", json!({ "id": id, "title": "Weirs", "metadata": { "a": null } })).await;
    for nothing in [json!({ "id": id }), json!({ "id": id, "metadata": {} })] {
        assert_eq!(code(&newt.attempt("note_update", nothing).await), "invalid_input");
    }

    otter.ask("read", json!({ "id": id })).await;
    let read = otter.ask("read", json!({ "path": "works/beaver-dams", "max_length": 2 })).await;
    let about =
        json!({ "author": "otter", "contributors": ["newt"], "version": 3, "tags": ["wet"] });
    assert_has(
        &read,
        json!({ "title": "Weirs", "content": "Hé", "truncated": true, "retrieval_count": 2, "metadata": about }),
    );
    assert_eq!(read["metadata"]["extra"], json!({ "b": 2 }));

    otter.act("delete", json!({ "id": id })).await;
    assert_eq!(code(&otter.ask("read", json!({ "id": id })).await), "doc_not_found");
    assert_eq!(otter.ask("search", json!({ "query": "logs" })).await["results"], json!([]));
    otter.note("Weirs", "The title is free again", json!({})).await;
}

#[tokio::test]
async fn no_two_notes_share_a_title_a_path_or_a_source() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let id = otter.note("Dams", "", json!({ "source_url": "https://example.org/dams/" })).await;
    let other = otter.note("Weirs", "", json!({})).await;
    for (mut write, status) in [
        (json!({ "title": "DAMS!" }), "slug_collision"),
        (json!({ "title": "Dams", "id": other }), "slug_collision"),
        (json!({ "title": "New", "path": "dams.md" }), "path_collision"),
        (json!({ "title": "New", "source_url": "https://EXAMPLE.org/dams#top" }), "duplicate"),
    ] {
        write["content"] = "".into();
        assert_has(
            &otter.attempt("write", write).await,
            json!({ "status": status, "existing_id": id }),
        );
    }
}

#[tokio::test]
async fn notes_are_listed_and_searched_under_the_same_filters() {
    let app = TestApp::with_guests().await;
    let [otter, newt] = Hand::guests(&app, ["otter", "newt"]);
    let long = format!("{} river sluice", "filler ".repeat(2000));
    otter.note("River", "A river", json!({ "tags": ["wet"], "ttl_hours": 1 })).await;
    app.clock.jump(minutes(60));
    newt.note("Locks", &long, json!({ "path": "works", "metadata": { "n": 1 } })).await;
    let titles = async |tool, list: &str, filter: &Value| {
        column(&otter.ask(tool, filter.clone()).await[list], "title").join(" ")
    };
    for (mut filter, expected) in [
        (json!({}), "River Locks"),
        (json!({ "limit": 1 }), "River"),
        (json!({ "tags": ["wet"] }), "River"),
        (json!({ "author": "newt" }), "Locks"),
        (json!({ "path_prefix": "works/" }), "Locks"),
        (json!({ "entities": ["SLUICE"] }), "Locks"),
    ] {
        assert_eq!(titles("list", "items", &filter).await, expected, "{filter}");
        filter["query"] = "rivers".into();
        assert_eq!(titles("search", "results", &filter).await, expected, "{filter}");
    }
    for filter in [
        json!({ "offset": 1 }),
        json!({ "since": "2031-03-04T10:00" }),
        json!({ "title_contains": "lock" }),
        json!({ "content_query": "sluice river" }),
        json!({ "metadata_match": { "n": 1 } }),
    ] {
        assert_eq!(titles("list", "items", &filter).await, "Locks", "{filter}");
    }
    assert_eq!(
        otter.ask("search", json!({ "query": "river" })).await["results"][0]["is_stale"],
        true
    );
    assert_eq!(otter.ask("tags", json!({ "prefix": "W" })).await["tags"], json!({ "wet": 1 }));
    assert_has(&otter.ask("stats", json!({})).await, json!({ "documents": 2, "expired_docs": 1 }));
}

#[tokio::test]
async fn related_follows_links_sources_and_edges() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let far = otter.note("Far", "", json!({})).await;
    let near = otter.note("Near", "See [[far|there]], and [[1, 2]]", json!({})).await;
    let id =
        otter.note("Start", "[[Near]]", json!({ "derived_from_ids": [&far[..6], "lost"] })).await;
    let mut edges = Vec::new();
    for (kind, weight) in [("supports", 0.5), ("supports", 0.25), ("cites", 1.0), ("doubts", 1.0)] {
        let edge = json!({ "from_id": &near[..6], "to_id": id, "type": kind, "weight": weight, "namespace": "n" });
        edges.push(otter.ask("edge_upsert", edge).await["edge_id"].take());
    }
    assert_eq!(edges[0], edges[1]);
    let pages = otter.pages("edge_list", json!({ "to_id": &id[..6] }), ["results", "type"]).await;
    assert_eq!(pages, ["supports cites", "doubts"]);

    let related = otter.ask("related", json!({ "id": id, "depth": 2 })).await;
    assert_eq!(column(&related["links"]["outgoing"], "title"), ["Near", "Far"]);
    assert_eq!(column(&related["provenance"]["sources"], "title"), ["Far"]);
    assert_eq!(related["provenance"]["unresolved_sources"], json!(["lost"]));
    assert_has(&related["edges"]["incoming"][0], json!({ "from_id": near, "weight": 0.25 }));
    let back = otter.ask("related", json!({ "id": far, "include": ["links"] })).await;
    assert_has(&back, json!({ "included": ["links"], "related_ids": [near] }));
}

#[tokio::test]
async fn the_log_has_what_was_shown_newest_first_and_keeps_a_million() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let id = otter.note("Dams", "Mud", json!({})).await;
    otter.ask("read", json!({ "id": id })).await;
    otter.ask("search", json!({ "query": "mud", "agent_id": "newt" })).await;
    otter.ask("search", json!({ "query": "mud", "threshold": 1.5 })).await;
    let log = async |query: &str| column(&json!(otter.audit(query).await), "agent_id").join(" ");
    for (query, expected) in [
        ("agent_id=&doc_id=&after=", "newt unknown"),
        ("limit=1", "newt"),
        (&format!("agent_id=unknown&doc_id={id}"), "unknown"),
        ("doc_id=other", ""),
        ("after=2031-03-05", ""),
    ] {
        assert_eq!(log(query).await, expected, "{query}");
    }
    assert_eq!(otter.client.get("/audit?after=soon").await.status, 400);

    app.database.script("UPDATE note_accesses SET number = 1000000 WHERE number = 2");
    otter.ask("read", json!({ "id": id, "agent_id": "otter" })).await;
    assert_eq!(log("").await, "otter newt");
}
