//! The summaries that an operator looks over the fleet with.

use serde_json::json;

use crate::support::{TestApp, agent::MockAgent, assert_has, column, items, seconds, text};

#[tokio::test]
async fn activity_puts_each_call_in_its_span_and_on_its_link() {
    let (mut app, mock) = (
        TestApp::with_settings("[prices]\ntiny = { input = 1000, output = 2000 }").await,
        MockAgent::echo().await,
    );
    app.card_put(mock.card("echo", json!({}))).await;
    let heron = app.hire(json!({ "id": "heron", "delegates": ["echo"], "autonomous": true })).await;
    let order = json!({ "to": "echo", "text": "t" });
    app.operator().post("/v1/calls", order.clone()).await.expect(200);
    app.advance(seconds(2)).await;
    for _ in 0..2 {
        heron.post("/v1/calls", order.clone()).await.expect(200);
    }
    let activity = app.operator().get("/v1/activity?minutes=1").await.expect(200);
    let buckets = items(&activity["buckets"]);
    assert_has(
        &buckets[57],
        json!({ "start": crate::support::START, "calls": 1, "tokens": 1500, "usd": 2, "p95_ms": 0 }),
    );
    assert_has(&buckets[58], json!({ "calls": 0, "p50_ms": null }));
    assert_has(&buckets[59], json!({ "calls": 2, "failures": 0, "usd": 4 }));
    let link = |from, calls| json!({ "from": from, "to": "echo", "calls": calls, "failures": 0 });
    assert_eq!(activity["links"], json!([link(None, 1), link(Some("heron"), 2)]));

    app.clock.jump(seconds(58));
    for (query, links) in [("minutes=1", 1), ("minutes=2", 2), ("agent=heron", 0)] {
        let activity = app.operator().get(&format!("/v1/activity?{query}")).await.expect(200);
        assert_eq!(items(&activity["links"]).len(), links, "{query}");
    }
    assert_eq!(app.operator().get("/v1/activity?minutes=0").await.status, 400);
}

#[tokio::test]
async fn an_agents_presence_has_a_history_of_its_own() {
    let mut app = TestApp::with_timeout(seconds(2)).await;
    app.register("heron").await;
    app.advance(seconds(3)).await;
    app.register("stork").await;
    app.beat("heron", json!({})).await;
    app.card_put(json!({ "id": "heron", "owner": "Wetlands" })).await;
    let history = app.operator().get("/v1/agents/heron/presence").await.expect(200);
    assert_eq!(column(&history["items"], "state"), ["alive", "lapsed", "alive"]);
    assert_eq!(app.operator().get("/v1/agents").await.expect(200)["items"][0]["owner"], "Wetlands");
}

#[tokio::test]
async fn a_tool_lists_the_agents_whose_cards_give_it() {
    let app = TestApp::start().await;
    for (id, tool) in [("named", "sums.add"), ("wide", "sums.*"), ("other", "sums.drop")] {
        app.card_put(json!({ "id": id, "allowedTools": [tool] })).await;
    }
    app.register("cardless").await;
    let holders = app.operator().get("/v1/tools/sums.add/agents").await.expect(200);
    assert_eq!(holders["items"], json!(["named", "wide"]));
    let first = app.operator().get("/v1/tools/sums.add/agents?limit=1").await.expect(200);
    let next = format!("/v1/tools/sums.add/agents?limit=1&cursor={}", text(&first["next"]));
    assert_eq!(
        app.operator().get(&next).await.expect(200),
        json!({ "items": ["wide"], "next": null })
    );
}

#[tokio::test]
async fn the_board_lists_claimed_tasks_and_all_findings() {
    let app = TestApp::start().await;
    let (heron, mut id) = (app.user("heron", "agent").await, String::new());
    for title in ["first", "second"] {
        id = text(&heron.post("/v1/tasks", json!({ "title": title })).await.expect(201)["id"]);
        heron
            .post(&format!("/v1/tasks/{id}/findings"), json!({ "summary": title }))
            .await
            .expect(201);
    }
    heron.post(&format!("/v1/tasks/{id}/claim"), json!({ "aspect": "all" })).await.expect(200);
    for (claimed, title) in [(true, "second"), (false, "first")] {
        assert_eq!(
            column(
                &heron.get(&format!("/v1/tasks?claimed={claimed}")).await.expect(200)["items"],
                "title"
            ),
            [title]
        );
    }
    assert_eq!(
        column(&heron.get("/v1/board/findings").await.expect(200)["items"], "summary"),
        ["second", "first"]
    );
}

#[tokio::test]
async fn the_dashboards_pages_come_compressed() {
    let app = TestApp::start().await;
    let page = app.anonymous().header("accept-encoding", "gzip").get("/missions/12").await;
    assert_eq!((page.status, page.header("content-encoding")), (200, "gzip"));
    assert_eq!(app.anonymous().get("/mission/12").await.status, 404);
}

#[tokio::test]
async fn approvals_are_listed_in_either_order() {
    let app = TestApp::start().await;
    let (heron, mut ids) = (app.hire(json!({ "id": "heron" })).await, Vec::new());
    for _ in 0..3 {
        ids.push(
            heron
                .post("/v1/messages", json!({ "subtype": "note", "amount_usd": 1 }))
                .await
                .expect(202)["approval"]
                .take(),
        );
    }
    app.operator()
        .post(&format!("/v1/approvals/{}/decision", ids[1]), json!({ "approve": false }))
        .await
        .expect(200);
    for (query, places) in [
        ("", [0, 2]),
        ("newest_first=true", [2, 0]),
        ("newest_first=true&state=pending,refused&limit=2", [2, 1]),
    ] {
        let page = app.operator().get(&format!("/v1/approvals?{query}")).await.expect(200);
        assert_eq!(
            Vec::from_iter(items(&page["items"]).iter().map(|it| &it["id"])),
            places.map(|it| &ids[it])
        );
    }
}
