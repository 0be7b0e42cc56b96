//! Calls that wait for approval.

use serde_json::{Value, json};

use super::{Desk, ask, ask_on, call, cancel, chat, decide, detach, subtypes, with};
use crate::support::{Client, SWEEP, assert_has, column, seconds, text, wait_until};

/// `lead` is above `clerk`, who may call `owl` but commit no money.
async fn office(policy: &str, owl: Value) -> (Desk, Client, Client) {
    let desk = Desk::with("", policy).await;
    desk.put("owl", owl).await;
    let lead = json!({ "id": "lead", "authority": { "maxAutonomousDollars": 100 } });
    let clerk = json!({ "id": "clerk", "delegates": ["owl"], "org": { "reportsTo": "lead" } });
    let (lead, clerk) = (desk.app.hire(lead).await, desk.app.hire(clerk).await);
    lead.beat("lead", json!({})).await.expect(200);
    (desk, lead, clerk)
}

fn costly() -> Value {
    ask_on("owl", json!({ "amount_usd": 50 }))
}

async fn pending(reader: &Client) -> Value {
    let list = async || reader.get("/v1/approvals").await.expect(200)["items"][0].clone();
    wait_until("an approval", async || !list().await.is_null()).await;
    list().await
}

#[tokio::test]
async fn a_caller_that_waits_gets_its_answer_or_the_refusal() {
    let (mut desk, lead, clerk) = office("", json!({ "budget": { "usdPerDay": 200 } })).await;
    let (reply, ()) = tokio::join!(call(&clerk, costly()), async {
        let approval = pending(&lead).await;
        assert_eq!((desk.calls_seen(), desk.balances("owl").await), (0, vec![[0.0, 0.0]]));
        decide(&lead, &approval["id"], true).await.expect(200);
        desk.mock.next().await.answer("hello");
    });
    let steps = column(&reply.expect(200)["steps"], "name");
    assert_eq!(steps, ["judged", "approved", "sent", "finished"]);

    let (reply, _) = tokio::join!(call(&clerk, costly()), async {
        decide(&lead, &pending(&lead).await["id"], false).await.expect(200)
    });
    assert_eq!(reply.outcome(), "403 not_approved");
    assert_eq!((desk.calls_seen(), desk.balances("owl").await), (1, vec![[52.0, 0.0]]));
}

#[tokio::test]
async fn a_handle_outlasts_a_restart_and_its_call_is_sent_once() {
    let (mut desk, lead, clerk) = office("", json!({})).await;
    let handle = detach(&clerk, costly()).await;
    assert_eq!(handle["state"], "waiting");
    desk.app.restart().await;
    assert_eq!(subtypes(&lead).await, ["approval.requested"]);

    decide(&lead, &handle["approval"], true).await.expect(200);
    let incoming = desk.mock.next().await;
    assert_eq!(incoming.seen.body["messages"][0]["content"], "hi");
    incoming.answer("hello");
    assert_has(
        &desk.ended(&text(&handle["id"])).await,
        json!({ "state": "finished", "text": "hello" }),
    );
    assert_eq!(decide(&lead, &handle["approval"], true).await.outcome(), "409 already_decided");
    assert_eq!(desk.calls_seen(), 1);
}

#[tokio::test]
async fn a_wait_ends_when_it_expires_is_cancelled_or_no_longer_fits_the_budget() {
    let budget = json!({ "budget": { "usdPerDay": 60 } });
    let (mut desk, lead, clerk) = office("[limits]\napproval_timeout = \"2s\"", budget).await;
    let mut handles = Vec::new();
    for _ in 0..3 {
        handles.push(detach(&clerk, costly()).await);
    }
    cancel(&clerk, &text(&handles[0]["id"])).await.expect(200);
    assert_eq!(decide(&lead, &handles[0]["approval"], true).await.outcome(), "409 already_decided");
    desk.operator.post("/v1/spend", json!({ "agent": "owl", "amount_usd": 20 })).await.expect(201);
    assert_eq!(decide(&lead, &handles[1]["approval"], true).await.expect(200)["state"], "denied");
    desk.app.advance(seconds(2) + SWEEP).await;

    for (handle, why) in handles.iter().zip(["asked for that", "cannot cover", "nobody decided"]) {
        let error = text(&desk.ended(&text(&handle["id"])).await["error"]);
        assert!(error.contains(why), "{error}");
    }
    assert_eq!((desk.calls_seen(), desk.balances("owl").await), (0, vec![[20.0, 0.0]]));
}

#[tokio::test]
async fn a_waiting_call_takes_none_of_its_callees_room_and_starts_only_when_there_is_some() {
    let (mut desk, lead, clerk) = office("", json!({ "runtime": { "maxCalls": 1 } })).await;
    let handle = detach(&clerk, costly()).await;
    let (id, running) = desk.begin(desk.shop(), ask("owl")).await;
    assert_eq!(decide(&lead, &handle["approval"], true).await.outcome(), "429 too_many_calls");
    running.answer("hello");
    desk.ended(&id).await;
    decide(&lead, &handle["approval"], true).await.expect(200);
    let _running = desk.mock.next().await;
    assert_eq!(call(&desk.shop, ask("owl")).await.outcome(), "429 too_many_calls");
}

#[tokio::test]
async fn s7_an_approved_call_does_not_outlive_its_key() {
    let (desk, lead, _) = office("", json!({})).await;
    let brief = json!({ "name": "clerk", "role": "agent", "ttl_seconds": 60 });
    let brief = desk.app.holder(&desk.operator.post("/v1/keys", brief).await.expect(201));
    let handle = detach(&brief, costly()).await;
    decide(&lead, &handle["approval"], true).await.expect(200);
    let execution = brief.get(&format!("/v1/executions/{}", text(&handle["id"]))).await.expect(200);
    assert_has(
        &execution,
        json!({ "state": "running", "grant": { "deadline": "2031-03-04T09:01:00.000Z" } }),
    );
}

#[tokio::test]
async fn s7_nobody_in_the_chain_approves_and_nobody_approves_with_a_token() {
    let mut desk = Desk::of_owl(json!({})).await;
    let rich = json!({ "maxAutonomousDollars": 100 });
    let chief = desk.hire("chief", json!({ "authority": rich })).await;
    let card = json!({ "id": "lead", "authority": rich, "org": { "reportsTo": "chief" } });
    let lead = desk.app.hire(card).await;
    desk.put("clerk", json!({ "delegates": ["owl"], "org": { "reportsTo": "lead" } })).await;
    desk.app.beat("chief", json!({})).await;
    desk.app.beat("lead", json!({})).await;

    let (_, clerk) = desk.begin(lead.clone(), ask("clerk")).await;
    let approval = detach(&desk.under(&clerk), costly()).await["approval"].take();
    assert_eq!(pending(&chief).await["asked"], "chief");
    let (_, serving) = desk.begin(desk.shop(), ask("chief")).await;
    for approver in [lead, desk.under(&serving)] {
        assert_eq!(decide(&approver, &approval, true).await.outcome(), "403 may_not_decide");
    }
    assert_eq!(decide(&chief, &approval, true).await.expect(200)["state"], "approved");
}

#[tokio::test]
async fn an_approval_reads_the_amount_by_the_name_that_the_callee_has_inherited() {
    let policy = "[[acts]]\nmatch = \"call.pay\"\nrisk = \"low\"\namount = \"/total\"";
    let (desk, lead, clerk) = office(policy, json!({ "budget": { "usdPerDay": 600 } })).await;
    desk.operator.post("/v1/agents/owl/slug", json!({ "slug": "pay" })).await.expect(200);
    let order = with(chat("pay"), json!({ "total": 500 }));
    clerk.header("prefer", "respond-async").post("/v1/chat/completions", order).await.expect(202);

    let approval = pending(&desk.operator).await;
    assert_eq!(decide(&lead, &approval["id"], true).await.outcome(), "403 may_not_decide");
    decide(&desk.operator, &approval["id"], true).await.expect(200);
    assert!(desk.balances("owl").await[0][1] >= 500.0);
}

#[tokio::test]
async fn a_call_that_waited_is_sent_whole_and_in_its_callees_team_of_now() {
    let policy = "[redaction]\nstored = [\"calls\"]";
    let (mut desk, lead, clerk) = office(policy, json!({ "team": "red" })).await;
    let handle = detach(&clerk, with(costly(), json!({ "text": "Pay ada@example.com" }))).await;
    desk.put("owl", json!({ "team": "blue" })).await;
    desk.app.restart().await;

    decide(&lead, &handle["approval"], true).await.expect(200);
    let incoming = desk.mock.next().await;
    assert_eq!(incoming.seen.body["messages"][0]["content"], "Pay ada@example.com");
    incoming.answer("hello");
    assert_eq!(desk.ended(&text(&handle["id"])).await["team"], "blue");
}

#[tokio::test]
async fn what_was_asked_under_a_grant_is_not_done_for_a_caller_that_is_stopped_or_replaced() {
    for is_replaced in [false, true] {
        let (mut desk, _, clerk) = office("", json!({})).await;
        let (id, incoming) = desk.begin(clerk, ask("owl")).await;
        let order = json!({ "to": "lead", "subtype": "order.placed", "amount_usd": 40 });
        let held = desk.under(&incoming).post("/v1/messages", order).await.expect(202);
        incoming.answer("hello");
        desk.ended(&id).await;
        desk.app.advance(SWEEP).await;

        if is_replaced {
            desk.operator.delete("/v1/agents/clerk/card").await.expect(200);
            desk.operator.delete("/v1/agents/clerk").await.expect(200);
            desk.app.card_put(json!({ "id": "clerk", "team": "blue" })).await;
            let decided = decide(&desk.operator, &held["approval"], true).await;
            assert_eq!(decided.outcome(), "409 already_decided");
            desk.app.advance(SWEEP).await;
        } else {
            let stop = json!({ "scope": "agent", "target": "clerk" });
            desk.operator.post("/v1/switches", stop).await.expect(200);
            decide(&desk.operator, &held["approval"], true).await.expect(200);
        }
        let approval = desk.operator.get(&format!("/v1/approvals/{}", held["approval"])).await;
        assert_eq!(approval.expect(200)["state"], if is_replaced { "expired" } else { "denied" });
    }
}
