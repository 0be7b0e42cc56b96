//! Drafts, versions, and the agent that a flow is.

use serde_json::{Value, json};

use super::{Studio, answer, ask, reply};
use crate::support::{assert_has, column, items, seconds, text};

fn saying(text: &str) -> Value {
    json!({ "name": "Wise Owl", "description": text, "steps": { "a": reply(text) } })
}

#[tokio::test]
async fn callers_get_the_published_version_and_a_rollback_leaves_the_draft() {
    let mut studio = Studio::echo().await;
    let (operator, shop) = (studio.operator.clone(), studio.shop.clone());
    let first = operator.post("/v1/flows", json!({ "flow": saying("one") })).await.expect(201);
    assert_has(
        &first,
        json!({ "slug": "wise-owl", "is_published": false, "canvas": format!("/canvas/{}", text(&first["id"])) }),
    );
    let draft = json!({ "to": "wise-owl", "text": "hi", "draft": true });
    assert_eq!(ask(&shop, "wise-owl", "hi").await.outcome(), "409 not_published");
    assert_eq!(shop.post("/v1/calls", draft.clone()).await.outcome(), "403 role_forbids");

    let publish = async || {
        operator.post("/v1/flows/wise-owl/publish", json!({})).await.expect(200)["version"].take()
    };
    assert_eq!([publish().await, publish().await], [1, 1]);
    let save = json!({ "flow": saying("two"), "base": first["digest"] });
    assert_eq!(
        operator.put("/v1/flows/wise-owl", save.clone()).await.expect(200)["has_changes"],
        true
    );
    assert_eq!(operator.put("/v1/flows/wise-owl", save).await.outcome(), "409 flow_changed");
    assert_eq!(answer(&shop, "wise-owl", "hi").await, "one");
    assert_eq!(studio.app.agent("wise-owl").await["description"], "one");
    assert_has(
        &operator.post("/v1/calls", draft).await.expect(200),
        json!({ "text": "two", "run": { "is_draft": true } }),
    );

    assert_eq!(publish().await, 2);
    assert_eq!(answer(&shop, &text(&first["id"]), "hi").await, "two");
    let rollback = async |version| {
        operator.post("/v1/flows/wise-owl/rollback", json!({ "version": version })).await
    };
    assert_eq!(rollback(3).await.outcome(), "404 version_not_found");
    assert_has(&rollback(1).await.expect(200), json!({ "version": 1, "flow": saying("two") }));
    studio.app.restart().await;
    assert_eq!(answer(&shop, "wise-owl", "hi").await, "one");
    assert_eq!(publish().await, 3);
    let page = operator.get("/v1/flows/wise-owl/versions?limit=1&cursor=3").await.expect(200);
    assert_eq!((&page["items"][0]["number"], &page["next"]), (&json!(2), &json!("2")));
    assert_eq!(
        operator.get("/v1/flows/wise-owl/versions/1").await.expect(200)["flow"],
        saying("one")
    );
}

#[tokio::test]
async fn a_bad_flow_is_refused_at_its_step_and_an_unfinished_one_is_not_published_or_run() {
    let studio = Studio::echo().await;
    studio.flow(json!({ "a": reply("good") })).await;
    let save = async |steps: Value, publish: bool| {
        studio
            .operator
            .put("/v1/flows/owl", json!({ "flow": { "steps": steps }, "publish": publish }))
            .await
    };
    let refused =
        save(json!({ "a": { "type": "reply", "text": "{{ b }}", "next": "c" } }), false).await;
    assert_eq!(refused.status, 400);
    assert!(
        refused.text.contains("`steps.a.next` leads to `c`")
            && refused.text.contains("`steps.a.text` uses `b`"),
        "{}",
        refused.text
    );

    let unfinished = json!({ "a": { "type": "http" } });
    assert_eq!(save(unfinished.clone(), true).await.status, 400);
    assert_eq!(studio.operator.get("/v1/flows/owl").await.expect(200)["has_changes"], false);
    assert_has(
        &save(unfinished, false).await.expect(200)["problems"][0],
        json!({ "step": "a", "field": "url", "blocks": "publish" }),
    );
    let run = studio
        .operator
        .post("/v1/calls", json!({ "to": "owl", "text": "hi", "draft": true }))
        .await;
    assert!(
        run.status == 400 && run.text.contains("`steps.a.url` has yet to be filled in"),
        "{}",
        run.text
    );
    assert_eq!(answer(&studio.shop, "owl", "hi").await, "good");
}

#[tokio::test]
async fn a_flow_is_an_agent_that_is_always_alive_and_whose_card_only_it_writes() {
    let mut studio = Studio::echo().await;
    studio.app.setup.timeout = Some(seconds(1));
    studio
        .publish("owl", json!({ "a": reply("hoot") }), json!({ "capabilities": ["wisdom"] }))
        .await;
    assert_eq!(studio.flow(json!({ "a": reply("second") })).await["slug"], "owl-1");
    studio.app.restart().await;
    studio.app.advance(seconds(3)).await;
    assert_has(
        &studio.app.agent("owl").await,
        json!({ "presence": { "state": "alive", "reason": "built_in" }, "key_waiting": false }),
    );
    assert_eq!(answer(&studio.shop, "capability:wisdom", "hi").await, "hoot");
    assert_eq!(
        column(&studio.shop.get("/v1/models").await.expect(200)["data"], "id"),
        ["owl", "owl-1"]
    );
    assert_eq!(
        studio.operator.put("/v1/agents/owl/card", json!({ "id": "owl" })).await.outcome(),
        "409 card_owned_by_flow"
    );
    assert!(!studio.shop.get("/v1/agents/owl").await.text.contains("hoot"));

    assert_eq!(studio.operator.delete("/v1/flows/owl").await.status, 204);
    assert_eq!(ask(&studio.shop, "owl", "hi").await.outcome(), "404 agent_not_found");
    assert_eq!(studio.app.database.texts("SELECT agent FROM flow_versions").len(), 1);
}

#[tokio::test]
async fn a_flow_comes_back_from_its_own_file_as_it_was() {
    let studio = Studio::echo().await;
    let tricky = ["{{ question }}", "yes", "1.0", "a: b\n  #c\n", " lead", "null", "日本語"];
    let steps: Value =
        tricky.iter().enumerate().map(|(place, text)| (format!("s{place}"), reply(text))).collect();
    let saved = studio.flow(steps).await;
    let file = studio.operator.get("/v1/flows/owl/file").await.text;
    let imported =
        studio.operator.post("/v1/flow-import", json!({ "text": file })).await.expect(200);
    assert_eq!(imported["flow"], saved["flow"]);
    assert!(items(&imported["problems"]).iter().all(|it| it["blocks"].is_null()));
}
