//! Walks of the whole route table.

use serde_json::{Value, json};

use super::{AGENTS, CREDENTIALS, create, flow_create, invoke, registration, server_create};
use crate::support::{
    Client, Reply, TestApp, agent::MockAgent, items, text, tool_server::MockTools,
};

const ROLES: [&str; 5] = ["operator", "viewer", "caller", "agent", "shared"];

/// Something for each route to act on.
struct Scene {
    app: TestApp,
    agent: MockAgent,
    tools: MockTools,
    credential: String,
    execution: String,
}

impl Scene {
    async fn new() -> Self {
        let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
        create(&app, &agent, "a", json!({})).await;
        let credential = json!({ "name": "c", "plainDataObj": { "key": "x" } });
        let credential =
            text(&app.operator().post(CREDENTIALS, credential).await.expect(200)["id"]);
        let execution = invoke(&app, "a").await.header("x-fleetbook-call-id").to_owned();
        let tools = MockTools::start([]).await;
        server_create(&app, &tools, "a", json!({})).await;
        flow_create(&app, "flow", String::new()).await;
        Self { app, agent, tools, credential, execution }
    }

    /// A request that the route takes from an operator.
    async fn ask(&self, client: &Client, route: &str) -> Reply {
        let (method, path) = route.split_once(' ').unwrap();
        let (id, body) = match path.split('/').nth(3).unwrap() {
            "credentials" => {
                let name = format!("by {method}");
                (&*self.credential, json!({ "name": name, "plainDataObj": { "key": "y" } }))
            }
            "agentflows" => ("flow", json!({ "name": format!("by {method}") })),
            "executions" => (&*self.execution, json!({})),
            _ if path.ends_with("-token") => ("a", json!({})),
            _ if method == "PATCH" => ("a", json!({ "enabled": false })),
            "mcp-servers" => {
                ("a", json!({ "name": "b", "transport": "streamable-http", "url": self.tools.url }))
            }
            _ => ("a", registration(&self.agent, "b", json!({ "model": "a", "messages": [] }))),
        };
        let query =
            format!("startDate=2031-03-04&endDate=2031-03-04&credentialId={}", self.credential);
        let path = path.replace("{id}", id).replace("{version}", "1");
        client.send(method, &format!("{path}?{query}"), body.to_string()).await
    }

    async fn audit_length(&self) -> usize {
        items(&self.app.operator().get("/v1/audit?limit=1000").await.expect(200)["items"]).len()
    }
}

/// The roles that may use a route.
fn allowed(route: &str) -> &'static [&'static str] {
    let (method, path) = route.split_once(" /api/v1/").unwrap();
    match (method, path.split('/').next().unwrap()) {
        ("GET", "agents" | "openai") => &ROLES,
        ("GET", "executions") => &ROLES[..4],
        ("GET", _) => &ROLES[..2],
        (_, "executions") => &[],
        _ if path.ends_with("invoke") || path.ends_with("completions") => {
            &["operator", "caller", "agent"]
        }
        _ => &ROLES[..1],
    }
}

#[tokio::test]
async fn s1_every_route_needs_a_live_key_with_a_role_that_may_use_it() {
    let scene = Scene::new().await;
    let app = &scene.app;
    let revoked = app.key_create("gone", "operator").await;
    app.key_revoke(&revoked).await;
    let mut users = Vec::new();
    for role in ROLES {
        users.push((role, app.user(role, role).await));
    }
    let before = app.cursor().await;
    for route in fleetbook_server::chronos_routes() {
        for nobody in [app.anonymous(), app.holder(&revoked)] {
            let reply = scene.ask(&nobody.header("x-request-from", "internal"), &route).await;
            assert_eq!(
                (reply.status, &reply.body["error"]),
                (401, &json!("Unauthorized Access")),
                "{route}"
            );
        }
        for (role, user) in &users {
            if !allowed(&route).contains(role) {
                assert_eq!(
                    scene.ask(user, &route).await.body["statusCode"],
                    403,
                    "{role}: {route}"
                );
            } else if route.starts_with("GET") {
                assert_ne!(scene.ask(user, &route).await.status, 403, "{role}: {route}");
            }
        }
    }
    assert_eq!(app.cursor().await, before);
}

#[tokio::test]
async fn a2_every_write_leaves_an_audit_entry() {
    let scene = Scene::new().await;
    let operator = scene.app.operator();
    let mut routes: Vec<_> = fleetbook_server::chronos_routes().collect();
    routes.retain(|route| !allowed(route).is_empty());
    routes.sort_by_key(|route| (route.starts_with("DELETE"), route.starts_with("PATCH")));
    for route in routes {
        let before = scene.audit_length().await;
        let reply = scene.ask(&operator, &route).await;
        assert_eq!(reply.status, 200, "{route}: {}", reply.text);
        assert_eq!(scene.audit_length().await > before, !route.starts_with("GET"), "{route}");
    }
}

#[tokio::test]
async fn only_ping_is_open_and_what_is_not_served_is_refused_in_the_dialects_form() {
    let app = TestApp::start().await;
    assert_eq!(app.anonymous().get("/api/v1/ping").await.text, "pong");
    let login = app.anonymous().post("/api/v1/auth/login", Value::Null).await;
    assert_eq!(login.expect(404)["statusCode"], 404);
    assert_eq!(app.operator().delete(AGENTS).await.expect(405)["statusCode"], 405);
    app.operator().get(&format!("{AGENTS}/%ff")).await.expect(400);
}
