//! Search by words.

use serde_json::json;

use crate::support::{Setup, TestApp, assert_has, column};

async fn search(app: &TestApp, query: &str) -> String {
    let page = app.operator().get(&format!("/v1/search?{query}")).await.expect(200);
    column(&page["items"], "id").join(" ")
}

async fn pond() -> TestApp {
    let translator = json!({
        "name": "Babel Fish", "url": "http://0.0.0.0/", "capabilities": {},
        "skills": [{ "id": "translate", "name": "Translation", "description": "Turns French into Welsh", "tags": ["language"] }],
    });
    let files = vec![
        ("heron.json", json!({ "id": "heron", "description": "Reviews database changes", "team": "pond", "tier": "A" }).to_string()),
        ("otter.json", json!({ "id": "otter", "description": "Reviews changes, and then much else besides", "domains": ["git"] }).to_string()),
        ("fish/agent-card.json", translator.to_string()),
        ("library/newt.md", "---\nname: newt\ndescription: Tunes databases\n---".to_owned()),
        ("skills/indexes/SKILL.md", "---\ndescription: Chooses database indexes\ndomain: data\n---".to_owned()),
    ];
    Setup { files, ..Setup::default() }.start().await
}

#[tokio::test]
async fn names_descriptions_capabilities_and_skills_are_searched_under_filters() {
    let app = pond().await;
    for (query, expected) in [
        ("q=babel", "babel-fish"),
        ("q=welsh", "babel-fish"),
        ("q=languages", "babel-fish"),
        ("q=who+can+review+my+database%3F", "heron newt otter"),
        ("q=review+database&limit=1", "heron"),
        ("q=review&team=pond", "heron"),
        ("q=review&tier=a", "heron"),
        ("q=review&domain=git", "otter"),
        ("q=review&presence=alive", ""),
        ("q=database&kind=library", "newt"),
        ("q=database&kind=skill&domain=data", "indexes"),
        ("q=%22%29%28*", ""),
    ] {
        assert_eq!(search(&app, query).await, expected, "{query}");
    }
    let page = app.operator().get("/v1/search?q=tunes").await.expect(200);
    assert_has(&page, json!({ "next": null, "ranking": "words" }));
    assert_has(
        &page["items"][0],
        json!({ "name": "newt", "score": 1.0, "kind": "library", "description": "Tunes databases" }),
    );
}

#[tokio::test]
async fn a_search_sees_every_acknowledged_change_and_puts_the_living_first() {
    let app = pond().await;
    assert_eq!(search(&app, "q=review").await, "heron otter");
    app.beat("otter", json!({})).await;
    assert_eq!(search(&app, "q=review").await, "otter heron");

    for (capability, expected) in [("juggling", "toad"), ("singing", "")] {
        app.operator()
            .post("/v1/agents", json!({ "id": "toad", "capabilities": [capability] }))
            .await
            .expect(201);
        assert_eq!(search(&app, "q=juggle").await, expected);
    }
    // The next agent takes the removed one's place in the order of appearance.
    app.operator().delete("/v1/agents/toad").await.expect(200);
    app.register("frog").await;
    assert_eq!(search(&app, "q=toad+frog+singing").await, "frog");

    app.operator().put("/v1/library/newt/activation", json!({})).await.expect(200);
    let page = app.operator().get("/v1/search?q=tunes").await.expect(200);
    assert_eq!(column(&page["items"], "kind"), ["agent"]);
}

#[tokio::test]
async fn a_bad_search_names_its_cause() {
    let app = TestApp::start().await;
    for (query, cause) in [
        (String::new(), "`q` must not be empty"),
        (format!("q={}", "a".repeat(2001)), "at most 2000 characters"),
        ("q=a&kind=fish".to_owned(), "agent, library, skill"),
        ("q=a&taem=pond".to_owned(), "taem"),
    ] {
        let reply = app.operator().get(&format!("/v1/search?{query}")).await;
        assert!(reply.status == 400 && reply.text.contains(cause), "{}", reply.text);
    }
}
