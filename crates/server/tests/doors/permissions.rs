//! Every route against every kind of caller.

use std::{collections::BTreeSet, fmt::Write};

use expect_test::expect_file;
use serde_json::{Value, json};

use crate::support::{
    Client, Reply, Setup, TestApp,
    agent::MockAgent,
    seconds, text,
    tool_server::{MockTools, tool},
};

/// The routes that need no key, besides the dashboard's files. Add to it only after thought.
const PUBLIC: &[&str] = &[
    "POST /v1/enrol",
    "GET /v1/sso",
    "GET /v1/sso/start",
    "GET /v1/sso/callback",
    "POST /v1/session",
    "GET /health",
    "GET /api/health",
];
/// The routes that are in neither the OpenAPI document nor a dialect's table.
const UNLISTED: &[&str] = &[
    "GET /health",
    "GET /api/health",
    "GET /metrics",
    "GET /openapi.json",
    "GET /ws",
    "GET /events",
    "GET /audit",
    "POST /v1/chat/completions",
    "GET /v1/models",
    "GET /v1/models/{id}",
];

const PING: &str = r#"{"jsonrpc": "2.0", "id": 1, "method": "ping"}"#;

/// Each route, a body that it takes, and what it tells a stranger: another agent with its own key.
const CASES: &[(&str, &str, &str)] = &[
    ("GET /v1/agents", "", "200"),
    ("POST /v1/agents", r#"{"id": "{id}"}"#, "403 other_agent"),
    ("GET /v1/agents/{id}", "", "200"),
    ("DELETE /v1/agents/{id}", "", "403 other_agent"),
    ("POST /v1/agents/{id}/heartbeat", "", "403 other_agent"),
    ("PUT /v1/agents/{id}/card", r#"{"id": "{id}"}"#, "403 role_forbids"),
    ("POST /v1/imports/a2a", r#"{"url": "{card}"}"#, "403 role_forbids"),
    ("DELETE /v1/agents/{id}/card", "", "403 role_forbids"),
    ("POST /v1/agents/{id}/instances", "", "403 other_agent"),
    ("DELETE /v1/agents/{id}/instances/{instance}", "", "403 other_agent"),
    ("POST /v1/agents/{id}/key", "", "403 role_forbids"),
    ("GET /v1/agents/{id}/avatar", "", "200"),
    ("GET /v1/search", "", "200"),
    ("GET /v1/library", "", "200"),
    ("GET /v1/library/{id}", "", "200"),
    ("PUT /v1/library/{id}/activation", "", "403 role_forbids"),
    ("DELETE /v1/library/{id}/activation", "", "403 role_forbids"),
    ("GET /v1/skills", "", "200"),
    ("GET /v1/skills/{id}", "", "403 skill_not_declared"),
    ("POST /v1/imports/veritas", r#"{"agents": {}}"#, "403 role_forbids"),
    ("POST /v1/imports/board", "{}", "403 role_forbids"),
    ("GET /v1/exports/veritas", "", "403 role_forbids"),
    ("GET /v1/last-seen", "", "200"),
    ("POST /v1/spawns", r#"{"spawner": "{id}"}"#, "403 other_agent"),
    ("POST /v1/spawns/reset", "", "403 may_not_spawn"),
    ("GET /v1/events", "", "200"),
    ("GET /v1/fleet", "", "403 role_forbids"),
    ("POST /v1/fleet/apply", "", "403 role_forbids"),
    ("GET /v1/keys", "", "403 role_forbids"),
    ("POST /v1/keys", r#"{"name": "more", "role": "operator"}"#, "403 role_forbids"),
    ("DELETE /v1/keys/{id}", "", "403 role_forbids"),
    ("POST /v1/enrolments", r#"{"agent": "{id}"}"#, "403 role_forbids"),
    ("POST /v1/plan", "{}", "403 role_forbids"),
    ("GET /v1/reach", "", "403 role_forbids"),
    ("GET /v1/unused-permissions", "", "403 role_forbids"),
    ("GET /v1/agents/{id}/radius", "", "403 role_forbids"),
    ("POST /v1/redaction", r#"{"text": "t"}"#, "403 role_forbids"),
    ("GET /v1/session", "", "200"),
    ("DELETE /v1/session", "", "204"),
    ("POST /v1/sign-in-links", "", "403 role_forbids"),
    ("GET /metrics", "", "403 role_forbids"),
    ("GET /openapi.json", "", "200"),
    ("POST /mcp", PING, "200"),
    ("POST /mcp/board", PING, "200"),
    ("POST /mcp/fleet", PING, "200"),
    ("POST /mcp/tools", PING, "200"),
    ("POST /mcp/servers/{slug}", PING, "404 server_not_found"),
    ("GET /mcp/servers/{slug}", "", "404 server_not_found"),
    ("DELETE /mcp/servers/{slug}", "", "404 server_not_found"),
    ("GET /sse", "", "200"),
    ("POST /messages", PING, "404 session_not_found"),
    ("GET /events", "", "200"),
    ("GET /audit", "", "200"),
    ("GET /ws", "", "400 websocket_expected"),
    ("GET /api/agents/register", "", "200"),
    ("POST /api/agents/register", r#"{"id": "{id}", "name": "n"}"#, "403 FORBIDDEN"),
    ("GET /api/agents/register/stats", "", "200"),
    ("GET /api/agents/register/health", "", "200"),
    ("GET /api/agents/register/capabilities/{id}", "", "200"),
    ("GET /api/agents/register/{id}", "", "200"),
    ("DELETE /api/agents/register/{id}", "", "403 FORBIDDEN"),
    ("POST /api/agents/register/{id}/heartbeat", "", "403 FORBIDDEN"),
];

/// The board is shared, so a stranger may write to it, and these refuse by role. They are in an
/// order in which one agent can do them all to one [`Chores`].
const BOARD_CASES: &[(&str, &str)] = &[
    ("GET /v1/board", ""),
    ("GET /v1/tasks", ""),
    ("POST /v1/tasks", r#"{"title": "t"}"#),
    ("GET /v1/tasks/{id}", ""),
    ("PATCH /v1/tasks/{id}", r#"{"title": "t"}"#),
    ("POST /v1/tasks/{id}/spawn", r#"{"title": "t"}"#),
    ("GET /v1/tasks/{id}/children", ""),
    ("GET /v1/tasks/{id}/edges", ""),
    ("PUT /v1/tasks/{id}/edges/{type}/{to}", ""),
    ("DELETE /v1/tasks/{id}/edges/{type}/{to}", ""),
    ("POST /v1/tasks/{id}/claim", ""),
    ("POST /v1/tasks/{id}/renew", ""),
    ("POST /v1/tasks/{id}/release", ""),
    ("POST /v1/claims/next", ""),
    ("POST /v1/tasks/{id}/complete", ""),
    ("POST /v1/tasks/{id}/reopen", ""),
    ("POST /v1/tasks/{id}/cancel", ""),
    ("POST /v1/tasks/{id}/findings", r#"{"summary": "s"}"#),
    ("GET /v1/findings", ""),
    ("GET /v1/notes", ""),
    ("POST /v1/notes", r#"{"title": "by {agent}", "content": "c"}"#),
    ("GET /v1/notes/{id}", ""),
    ("PATCH /v1/notes/{id}", r#"{"content": "c"}"#),
    ("GET /v1/notes/{id}/relations", ""),
    ("DELETE /v1/notes/{id}", ""),
    ("GET /v1/note-edges", ""),
    (
        "PUT /v1/note-edges",
        r#"{"from_id": "a", "to_id": "b", "type": "t", "weight": 1, "namespace": "n"}"#,
    ),
    ("GET /v1/note-accesses", ""),
    ("POST /v1/agents/{id}/archive", ""),
    ("POST /v1/agents/{id}/merge", r#"{"into": "{agent}"}"#),
    ("POST /v1/board/archive-idle", r#"{"idle_seconds": 60}"#),
];

/// These are aimed at an agent and at an approval that it waits for, which a stranger cannot see.
const GATE_CASES: &[(&str, &str)] = &[
    ("POST /v1/messages", r#"{"from": "{id}", "subtype": "note"}"#),
    ("POST /v1/why", r#"{"from": "{id}", "subtype": "note"}"#),
    ("GET /v1/why/{number}", ""),
    ("GET /v1/agents/{id}/inbox", ""),
    ("GET /v1/agents/{id}/inbox/stream", ""),
    ("POST /v1/agents/{id}/inbox/ack", r#"{"numbers": []}"#),
    ("GET /v1/inbox", ""),
    ("GET /v1/inbox/stream", ""),
    ("POST /v1/inbox/ack", r#"{"numbers": []}"#),
    ("GET /v1/approvals", ""),
    ("GET /v1/approvals/{id}", ""),
    ("POST /v1/approvals/{id}/decision", r#"{"approve": true}"#),
    ("GET /v1/switches", ""),
    ("POST /v1/switches", r#"{"scope": "agent", "target": "{id}"}"#),
    ("POST /v1/switches/resume", r#"{"scope": "agent", "target": "{id}"}"#),
    ("GET /v1/policy", ""),
    ("GET /v1/replicas", ""),
    ("GET /v1/sla", ""),
    ("PUT /v1/webhook", r#"{"url": "http://{hook}/"}"#),
    ("GET /v1/webhook", ""),
    ("DELETE /v1/webhook", ""),
    ("GET /v1/audit", ""),
    ("GET /v1/audit/export", ""),
    ("GET /v1/audit/verification", ""),
];

/// These are aimed at an agent that can be called and that may call `echo`, and at a call that it
/// has made, which a stranger cannot see.
const CALL_CASES: &[(&str, &str)] = &[
    ("POST /v1/calls", r#"{"to": "echo", "text": "t"}"#),
    (
        "POST /v1/chat/completions",
        r#"{"model": "echo", "messages": [{"role": "user", "content": "t"}]}"#,
    ),
    ("GET /v1/models", ""),
    ("GET /v1/models/{id}", ""),
    ("GET /v1/executions", ""),
    ("GET /v1/executions/{id}", ""),
    ("GET /v1/executions/{id}/tree", ""),
    ("GET /v1/executions/{id}/comparison", ""),
    ("POST /v1/executions/{id}/replay", ""),
    ("POST /v1/executions/{id}/cancel", ""),
    ("POST /v1/spend", r#"{"agent": "{id}", "amount_usd": 1}"#),
    ("GET /v1/budgets", ""),
    ("GET /v1/usage", ""),
    ("POST /v1/credentials", r#"{"name": "c", "fields": {"token": "t"}}"#),
    ("GET /v1/credentials", ""),
    ("GET /v1/credentials/{name}", ""),
    ("PATCH /v1/credentials/{name}", r#"{"kind": "k"}"#),
    ("DELETE /v1/credentials/{name}", ""),
    ("POST /v1/agents/{id}/probe", ""),
    ("GET /v1/agents/{id}/probe", ""),
    ("PUT /v1/agents/{id}/standing", r#"{"enabled": true}"#),
    ("POST /v1/agents/{id}/key/rotation", ""),
];

/// These are aimed at a server, and at a call of its tool `add`, which only the target has.
const TOOL_CASES: &[(&str, &str)] = &[
    ("GET /v1/tools", ""),
    ("POST /v1/tool-calls", r#"{"tool": "sums.add"}"#),
    ("GET /v1/tool-calls", ""),
    ("GET /v1/tool-calls/{number}", ""),
    ("POST /v1/server-previews", r#"{"url": "{server}"}"#),
    ("PUT /v1/servers/{slug}", r#"{"url": "{server}"}"#),
    ("GET /v1/servers", ""),
    ("GET /v1/servers/{slug}", ""),
    ("GET /v1/servers/{slug}/tools", ""),
    ("POST /v1/servers/{slug}/probe", ""),
    ("POST /v1/servers/{slug}/acceptance", r#"{"tools": {}}"#),
    ("PUT /v1/servers/{slug}/standing", r#"{"enabled": true}"#),
    ("DELETE /v1/servers/{slug}", ""),
];

const FLOW: &str = r#"{"flow": {"name": "{id}-flow", "steps": {"a": {"type": "start"}}}}"#;
/// These are aimed at the flow that the first makes.
const FLOW_CASES: &[(&str, &str)] = &[
    ("POST /v1/flows", FLOW),
    ("GET /v1/flows", ""),
    ("GET /v1/flows/{id}", ""),
    ("PUT /v1/flows/{id}", FLOW),
    ("GET /v1/flows/{id}/file", ""),
    ("POST /v1/flows/{id}/publish", ""),
    ("GET /v1/flows/{id}/versions", ""),
    ("GET /v1/flows/{id}/versions/{number}", ""),
    ("POST /v1/flows/{id}/rollback", r#"{"version": 1}"#),
    ("DELETE /v1/flows/{id}", ""),
    ("POST /v1/flow-check", FLOW),
    ("POST /v1/flow-import", r#"{"text": "steps: {}"}"#),
    ("GET /v1/fleet/models", ""),
    ("GET /v1/projects", ""),
    ("GET /v1/activity", ""),
    ("GET /v1/board/findings", ""),
    ("GET /v1/agents/{id}/presence", ""),
    ("GET /v1/tools/{name}/agents", ""),
    ("POST /v1/agents/{id}/slug", r#"{"slug": "wader"}"#),
];

/// They need a team, so `missions::access` tests who may use them.
const MISSION_ROUTES: &[&str] = &[
    "POST /v1/missions",
    "GET /v1/missions",
    "GET /v1/missions/{id}",
    "GET /v1/missions/{id}/tasks",
    "GET /v1/missions/{id}/log",
    "GET /v1/missions/{id}/diff",
    "GET /v1/missions/{id}/report",
    "POST /v1/missions/{id}/pause",
    "POST /v1/missions/{id}/resume",
    "POST /v1/missions/{id}/cancel",
    "POST /v1/missions/{id}/accept",
    "GET /v1/memory",
    "POST /v1/memory",
    "DELETE /v1/memory/{number}",
    "GET /v1/mission-tools",
    "POST /v1/mission-tools",
];

/// Every route that needs a key, with its case. Only the first list says what a stranger is told.
pub fn guarded_routes() -> Vec<(String, &'static str, Option<&'static str>)> {
    let document: Value = serde_json::from_str(&fleetbook_server::api::openapi_json()).unwrap();
    let native = document["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        let methods = methods.as_object().unwrap().keys();
        methods.map(move |method| format!("{} {path}", method.to_uppercase()))
    });
    let mcp = fleetbook_server::mcp::routes().map(|(method, path)| format!("{method} {path}"));
    let all = native
        .chain(mcp)
        .chain(fleetbook_server::veritas_routes())
        .chain(UNLISTED.iter().copied().map(str::to_owned));
    let guarded: BTreeSet<_> = all.filter(|route| !PUBLIC.contains(&route.as_str())).collect();
    let cases: Vec<_> =
        (CASES.iter().map(|&(route, body, stranger)| (route, body, Some(stranger))))
            .chain(BOARD_CASES.iter().chain(GATE_CASES).map(|&(route, body)| (route, body, None)))
            .chain(CALL_CASES.iter().chain(TOOL_CASES).map(|&(route, body)| (route, body, None)))
            .chain(FLOW_CASES.iter().map(|&(route, body)| (route, body, None)))
            .chain(MISSION_ROUTES.iter().map(|&route| (route, "", None)))
            .collect();
    for (route, ..) in &cases {
        assert!(guarded.contains(*route), "{route} has a case, but is no route");
    }
    let with_case = |route: String| {
        let case = cases.iter().find(|(own, ..)| *own == route.replace("/api/v1/", "/api/"));
        let (_, body, stranger) = case.unwrap_or_else(|| panic!("{route} needs a denial case"));
        (route, *body, *stranger)
    };
    guarded.into_iter().map(with_case).collect()
}

/// A library agent and a skill to aim at.
fn with_library() -> Setup {
    let files = [
        ("library/stork.json", r#"{"id": "stork"}"#),
        ("fishing/SKILL.md", "---\nname: fishing\n---"),
    ];
    Setup { files: files.map(|(path, text)| (path, text.to_owned())).into(), ..Setup::default() }
}

/// What a request is aimed at: a running agent, its instance and its key.
struct Target {
    id: String,
    instance: String,
    key: Value,
}

impl Target {
    async fn new(app: &TestApp, id: &str) -> Self {
        app.card_put(json!({ "id": id, "role": "orchestrator", "skills": ["fishing"] })).await;
        let instance = text(&app.operator().instance_start(id).await.expect(201)["instance"]);
        Self { id: id.to_owned(), instance, key: app.key_create(id, "agent").await }
    }

    async fn ask(&self, client: &Client, route: &str, body: &str) -> Reply {
        let (method, path) = route.split_once(' ').unwrap();
        let path = path
            .replace("/keys/{id}", &format!("/keys/{}", text(&self.key["key"]["id"])))
            .replace("/library/{id}", "/library/stork")
            .replace("/skills/{id}", "/skills/fishing")
            .replace("/search", "/search?q=heron")
            .replace("/reach", "/reach?name=sums.add")
            .replace("/radius", "/radius?since=2031-01-01T00:00:00Z")
            .replace("/messages", &format!("/messages?session_id={}", self.instance))
            .replace("/approvals/{id}", "/approvals/1")
            .replace("/executions/{id}", "/executions/00000000-0000-4000-8000-000000000000")
            .replace("/flows/{id}", "/flows/{id}-flow")
            .replace("{number}", "1")
            .replace("{name}", "c")
            .replace("{slug}", "sums")
            .replace("{id}", &self.id)
            .replace("{instance}", &self.instance);
        client.send(method, &path, body.replace("{id}", &self.id)).await
    }
}

/// Two tasks, a note and their author, for one caller to work on as `agent`.
struct Chores {
    agent: String,
    tasks: [String; 2],
    note: String,
}

impl Chores {
    async fn new(app: &TestApp, agent: &str) -> Self {
        let create = async |what: &str, body| {
            let path = format!("/v1/{what}?agent={agent}-old");
            text(&app.operator().post(&path, body).await.expect(201)["id"])
        };
        let task = || create("tasks", json!({ "title": "t" }));
        let note = create("notes", json!({ "title": agent, "content": "c" })).await;
        Self { agent: agent.to_owned(), tasks: [task().await, task().await], note }
    }

    async fn ask(&self, client: &Client, route: &str, body: &str) -> Reply {
        let (method, path) = route.split_once(' ').unwrap();
        let mut path = path
            .replace("/tasks/{id}", &format!("/tasks/{}", self.tasks[0]))
            .replace("{type}/{to}", &format!("blocks/{}", self.tasks[1]))
            .replace("/notes/{id}", &format!("/notes/{}", self.note))
            .replace("/agents/{id}", &format!("/agents/{}-old", self.agent))
            .replace("/v1/findings", "/v1/findings?tag=t");
        if method != "GET" {
            path += &format!("?agent={}", self.agent);
        }
        client.send(method, &path, body.replace("{agent}", &self.agent)).await
    }
}

#[tokio::test]
async fn s1_every_route_refuses_a_missing_unknown_expired_or_revoked_key() {
    let mut app = TestApp::start().await;
    let target = Target::new(&app, "heron").await;
    let brief = json!({ "name": "expired", "role": "operator", "ttl_seconds": 1 });
    let expired = app.operator().post("/v1/keys", brief).await.expect(201);
    let revoked = app.key_create("revoked", "operator").await;
    let signed_out = app.anonymous().sign_in(&text(&revoked["secret"])).await;
    app.key_revoke(&revoked).await;
    app.advance(seconds(1)).await;
    let before = app.cursor().await;

    for (route, body, _) in guarded_routes() {
        for (client, code) in [
            (app.anonymous(), "key_missing"),
            (signed_out.clone(), "key_missing"),
            (app.anonymous().key("fbk_unknown"), "key_invalid"),
            (app.holder(&expired), "key_invalid"),
            (app.holder(&revoked), "key_invalid"),
        ] {
            let reply = target.ask(&client, &route, body).await;
            let code = if route.contains(" /api/") { "AUTH_REQUIRED" } else { code };
            assert_eq!(reply.outcome(), format!("401 {code}"), "{route}");
            assert!(reply.text.contains("fleetbook key create"), "{route} says how to get a key");
        }
    }
    assert_eq!(app.cursor().await, before);
}

#[tokio::test]
async fn s1_a_stranger_changes_nothing_and_is_refused_alike_whether_the_target_exists_or_not() {
    let app = with_library().start().await;
    let target = Target::new(&app, "heron").await;
    let nobody = "00000000-0000-4000-8000-000000000000";
    let key = json!({ "key": { "id": nobody } });
    let missing = Target { id: "egret".to_owned(), instance: nobody.to_owned(), key };
    let stranger = app.hire(json!({ "id": "magpie" })).await;
    let before = app.cursor().await;

    for (route, body, expected) in guarded_routes() {
        let Some(expected) = expected else { continue };
        let reply = target.ask(&stranger, &route, body).await;
        assert_eq!(reply.outcome(), expected, "{route}");
        if reply.status == 403 {
            let words = |reply: &Reply| reply.body.get("error").unwrap_or(&reply.body).to_string();
            let other = missing.ask(&stranger, &route, body).await;
            assert_eq!(words(&other).replace("egret", "heron"), words(&reply), "{route}");
        }
    }
    assert_eq!(app.cursor().await, before);
}

#[tokio::test]
async fn s1_a_malformed_request_with_no_key_hears_only_of_the_key() {
    let app = TestApp::start().await;
    for (method, path, body) in [
        ("DELETE", "/v1/keys/not-a-uuid", ""),
        ("GET", "/v1/agents/%ff", ""),
        ("POST", "/v1/agents/%ff/heartbeat", ""),
        ("GET", "/v1/agents?limit=none", ""),
        ("POST", "/v1/agents", "{"),
    ] {
        assert_eq!(app.anonymous().send(method, path, body).await.outcome(), "401 key_missing");
    }
}

/// The target has an orchestrator's card. `itself` holds its key, and `stranger` another agent's.
#[tokio::test]
async fn s1_the_table_of_who_may_do_what_is_current() {
    let app = Setup { guests: true, ..with_library() }.start().await;
    let callers = [
        ("guest", Some(app.anonymous())),
        ("shared", Some(app.user("pool", "shared").await)),
        ("caller", Some(app.user("app", "caller").await)),
        ("viewer", Some(app.user("auditor", "viewer").await)),
        ("stranger", Some(app.hire(json!({ "id": "magpie" })).await)),
        ("itself", None),
        ("operator", Some(app.operator())),
    ];
    let mut table = format!("{:46}", "");
    callers.iter().for_each(|(name, _)| write!(table, "{name:>9}").unwrap());
    let mut target = Target::new(&app, "heron").await;
    let publisher = crate::a2a::adding::Publisher::otter().await;
    // The second base repeats the first, and a socket is refused by a close code, not a status.
    // Only the key that opened a stream may post to it.
    let routes = CASES.iter().filter(|(route, ..)| !["GET /ws", "POST /messages"].contains(route));
    // The relay goes by an agent's tools, and has tests of its own.
    let routes = routes.filter(|(route, ..)| !route.contains(" /mcp/servers/"));
    for (row, (route, body, _)) in routes.enumerate() {
        write!(table, "\n{route:46}").unwrap();
        for (name, client) in &callers {
            let client = client.clone().unwrap_or_else(|| app.holder(&target.key));
            let reply = target.ask(&client, route, &body.replace("{card}", &publisher.url)).await;
            let is_allowed = reply.status < 300;
            assert!(is_allowed || reply.status == 403, "{route} as {name}: {}", reply.text);
            write!(table, "{:>9}", if is_allowed { "yes" } else { "-" }).unwrap();
            if is_allowed && !route.starts_with("GET") {
                target = Target::new(&app, &format!("heron-{row}-{name}")).await;
            }
        }
    }
    let mut workers = Vec::new();
    for (name, client) in callers {
        let client = client.unwrap_or_else(|| app.holder(&target.key));
        workers.push((name, client, Chores::new(&app, name).await));
    }
    for (route, body) in BOARD_CASES {
        write!(table, "\n{route:46}").unwrap();
        for (name, client, chores) in &workers {
            let reply = chores.ask(client, route, body).await;
            assert!(reply.status < 300 || reply.status == 403, "{route} as {name}: {}", reply.text);
            write!(table, "{:>9}", if reply.status < 300 { "yes" } else { "-" }).unwrap();
        }
    }
    let hook = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let letter = json!({ "from": target.id, "subtype": "note", "amount_usd": 1 });
    let held =
        app.operator().post("/v1/messages", letter).await.expect(202)["approval"].to_string();
    for (route, body) in GATE_CASES {
        write!(table, "\n{route:46}").unwrap();
        let route = route
            .replace("{number}", &held)
            .replace("approvals/{id}", &format!("approvals/{held}"));
        let body = body.replace("{hook}", &hook.local_addr().unwrap().to_string());
        for (name, client, _) in &workers {
            let status = target.ask(client, &route, &body).await.status;
            let is_hidden = (*name, status) == ("stranger", 404);
            assert!(status < 300 || status == 403 || is_hidden, "{route} as {name}: {status}");
            write!(table, "{:>9}", if status < 300 { "yes" } else { "-" }).unwrap();
        }
    }
    let agent = MockAgent::echo().await;
    app.card_put(agent.card("echo", json!({}))).await;
    app.card_put(agent.card(&target.id, json!({ "delegates": ["echo"], "autonomous": true })))
        .await;
    let itself = app.holder(&target.key);
    let first = itself.post("/v1/calls", json!({ "to": "echo", "text": "t" })).await.expect(200);
    let path = format!("/v1/executions/{}/replay", text(&first["id"]));
    let again = itself.post(&path, json!({})).await.expect(200);
    let made = format!("executions/{}", text(&again["replay"]["id"]));
    for (route, body) in CALL_CASES {
        write!(table, "\n{route:46}").unwrap();
        for (name, client, _) in &workers {
            let reply = target.ask(client, &route.replace("executions/{id}", &made), body).await;
            let is_allowed = reply.status < 300 || reply.outcome() == "409 call_over";
            let is_refused = reply.status == 403 || reply.outcome() == "404 execution_not_found";
            assert!(is_allowed || is_refused, "{route} as {name}: {}", reply.text);
            write!(table, "{:>9}", if is_allowed { "yes" } else { "-" }).unwrap();
        }
    }
    let server = MockTools::start([tool("add")]).await;
    server.register(&app, "sums", json!({})).await;
    app.card_put(json!({ "id": target.id, "allowedTools": ["sums.add"] })).await;
    let user = app.user(&target.id, "agent").await;
    user.post("/v1/tool-calls", json!({ "tool": "sums.add" })).await.expect(200);
    let made = app.operator().get("/v1/tool-calls").await.expect(200)["items"][0]["number"].take();
    for (route, body) in TOOL_CASES.iter().chain(FLOW_CASES) {
        write!(table, "\n{route:46}").unwrap();
        let route = route.replace("calls/{number}", &format!("calls/{made}"));
        for (name, client, _) in &workers {
            let client = if *name == "itself" { &user } else { client };
            let reply = target.ask(client, &route, &body.replace("{server}", &server.url)).await;
            assert!(reply.status < 300 || reply.status == 403, "{route} as {name}: {}", reply.text);
            write!(table, "{:>9}", if reply.status < 300 { "yes" } else { "-" }).unwrap();
        }
    }
    expect_file!["who-may-do-what.txt"].assert_eq(&(table + "\n"));
}

#[tokio::test]
async fn a_shared_key_speaks_for_an_agent_only_until_it_has_a_card_or_a_key() {
    let app = TestApp::start().await;
    let pool = app.user("pool", "shared").await;
    for id in ["plain", "carded", "keyed"] {
        pool.post("/v1/agents", json!({ "id": id })).await.expect(201);
    }
    app.card_put(json!({ "id": "carded" })).await;
    let key = app.key_create("keyed", "agent").await;

    assert_eq!(pool.beat("plain", json!({})).await.outcome(), "200");
    for id in ["carded", "keyed"] {
        for reply in [
            pool.beat(id, json!({})).await,
            pool.post("/v1/agents", json!({ "id": id })).await,
            pool.instance_start(id).await,
            pool.delete(&format!("/v1/agents/{id}")).await,
        ] {
            assert_eq!(reply.outcome(), "403 own_key_needed");
        }
    }
    app.key_revoke(&key).await;
    assert_eq!(pool.beat("keyed", json!({})).await.outcome(), "200");
}

const FORWARDING: [(&str, &str); 7] = [
    ("forwarded", "for=127.0.0.1"),
    ("via", "1.1 relay"),
    ("x-forwarded-for", "127.0.0.1"),
    ("x-forwarded-host", "localhost"),
    ("x-forwarded-proto", "http"),
    ("x-forwarded-user", "local"),
    ("x-real-ip", "127.0.0.1"),
];

#[tokio::test]
async fn s2_loopback_is_no_identity_directly_or_through_a_proxy() {
    let app = TestApp::start().await;
    let (proxy, upstream) =
        (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), app.address());
    let proxied = Client::new_at(proxy.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut near, _)) = proxy.accept().await {
            let mut far = tokio::net::TcpStream::connect(upstream).await.unwrap();
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
        }
    });

    for client in [app.anonymous(), proxied] {
        let forwarded = FORWARDING.map(|(name, value)| client.header(name, value));
        for client in forwarded.iter().chain([&client]) {
            assert_eq!(client.get("/v1/agents").await.outcome(), "401 key_missing");
            assert_eq!(client.get("/api/agents/register").await.outcome(), "401 AUTH_REQUIRED");
            assert_eq!(client.key(app.operator_key()).get("/v1/agents").await.outcome(), "200");
        }
    }
}

#[tokio::test]
async fn s2_a_forwarded_request_or_a_wrong_key_is_never_a_guest() {
    let app = TestApp::with_guests().await;
    assert_eq!(app.anonymous().get("/v1/session").await.expect(200)["guest"], true);
    for (name, value) in FORWARDING {
        let reply = app.anonymous().header(name, value).get("/v1/agents").await;
        assert_eq!(reply.outcome(), "401 key_missing", "{name}");
    }
    assert_eq!(app.anonymous().key("typo").get("/v1/agents").await.outcome(), "401 key_invalid");
}
