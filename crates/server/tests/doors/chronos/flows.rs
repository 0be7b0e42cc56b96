//! Saving and publishing agentflows, and their agents.

use serde_json::{Value, json};

use super::{AGENTS, FLOWS, canvas, create, flow_create, flow_path, parsed, path};
use crate::support::{Setup, TestApp, agent::MockAgent, assert_has, column, text};

fn saying(words: &str) -> String {
    canvas(&[("say", "directReply", json!({ "directReplyMessage": words }))], "start>say")
}

/// An agent with two tools that we lack, of which the second needs a person's approval.
fn searching(prompt: &str) -> String {
    let tools = json!([
        { "agentSelectedTool": "webSearch" },
        { "agentSelectedTool": "mailer", "agentSelectedToolRequiresHumanInput": true },
    ]);
    let inputs = json!({ "agentTools": tools, "agentUserMessage": prompt });
    canvas(&[("seek", "agent", inputs)], "start>seek")
}

async fn document(app: &TestApp, id: &str) -> Value {
    app.operator().get(&format!("/v1/flows/{id}")).await.expect(200)["flow"].take()
}

#[tokio::test]
async fn a_flow_comes_back_as_it_was_sent_and_is_changed_in_part() {
    let mut app = TestApp::start().await;
    let sent = format!("  {}\n", saying("hello"));
    let body =
        json!({ "name": "Front Desk", "type": "AGENTFLOW", "flowData": sent, "category": "a" });
    let mut made = app.operator().post(FLOWS, body).await.expect(200);
    assert_eq!(made.as_object_mut().unwrap().shift_remove("warnings"), Some(json!([])));
    let row =
        json!({ "slug": "front-desk", "flowData": sent, "category": "a", "currentVersion": null });
    assert_has(&made, row);
    assert_eq!(made["canvas"], format!("/canvas/{}", text(&made["id"])));
    app.restart().await;
    let (operator, route) = (app.operator(), flow_path(&made));
    assert_eq!(operator.get(&route).await.expect(200), made);
    assert_has(&operator.put(&route, made.clone()).await.expect(200), made.clone());

    let renamed = operator.put(&route, json!({ "name": "Lobby" })).await.expect(200);
    assert_has(&renamed, json!({ "name": "Lobby", "slug": "front-desk", "flowData": sent }));
    let redrawn = operator.put(&route, json!({ "flowData": saying("bye") })).await.expect(200);
    assert_has(&redrawn, json!({ "name": "Lobby", "flowData": saying("bye"), "category": "a" }));

    flow_create(&app, "Later", saying("hi")).await;
    assert_eq!(column(&operator.get(FLOWS).await.body, "name"), ["Later", "Lobby"]);
    let page = operator.get(&format!("{FLOWS}?page=2&limit=1")).await.body;
    assert_eq!((column(&page["data"], "name"), &page["total"]), (vec!["Lobby".into()], &json!(2)));
    assert_eq!(operator.get(&format!("{FLOWS}?page=9&limit=5")).await.body["data"], json!([]));
    assert_eq!(operator.delete(&route).await.expect(200)["affected"], 1);
    operator.get(&route).await.expect(404);
    operator.get(&path(&made)).await.expect(404);
}

#[tokio::test]
async fn an_empty_canvas_is_saved() {
    let app = TestApp::start().await;
    let note =
        json!({ "id": "n", "data": { "name": "stickyNoteAgentflow", "inputs": { "note": "x" } } });
    let noted = json!({ "nodes": [note], "edges": [] }).to_string();
    for empty in ["", "{}", r#"{"nodes":[],"edges":[]}"#, &noted] {
        let made = app.operator().post(FLOWS, json!({ "name": "a", "flowData": empty })).await;
        assert_has(&made.expect(200), json!({ "flowData": empty, "warnings": [] }));
    }
    app.operator().post(FLOWS, json!({ "name": "a" })).await.expect(200);
}

#[tokio::test]
async fn what_we_lack_is_refused_by_name_and_leaves_nothing() {
    let app = TestApp::start().await;
    let before = app.cursor().await;
    let script = canvas(&[("code", "customFunction", json!({}))], "start>code");
    for (column, value, words) in [
        ("name", json!(" "), "`name`"),
        ("flowData", json!("{oops"), "`nodes` and `edges`"),
        ("flowData", json!(7), "`flowData`"),
        (
            "flowData",
            json!(script),
            "at the step `code`, we lack the node `customFunctionAgentflow`",
        ),
        ("flowData", json!(searching("")), "then map `webSearch=SERVER.TOOL`"),
        ("flowData", json!(canvas(&[], "start>gone")), "steps.start.next"),
        ("flowData", json!(saying("{{ $flow.state.unknown }}")), "steps.say.text"),
        ("toolMap", json!({ "a": 1 }), "`toolMap.a`"),
        ("type", json!("CHATFLOW"), "AGENTFLOW"),
        ("apikeyid", json!("k"), "`apikeyid` is not supported; give each caller a key"),
        ("isPublic", json!(true), "`isPublic`"),
        ("apiConfig", json!(r#"{"rateLimit":{}}"#), "`budget`"),
    ] {
        let mut body = json!({ "name": "a", "flowData": saying("hi"), "chatbotConfig": "{}" });
        body[column] = value;
        let message = text(&app.operator().post(FLOWS, body).await.expect(400)["message"]);
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(app.cursor().await, before);
}

#[tokio::test]
async fn a_mapping_lasts_until_it_is_changed_by_name() {
    let app = TestApp::start().await;
    let map = json!({ "webSearch": "web.find", "mailer": "post.send", "spare": "a.b" });
    let body = json!({ "name": "a", "flowData": searching("one"), "toolMap": map });
    let made = app.operator().post(FLOWS, body).await.expect(200);
    assert_eq!(made["warnings"], json!(["the map's `spare` matches nothing"]));
    let put = async |body| app.operator().put(&flow_path(&made), body).await;
    for change in [json!({ "name": "b" }), json!({ "flowData": searching("two"), "toolMap": {} })] {
        assert_eq!(put(change).await.expect(200)["toolMap"], map);
        let flow = document(&app, "a").await;
        assert_eq!(flow["steps"]["seek"]["tools"], json!(["web.find", "post.send"]));
    }
    let row = put(json!({ "toolMap": { "mailer": "mail.out", "spare": null } })).await.expect(200);
    assert_has(&row, json!({ "flowData": searching("two"), "warnings": [] }));
    let flow = document(&app, "a").await;
    assert_eq!(flow["steps"]["seek"]["tools"], json!(["web.find", "mail.out"]));
    assert_eq!(flow["authority"]["requiresApprovalFor"], json!(["mail.out"]));
    put(json!({ "toolMap": { "mailer": null } })).await.expect(400);
}

#[tokio::test]
async fn a_flow_of_our_own_is_its_document_and_keeps_its_limits_under_a_canvas() {
    let app = TestApp::start().await;
    let mut flow = json!({
        "name": "a", "budget": { "usdPerDay": 1 }, "authority": { "requiresApprovalFor": ["x.y"] },
        "steps": { "say": { "type": "reply", "text": "one" } },
    });
    app.operator().post("/v1/flows", json!({ "flow": flow })).await.expect(201);
    let (operator, route) = (app.operator(), format!("{FLOWS}/a"));
    let mut row = operator.get(&route).await.expect(200);
    assert_eq!(parsed(&row["flowData"]), flow);
    (flow["name"], flow["steps"]["say"]["text"]) = ("b".into(), "two".into());
    row["flowData"] = flow.to_string().into();
    operator.put(&route, row).await.expect(200);
    assert_eq!(document(&app, "a").await, flow);
    operator.put(&route, json!({ "toolMap": { "a": "b.c" } })).await.expect(400);

    operator.put(&route, json!({ "flowData": saying("three") })).await.expect(200);
    flow["steps"]["say"]["text"] = "three".into();
    assert_has(&document(&app, "a").await, flow);
}

#[tokio::test]
async fn callers_get_the_published_version_and_an_operator_may_ask_for_the_draft() {
    let app = TestApp::start().await;
    let (operator, caller) = (app.operator(), app.user("shop", "caller").await);
    let made = operator.post(FLOWS, json!({ "name": "a", "flowData": saying("one") })).await.body;
    let (route, invoke) = (flow_path(&made), format!("{}/invoke", path(&made)));
    let post = async |tail: &str| operator.post(&format!("{route}/{tail}"), json!({})).await;
    let (question, draft) = (json!({ "question": "hi" }), "x-chronos-draft");
    let ask = async || caller.post(&invoke, question.clone()).await;
    assert_eq!(ask().await.outcome(), "409 not_published");

    let first = post("publish").await.expect(200);
    assert_has(
        &first,
        json!({ "agentflowId": made["id"], "version": 1, "flowData": saying("one") }),
    );
    operator.put(&route, json!({ "flowData": saying("two") })).await.expect(200);
    assert_eq!(ask().await.body["text"], "one");
    let tried = operator.header(draft, "true").post(&invoke, question.clone()).await;
    assert_eq!(tried.body["text"], "two");
    caller.header(draft, "true").post(&invoke, question.clone()).await.expect(403);
    operator.post(&format!("{route}/publish"), json!({ "notes": "x" })).await.expect(400);
    let second = post("publish").await.expect(200);
    assert_ne!(second["id"], first["id"]);
    assert_eq!(ask().await.body["text"], "two");

    let rolled = json!({
        "flowData": saying("two"), "publishedFlowData": saying("one"),
        "publishedVersionId": first["id"], "currentVersion": 2,
    });
    assert_has(&post("rollback/1").await.expect(200), rolled);
    assert_eq!(ask().await.body["text"], "one");
    let get = async |tail: &str| operator.get(&format!("{route}/versions{tail}")).await;
    assert_eq!(get("").await.body, json!([second, first]));
    assert_eq!(get("?page=2&limit=1").await.body, json!({ "data": [first], "total": 2 }));
    assert_eq!(get("/2").await.body, second);
    for (number, status) in [("3", 404), ("0", 400), ("x", 400)] {
        get(&format!("/{number}")).await.expect(status);
        post(&format!("rollback/{number}")).await.expect(status);
    }
}

#[tokio::test]
async fn a_flow_is_a_built_in_agent() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    let (operator, outside) = (app.operator(), create(&app, &agent, "outside", json!({})).await);
    operator.post(FLOWS, json!({ "name": "draft" })).await.expect(200);
    let flow = flow_create(&app, "a", saying("hello")).await;
    let (id, route) = (text(&flow["id"]), path(&flow));
    let mut row = operator.get(&route).await.expect(200);
    let built_in =
        json!({ "runtimeType": "BUILT_IN", "builtinAgentflowId": id, "status": "HEALTHY" });
    assert_has(&row, built_in);
    for (query, slugs) in [
        ("runtimeType=BUILT_IN&status=HEALTHY", &["a", "draft"][..]),
        ("runtimeType=HTTP", &["outside"]),
        (&format!("agentflowId={id}"), &["a"]),
        (&format!("agentflowId={}", text(&outside["id"])), &[]),
    ] {
        assert_eq!(column(&operator.get(&format!("{AGENTS}?{query}")).await.body, "slug"), slugs);
    }
    let models = operator.get("/api/v1/openai/models").await.body;
    assert_eq!(column(&models["data"], "id"), ["outside", "a"]);
    operator.get("/api/v1/openai/models/draft").await.expect(404);
    for tail in ["test-connection", "regenerate-callback-token", "regenerate-mcp-gateway-token"] {
        operator.post(&format!("{route}/{tail}"), json!({})).await.expect(400);
    }

    row["slug"] = "b".into();
    assert_eq!(operator.put(&route, row).await.expect(200)["slug"], "b");
    let widened = operator.put(&route, json!({ "allowedTools": ["x.y"] })).await;
    assert_eq!(widened.outcome(), "409 card_owned_by_flow");
    let completion = json!({ "model": id, "messages": [{ "role": "user", "content": "hi" }] });
    for (enabled, status, answer) in [(false, "DISABLED", 409), (true, "HEALTHY", 200)] {
        let body = json!({ "enabled": enabled }).to_string();
        assert_eq!(
            operator.send("PATCH", &format!("{route}/toggle"), body).await.body["status"],
            status
        );
        operator.post("/api/v1/openai/chat/completions", completion.clone()).await.expect(answer);
    }

    let register = async |flow: &Value| {
        let body = json!({ "name": "x", "slug": "c", "runtimeType": "BUILT_IN", "builtinAgentflowId": flow });
        operator.post(AGENTS, body).await
    };
    let registered = register(&flow["id"]).await.expect(200);
    assert_has(&registered, json!({ "id": id, "name": "a", "slug": "c" }));
    assert_eq!(registered.get("callbackToken"), None);
    register(&outside["id"]).await.expect(404);
    operator.delete(&route).await.expect(200);
    operator.get(&flow_path(&flow)).await.expect(404);
}

#[tokio::test]
async fn a_files_flow_and_a_prompt_agent_are_built_in_too() {
    let files = vec![
        ("flows/filed.yaml", "steps: {say: {type: reply, text: hi}}".to_owned()),
        ("agents/poet.md", "---\nname: poet\ndescription: Rhymes.\n---\nRhyme.".to_owned()),
    ];
    let app = Setup { files, ..Setup::default() }.start().await;
    let (operator, route) = (app.operator(), format!("{FLOWS}/filed"));
    let row = operator.get(&route).await.expect(200);
    assert_eq!(parsed(&row["publishedFlowData"])["steps"]["say"]["text"], "hi");
    operator.put(&route, json!({ "name": "b" })).await.expect(409);
    operator.post(&format!("{route}/publish"), json!({})).await.expect(409);
    let poet =
        json!({ "runtimeType": "BUILT_IN", "builtinAgentflowId": null, "status": "HEALTHY" });
    assert_has(&operator.get(&format!("{AGENTS}/poet")).await.expect(200), poet);
}
