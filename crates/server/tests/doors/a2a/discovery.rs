//! The cards that we serve, and the ARD catalogue.

use serde_json::{Value, json};

use super::adding::Publisher;
use crate::support::{Setup, TestApp, agent::MockAgent, assert_has, column, text};

const CARD: &str = "/a2a/otter/.well-known/agent-card.json";

fn has_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty() || items.iter().any(has_empty),
        Value::Object(members) => members.is_empty() || members.values().any(has_empty),
        _ => value.is_null() || value == "",
    }
}

#[tokio::test]
async fn a_card_describes_the_agent_and_points_only_at_us() {
    let app = Setup { public_url: Some("https://fleet.example"), ..Setup::default() }.start().await;
    let publisher = Publisher::start(|url| {
        json!({
            "name": "Otter", "description": format!("Fishes. See {url}/docs."), "url": format!("{url}/rpc"),
            "documentationUrl": format!("{url}/docs"), "provider": { "organization": "o", "url": url },
            "securitySchemes": { "theirs": { "type": "apiKey" } }, "signatures": [{ "signature": "theirs" }],
            "capabilities": { "pushNotifications": true, "extensions": [{ "uri": "urn:one" }, { "uri": url }] },
            "skills": [{ "id": "fish", "description": "", "tags": [], "examples": ["a", "b"], "security": [{ "theirs": [] }] }],
        })
    });
    let publisher = publisher.await;
    app.operator().post("/v1/imports/a2a", json!({ "url": publisher.url })).await.expect(201);

    let reply = app.operator().get(CARD).await;
    let (card, door) = (reply.expect(200), "https://fleet.example/a2a/otter");
    assert!(
        !has_empty(&card) && !reply.text.contains("127.0.0.1") && !reply.text.contains("theirs"),
        "{card}"
    );
    assert_eq!(column(&card["supportedInterfaces"], "url"), [door; 3]);
    let skill = json!({ "id": "fish", "name": "fish", "description": "fish", "tags": ["fish"], "examples": ["a", "b"] });
    let extensions = json!([{ "uri": "urn:one", "required": false }]);
    assert_has(
        &card,
        json!({ "url": door, "description": format!("Fishes. See {door}."), "skills": [skill],
        "capabilities": { "streaming": true, "pushNotifications": false, "extensions": extensions } }),
    );
    let entry = app.operator().get("/.well-known/ard.json").await.expect(200)["entries"][0].take();
    assert_has(
        &entry,
        json!({ "identifier": "urn:air:fleet.example:agent:otter",
        "url": format!("https://fleet.example{CARD}"), "representativeQueries": ["a", "b"] }),
    );
}

#[tokio::test]
async fn a_card_is_cached_until_it_changes_and_exists_only_for_an_agent_that_can_be_called() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    app.card_put(agent.card("otter", json!({}))).await;
    let first = app.operator().get(CARD).await;
    assert!(!has_empty(&first.expect(200)), "{}", first.text);
    assert_eq!(first.header("cache-control"), "private, max-age=60");
    let knowing = app.operator().header("if-none-match", first.header("etag"));
    assert_eq!(knowing.get("/a2a/otter/.well-known/agent.json").await.status, 304);

    app.card_put(agent.card("otter", json!({ "capabilities": ["fish", "swim"] }))).await;
    assert_eq!(column(&knowing.get(CARD).await.expect(200)["skills"], "id"), ["fish", "swim"]);
    app.card_put(json!({ "id": "otter" })).await;
    assert_eq!(knowing.get(CARD).await.status, 404);
}

#[tokio::test]
async fn the_catalogue_and_its_search_hold_the_agents_that_take_calls() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    for (id, about, tag) in [
        ("otter", "catches fish", "river"),
        ("gull", "steals fish", "sea"),
        ("off", "fish", "sea"),
        ("mole", "digs", "soil"),
    ] {
        app.card_put(agent.card(id, json!({ "description": about, "tags": [tag] }))).await;
    }
    app.card_put(json!({ "id": "mute", "description": "fish" })).await;
    app.operator().put("/v1/agents/off/standing", json!({ "enabled": false })).await.expect(200);
    let caller = app.user("shop", "caller").await;
    let entries = caller.get("/.well-known/ai-catalog.json").await.expect(200)["entries"].take();
    assert_eq!(column(&entries, "displayName"), ["otter", "gull", "mole", "Fleetbook"]);
    assert!(text(&entries[3]["url"]).ends_with("/ard"));

    let search = async |body| caller.post("/ard/search", body).await;
    let query = json!({ "text": "catches fish" });
    let first = search(json!({ "query": query, "pageSize": 1 })).await.expect(200);
    assert_eq!(column(&first["results"], "displayName"), ["otter"]);
    assert!((1..=100).contains(&first["results"][0]["score"].as_u64().unwrap()));
    let second =
        search(json!({ "query": query, "pageToken": first["pageToken"] })).await.expect(200);
    assert_eq!(
        (column(&second["results"], "displayName"), second.get("pageToken")),
        (vec!["gull".to_owned()], None)
    );
    let filter = json!({ "tags": ["sea", "soil"], "publisher": "fleetbook.localhost" });
    let found = search(json!({ "query": { "text": "fish", "filter": filter } })).await.expect(200);
    assert_eq!(column(&found["results"], "displayName"), ["gull"]);
    for body in [
        json!({}),
        json!({ "query": { "text": " " } }),
        json!({ "query": { "text": "fish", "filter": { "tags": {} } } }),
        json!({ "query": query, "pageToken": "x" }),
    ] {
        assert_eq!(search(body).await.expect(400)["errorCode"], "INVALID_ARGUMENT");
    }
}
