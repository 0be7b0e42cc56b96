//! A run, from its question to its answer.

use serde_json::{Value, json};

use super::{Studio, answer, ask, assert_fails, chat, path, reply};
use crate::support::{TestApp, agent::MockAgent, assert_has, column, items, text};

#[tokio::test]
async fn each_step_is_recorded_with_its_tokens_cost_and_time_and_only_overseers_see_its_output() {
    let studio = Studio::echo().await;
    let steps = json!({
        "first": { "type": "model", "model": "gpt-9", "prompt": "A {{ question }}", "memory": false, "next": "second" },
        "second": { "type": "model", "prompt": "B {{ first }}", "temperature": 0.5 },
    });
    studio.flow(steps).await;
    let done = ask(&studio.shop, "owl", "{{ now }}").await.expect(200);
    let usage = json!({ "input_tokens": 2000, "output_tokens": 1000 });
    assert_has(
        &done,
        json!({ "state": "finished", "text": "echo: B echo: A {{ now }}", "usage": usage, "cost_usd": 4 }),
    );
    assert_has(&studio.asked()[1], json!({ "model": "tiny", "temperature": 0.5 }));

    let stored = studio.ended(&done["id"]).await;
    let first = &stored["run"]["steps"][0];
    let note = "The fleet has no model `gpt-9`, so its default, `tiny`, was used.";
    assert_has(
        first,
        json!({ "state": "finished", "model": "tiny", "cost_usd": 2, "duration_ms": 0, "note": note, "output": "echo: A {{ now }}" }),
    );
    assert_has(
        &studio.ended(&first["calls"][0]).await,
        json!({ "fleet_model": "tiny", "parent": done["id"], "door": "flow" }),
    );
    assert_eq!(column(&studio.list("/v1/executions").await.into(), "id"), [text(&done["id"])]);

    let own = studio.shop.get(&format!("/v1/executions/{}", text(&done["id"]))).await.expect(200);
    for seen in [done, own] {
        assert_eq!(
            (path(&seen), &seen["run"]["steps"][0]["output"]),
            ("first second".into(), &Value::Null)
        );
    }
    assert_eq!(
        studio.shop.get(&format!("/v1/executions/{}", text(&first["calls"][0]))).await.status,
        404
    );
}

#[tokio::test]
async fn parallel_branches_are_both_under_way_before_either_ends_and_then_join() {
    let mut studio = Studio::manual().await;
    let branch =
        |prompt| json!({ "type": "model", "prompt": prompt, "memory": false, "next": "both" });
    let start = json!({ "type": "start", "next": ["left", "right"] });
    studio.flow(json!({ "start": start, "left": branch("l"), "right": branch("r"), "both": reply("{{ left }}{{ right }}") })).await;
    let done = studio.played(async |model| {
        for call in [model.next().await, model.next().await].into_iter().rev() {
            let said = call.last().to_uppercase();
            call.answer(&said);
        }
    });
    let done = done.await.expect(200);
    assert_eq!((&*text(&done["text"]), &*path(&done)), ("LR", "start left right both"));
}

#[tokio::test]
async fn the_last_step_streams_as_it_comes_and_the_joined_tokens_are_the_stored_answer() {
    let mut studio = Studio::manual().await;
    studio.flow(json!({ "hello": { "type": "reply", "text": "Wait.", "next": "talk" }, "talk": { "type": "model" } })).await;
    let order = json!({ "to": "owl", "text": "hi", "stream": true, "steps": true });
    let mut stream = studio.shop.stream_post("/v1/calls", order).await;
    let outflow = studio.model.next().await.stream();
    outflow.say("one");
    let mut frames = Vec::new();
    while !json!(frames).to_string().contains("one\"") {
        frames.push(stream.next().await);
    }
    outflow.say(" two");
    outflow.finish();
    frames.extend(stream.rest().await);

    let tokens: Vec<_> =
        frames.iter().filter_map(|it| it["choices"][0]["delta"]["content"].as_str()).collect();
    assert_eq!(tokens, ["Wait.", "\n\none", " two"]);
    let stored = studio.ended(&studio.list("/v1/executions").await[0]["id"]).await;
    assert_eq!(stored["text"], tokens.concat());
    let steps: Value = frames.iter().filter_map(|it| it.get("step").cloned()).collect();
    assert_eq!(column(&steps, "state"), ["running", "finished", "running", "finished"]);
    assert!(items(&steps).iter().all(|step| step["output"].is_null()));
}

#[tokio::test]
async fn two_last_steps_do_not_mix_their_tokens_at_any_door() {
    let studio = Studio::echo().await;
    let last = |prompt| json!({ "type": "model", "prompt": prompt, "memory": false });
    studio.flow(json!({ "start": { "type": "start", "next": ["a", "b"] }, "a": last("same"), "b": last("same") })).await;
    let expected = "echo: same\n\necho: same";
    let body = json!({ "model": "owl", "stream": true, "messages": [{ "role": "user", "content": "hi" }] });
    let chunks = studio.shop.stream_post("/v1/chat/completions", body).await.rest().await;
    assert_eq!(
        chunks
            .iter()
            .filter_map(|it| it["choices"][0]["delta"]["content"].as_str())
            .collect::<String>(),
        expected
    );

    let message = json!({ "message": { "messageId": "m", "role": "ROLE_USER", "parts": [{ "text": "hi" }] } });
    let body =
        json!({ "jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage", "params": message });
    let events =
        studio.shop.header("a2a-version", "1.0").stream_post("/a2a/owl", body).await.rest().await;
    let part = |event: &Value| {
        event["result"]["artifactUpdate"]["artifact"]["parts"][0]["text"]
            .as_str()
            .map(str::to_owned)
    };
    assert_eq!(events.iter().filter_map(part).collect::<String>(), expected);
    assert!(studio.asked().iter().all(|body| body["stream"] != true));
}

#[tokio::test]
async fn the_model_chooses_a_branch_and_an_answer_that_is_broken_fails_the_run_with_its_cause() {
    let mut studio = Studio::manual().await;
    let cases = json!([{ "when": "Tea", "next": "tea" }, { "when": "Other", "next": "count" }]);
    let form = json!({ "type": "model", "output": { "count": "number" } });
    studio.flow(json!({ "pick": { "type": "choose", "cases": cases }, "tea": reply("{{ pick }}!"), "count": form })).await;
    let mut play = async |answers: &[&str]| {
        studio
            .played(async |model| {
                for text in answers {
                    model.next().await.answer(text)
                }
            })
            .await
    };
    assert_eq!(play(&[r#"{"choice": "Tea"}"#]).await.expect(200)["text"], "Tea!");
    assert_eq!(play(&["Other", r#"{"count": 2}"#]).await.expect(200)["text"], r#"{"count":2}"#);
    assert_fails(
        play(&[r#"{"choice": "Coffee"}"#]).await,
        "at step `pick`: the model's answer does not fit: `choice` must be one of: Tea, Other",
    );
    let failed = play(&["Other", r#"{"count": "#]).await;
    let stored = studio.ended(&failed.body["execution"]).await;
    assert_fails(failed, "at step `count`: the model's answer is not JSON");
    assert_eq!(
        (column(&stored["run"]["steps"], "state"), &stored["cost_usd"]),
        (vec!["finished".into(), "failed".into()], &json!(4))
    );
    assert_eq!(
        studio.asked()[0]["response_format"]["json_schema"]["schema"]["properties"]["choice"]["enum"],
        json!(["Tea", "Other"])
    );
}

#[tokio::test]
async fn a_model_that_is_missing_slow_or_failing_is_named() {
    let bare = TestApp::start().await;
    bare.card_put(json!({ "id": "owl", "instructions": "Hoot." })).await;
    assert_fails(
        ask(&bare.operator(), "owl", "hi").await,
        "No model is configured. Start the server with FLEETBOOK_MODEL_URL",
    );

    let mut studio = Studio::of(
        MockAgent::manual().await,
        "[models.slow]\nurl = \"{url}\"\ntimeout = \"50ms\"",
        "",
    )
    .await;
    studio.flow(json!({ "a": { "type": "model" } })).await;
    let failing = studio.played(async |model| {
        model.next().await.respond((axum::http::StatusCode::NOT_FOUND, "no such model"))
    });
    assert_fails(failing.await, "the model `tiny` answered 404: no such model");
    studio.publish("snail", json!({ "a": { "type": "model", "model": "slow" } }), json!({})).await;
    assert_fails(
        ask(&studio.shop, "snail", "hi").await,
        "the model `slow` did not finish within 50ms",
    );
}

#[tokio::test]
async fn cancelling_or_freezing_a_run_hangs_up_on_its_model() {
    let mut studio = Studio::manual().await;
    studio.flow(json!({ "a": { "type": "model" } })).await;
    for (path, body) in [
        ("/v1/executions/{id}/cancel", json!({})),
        ("/v1/switches", json!({ "scope": "agent", "target": "owl" })),
    ] {
        let begun = studio
            .shop
            .post("/v1/calls", json!({ "to": "owl", "text": "hi", "wait": false }))
            .await
            .expect(202);
        let asked = studio.model.next().await;
        assert!(
            studio.operator.post(&path.replace("{id}", &text(&begun["id"])), body).await.status
                < 300
        );
        asked.hung_up().await;
        let stored = studio.ended(&begun["id"]).await;
        assert_eq!(
            (&stored["state"], &stored["run"]["steps"][0]["state"]),
            (&json!("cancelled"), &json!("failed"))
        );
    }
}

#[tokio::test]
async fn a_session_is_remembered_across_a_restart_and_for_its_own_caller_alone() {
    let mut studio = Studio::echo().await;
    let start = json!({ "type": "start", "state": { "seen": "" }, "keepState": true, "next": "a" });
    let step = json!({ "type": "reply", "text": "[{{ history }}|{{ state.seen }}]", "set": { "seen": "{{ state.seen }}x" } });
    studio.flow(json!({ "start": start, "a": step })).await;
    assert_eq!(chat(&studio.shop, "one").await.expect(200)["text"], "[|]");
    studio.app.restart().await;
    assert_eq!(
        chat(&studio.shop, "two").await.expect(200)["text"],
        "[user: one\nassistant: [|]|x]"
    );
    let other = studio.app.user("other", "caller").await;
    assert_eq!(chat(&other, "three").await.expect(200)["text"], "[|]");

    let first = ask(&other, "owl", "four").await.expect(200);
    let again = json!({ "to": "owl", "text": "five", "session": first["session"] });
    assert_eq!(
        other.post("/v1/calls", again).await.expect(200)["text"],
        "[user: four\nassistant: [|]|x]"
    );
}

#[tokio::test]
async fn a_form_takes_a_json_object_and_says_what_is_wrong_with_anything_else() {
    let studio = Studio::echo().await;
    let start = json!({ "type": "start", "form": { "cups": "number" }, "next": "a" });
    studio.flow(json!({ "start": start, "a": reply("{{ form.cups }} cups") })).await;
    assert_eq!(answer(&studio.shop, "owl", r#"{"cups": 2}"#).await, "2 cups");
    let refused = ask(&studio.shop, "owl", "{}").await;
    assert_eq!(refused.outcome(), "400 agent_refused");
    assert!(
        refused
            .text
            .contains("with the fields cups, and the message does not fit: `cups` is required"),
        "{}",
        refused.text
    );
}

#[tokio::test]
async fn a_flow_calls_the_agents_that_it_names_under_its_grant_and_never_itself() {
    let (studio, lark) = (Studio::echo().await, MockAgent::echo().await);
    studio.app.card_put(lark.card("lark", json!({}))).await;
    let each = json!({ "type": "each", "items": ["a", "b"], "do": "one" });
    studio.flow(json!({ "all": each, "one": { "type": "call", "agent": "lark", "prompt": "{{ item }}" } })).await;
    let done = ask(&studio.shop, "owl", "hi").await.expect(200);
    assert_eq!(done["text"], r#"["echo: a","echo: b"]"#);
    assert_has(
        &studio.list("/v1/executions?agent=lark").await[0],
        json!({ "parent": done["id"], "chain": ["owl"] }),
    );

    studio.publish("snake", json!({ "a": { "type": "call", "agent": "snake" } }), json!({})).await;
    assert_fails(ask(&studio.shop, "snake", "hi").await, "already in the chain");
}

#[tokio::test]
async fn retrieval_finds_the_notes_that_the_flow_may_read() {
    let studio = Studio::echo().await;
    let scribe = studio.app.hire(json!({ "id": "scribe" })).await;
    scribe
        .post("/v1/notes", json!({ "title": "Oolong", "content": "Steep oolong for 3 minutes." }))
        .await
        .expect(201);
    let private = json!({ "title": "Margins", "content": "Oolong costs us little.", "access_scope": "agent_private" });
    scribe.post("/v1/notes", private).await.expect(201);
    studio.flow(json!({ "find": { "type": "notes" } })).await;
    assert_eq!(
        answer(&studio.shop, "owl", "oolong?").await,
        "# Oolong\n\nSteep oolong for 3 minutes."
    );
}
