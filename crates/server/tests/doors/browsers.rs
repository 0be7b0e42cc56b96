//! What keeps other sites out, and the dashboard's files. Every host name here is only a header.

use serde_json::json;

use crate::support::{Setup, TestApp, items};

#[tokio::test]
async fn s3_a_foreign_or_look_alike_host_is_refused_at_every_door() {
    let app = TestApp::with_guests().await;
    for host in [
        "elsewhere.test",
        "localhost.elsewhere.test",
        "127.0.0.1.elsewhere.test",
        "notlocalhost",
        "elsewhere.test@localhost",
        "localhost@elsewhere.test",
        "192.0.2.7",
        "",
    ] {
        let client = app.operator().header("host", &format!("{host}:{}", app.address().port()));
        for path in ["/", "/assets/app.js", "/health", "/metrics", "/v1/agents"] {
            assert_eq!(client.get(path).await.outcome(), "403 host_refused", "{host} {path}");
        }
        assert_eq!(client.get("/api/agents/register").await.outcome(), "403 FORBIDDEN", "{host}");
        assert_eq!(client.socket("/ws").await.err(), Some(403), "{host}");
    }
}

#[tokio::test]
async fn s3_the_servers_own_names_are_accepted() {
    let other_hosts = vec!["fleet.lan.test".to_owned()];
    let public_url = Some("https://fleet.example.test");
    let app = Setup { public_url, other_hosts, ..Setup::default() }.start().await;
    for host in ["LOCALHOST:1", "127.0.0.1", "[::1]:80", "fleet.example.test", "fleet.lan.test:8"] {
        let reply = app.anonymous().header("host", host).get("/health").await;
        assert_eq!(reply.outcome(), "200", "{host}");
    }
}

#[tokio::test]
async fn s4_another_origin_cannot_use_the_operators_cookie() {
    let app = TestApp::start().await;
    let browser = app.anonymous().sign_in(app.operator_key()).await;
    let (port, before) = (app.address().port(), app.cursor().await);
    for origin in [
        "https://elsewhere.test".to_owned(),
        "null".to_owned(),
        "http://127.0.0.1".to_owned(),
        format!("http://127.0.0.1:{}", port ^ 1),
        format!("http://127.0.0.1:{port}.elsewhere.test"),
    ] {
        let page = browser.header("origin", &origin);
        for (path, body, outcome) in [
            ("/v1/keys", json!({ "name": "k", "role": "operator" }), "403 origin_refused"),
            ("/v1/session", json!({ "token": app.operator_key() }), "403 origin_refused"),
            ("/api/agents/register", json!({ "id": "a", "name": "a" }), "403 CORS_REJECTED"),
        ] {
            let reply = page.post(path, body).await;
            assert_eq!(reply.outcome(), outcome, "{origin}");
            assert_eq!(reply.header("access-control-allow-origin"), "");
        }
        assert_eq!(page.socket("/ws").await.err(), Some(403), "{origin}");
    }
    assert_eq!(app.cursor().await, before);

    let dashboard = browser.header("origin", &format!("http://127.0.0.1:{port}"));
    let mut socket = dashboard.socket("/ws").await.unwrap();
    dashboard.post("/v1/agents", json!({ "id": "otter" })).await.expect(201);
    assert_eq!(socket.next().await.unwrap()["id"], "otter");
}

#[tokio::test]
async fn s4_behind_https_only_the_secure_origin_is_ours() {
    let public_url = Some("https://fleet.example.test");
    let app = Setup { public_url, ..Setup::default() }.start().await;
    let proxied = app.operator().header("host", "fleet.example.test");
    for (origin, outcome) in [
        ("https://fleet.example.test", "200"),
        ("http://fleet.example.test", "403 origin_refused"),
        ("https://fleet.example.test:8443", "403 origin_refused"),
    ] {
        assert_eq!(proxied.header("origin", origin).get("/v1/agents").await.outcome(), outcome);
    }
}

#[tokio::test]
async fn s5_the_dashboard_may_run_only_its_own_files() {
    let app = TestApp::start().await;
    for (path, kind) in [
        ("/", "text/html"),
        ("/assets/app.js", "text/javascript"),
        ("/favicon.svg", "image/svg+xml"),
    ] {
        let reply = app.anonymous().get(path).await;
        assert_eq!(
            (reply.status, reply.header("content-type").split(';').next()),
            (200, Some(kind))
        );
        assert_eq!(reply.header("x-content-type-options"), "nosniff");
        assert_eq!(
            reply.header("content-security-policy").split("; ").collect::<Vec<_>>(),
            [
                "default-src 'none'",
                "script-src 'self'",
                "style-src 'self'",
                "img-src 'self' data:",
                "font-src 'self'",
                "connect-src 'self'",
                "base-uri 'none'",
                "form-action 'self'",
                "frame-ancestors 'none'",
            ]
        );
    }
}

#[tokio::test]
async fn s5_an_agents_markup_is_served_only_as_data() {
    let app = TestApp::start().await;
    let name = "<img src=x onerror=alert(1)>";
    app.operator().post("/v1/agents", json!({ "id": "otter", "name": name })).await.expect(201);
    for (path, list) in [("/v1/agents", "items"), ("/api/agents/register", "data")] {
        let reply = app.operator().header("accept", "text/html").get(path).await;
        assert_eq!(items(&reply.body[list])[0]["name"], name);
        assert!(reply.header("content-type").starts_with("application/json"));
        assert_eq!(reply.header("x-content-type-options"), "nosniff");
    }
}

#[tokio::test]
async fn a_browser_that_holds_a_file_is_told_so() {
    let app = TestApp::start().await;
    let first = app.anonymous().get("/").await;
    let again = app.anonymous().header("if-none-match", first.header("etag")).get("/").await;
    assert_eq!((again.status, again.text.as_str()), (304, ""));
}
