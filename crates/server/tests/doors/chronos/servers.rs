//! The registry of MCP servers.

use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{SERVERS, parsed, server_create, server_path};
use crate::support::{
    Reply, TestApp, assert_has, column, items, text,
    tool_server::{MockTools, tool},
};

async fn start() -> (TestApp, MockTools) {
    (TestApp::start().await, MockTools::start([tool("add"), tool("drop")]).await)
}

async fn use_tool(app: &TestApp, name: &str) -> Reply {
    app.operator().post("/v1/tool-calls", json!({ "tool": name })).await
}

async fn spec(app: &TestApp) -> Value {
    app.operator().get("/v1/servers/sums").await.expect(200)["spec"].take()
}

async fn toggle(app: &TestApp, row: &Value, enabled: Value) -> Reply {
    let body = json!({ "enabled": enabled }).to_string();
    app.operator().send("PATCH", &format!("{}/toggle", server_path(row)), body).await
}

#[tokio::test]
async fn a_server_is_made_listed_toggled_and_deleted() {
    let (app, tools) = start().await;
    let operator = app.operator();
    let row = server_create(&app, &tools, "Sums", json!({})).await;
    let expected =
        json!({ "slug": "sums", "status": "HEALTHY", "timeoutMs": 30000, "allowedTools": null });
    assert_has(&row, expected);
    let path = server_path(&row);
    assert_eq!(operator.get(&path).await.expect(200), row);
    let listed = operator.get(&format!("{path}/tools")).await.expect(200);
    assert_eq!(column(&listed["tools"], "description"), ["Does add.", "Does drop."]);
    let other = server_create(&app, &tools, "Sums", json!({ "enabled": false })).await;
    assert_has(&other, json!({ "slug": "sums-1", "status": "DISABLED" }));

    for (query, slugs) in [("status=healthy", &["sums"][..]), ("transport=sse", &[])] {
        let found = operator.get(&format!("{SERVERS}?{query}")).await.expect(200);
        assert_eq!(column(&found, "slug"), slugs);
    }
    let page = operator.get(&format!("{SERVERS}?page=2&limit=1")).await.expect(200);
    assert_eq!((items(&page["data"]).len(), &page["total"]), (1, &json!(2)));

    toggle(&app, &row, json!("no")).await.expect(412);
    assert_eq!(toggle(&app, &row, json!(false)).await.expect(200)["status"], "DISABLED");
    assert_eq!(operator.get(&format!("{path}/tools")).await.outcome(), "409 server_disabled");
    let tested = operator.post(&format!("{path}/test-connection"), json!({})).await.expect(200);
    assert_eq!(tested["success"], true);
    let changes = operator.get(&format!("{path}/change-log")).await.expect(200);
    assert_eq!(
        column(&changes["rows"], "kind"),
        ["server.set", "server.tools_changed", "server.set"]
    );

    operator.delete(&path).await.expect(200);
    let again = server_create(&app, &tools, "Sums", json!({ "enabled": false })).await;
    assert_eq!(operator.get(&path).await.outcome(), "404 server_not_found");
    let changes = operator.get(&format!("{}/change-log", server_path(&again))).await.expect(200);
    assert_eq!(column(&changes["rows"], "kind"), ["server.set"]);
}

#[tokio::test]
async fn a_slug_is_never_changed_or_silently_numbered() {
    let (app, tools) = start().await;
    let path = server_path(&server_create(&app, &tools, "Sums", json!({})).await);
    let moved = app.operator().put(&path, json!({ "slug": "other" })).await.expect(400);
    assert!(text(&moved["message"]).contains("cannot change"), "{moved}");
    let renamed = app.operator().put(&path, json!({ "name": "Other", "slug": "sums" })).await;
    assert_has(&renamed.expect(200), json!({ "name": "Other", "slug": "sums" }));
    let clash = json!({ "name": "x", "slug": "Sums", "transport": "sse", "url": tools.url });
    assert_eq!(app.operator().post(SERVERS, clash).await.outcome(), "409 server_exists");

    let name = "a".repeat(70);
    server_create(&app, &tools, &name, json!({})).await;
    assert_eq!(server_create(&app, &tools, &name, json!({})).await["slug"], "a".repeat(58) + "-1");
}

#[tokio::test]
async fn an_empty_list_allows_all_and_a_malformed_one_changes_nothing() {
    let (app, tools) = start().await;
    let row = server_create(&app, &tools, "Sums", json!({ "allowedTools": r#"["add"]"# })).await;
    let put = async |body| app.operator().put(&server_path(&row), body).await;
    for list in
        [json!(r#"["add""#), json!("add"), json!({}), json!(false), json!([1]), json!(["*"])]
    {
        put(json!({ "allowedTools": list })).await.expect(400);
    }
    assert_eq!(use_tool(&app, "sums.drop").await.outcome(), "403 tool_not_allowed");
    put(json!({ "allowedTools": [] })).await.expect(200);
    use_tool(&app, "sums.drop").await.expect(200);

    tools.register(&app, "sums", json!({ "allowed_tools": [] })).await;
    put(app.operator().get(&server_path(&row)).await.expect(200)).await.expect(200);
    assert_eq!(use_tool(&app, "sums.add").await.outcome(), "403 tool_not_allowed");
}

#[tokio::test]
async fn policies_become_the_servers_limits() {
    let (app, tools) = start().await;
    let policies = json!({
        "retry": { "maxAttempts": 3 },
        "rateLimit": { "rps": 0.5, "burst": 0 },
        "circuitBreaker": { "failureThreshold": 2, "openMs": 900 },
    });
    let row = server_create(&app, &tools, "Sums", json!({ "policies": policies })).await;
    assert_has(
        &spec(&app).await,
        json!({ "calls_per_minute": 30, "burst": 1, "breaker_failures": 2, "breaker_rest_ms": 900 }),
    );
    assert_has(
        &parsed(&row["policies"]),
        json!({ "retry": { "maxAttempts": 1 }, "rateLimit": { "rps": 0.5, "burst": 1 } }),
    );
    let put = async |policies| {
        app.operator().put(&server_path(&row), json!({ "policies": policies })).await
    };
    put(json!({ "ratelimit": { "rps": 1 } })).await.expect(400);
    put(json!({ "rateLimit": { "rps": -1 } })).await.expect(400);
    put(json!({ "rateLimit": { "rps": 0, "burst": 0 } })).await.expect(200);
    assert_eq!(spec(&app).await["calls_per_minute"], Value::Null);
}

#[tokio::test]
async fn secrets_are_hidden_and_outlast_a_row_that_is_sent_back() {
    let (mut app, tools) = start().await;
    let secrets = json!({
        "outboundAuth": { "type": "header", "name": "X-Key", "value": "hunter" },
        "requestHeaders": { "X-Team": "gatherer" },
    });
    let path = server_path(&server_create(&app, &tools, "Sums", secrets).await);
    app.restart().await;
    let mut row = app.operator().get(&path).await.expect(200);
    assert_eq!(parsed(&row["requestHeaders"]), json!({ "X-Team": "[REDACTED]" }));
    assert_has(&parsed(&row["outboundAuth"]), json!({ "name": "X-Key", "value": "[REDACTED]" }));
    let sent = async |body| {
        app.operator().put(&path, body).await.expect(200);
        use_tool(&app, "sums.add").await.expect(200);
        let (headers, _) = tools.calls().pop().unwrap();
        json!(["x-key", "x-team"].map(|name| headers.get(name).map(|it| it.to_str().unwrap())))
    };
    row["description"] = "Adds.".into();
    assert_eq!(sent(row).await, json!(["hunter", "gatherer"]));
    assert_eq!(sent(json!({ "outboundAuth": null })).await, json!([null, "gatherer"]));
    assert_eq!(app.operator().get(&path).await.expect(200)["outboundAuth"], Value::Null);
}

#[tokio::test]
async fn g2_no_route_takes_a_program() {
    let (app, tools) = start().await;
    let path = server_path(&server_create(&app, &tools, "Sums", json!({})).await);
    let programs = [
        ("transport", json!("stdio")),
        ("command", json!("true")),
        ("args", json!(r#"["-x"]"#)),
        ("env", json!({ "A": "b" })),
    ];
    for (key, value) in programs {
        let mut body = json!({ "name": "b", "transport": "streamable-http", "url": tools.url });
        body[key] = value;
        let preview = format!("{SERVERS}/preview-tools");
        for (method, path) in [("POST", SERVERS), ("PUT", &path), ("POST", &preview)] {
            let reply = app.operator().send(method, path, body.to_string()).await.expect(400);
            assert!(text(&reply["message"]).contains("would start a program"), "{reply}");
        }
    }
}

#[tokio::test]
async fn a_server_from_the_file_is_listed_and_toggled_but_not_edited() {
    let tools = MockTools::start([tool("add")]).await;
    let app = TestApp::with_settings(&format!("[servers.sums]\nurl = \"{}\"", tools.url)).await;
    let row = app.operator().get(SERVERS).await.expect(200)[0].take();
    assert_has(&row, json!({ "name": "sums", "source": "file" }));
    let changed = app.operator().put(&server_path(&row), json!({ "name": "b" })).await;
    for reply in [changed, app.operator().delete(&server_path(&row)).await] {
        assert_eq!(reply.outcome(), "409 server_owned_by_file");
    }
    toggle(&app, &row, json!(false)).await.expect(200);
}

#[tokio::test]
async fn a_preview_stores_nothing_and_a_failing_server_is_a_502() {
    let (app, tools) = start().await;
    let (operator, wrong) = (app.operator(), format!("{}/none", tools.url));
    let preview = async |url: &str| {
        let body = json!({ "name": "", "transport": "streamable-http", "url": url });
        operator.post(&format!("{SERVERS}/preview-tools"), body).await
    };
    assert_eq!(column(&preview(&tools.url).await.expect(200)["tools"], "name"), ["add", "drop"]);
    assert_eq!(preview(&wrong).await.outcome(), "502 server_failed");
    assert_eq!(operator.get(SERVERS).await.expect(200), json!([]));

    let row = server_create(&app, &tools, "Sums", json!({ "url": wrong })).await;
    let path = server_path(&row);
    assert_eq!(row["status"], "UNHEALTHY");
    assert_eq!(operator.get(&format!("{path}/tools")).await.outcome(), "502 server_failed");
    let tested = operator.post(&format!("{path}/test-connection"), json!({})).await.expect(200);
    assert_eq!(tested["success"], false);
}

#[tokio::test]
async fn a_server_that_hangs_is_registered_without_waiting_for_its_timeout() {
    let (app, silent) = (TestApp::start().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = format!("http://{}", silent.local_addr().unwrap());
    let body =
        json!({ "name": "a", "transport": "streamable-http", "url": url, "timeoutMs": 600_000 });
    assert_eq!(app.operator().post(SERVERS, body).await.expect(200)["status"], "UNKNOWN");
}
