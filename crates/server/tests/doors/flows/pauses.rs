//! Runs that wait for a person.

use serde_json::{Value, json};

use super::{Studio, ask, chat, decide, path, reply};
use crate::support::{agent::MockAgent, assert_has, seconds, text};

fn asking(by: &str) -> Value {
    json!({
        "draft": { "type": "reply", "text": "Draft {{ question }}.", "next": "ask" },
        "ask": { "type": "human", "by": by, "prompt": "Send {{ question }}?", "next": "send", "else": "drop" },
        "send": reply("Sent: {{ draft }}"),
        "drop": reply("Dropped: {{ ask.feedback }}"),
    })
}

#[tokio::test]
async fn a_paused_run_survives_a_restart_and_goes_on_once_with_the_version_that_it_began_with() {
    let mut studio = Studio::echo().await;
    studio.flow(asking("operator")).await;
    let paused = chat(&studio.shop, "tea").await.expect(200);
    assert_has(&paused, json!({ "state": "paused", "text": "Draft tea.\n\nSend tea?" }));
    let newer = json!({ "flow": { "steps": { "a": reply("new") } }, "publish": true });
    studio.operator.put("/v1/flows/owl", newer).await.expect(200);
    studio.app.restart().await;

    assert_eq!(chat(&studio.shop, "yes").await.outcome(), "403 may_not_decide");
    assert_has(
        &studio.list("/v1/approvals").await[0],
        json!({ "agent": "owl", "step": "ask", "cause": "Send tea?" }),
    );
    decide(&studio.operator, &paused, json!({ "approve": true })).await.expect(200);
    let rest = studio.continuation(&paused).await;
    assert_has(
        &rest,
        json!({ "text": "Sent: Draft tea.", "task": paused["id"], "run": { "version": 1, "continues": paused["id"] } }),
    );
    assert_eq!(path(&rest), "ask send");
    studio.shop.get(&format!("/v1/executions/{}", text(&rest["id"]))).await.expect(200);

    assert_eq!(decide(&studio.operator, &paused, json!({ "approve": true })).await.status, 409);
    studio.app.advance(seconds(1)).await;
    assert_eq!(studio.list("/v1/executions").await.len(), 2);
}

#[tokio::test]
async fn a_caller_answers_its_own_question_and_nobody_elses() {
    let studio = Studio::echo().await;
    studio.flow(asking("caller")).await;
    let (other, agent) = (
        studio.app.user("other", "caller").await,
        studio.app.hire(json!({ "id": "bot", "delegates": ["owl"] })).await,
    );
    chat(&studio.shop, "tea").await.expect(200);
    assert_eq!(chat(&other, r#"{"approve": true}"#).await.outcome(), "409 nothing_waits");
    let (one, two) = tokio::join!(
        chat(&studio.shop, r#"{"approve": false, "reason": "cold"}"#),
        chat(&studio.shop, r#"{"approve": false, "reason": "cold"}"#)
    );
    let (won, lost) = if one.status == 200 { (one, two) } else { (two, one) };
    assert_eq!(
        (&won.expect(200)["text"], &*lost.outcome()),
        (&json!("Dropped: cold"), "409 nothing_waits")
    );
    assert_has(
        &studio.list("/v1/approvals?state=refused").await[0],
        json!({ "decided_by": "shop", "reason": "cold" }),
    );

    let paused = chat(&agent, "tea").await.expect(200);
    assert_eq!(chat(&agent, "yes").await.outcome(), "403 may_not_decide");
    assert_eq!(decide(&agent, &paused, json!({ "approve": true })).await.status, 403);
}

#[tokio::test]
async fn over_a2a_a_pause_is_a_task_that_wants_input() {
    let studio = Studio::echo().await;
    studio.flow(asking("caller")).await;
    let caller = studio.shop.header("a2a-version", "1.0");
    let rpc = async |method: &str, params: Value| {
        caller
            .post(
                "/a2a/owl",
                json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }),
            )
            .await
            .body
    };
    let say = async |text: &str, task: &Value| {
        let message = json!({ "messageId": "m", "role": "ROLE_USER", "parts": [{ "text": text }], "taskId": task["id"] });
        rpc("SendMessage", json!({ "message": message })).await
    };
    let task = say("tea", &Value::Null).await["result"]["task"].take();
    assert_eq!(task["status"]["state"], "TASK_STATE_INPUT_REQUIRED");
    assert_eq!(task["status"]["message"]["parts"][0]["text"], "Draft tea.\n\nSend tea?");
    assert!(say("perhaps", &task).await.to_string().contains("decision_needed"));
    let done = say("yes", &task).await["result"]["task"].take();
    assert_has(&done, json!({ "id": task["id"], "status": { "state": "TASK_STATE_COMPLETED" } }));

    let task = say("tea", &Value::Null).await["result"]["task"].take();
    let approval = studio.list("/v1/approvals").await.remove(0);
    studio
        .operator
        .post(&format!("/v1/approvals/{}/decision", approval["id"]), json!({ "approve": true }))
        .await
        .expect(200);
    studio.continuation(&task).await;
    let got = rpc("GetTask", json!({ "id": task["id"] })).await;
    assert_eq!(got["result"]["artifacts"][0]["parts"][0]["text"], "Sent: Draft tea.");

    let task = say("tea", &Value::Null).await["result"]["task"].take();
    assert_eq!(
        rpc("CancelTask", json!({ "id": task["id"] })).await["result"]["status"]["state"],
        "TASK_STATE_CANCELED"
    );
    assert_eq!(studio.list("/v1/approvals").await, [] as [Value; 0]);
}

#[tokio::test]
async fn a_tool_that_needs_approval_pauses_the_loop_and_is_called_once_or_not_at_all() {
    let mut studio = Studio::manual().await;
    let sums = studio.sums().await;
    let card = json!({ "authority": { "requiresApprovalFor": ["sums.drop"] } });
    studio.publish("owl", json!({ "a": { "type": "agent", "tools": ["sums.drop"] } }), card).await;
    for (approve, told, calls) in [(false, "Error: Approval", 0), (true, "drop", 1)] {
        let paused = studio
            .played(async |model| model.next().await.call_tool("sums__drop", r#"{"table": "t"}"#))
            .await
            .expect(200);
        assert_has(
            &paused,
            json!({ "state": "paused", "run": { "pause": { "is_question": false } } }),
        );
        studio.app.restart().await;
        decide(&studio.operator, &paused, json!({ "approve": approve })).await.expect(200);
        let asked = studio.model.next().await;
        assert!(asked.last().starts_with(told), "{}", asked.last());
        asked.answer("Done.");
        assert_eq!(
            (&studio.continuation(&paused).await["text"], sums.calls().len()),
            (&json!("Done."), calls)
        );
    }
}

#[tokio::test]
async fn questions_in_a_body_in_parallel_and_in_a_called_flow_are_each_asked_once() {
    let studio = Studio::echo().await;
    studio.publish("inner", asking("operator"), json!({})).await;
    studio
        .flow(json!({
            "start": { "type": "start", "next": ["all", "own"] },
            "all": { "type": "each", "items": ["a", "b"], "do": "one", "next": "end" },
            "one": { "type": "call", "agent": "inner", "prompt": "{{ item }}" },
            "own": { "type": "human", "prompt": "Own?", "next": "end" },
            "end": reply("{{ all }} {{ own.approved }}"),
        }))
        .await;
    let (mut execution, mut asked) = (ask(&studio.shop, "owl", "hi").await.expect(200), Vec::new());
    while execution["state"] == "paused" {
        asked.push(text(&decide(&studio.operator, &execution, json!({ "approve": true })).await.expect(200)["cause"]));
        execution = studio.continuation(&execution).await;
    }
    asked.sort();
    assert_eq!(asked, ["Own?", "Send a?", "Send b?"]);
    assert_eq!(execution["text"], r#"["Sent: Draft a.","Sent: Draft b."] true"#, "{execution}");
}

#[tokio::test]
async fn a_run_goes_on_within_the_limits_of_the_agent_that_began_it() {
    let studio = Studio::echo().await;
    let sums = studio.sums().await;
    let bot = studio
        .app
        .hire(json!({ "id": "bot", "delegates": ["owl"], "budget": { "usdPerDay": 100 } }))
        .await;
    studio
        .flow(json!({
            "ask": { "type": "human", "next": "think" },
            "think": { "type": "model", "next": "use" },
            "use": { "type": "tool", "tool": "sums.drop" },
        }))
        .await;
    let paused = bot
        .post("/v1/calls", json!({ "to": "owl", "text": "hi", "terms": { "tools": ["sums.add"] } }))
        .await
        .expect(200);
    decide(&studio.operator, &paused, json!({ "approve": true })).await.expect(200);
    assert_has(&studio.continuation(&paused).await, json!({ "state": "failed", "chain": ["bot"] }));
    assert_eq!(
        (sums.calls().len(), &studio.list("/v1/budgets?agent=bot").await[0]["spent"]),
        (0, &json!(2.0))
    );
}

#[tokio::test]
async fn a_frozen_flow_keeps_its_approval_until_it_is_thawed_and_goes_on() {
    let policy = "[limits]\nreplay_window = \"1h\"";
    let mut studio = Studio::of(MockAgent::echo().await, "", policy).await;
    studio.flow(asking("operator")).await;
    let (paused, stop) =
        (chat(&studio.shop, "tea").await.expect(200), json!({ "scope": "agent", "target": "owl" }));
    assert!(studio.operator.post("/v1/switches", stop.clone()).await.status < 300);
    let decided = decide(&studio.operator, &paused, json!({ "approve": true })).await.expect(200);
    let approval = format!("/v1/approvals/{}", decided["id"]);
    studio.app.restart().await;
    studio.app.clock.jump(seconds(3600));
    studio.app.advance(seconds(31)).await;
    assert_eq!(studio.list("/v1/executions").await.len(), 1);
    studio.operator.get(&approval).await.expect(200);
    assert!(studio.operator.post("/v1/switches/resume", stop).await.status < 300);
    studio.app.advance(seconds(1)).await;
    assert_eq!(studio.continuation(&paused).await["text"], "Sent: Draft tea.");
    studio.app.advance(seconds(31)).await;
    studio.operator.get(&approval).await.expect(404);
}

#[tokio::test]
async fn a_pause_ends_when_it_is_cancelled_its_key_is_revoked_or_nobody_answers() {
    let mut studio =
        Studio::of(MockAgent::echo().await, "", "[limits]\napproval_timeout = \"5s\"").await;
    studio.flow(asking("operator")).await;
    let issued = studio.app.key_create("gone", "caller").await;
    let (cancelled, forgotten) =
        (chat(&studio.shop, "a").await.expect(200), chat(&studio.shop, "b").await.expect(200));
    let orphaned = chat(&studio.app.holder(&issued), "c").await.expect(200);
    studio
        .shop
        .post(&format!("/v1/executions/{}/cancel", text(&cancelled["id"])), json!({}))
        .await
        .expect(200);
    assert_eq!(decide(&studio.operator, &cancelled, json!({ "approve": true })).await.status, 409);
    studio.app.key_revoke(&issued).await;
    decide(&studio.operator, &orphaned, json!({ "approve": true })).await.expect(200);
    studio.app.advance(seconds(6)).await;
    for (paused, why) in [
        (cancelled, "`shop` asked for that"),
        (orphaned, "has been revoked"),
        (forgotten, "its approval has expired"),
    ] {
        let stored = studio.ended(&paused["id"]).await;
        assert!(
            stored["state"] == "cancelled" && text(&stored["error"]).ends_with(why),
            "{stored}"
        );
    }
    assert_eq!(studio.app.database.texts("SELECT progress FROM pauses"), [""; 0]);
}

#[tokio::test]
async fn a_run_that_fails_takes_back_its_question_and_a_pause_that_cannot_be_stored_is_an_error() {
    let studio = Studio::echo().await;
    let start = json!({ "type": "start", "next": ["ask", "think"] });
    let think = json!({ "type": "model", "output": { "x": "text" } });
    studio
        .publish(
            "torn",
            json!({ "start": start, "ask": { "type": "human" }, "think": think }),
            json!({}),
        )
        .await;
    assert_eq!(ask(&studio.shop, "torn", "hi").await.status, 502);
    studio.list("/v1/executions").await;
    assert_eq!(studio.list("/v1/approvals").await, [] as [Value; 0]);

    studio.flow(asking("operator")).await;
    let mend = studio.app.break_table("pauses");
    assert_eq!(chat(&studio.shop, "tea").await.outcome(), "503 database_unavailable");
    studio.app.database.script(&mend);
}

#[tokio::test]
async fn a_paused_run_does_not_go_on_for_a_later_agent_with_its_callers_id() {
    let (mut studio, mut code) = (Studio::echo().await, MockAgent::manual().await);
    studio.flow(asking("operator")).await;
    studio.app.card_put(code.card("mid", json!({ "delegates": ["owl"] }))).await;
    let (_, paused) = tokio::join!(ask(&studio.operator, "mid", "go"), async {
        let incoming = code.next().await;
        let paused = chat(&studio.app.anonymous().key(incoming.seen.grant()), "tea").await;
        incoming.answer("asked");
        paused.expect(200)
    });
    studio.app.advance(seconds(1)).await;
    // While the flow is stopped, the decision stands and the run waits.
    let stop = json!({ "scope": "agent", "target": "owl" });
    studio.operator.post("/v1/switches", stop.clone()).await.expect(200);
    decide(&studio.operator, &paused, json!({ "approve": true })).await.expect(200);

    studio.operator.delete("/api/v1/agents/mid").await.expect(200);
    studio.app.card_put(json!({ "id": "mid", "team": "blue" })).await;
    studio.operator.post("/v1/switches/resume", stop).await.expect(200);
    studio.app.advance(seconds(1)).await;
    let ended = studio.ended(&paused["id"]).await;
    assert_has(&ended, json!({ "state": "cancelled", "run": { "continued_by": null } }));
}
