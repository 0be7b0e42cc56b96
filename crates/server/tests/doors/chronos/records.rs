use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{AGENTS, chat, create, invoke, parsed, path};
use crate::support::{TestApp, agent::MockAgent, assert_has, column, items, seconds, text};

const TODAY: &str = "startDate=2031-03-04&endDate=2031-03-04";

/// `Alpha` answers twice, at a known price, and then `Beta` fails once.
async fn three_calls() -> (TestApp, Value) {
    let app = TestApp::with_settings("[prices]\ntiny = { input = 2, output = 10 }").await;
    let (echo, mut manual) = (MockAgent::echo().await, MockAgent::manual().await);
    let alpha = create(&app, &echo, "Alpha", json!({})).await;
    create(&app, &manual, "Beta", json!({})).await;
    let chatter = app.operator().header("x-chat-id", "c");
    chatter.post(&format!("{AGENTS}/alpha/invoke"), chat("first")).await.expect(200);
    invoke(&app, "alpha").await.expect(200);
    let fail = async { manual.next().await.respond(StatusCode::INTERNAL_SERVER_ERROR) };
    tokio::join!(invoke(&app, "beta"), fail).0.expect(502);
    (app, alpha)
}

#[tokio::test]
async fn executions_are_filtered_and_outlive_their_agent() {
    let (app, alpha) = three_calls().await;
    let (operator, by_agent) = (app.operator(), format!("agentflowId={}", text(&alpha["id"])));
    let list =
        async |query: &str| operator.get(&format!("/api/v1/executions?{query}")).await.expect(200);
    assert_eq!(column(&list("").await["data"], "state"), ["ERROR", "FINISHED", "FINISHED"]);
    let first = list("page=2&limit=2").await["data"][0].take();
    assert_has(&first, json!({ "sessionId": "c", "agent": { "slug": "alpha" } }));
    for (query, total) in [
        (&*by_agent, 2),
        ("agentflowId=nobody", 0),
        ("agentflowName=bet", 1),
        ("state=ERROR", 1),
        ("sessionId=c", 1),
        ("startDate=2031-03-05", 0),
        ("endDate=2031-03-04T09:00:00Z", 3),
        ("endDate=2031-03-04T08:59:59Z", 0),
        (&format!("id={}", text(&first["id"])), 1),
    ] {
        assert_eq!(list(query).await["total"], total, "{query}");
    }
    let record = format!("/api/v1/executions/{}", text(&first["id"]));
    for method in ["PUT", "DELETE"] {
        assert_eq!(operator.send(method, &record, "").await.outcome(), "403 record_fixed");
    }
    operator.delete(&path(&alpha)).await.expect(200);
    assert_eq!(list(&by_agent).await["total"], 2);
    let data = parsed(&operator.get(&record).await.expect(200)["executionData"]);
    assert_eq!(data["request"], chat("first"));
    assert_eq!(data["response"]["choices"][0]["message"]["content"], "echo: first");

    let stranger = app.user("shop", "caller").await;
    stranger.get(&record).await.expect(404);
    assert_eq!(stranger.get("/api/v1/executions").await.body["total"], 0);
}

#[tokio::test]
async fn the_dashboard_sums_calls_and_says_when_a_cost_is_unknown() {
    let (app, alpha) = three_calls().await;
    let get =
        async |route: &str| app.operator().get(&format!("/api/v1/dashboard/{route}&{TODAY}")).await;
    let sums = json!({ "totalExecutions": 3, "successRate": 66.7, "totalCost": 0.014, "totalTokens": 3000, "hasPricing": false });
    assert_has(&get("summary?").await.body, sums);
    let own = get(&format!("summary?agentflowId={}", text(&alpha["id"]))).await;
    assert_has(&own.body, json!({ "totalExecutions": 2, "hasPricing": true }));
    let agents = get("agents?sortBy=totalCost&sortOrder=asc").await.body;
    assert_eq!(column(&agents["agents"], "agentflowName"), ["Beta", "Alpha"]);
    for (granularity, date) in [("daily", "2031-03-04"), ("hourly", "2031-03-04T09:00")] {
        let point = json!({ "date": date, "executions": 3, "errors": 1, "cost": 0.014, "inputTokens": 2000, "p95DurationMs": 0 });
        assert_has(
            &get(&format!("timeseries?granularity={granularity}")).await.body["series"][0],
            point,
        );
    }
    let rows = get("export?").await.body;
    let priced: Vec<_> = items(&rows).iter().map(|row| &row["hasPricing"]).collect();
    assert_eq!(priced, [false, true, true]);
    let csv = get("export?format=csv").await.text;
    assert!(csv.lines().nth(2).unwrap().contains(",FINISHED,0,1000,500,1500,0.007,true,"), "{csv}");
    app.operator().get("/api/v1/dashboard/summary").await.expect(400);
}

#[tokio::test]
async fn the_total_of_executions_follows_new_ones_and_those_dropped_around_an_open_one() {
    let mut app = TestApp::with_settings("[calls]\nkeep = 100").await;
    let (echo, mut manual) = (MockAgent::echo().await, MockAgent::manual().await);
    create(&app, &echo, "Alpha", json!({})).await;
    create(&app, &manual, "Beta", json!({})).await;
    let (operator, caller) = (app.operator(), app.operator());
    let open =
        tokio::spawn(
            async move { caller.post(&format!("{AGENTS}/beta/invoke"), chat("hi")).await },
        );
    let incoming = manual.next().await;
    // With a filter, every record is read.
    let total = async || {
        let mut totals = Vec::new();
        for page in ["page=1&limit=3", "page=34&limit=3", "page=2&limit=500"] {
            let path = format!("/api/v1/executions?{page}");
            let counted = operator.get(&path).await.expect(200);
            assert_eq!(
                counted,
                operator.get(&format!("{path}&startDate=2000-01-01")).await.expect(200)
            );
            totals.push(counted["total"].clone());
        }
        totals.swap_remove(0)
    };
    assert_eq!(total().await, 1);
    for _ in 0..103 {
        invoke(&app, "alpha").await.expect(200);
    }
    assert_eq!(total().await, 104);
    app.advance(seconds(30)).await;
    assert_eq!(total().await, 101);
    incoming.answer("late");
    open.await.unwrap().expect(200);
    assert_eq!(total().await, 101);
    app.advance(seconds(30)).await;
    assert_eq!(total().await, 100);
}
