//! Reserving, settling, warning and the hard stop.

use axum::{Json, http::StatusCode};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{Desk, ask, ask_on, assert_denied, call, subtypes, with};
use crate::support::{agent::completion, assert_has, text};

fn limited(budget: Value) -> Value {
    json!({ "runtime": { "estimateUsd": 2 }, "budget": budget })
}

#[tokio::test]
async fn of_twenty_simultaneous_calls_that_reserve_30_of_100_exactly_three_run() {
    let mut desk = Desk::of_owl(limited(json!({ "usdPerDay": 100 }))).await;
    let order = with(ask_on("owl", json!({ "reserve_usd": 30 })), json!({ "wait": false }));
    let replies = join_all((0..20).map(|_| call(&desk.shop, order.clone()))).await;
    let (running, denied): (Vec<_>, Vec<_>) = replies.into_iter().partition(|it| it.status == 202);
    assert_eq!(running.len(), 3);
    denied
        .into_iter()
        .for_each(|it| assert_denied(it, "cannot cover $30 with $0 spent and $90 reserved"));
    assert_eq!(desk.balances("owl").await, [[0.0, 90.0]]);

    for _ in &running {
        desk.mock.next().await.answer("hello");
    }
    for reply in running {
        desk.ended(&text(&reply.body["id"])).await;
    }
    assert_eq!((desk.balances("owl").await, desk.calls_seen()), (vec![[6.0, 0.0]], 3));
}

#[tokio::test]
async fn each_kind_of_budget_stops_calls_and_still_does_after_a_restart() {
    let mut desk = Desk::with("[teams.birds.budget]\nusd_per_month = 3", "").await;
    desk.app.card_put(json!({ "id": "boss", "budget": { "subtree": { "usdPerWeek": 3 } } })).await;
    desk.put("own", limited(json!({ "usdPerDay": 3 }))).await;
    desk.put("wordy", limited(json!({ "tokensPerDay": 3000 }))).await;
    for id in ["owl", "wren"] {
        desk.put(id, with(limited(json!({})), json!({ "team": "birds" }))).await;
    }
    for id in ["left", "right"] {
        desk.put(id, with(limited(json!({})), json!({ "org": { "reportsTo": "boss" } }))).await;
    }
    for id in ["own", "wordy", "owl", "left"] {
        desk.answered(desk.shop(), ask(id)).await;
    }
    for _ in 0..2 {
        for (id, cause) in [
            ("own", "the agent `own`, $3 a day"),
            ("wordy", "3000 tokens a day, cannot cover 2000 tokens with 1500 tokens spent"),
            ("wren", "the team `birds`, $3 a month"),
            ("right", "the subtree `boss`, $3 a week"),
        ] {
            assert_denied(call(&desk.operator, ask(id)).await, cause);
        }
        desk.app.restart().await;
    }

    desk.app.clock.step_wall(24);
    desk.answered(desk.shop(), ask("own")).await;
    assert_denied(call(&desk.shop, ask("right")).await, "a week");
    desk.app.clock.step_wall(5 * 24);
    desk.answered(desk.shop(), ask("right")).await;
    assert_denied(call(&desk.shop, ask("wren")).await, "a month");
    desk.app.clock.step_wall(22 * 24);
    desk.answered(desk.shop(), ask("wren")).await;
}

#[tokio::test]
async fn an_estimate_of_nothing_does_not_get_round_a_budget_that_is_spent() {
    let runtime = json!({ "estimateUsd": 0, "estimateTokens": 0 });
    let mut desk = Desk::start().await;
    for (id, budget) in [("owl", json!({ "usdPerDay": 1 })), ("wren", json!({ "tokensPerDay": 9 }))]
    {
        desk.put(id, json!({ "runtime": runtime, "budget": budget })).await;
        desk.answered(desk.shop(), ask(id)).await;
        assert_denied(call(&desk.shop, ask(id)).await, "cannot cover");
    }
}

#[tokio::test]
async fn a_caller_pays_for_what_it_delegates_and_for_its_sub_agents() {
    let mut desk = Desk::start().await;
    let card =
        json!({ "id": "boss", "maySpawn": true, "delegates": ["*"], "budget": { "usdPerDay": 5 } });
    let boss = desk.app.hire(card).await;
    desk.put("owl", with(limited(json!({})), json!({ "delegates": ["wren"] }))).await;
    desk.put("wren", limited(json!({}))).await;

    let (id, owl) = desk.begin(boss.clone(), ask("owl")).await;
    desk.answered(desk.under(&owl), ask("wren")).await;
    assert_eq!(desk.balances("boss").await, [[2.0, 2.0]]);
    assert_denied(call(&desk.under(&owl), ask("wren")).await, "the agent `boss`");
    owl.answer("hello");
    desk.ended(&id).await;
    let spawned = boss.post("/v1/spawns", json!({})).await.expect(201);
    assert_denied(call(&desk.app.holder(&spawned), ask("wren")).await, "the agent `boss`");
}

#[tokio::test]
async fn a_warning_comes_once_to_the_agent_its_manager_and_the_human() {
    let mut desk = Desk::start().await;
    let boss = desk.app.hire(json!({ "id": "boss" })).await;
    let card = limited(json!({ "usdPerDay": 10, "warnAtPercent": 40 }));
    let owl = desk.hire("owl", with(card, json!({ "org": { "reportsTo": "boss" } }))).await;
    for warnings in [0, 1, 1] {
        desk.answered(desk.shop(), ask("owl")).await;
        assert_eq!(desk.list("/v1/budgets").await[0]["is_near"], warnings == 1);
        for reader in [&owl, &boss, &desk.operator] {
            assert_eq!(subtypes(reader).await, vec!["budget.warning"; warnings]);
        }
    }
}

#[tokio::test]
async fn amounts_in_messages_and_reported_spending_count() {
    let desk = Desk::start().await;
    let card = json!({ "id": "buyer", "authority": { "maxAutonomousDollars": 50 }, "budget": { "usdPerDay": 10 } });
    let buyer = desk.app.hire(card).await;
    let buy = async |dollars: u32| {
        buyer.post("/v1/messages", json!({ "subtype": "order", "amount_usd": dollars })).await
    };
    buy(6).await.expect(202);
    assert_denied(buy(5).await, "cannot cover $5 with $6 spent");

    let tokens = json!({ "model": "tiny", "input_tokens": 3000 });
    assert_eq!(buyer.post("/v1/spend", tokens).await.expect(201)["cost_usd"], 3);
    buy(1).await.expect(202);
    buyer.post("/v1/spend", json!({ "amount_usd": 20 })).await.expect(201);
    assert_eq!(desk.balances("buyer").await, [[30.0, 0.0]]);
    buyer.post("/v1/messages", json!({ "subtype": "note" })).await.expect(202);
    assert_has(&desk.list("/v1/usage").await[0], json!({ "cost_usd": 23, "amount_usd": 7 }));
    assert_eq!(buyer.post("/v1/spend", json!({})).await.outcome(), "400 invalid_request");
}

#[tokio::test]
async fn an_unknown_cost_is_never_zero_and_is_charged_at_the_estimate() {
    let card = json!({ "runtime": { "estimateUsd": 7 }, "budget": { "usdPerDay": 100 } });
    let mut desk = Desk::of_owl(card).await;
    desk.app.register("quiet").await;
    let unpriced = Json(with(completion("hello"), json!({ "model": "other" })));
    let made = desk.served(desk.shop(), ask("owl"), |it| it.respond(unpriced)).await.expect(200);
    assert_has(&made, json!({ "cost_usd": null, "charged": { "usd": 7, "tokens": 1500 } }));

    // An agent that refuses has done nothing, and one that fails may have done anything.
    for status in [StatusCode::TOO_MANY_REQUESTS, StatusCode::INTERNAL_SERVER_ERROR] {
        desk.served(desk.shop(), ask("owl"), |it| it.respond(status)).await;
    }
    assert_eq!(desk.balances("owl").await, [[14.0, 0.0]]);
    let rows = desk.list("/v1/usage").await;
    let owl = json!({ "name": "owl", "calls": 3, "failed": 2, "cost_usd": null, "unpriced": 2 });
    assert_has(&rows[0], owl);
    assert_has(&rows[1], json!({ "name": "quiet", "is_metered": false, "cost_usd": null }));
}

#[tokio::test]
async fn usage_is_summed_by_agent_team_and_day() {
    let mut desk = Desk::of_owl(json!({ "team": "birds" })).await;
    desk.put("wren", json!({ "team": "birds" })).await;
    for (id, hours) in [("owl", 0), ("wren", 24), ("owl", 0)] {
        desk.app.clock.step_wall(hours);
        desk.answered(desk.shop(), ask(id)).await;
        desk.app.restart().await;
    }
    for (query, expected) in [
        ("by=agent", json!([["owl", 4], ["wren", 2]])),
        ("by=team", json!([["birds", 6]])),
        ("by=day", json!([["2031-03-04", 2], ["2031-03-05", 4]])),
        ("by=team&through=2031-03-04", json!([["birds", 2]])),
    ] {
        let rows = desk.list(&format!("/v1/usage?{query}")).await;
        let sums: Value = rows.iter().map(|row| json!([row["name"], row["cost_usd"]])).collect();
        assert_eq!(sums, expected, "{query}");
    }
}

#[tokio::test]
async fn what_was_spent_on_each_day_survives_restarts_before_and_after_midnight() {
    let mut app = crate::support::TestApp::start().await;
    app.card_put(json!({ "id": "owl", "budget": { "usdPerMonth": 100 } })).await;
    for (hours, usd) in [(0, 1), (0, 2), (24, 4), (0, 8), (24, 16)] {
        app.clock.step_wall(hours);
        let report = json!({ "agent": "owl", "amount_usd": usd });
        app.operator().post("/v1/spend", report).await.expect(201);
        app.restart().await;
    }
    let days = app.operator().get("/v1/usage?by=day").await.expect(200);
    let costs = days["items"].as_array().unwrap().iter().map(|day| day["cost_usd"].as_u64());
    assert_eq!(costs.collect::<Vec<_>>(), [Some(3), Some(12), Some(16)]);
    assert_eq!(app.operator().get("/v1/budgets").await.expect(200)["items"][0]["spent"], 31.0);
}
