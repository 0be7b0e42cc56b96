//! Tasks whose agent speaks chat completions.

use serde_json::{Value, json};

use super::{DOOR, continuing, envelope, naming, reason, saying, speaker, state, with_chat};
use crate::support::{agent::MockAgent, assert_has, column, text, wait_until};

fn said(event: &Value) -> &Value {
    &event["result"]["artifactUpdate"]["artifact"]["parts"][0]["text"]
}

#[tokio::test]
async fn a_message_is_answered_in_either_version_and_binding() {
    let (app, _agent, caller) = with_chat(MockAgent::echo().await).await;
    let task = caller.a2a_result("SendMessage", saying("hi")).await["task"].take();
    assert_eq!(state(&task), "COMPLETED");
    assert_eq!(task["artifacts"][0]["parts"], json!([{ "text": "echo: hi" }]));
    let execution = caller.get(&format!("/v1/executions/{}", text(&task["id"]))).await.expect(200);
    assert_has(&execution, json!({ "door": "a2a", "state": "finished" }));

    let old = app.user("old", "caller").await;
    let message =
        json!({ "messageId": "m", "role": "user", "parts": [{ "kind": "text", "text": "yo" }] });
    let sent = old.a2a_result("message/send", json!({ "message": message })).await;
    for task in [old.a2a_result("tasks/get", naming(&sent)).await, sent] {
        assert_has(&task, json!({ "kind": "task", "status": { "state": "completed" } }));
        assert_eq!(task["artifacts"][0]["parts"], json!([{ "kind": "text", "text": "echo: yo" }]));
    }
    let by_query = format!("{DOOR}/?A2A-Version=1.0");
    let reply = old.post(&by_query, envelope("SendMessage", saying("hi"))).await.expect(200);
    assert_eq!(state(&reply["result"]["task"]), "COMPLETED");

    let sent = caller.post(&format!("{DOOR}/message:send"), saying("hi")).await.expect(200);
    let path = format!("{DOOR}/tasks/{}", text(&sent["task"]["id"]));
    assert_eq!(caller.get(&path).await.expect(200)["history"][0]["parts"][0]["text"], "hi");
    assert_eq!(
        caller.get(&format!("{path}?historyLength=0")).await.expect(200).get("history"),
        None
    );
    let refused = caller.post(&format!("{path}:cancel"), json!({})).await.expect(400);
    assert_eq!(refused["error"]["details"][0]["reason"], "TASK_NOT_CANCELABLE");
}

#[tokio::test]
async fn a_stream_is_relayed_as_it_comes_and_ends_with_the_state_of_its_call() {
    let (_app, mut agent, caller) = with_chat(MockAgent::manual().await).await;
    for ending in ["COMPLETED", "FAILED", "CANCELED"] {
        let answering = async {
            let outflow = agent.next().await.stream();
            outflow.say("one");
            outflow
        };
        let (mut events, outflow) =
            tokio::join!(caller.a2a_stream("SendStreamingMessage", saying("hi")), answering);
        let task = events.next().await["result"]["task"].take();
        assert_eq!(said(&events.next().await), "one");
        match ending {
            "COMPLETED" => outflow.finish(),
            "FAILED" => drop(outflow),
            _ => {
                assert_eq!(state(&caller.a2a_result("CancelTask", naming(&task)).await), ending);
                outflow.hung_up().await;
            }
        }
        let last = events.rest().await.pop().unwrap()["result"]["statusUpdate"].take();
        assert_eq!((state(&last), &last["taskId"]), (ending, &task["id"]));
        let got = caller.a2a_result("GetTask", naming(&task)).await;
        assert_eq!(
            (state(&got), &got["artifacts"][0]["parts"][0]["text"]),
            (ending, &json!("one"))
        );
        assert_eq!(reason(&got).is_empty(), ending == "COMPLETED");
    }
}

#[tokio::test]
async fn a_subscriber_gets_the_task_so_far_and_then_only_what_is_new() {
    let (_app, mut agent, caller) = with_chat(MockAgent::manual().await).await;
    let task = caller.a2a_begin("hi").await;
    assert_eq!(state(&task), "WORKING");
    let outflow = agent.next().await.stream();
    outflow.say("one");
    let is_begun =
        async || caller.a2a_result("GetTask", naming(&task)).await["artifacts"].is_array();
    wait_until("the first piece", is_begun).await;
    let busy = caller.a2a("SendMessage", continuing(&task, "more")).await;
    assert_eq!(busy.a2a_error(), "200 -32004 task_busy");

    drop(caller.a2a_stream("SubscribeToTask", naming(&task)).await);
    let mut events = caller.a2a_stream("SubscribeToTask", naming(&task)).await;
    assert_eq!(events.next().await["result"]["task"]["artifacts"][0]["parts"][0]["text"], "one");
    outflow.say(" two");
    let more = events.next().await;
    assert_eq!(
        (said(&more), &more["result"]["artifactUpdate"]["append"]),
        (&json!(" two"), &json!(true))
    );
    outflow.finish();
    let rest = events.rest().await;
    assert_eq!((rest.len(), state(&rest[0]["result"]["statusUpdate"])), (1, "COMPLETED"));

    for (method, params, expected) in [
        ("SubscribeToTask", naming(&task), "200 -32004 task_over"),
        ("SendMessage", continuing(&task, "more"), "200 -32004 task_over"),
        ("CancelTask", naming(&task), "200 -32002 task_not_cancelable"),
    ] {
        assert_eq!(caller.a2a(method, params).await.a2a_error(), expected);
    }
}

#[tokio::test]
async fn a_call_that_needs_approval_is_a_submitted_task_that_says_so() {
    let (app, _agent, _) = with_chat(MockAgent::echo().await).await;
    let card = json!({ "id": "lead", "delegates": ["*"], "authority": { "requiresApprovalFor": ["call.otter"] } });
    let lead = app.hire(card).await.header("a2a-version", "1.0");
    for (approve, ending) in [(true, "COMPLETED"), (false, "REJECTED")] {
        let mut events = lead.a2a_stream("SendStreamingMessage", saying("hi")).await;
        let task = events.next().await["result"]["task"].take();
        assert_eq!(state(&task), "SUBMITTED");
        let number =
            reason(&task).strip_prefix("Waiting for approval ").unwrap().trim_end_matches('.');
        let decision = json!({ "approve": approve, "reason": "so be it" });
        app.operator()
            .post(&format!("/v1/approvals/{number}/decision"), decision)
            .await
            .expect(200);
        let rest = events.rest().await;
        assert_eq!(rest.iter().any(|event| said(event) == "echo: hi"), approve);
        assert_eq!(state(&rest.last().unwrap()["result"]["statusUpdate"]), ending);
    }
    let task = lead.a2a_begin("hi").await;
    assert_eq!(state(&task), "SUBMITTED");
    assert_eq!(state(&lead.a2a_result("CancelTask", naming(&task)).await), "CANCELED");
}

#[tokio::test]
async fn a_stream_that_repeats_an_idempotency_key_shows_the_first_task() {
    let (_app, agent, caller) = with_chat(MockAgent::echo().await).await;
    let caller = caller.header("idempotency-key", "once");
    let first = caller.a2a_stream("SendStreamingMessage", saying("hi")).await.rest().await;
    let again = caller.a2a_stream("SendStreamingMessage", saying("hi")).await.rest().await;
    let task = &again[0]["result"]["task"];
    assert_eq!((state(task), &task["id"]), ("COMPLETED", &first[0]["result"]["task"]["id"]));
    assert_eq!(agent.seen(axum::http::Method::POST).len(), 1);
}

#[tokio::test]
async fn a_list_is_paged_and_filtered() {
    let (_app, _agent, caller) = with_chat(MockAgent::echo().await).await;
    let mut ids = Vec::new();
    for context in ["a", "b", "a"] {
        let mut params = saying("hi");
        params["message"]["contextId"] = context.into();
        ids.insert(0, text(&caller.a2a_result("SendMessage", params).await["task"]["id"]));
    }
    caller.post("/v1/calls", json!({ "to": "otter", "text": "no task" })).await.expect(200);

    let first = caller.a2a_result("ListTasks", json!({ "pageSize": 2 })).await;
    assert_eq!(
        (column(&first["tasks"], "id"), &first["totalSize"]),
        (ids[..2].to_vec(), &json!(3))
    );
    assert_eq!(first["tasks"][0].get("artifacts"), None);
    let query = format!("pageToken={}&includeArtifacts=true", text(&first["nextPageToken"]));
    let second = caller.get(&format!("{DOOR}/tasks?{query}")).await.expect(200);
    assert_eq!(
        (column(&second["tasks"], "id"), &second["nextPageToken"]),
        (ids[2..].to_vec(), &json!(""))
    );
    assert!(second["tasks"][0]["artifacts"].is_array());
    for (filter, count) in [
        (json!({ "contextId": "a" }), 2),
        (json!({ "status": "TASK_STATE_COMPLETED" }), 3),
        (json!({ "status": "TASK_STATE_WORKING" }), 0),
        (json!({ "statusTimestampAfter": "2099-01-01T00:00:00Z" }), 0),
    ] {
        assert_eq!(caller.a2a_result("ListTasks", filter).await["totalSize"], count);
    }
}

#[tokio::test]
async fn a_task_exists_only_for_its_own_key_and_agent() {
    let (app, agent, caller) = with_chat(MockAgent::manual().await).await;
    app.card_put(agent.card("heron", json!({}))).await;
    let task = caller.a2a_begin("hi").await;
    let strangers = [speaker(&app, "other").await, app.operator().header("a2a-version", "1.0")];
    for (client, door) in [(&strangers[0], DOOR), (&strangers[1], DOOR), (&caller, "/a2a/heron")] {
        let asked = ["GetTask", "CancelTask", "SubscribeToTask"].map(|it| (it, naming(&task)));
        for (method, params) in asked.into_iter().chain([("SendMessage", continuing(&task, "x"))]) {
            let reply = client.post(door, envelope(method, params)).await;
            assert_eq!(reply.a2a_error(), "200 -32001 execution_not_found", "{method}");
        }
        assert_eq!(client.get(&format!("{door}/tasks")).await.expect(200)["tasks"], json!([]));
    }
    assert_eq!(state(&caller.a2a_result("GetTask", naming(&task)).await), "WORKING");
}

#[tokio::test]
async fn a_list_begins_with_the_task_whose_status_changed_last() {
    let (mut app, _agent, caller) = with_chat(MockAgent::manual().await).await;
    let (older, newer) = (caller.a2a_begin("one").await, caller.a2a_begin("two").await);
    app.advance(std::time::Duration::from_millis(50)).await;
    caller.a2a_result("CancelTask", naming(&older)).await;
    let first = caller.a2a_result("ListTasks", json!({ "pageSize": 1 })).await;
    let rest = caller.a2a_result("ListTasks", json!({ "pageToken": first["nextPageToken"] })).await;
    assert_eq!(column(&first["tasks"], "id"), [text(&older["id"])]);
    assert_eq!(column(&rest["tasks"], "id"), [text(&newer["id"])]);
}
