//! Finding agents: pages and filters.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{TestApp, column, manifest, seconds, text};

const NOBODY: [&str; 0] = [];

#[tokio::test]
async fn pages_skip_and_repeat_nobody_while_the_roster_changes() {
    let app = TestApp::start().await;
    for id in ["e", "d", "c", "b", "a"] {
        app.register(id).await;
    }
    let page = async |after: &Value| {
        let path = format!("/v1/agents?limit=2&cursor={}", after["next"].as_str().unwrap_or(""));
        app.operator().get(&path).await.expect(200)
    };
    let first = page(&json!({})).await;
    app.operator().delete("/v1/agents/d").await.expect(200);
    app.register("e").await;
    app.register("z").await;
    let second = page(&first).await;
    let third = page(&second).await;

    let ids = [&first, &second, &third].map(|page| column(&page["items"], "id"));
    assert_eq!(ids, [["e", "d"], ["c", "b"], ["a", "z"]]);
    assert_eq!(third["next"], Value::Null);
}

#[tokio::test]
async fn a_page_holds_a_hundred_by_default_and_never_more_than_a_thousand() {
    let app = TestApp::start().await;
    let ids: Vec<_> = (0..1001).map(|number| format!("starling-{number}")).collect();
    for flock in ids.chunks(50) {
        join_all(flock.iter().map(|id| app.register(id))).await;
    }
    assert_eq!(app.find("").await.len(), 100);
    let most = app.operator().get("/v1/agents?limit=5000").await.expect(200);
    assert_eq!(column(&most["items"], "id").len(), 1000);
    assert_eq!(app.find(&format!("cursor={}", text(&most["next"]))).await.len(), 1);
    let dialect = app.operator().get("/api/agents/register").await.data(200);
    assert_eq!(column(&dialect, "id").len(), 1001, "the dialect has no pages");
}

#[tokio::test]
async fn each_filter_narrows_the_list_and_they_combine() {
    let mut app = TestApp::with_timeout(seconds(5)).await;
    let operator = app.operator();
    let register = async |body| operator.post("/v1/agents", body).await.expect(201);
    register(json!({ "id": "gone", "capabilities": ["Swim"] })).await;
    app.advance(seconds(5)).await;
    app.card_put(json!({ "id": "heron", "role": "lead", "team": "Pond", "capabilities": ["fly"] }))
        .await;
    app.card_put(
        json!({ "id": "duck", "role": "intern", "team": "pond", "capabilities": ["fly"] }),
    )
    .await;
    register(json!({ "id": "duck", "capabilities": ["swim"], "metadata": { "role": "lead" } }))
        .await;
    register(json!({ "id": "otter", "capabilities": ["swim", "Éclair"], "metadata": { "role": "lead" } })).await;
    app.beat("otter", json!({ "activity": "busy" })).await;
    app.card_put(json!({ "id": "retired" })).await;
    operator.delete("/v1/agents/retired/card").await.expect(200);

    for (query, found) in [
        ("", "gone heron duck otter"),
        ("presence=&role=&capability=", "gone heron duck otter"),
        ("archived=true", "gone heron duck otter retired"),
        ("presence=alive", "duck otter"),
        ("presence=lapsed,unseen", "gone heron"),
        ("presence=lapsed&presence=alive", "gone duck otter"),
        ("activity=busy,idle", "otter"),
        ("capability=SWIM", "gone duck otter"),
        ("capability=swi", ""),
        ("capability=%C3%A9CLAIR", "otter"),
        ("capability=fly&capability=swim", "duck"),
        ("role=lead", "heron otter"),
        ("team=POND", "heron duck"),
        ("team=pond&presence=alive&capability=fly", "duck"),
    ] {
        assert_eq!(app.find(query).await.join(" "), found, "{query}");
    }
    let first = operator.get("/v1/agents?capability=swim&limit=2").await.expect(200);
    assert_eq!(
        app.find(&format!("capability=swim&cursor={}", text(&first["next"]))).await,
        ["otter"]
    );
}

#[tokio::test]
async fn a_capability_stops_finding_an_agent_that_gave_it_up() {
    let app = TestApp::start().await;
    let register = async |capabilities| {
        let body = json!({ "id": "duck", "capabilities": capabilities });
        app.operator().post("/v1/agents", body).await.expect(201)
    };
    app.card_put(json!({ "id": "duck", "capabilities": ["Fly"] })).await;
    register(json!(["fly", "swim"])).await;
    register(json!(["walk"])).await;
    assert_eq!(app.find("capability=swim").await, NOBODY);
    assert_eq!(app.find("capability=fly&capability=walk").await, ["duck"]);
    app.card_put(json!({ "id": "duck" })).await;
    assert_eq!(app.find("capability=fly").await, NOBODY);
}

#[tokio::test]
async fn a_runtime_need_is_met_only_by_the_sound_manifest_of_a_live_agent() {
    let mut app = TestApp::with_timeout(seconds(5)).await;
    let operator = app.operator();
    for (id, probe) in
        [("gone", "ready"), ("ready", "ready"), ("degraded", "degraded"), ("failed", "failed")]
    {
        let manifest = manifest::edited(|manifest| manifest["probe"]["state"] = probe.into());
        operator.post("/v1/agents", json!({ "id": id, "manifest": manifest })).await.expect(201);
        app.advance(seconds(if id == "gone" { 5 } else { 0 })).await;
    }
    let claim = json!({ "id": "boaster", "provider": "loom", "capabilities": ["tool.mcp"] });
    operator.post("/v1/agents", claim).await.expect(201);

    for (query, found) in [
        ("requires=tool.mcp", "ready degraded"),
        ("requires=tool.mcp,run.stop", ""),
        ("requires=made.up", ""),
        ("runtime_provider=LOOM", "ready degraded"),
        ("runtime_provider=loom-shell&runtime_model=Warp-Small", "ready degraded"),
        ("runtime_model=warp", ""),
    ] {
        assert_eq!(app.find(query).await.join(" "), found, "{query}");
    }
    let page = operator.get("/v1/agents?requires=run.fork").await.expect(200);
    let advisory = "run.fork is advisory, not enforced";
    assert_eq!(page["items"][0]["runtime_warnings"], json!([advisory]));
    assert_eq!(
        page["items"][1]["runtime_warnings"],
        json!(["the runtime's probe is degraded", advisory])
    );
}
