//! A database that refuses rows, and a gateway that is full.

use serde_json::json;

use crate::support::{TestApp, agent::MockAgent, seconds};

const ROWS: &str = "SELECT (SELECT COUNT(*) FROM agents) + (SELECT COUNT(*) FROM events)
    + (SELECT COUNT(*) FROM journal) + (SELECT COUNT(*) FROM messages) + (SELECT COUNT(*) FROM calls)";

#[tokio::test]
async fn d2_whichever_row_of_a_write_is_refused_none_is_kept_and_the_next_try_works() {
    let (app, mock) = (TestApp::start().await, MockAgent::manual().await);
    app.card_put(mock.card("owl", json!({}))).await;
    let authority = json!({ "maxAutonomousDollars": 1 });
    let otter =
        app.hire(json!({ "id": "otter", "delegates": ["owl"], "authority": authority })).await;
    otter.beat("otter", json!({})).await.expect(200);
    let letter = |amount| json!({ "to": "owl", "subtype": "note", "amount_usd": amount });
    for (client, path, body, tables) in [
        (&app.operator(), "/v1/agents", json!({ "id": "heron" }), &["agents", "events"][..]),
        (&otter, "/v1/messages", letter(1), &["journal", "messages", "deliveries", "postings"]),
        (&otter, "/v1/messages", letter(2), &["journal", "messages", "approvals", "events"]),
        (
            &otter,
            "/v1/calls",
            json!({ "to": "owl", "text": "?", "wait": false }),
            &["journal", "open_calls", "calls"],
        ),
    ] {
        let before = app.database.integers(ROWS);
        for table in tables {
            let mend = app.break_table(table);
            assert_eq!(
                client.post(path, body.clone()).await.outcome(),
                "503 database_unavailable",
                "{table}"
            );
            otter.beat("otter", json!({})).await.expect(200);
            assert_eq!(app.presence("otter").await, "alive");
            app.database.script(&mend);
            assert_eq!(app.database.integers(ROWS), before, "{table}");
        }
        assert!(client.post(path, body).await.status < 300);
    }
    assert_eq!(app.metric("fleetbook_messages_waiting").await, 1);
    assert_eq!(app.metric("fleetbook_approvals_pending").await, 1);
    assert_eq!(app.metric("fleetbook_calls_open").await, 1);
}

#[tokio::test]
async fn l10_a_full_gateway_sheds_calls_and_no_heartbeat() {
    let (mut app, mock) = (TestApp::with_timeout(seconds(3)).await, MockAgent::manual().await);
    app.card_put(mock.card("owl", json!({ "runtime": { "maxCalls": 20 } }))).await;
    app.register("otter").await;
    let (operator, mut statuses) = (app.operator(), Vec::new());
    for _ in 0..6 {
        let order = json!({ "to": "owl", "text": "Who?", "wait": false });
        let flood = futures_util::future::join_all(
            (0..20).map(|_| operator.post("/v1/calls", order.clone())),
        );
        statuses
            .extend(tokio::join!(flood, app.beat("otter", json!({}))).0.iter().map(|it| it.status));
        app.advance(seconds(1)).await;
    }
    assert_eq!(statuses, [[202; 20].to_vec(), [429; 100].to_vec()].concat());
    assert_eq!(app.history("otter"), ["registered"]);
}
