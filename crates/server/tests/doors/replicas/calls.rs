//! Grants, money, limits and stops hold at every replica.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{at_each, three};
use crate::support::{
    Client,
    agent::MockAgent,
    assert_has, millis, text,
    tool_server::{MockTools, tool},
};

fn order(more: Value) -> Value {
    json!({ "to": "owl", "text": "Who?", "wait": false, "terms": more })
}

async fn add(client: &Client) -> String {
    client.post("/v1/tool-calls", json!({ "tool": "sums.add", "arguments": {} })).await.outcome()
}

#[tokio::test]
async fn s8_a_grant_works_at_every_replica_until_another_one_stops_its_call() {
    let (mut app, mut mock) = (three().start().await, MockAgent::manual().await);
    app.card_put(mock.card("owl", json!({ "budget": { "usdPerDay": 9 } }))).await;
    let [first, second, third] = at_each(&app, &app.operator());
    let call = second.post("/v1/calls", order(json!({ "reserve_usd": 2 }))).await.expect(202);
    let incoming = mock.next().await;
    let grants = at_each(&app, &app.anonymous().key(incoming.seen.grant()));
    let statuses =
        async || join_all(grants.iter().map(async |it| it.get("/v1/agents").await.status)).await;
    assert_eq!(statuses().await, [200; 3]);

    third.post("/v1/switches", json!({ "scope": "agent", "target": "owl" })).await.expect(200);
    assert_eq!(statuses().await, [401; 3]);
    assert_eq!(first.post("/v1/calls", order(json!({}))).await.status, 403);
    app.advance(millis(50)).await;
    incoming.hung_up().await;
    // The replica that ended it cannot know how far it got, so it is charged its estimate.
    let path = format!("/v1/executions/{}", text(&call["id"]));
    assert_eq!(first.get(&path).await.expect(200)["state"], "cancelled");
    assert_has(
        &second.get("/v1/budgets").await.expect(200)["items"][0],
        json!({ "spent": 2.0, "held": 0.0 }),
    );
}

#[tokio::test]
async fn an_answer_under_way_is_shown_by_another_replica_and_kept_if_that_cancels_it() {
    let (mut app, mut mock) = (three().start().await, MockAgent::manual().await);
    app.card_put(mock.card("owl", json!({}))).await;
    let [first, second, _] = at_each(&app, &app.operator());
    let streamed = json!({ "to": "owl", "text": "Who?", "stream": true });
    let (mut stream, (id, outflow)) =
        tokio::join!(first.stream_post("/v1/calls", streamed), async {
            let incoming = mock.next().await;
            let (id, outflow) = (
                incoming.seen.header("x-fleetbook-call-id").unwrap().to_owned(),
                incoming.stream(),
            );
            outflow.say("It is");
            (id, outflow)
        });
    stream.next().await;
    app.advance(millis(1000)).await;
    let path = format!("/v1/executions/{id}");
    assert_has(
        &second.get(&path).await.expect(200),
        json!({ "state": "running", "text": "It is" }),
    );
    let cancelled = second.post(&format!("{path}/cancel"), json!({})).await.expect(200);
    assert_has(&cancelled, json!({ "state": "cancelled", "text": "It is" }));
    app.advance(millis(50)).await;
    outflow.hung_up().await;
}

#[tokio::test]
async fn calls_at_once_at_every_replica_cannot_overrun_a_budget() {
    let (app, mock) = (three().start().await, MockAgent::manual().await);
    app.card_put(mock.card("owl", json!({ "budget": { "usdPerDay": 10 } }))).await;
    let operator = app.operator();
    let replies =
        join_all((0..18).map(|_| operator.post("/v1/calls", order(json!({ "reserve_usd": 2 })))))
            .await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 202).count(), 5);
}

#[tokio::test]
async fn an_answer_from_one_replica_is_settled_at_the_next() {
    let (app, mock) = (three().start().await, MockAgent::echo().await);
    app.card_put(mock.card("owl", json!({ "budget": { "usdPerDay": 99 } }))).await;
    let operator = app.operator();
    for spent in 1..=5 {
        let order = json!({ "to": "owl", "text": "Who?", "terms": { "reserve_usd": 1 } });
        operator.post("/v1/calls", order).await.expect(200);
        let budgets = operator.get("/v1/budgets").await.expect(200);
        assert_has(&budgets["items"][0], json!({ "spent": f64::from(spent), "held": 0.0 }));
    }
}

#[tokio::test]
async fn a_rate_limit_and_an_approval_of_a_tool_call_are_for_all_replicas_together() {
    let (app, mock) = (three().start().await, MockTools::start([tool("add")]).await);
    mock.register(&app, "sums", json!({})).await;
    let hasty = app
        .hire(json!({ "id": "hasty", "allowedTools": ["sums.add"], "toolCallsPerMinute": 4 }))
        .await;
    join_all((0..12).map(|_| add(&hasty))).await;
    assert_eq!(mock.calls().len(), 4);

    let authority = json!({ "requiresApprovalFor": ["sums.add"] });
    let junior = app
        .hire(json!({ "id": "junior", "allowedTools": ["sums.add"], "authority": authority }))
        .await;
    add(&junior).await;
    let pending = app.operator().get("/v1/approvals").await.expect(200);
    let decision = format!("/v1/approvals/{}/decision", pending["items"][0]["id"]);
    app.operator().post(&decision, json!({ "approve": true })).await.expect(200);
    join_all((0..6).map(|_| add(&junior))).await;
    assert_eq!(mock.calls().len(), 5);
}
