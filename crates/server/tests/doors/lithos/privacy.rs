//! A note with the scope `agent_private`.

use serde_json::{Value, json};

use super::{Hand, code};
use crate::support::{TestApp, column, items, seconds};

fn private() -> Value {
    json!({ "access_scope": "agent_private", "tags": ["cache"] })
}

fn edge(from: &str, to: &str) -> Value {
    json!({ "from_id": from, "to_id": to, "type": "t", "weight": 1, "namespace": "n" })
}

async fn keyed(app: &TestApp, id: &str) -> Hand {
    Hand::new(&app.user(id, "agent").await, id)
}

/// All that a reader can learn of notes without naming the private one.
async fn overview(reader: &Hand, public: &str) -> Value {
    let mut all = vec![json!(reader.audit("limit=1").await)];
    all.push(reader.client.get("/v1/search?q=clams&kind=note").await.expect(200));
    for (tool, arguments) in [
        ("search", json!({ "query": "clams" })),
        ("list", json!({})),
        ("tags", json!({})),
        ("stats", json!({})),
        ("edge_list", json!({})),
        ("related", json!({ "id": public, "depth": 3 })),
        ("read", json!({ "path": "stash.md" })),
    ] {
        all.push(reader.ask(tool, arguments).await);
    }
    all.into()
}

#[tokio::test]
async fn b4_to_others_the_board_looks_as_if_a_private_note_were_not_there() {
    let app = TestApp::with_guests().await;
    let (otter, newt) = (keyed(&app, "otter").await, keyed(&app, "newt").await);
    let [guest] = Hand::guests(&app, ["guest"]);
    let public = guest.note("Dams", "See [[Stash]]", json!({})).await;
    guest.ask("read", json!({ "id": public })).await;
    let before = overview(&newt, &public).await;

    let mut more = private();
    more["derived_from_ids"] = json!([public]);
    let secret = otter.note("Stash", "Clams, by the [[Dams]]", more).await;
    otter.ask("edge_upsert", edge(&secret, &public)).await;
    for _ in 0..10 {
        assert_eq!(otter.ask("read", json!({ "id": secret })).await["title"], "Stash");
    }
    for other in [&newt, &guest] {
        assert_eq!(overview(other, &public).await, before);
        for id in [&secret[..], &secret[..6]] {
            let answers = [
                other.ask("read", json!({ "id": id })).await,
                other.ask("related", json!({ "id": id })).await,
                other.attempt("delete", json!({ "id": id })).await,
                other.attempt("write", json!({ "id": id, "access_scope": "shared" })).await,
            ];
            let missing = ["doc_not_found", "doc_not_found", "doc_not_found", "note_not_found"];
            assert_eq!(answers.each_ref().map(code), missing);
        }
        assert_eq!(code(&other.ask("edge_upsert", edge(&secret, &public)).await), "note_not_found");
    }
    otter.act("delete", json!({ "id": secret })).await;
    assert_eq!(newt.ask("edge_list", json!({})).await["results"], json!([]));
}

#[tokio::test]
async fn b4_its_events_reach_only_its_author_operators_and_viewers() {
    let app = TestApp::start().await;
    let (otter, newt) = (keyed(&app, "otter").await, keyed(&app, "newt").await);
    let viewer = Hand::new(&app.user("lens", "viewer").await, "");
    let mut start = newt.events("").await;
    otter.task("Start", json!({})).await;
    start.next().await;
    let (since, cursor) = (format!("since={}", start.last_id), app.cursor().await);

    let gone = otter.note("Stash", "Clams", private()).await;
    otter.ask("edge_upsert", edge("elsewhere", &gone)).await;
    otter.act("delete", json!({ "id": gone })).await;
    let withdrawn = otter.note("Slip", "Clams", json!({})).await;
    otter.act("write", json!({ "id": withdrawn, "access_scope": "agent_private" })).await;
    otter.task("End", json!({})).await;

    assert_eq!(newt.events(&since).await.next().await["title"], "End");
    assert_eq!(newt.client.watch_after(&cursor).await.next().await["board"]["title"], "End");
    for insider in [&otter, &viewer] {
        let mut events = insider.events(&since).await;
        for name in
            ["note.created", "edge.upserted", "note.deleted", "note.created", "note.updated"]
        {
            assert_eq!(events.next().await["event"], name);
        }
        assert_eq!(column(&insider.ask("list", json!({})).await["items"], "title"), ["Slip"]);
    }
}

#[tokio::test]
async fn b4_its_title_is_free_to_others_and_clashes_when_it_is_shared() {
    let app = TestApp::start().await;
    let (otter, newt) = (keyed(&app, "otter").await, keyed(&app, "newt").await);
    let ids = [otter.note("Stash", "", private()).await, newt.note("Stash", "", private()).await];
    for (author, id) in [&otter, &newt].into_iter().zip(&ids) {
        assert_eq!(author.ask("read", json!({ "path": "stash.md" })).await["id"], *id);
    }
    for ((author, id), expected) in
        [&otter, &newt].into_iter().zip(&ids).zip(["ok", "slug_collision"])
    {
        let shared = author.attempt("write", json!({ "id": id, "access_scope": "shared" })).await;
        assert_eq!(code(&shared), expected);
    }
}

#[tokio::test]
async fn b4_a_shared_key_sees_those_of_the_agents_that_it_may_speak_for() {
    let app = TestApp::with_guests().await;
    let [otter, newt] = Hand::guests(&app, ["otter", "newt"]);
    otter.note("Stash", "", private()).await;
    let own = json!({ "title": "Plans", "content": "", "access_scope": "agent_private" });
    app.operator().post("/v1/notes", own).await.expect(201);
    let count = async || items(&newt.ask("list", json!({})).await["items"]).len();
    assert_eq!(count().await, 1);
    app.user("otter", "agent").await;
    assert_eq!(count().await, 0);
}

async fn titles(reader: &Hand) -> Vec<String> {
    column(&reader.ask("list", json!({})).await["items"], "title")
}

#[tokio::test]
async fn b4_a_later_agent_with_its_authors_id_learns_nothing_of_it_though_the_clock_is_set_back() {
    let app = TestApp::start().await;
    let (first, cursor) = (keyed(&app, "otter").await, app.cursor().await);
    let kept = first.note("Stash", "Clams", private()).await;
    let gone = first.note("Slip", "Clams", private()).await;
    first.act("delete", json!({ "id": gone })).await;
    app.operator().delete("/v1/agents/otter").await.expect(200);
    app.clock.step_wall(-1);

    let later = keyed(&app, "otter").await;
    assert_eq!(code(&later.ask("read", json!({ "id": kept })).await), "doc_not_found");
    assert_eq!(titles(&Hand::new(&app.operator(), "")).await, ["Stash"]);
    Hand::new(&app.operator(), "otter").act("delete", json!({ "id": kept })).await;
    later.note("Own", "", private()).await;
    let mut events = later.client.watch_after(&cursor).await;
    loop {
        let event = events.next().await;
        if event["board"]["note_id"].is_string() {
            break assert_eq!(event["board"]["title"], "Own");
        }
    }
}

#[tokio::test]
async fn b4_it_follows_its_own_author_through_an_archive_a_merge_and_a_restart() {
    let mut app = TestApp::with_guests().await;
    let (operator, [otter]) = (app.operator(), Hand::guests(&app, ["otter"]));
    otter.note("Earlier", "", private()).await;
    operator.delete("/v1/agents/otter").await.expect(200);
    otter.note("Later", "", private()).await;
    let plans = json!({ "title": "Plans", "content": "", "access_scope": "agent_private" });
    let plans = operator.post("/v1/notes", plans).await.expect(201);
    Hand::new(&app.anonymous(), plans["author"].as_str().unwrap()).task("Pry", json!({})).await;
    operator.post("/v1/agents/otter/archive", json!({})).await.expect(200);
    assert_eq!(titles(&otter).await, ["Later"]);

    app.advance(seconds(1)).await;
    let newt = app.key_create("newt", "agent").await;
    operator.post("/v1/agents/otter/merge", json!({ "into": "newt" })).await.expect(200);
    app.restart().await;
    assert_eq!(titles(&Hand::new(&app.holder(&newt), "newt")).await, ["Later"]);
}

#[tokio::test]
async fn b4_an_imported_one_is_its_authors_and_no_later_import_hands_it_on() {
    let app = TestApp::start().await;
    let import = async |updated_at: &str| {
        let note = json!({
            "id": "5ca1ab1e", "title": "Stash", "path": "stash.md", "content": "", "author": "otter",
            "contributors": [], "tags": [], "derived_from_ids": [], "version": 1, "metadata": {},
            "created_at": "2020-01-01T00:00:00Z", "updated_at": updated_at,
            "traits": { "access_scope": "agent_private" },
        });
        let report = app.operator().post("/v1/imports/board", json!({ "notes": [note] })).await;
        assert_eq!(report.expect(200)["notes"], 1);
    };
    import("2020-01-01T00:00:00Z").await;
    assert_eq!(titles(&keyed(&app, "otter").await).await, ["Stash"]);
    app.operator().delete("/v1/agents/otter").await.expect(200);
    let later = keyed(&app, "otter").await;
    import("2020-01-02T00:00:00Z").await;
    assert_eq!(titles(&later).await, [""; 0]);
}
