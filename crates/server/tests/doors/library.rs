//! The library's agents, and skills.

use std::fs;

use serde_json::json;

use crate::support::{START, Setup, assert_has, column};

fn agent(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\nBe brief.")
}

fn shelves() -> Setup {
    let files = vec![
        ("heron.json", json!({ "id": "heron", "skills": ["tools:triage"] }).to_string()),
        ("library/newt.md", agent("newt", "Counts eggs")),
        ("library/toad.md", agent("toad", "Guards the pond")),
        ("skills/triage/SKILL.md", "---\ndescription: Sorts alerts\nmetadata: {domain: security, cluster: 'cyber:soc', tags: [logs]}\n---\nOldest first.".to_owned()),
        ("skills/haiku/SKILL.md", "---\nname: haiku\nsummary: Writes verse\ndescription: A longer text\ntags: verse, logs\n---\nCount syllables.".to_owned()),
    ];
    Setup { files, ..Setup::default() }
}

#[tokio::test]
async fn a_library_agent_is_on_the_roster_only_while_it_is_active() {
    let mut app = shelves().start().await;
    assert_eq!(app.find("").await, ["heron"]);
    let first = app.operator().get("/v1/library?limit=1").await.expect(200);
    assert_has(
        &first["items"][0],
        json!({ "id": "newt", "description": "Counts eggs", "active": false }),
    );
    assert_eq!(first["next"], "newt");
    let second = app.operator().get("/v1/library?cursor=newt").await.expect(200);
    assert_eq!(
        (column(&second["items"], "id"), &second["next"]),
        (vec!["toad".to_owned()], &json!(null))
    );
    assert_eq!(
        app.operator().get("/v1/library/newt").await.expect(200)["card"]["instructions"],
        "Be brief."
    );

    for _ in 0..2 {
        app.operator().put("/v1/library/newt/activation", json!({})).await.expect(200);
    }
    fs::write(app.file("library/newt.md"), agent("newt", "Counts fish")).unwrap();
    app.apply().await;
    app.restart().await;
    assert_eq!(app.agent("newt").await["description"], "Counts fish");
    assert_eq!(app.operator().get("/v1/library/newt").await.expect(200)["active"], true);

    let gone = app.operator().delete("/v1/library/newt/activation").await.expect(200);
    assert_eq!(gone["active"], false);
    assert_has(&app.agent("newt").await, json!({ "card": null, "archived_at": START }));
    app.apply().await;
    assert_eq!(app.find("").await, ["heron"]);
    assert_eq!(app.history("newt"), ["created", "card_changed", "card_changed"]);
    assert_eq!(
        app.operator().delete("/v1/library/toad/activation").await.expect(200)["active"],
        false
    );
}

#[tokio::test]
async fn a_file_that_moves_into_the_library_leaves_the_roster_and_keeps_its_id_from_the_api() {
    let app = shelves().start().await;
    fs::rename(app.file("heron.json"), app.file("library/heron.json")).unwrap();
    fs::remove_file(app.file("library/toad.md")).unwrap();
    assert_has(&app.apply().await, json!({ "cards": 0, "library": 2 }));
    let reply = app.operator().put("/v1/agents/heron/card", json!({ "id": "heron" })).await;
    assert_eq!(reply.outcome(), "409 card_owned_by_file");
    assert_eq!(app.operator().get("/v1/library/toad").await.outcome(), "404 not_in_library");
}

#[tokio::test]
async fn another_server_follows_the_library() {
    let app = Setup { is_shared: true, ..shelves() }.start().await;
    let twin = app.twin().await;
    fs::remove_file(app.file("library/toad.md")).unwrap();
    app.apply().await;
    assert_eq!(
        column(&twin.operator().get("/v1/library").await.expect(200)["items"], "id"),
        ["newt"]
    );
}

#[tokio::test]
async fn anyone_gets_a_skills_summary_and_only_a_card_that_lists_it_the_body() {
    let app = shelves().start().await;
    let heron = app.user("heron", "agent").await;
    for (query, ids) in [
        ("", "haiku triage"),
        ("tag=LOGS&tag=verse", "haiku"),
        ("domain=security", "triage"),
        ("cluster=cyber:", "triage"),
    ] {
        let page = heron.get(&format!("/v1/skills?{query}")).await.expect(200);
        assert_eq!(column(&page["items"], "id").join(" "), ids);
        assert!(!page.to_string().contains("Oldest first"));
    }
    assert_has(
        &heron.get("/v1/skills/triage").await.expect(200),
        json!({ "summary": "Sorts alerts", "cluster": "cyber:soc", "tags": ["logs"], "body": "Oldest first." }),
    );
    assert_eq!(heron.get("/v1/skills/haiku").await.outcome(), "403 skill_not_declared");
    assert_eq!(app.operator().get("/v1/skills/haiku").await.expect(200)["summary"], "Writes verse");
    assert_eq!(app.operator().get("/v1/skills/sonnet").await.outcome(), "404 skill_not_found");
}
