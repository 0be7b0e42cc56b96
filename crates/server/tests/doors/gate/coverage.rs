//! No record, no action; and no administrative change or verdict without a record.

use serde_json::{Value, json};

use super::{Firm, note, setup, trade};
use crate::support::{
    agent::MockAgent,
    column, text,
    tool_server::{MockTools, tool},
};

/// The administrative changes and the verdicts, in an order in which all succeed, with an entry
/// that each must leave.
const RECORDED: &[(&str, &str, &str)] = &[
    ("PUT /v1/agents/{id}/card", TEMP, "agent.created"),
    ("POST /v1/agents/{id}/key", "", "key.issued"),
    ("POST /v1/agents/{id}/key/rotation", "", "key.revoked"),
    ("POST /v1/agents/{id}/probe", "", "agent.probed"),
    ("POST /v1/calls", r#"{"to": "slow", "text": "t", "wait": false}"#, "call.started"),
    ("POST /v1/executions/{id}/replay", r#"{"wait": false}"#, "call.started"),
    ("POST /v1/executions/{id}/cancel", "", "call.cancelled"),
    ("POST /v1/spend", r#"{"agent": "temp", "amount_usd": 1}"#, "spend.reported"),
    ("POST /v1/credentials", r#"{"name": "c", "fields": {"token": "t"}}"#, "credential.set"),
    ("PATCH /v1/credentials/{name}", r#"{"kind": "k"}"#, "credential.set"),
    ("DELETE /v1/credentials/{name}", "", "credential.deleted"),
    ("PUT /v1/agents/{id}/standing", r#"{"enabled": false}"#, "agent.disabled"),
    ("PUT /v1/agents/{id}/standing", r#"{"enabled": true}"#, "agent.enabled"),
    ("POST /v1/agents/{id}/instances", "", "key.issued"),
    ("DELETE /v1/agents/{id}/card", "", "agent.card_changed"),
    ("DELETE /v1/agents/{id}", "", "agent.removed"),
    ("POST /v1/imports/a2a", r#"{"url": "{card}", "id": "fetched"}"#, "agent.created"),
    ("POST /v1/imports/veritas", REGISTRY, "registry.imported"),
    ("POST /v1/agents/{id}/archive", "", "agent.archived"),
    ("POST /v1/agents/{id}/merge", r#"{"into": "scout"}"#, "board.reattributed"),
    ("POST /v1/imports/board", BOARD, "board.imported"),
    ("POST /v1/board/archive-idle", r#"{"idle_seconds": 60}"#, "agent.archived"),
    ("PUT /v1/library/{id}/activation", "", "agent.created"),
    ("DELETE /v1/library/{id}/activation", "", "agent.card_changed"),
    ("POST /v1/spawns", r#"{"spawner": "lead"}"#, "key.issued"),
    ("POST /v1/spawns/reset", "", "spawn.sequence_moved"),
    ("POST /v1/fleet/apply", "", "fleet.applied"),
    ("POST /v1/keys", r#"{"name": "more", "role": "viewer"}"#, "key.issued"),
    ("DELETE /v1/keys/{id}", "", "key.revoked"),
    ("POST /v1/enrolments", r#"{"agent": "feed"}"#, "key.issued"),
    ("POST /v1/sign-in-links", "", "key.issued"),
    ("POST /v1/session", r#"{"token": "{key}"}"#, "key.issued"),
    ("POST /v1/messages", r#"{"subtype": "note"}"#, "message.delivered"),
    ("POST /v1/approvals/{id}/decision", r#"{"approve": true}"#, "approval.approved"),
    ("POST /v1/switches", r#"{"scope": "agent", "target": "feed"}"#, "switch.set"),
    ("POST /v1/switches/resume", r#"{"scope": "agent", "target": "feed"}"#, "switch.lifted"),
    ("PUT /v1/webhook", r#"{"url": "http://{hook}/"}"#, "webhook.changed"),
    ("DELETE /v1/webhook", "", "webhook.changed"),
    ("POST /v1/server-previews", r#"{"url": "{server}"}"#, "server.connected"),
    (
        "POST /v1/servers/{slug}/acceptance",
        r#"{"tools": {"new": "{digest}"}}"#,
        "server.tools_accepted",
    ),
    ("PUT /v1/servers/{slug}", r#"{"url": "{server}", "name": "n"}"#, "server.set"),
    ("POST /v1/tool-calls", r#"{"tool": "sums.new"}"#, "tool.called"),
    ("PUT /v1/servers/{slug}/standing", r#"{"enabled": false}"#, "server.set"),
    ("DELETE /v1/servers/{slug}", "", "server.removed"),
    (
        "POST /v1/flows",
        r#"{"flow": {"name": "f", "steps": {"a": {"type": "start"}}}}"#,
        "agent.created",
    ),
    (
        "PUT /v1/flows/{id}",
        r#"{"flow": {"steps": {"b": {"type": "start"}}}}"#,
        "agent.card_changed",
    ),
    ("POST /v1/flows/{id}/publish", "", "flow.published"),
    ("POST /v1/flows/{id}/rollback", r#"{"version": 1}"#, "flow.rolled_back"),
    ("POST /v1/agents/{id}/slug", r#"{"slug": "f"}"#, "agent.card_changed"),
    ("DELETE /v1/flows/{id}", "", "agent.removed"),
];
const TEMP: &str = r#"{"id": "temp", "endpoints": {"chat": "{agent}"}}"#;
const REGISTRY: &str = r#"{"agents": {
    "temp": {"id": "temp", "name": "t", "status": "offline", "registeredAt": "2020-01-01T00:00:00Z", "lastHeartbeat": "2020-01-01T00:00:00Z"},
    "idle": {"id": "idle", "name": "i", "status": "offline", "registeredAt": "2020-01-01T00:00:00Z", "lastHeartbeat": "2020-01-01T00:00:00Z"}}}"#;
const BOARD: &str = r#"{"tasks": [{"id": "t", "title": "t", "status": "open", "task_type": "task", "created_by": "scout",
    "created_at": "2020-01-01T00:00:00Z", "updated_at": "2020-01-01T00:00:00Z", "tags": [], "metadata": {}}]}"#;

/// The starts of the paths of agents' everyday work, whose record is the event log, and of writes
/// that change nothing of the fleet. Add to it only after thought.
const EVERYDAY: &[&str] = &[
    "/v1/plan",
    "/v1/redaction",
    "/v1/flow-",
    "/v1/agents/{id}/heartbeat",
    "/v1/agents/{id}/instances/",
    "/v1/agents/{id}/inbox/ack",
    "/v1/inbox/ack",
    "/v1/tasks",
    "/v1/claims",
    "/v1/notes",
    "/v1/note-edges",
    "/v1/why",
    "/v1/session",
    "/v1/servers/{slug}/probe",
];

#[test]
fn a2_every_route_that_writes_is_either_recorded_or_known_to_be_everyday_work() {
    let document: Value = serde_json::from_str(&fleetbook_server::api::openapi_json()).unwrap();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys().filter(|method| *method != "get") {
            let route = format!("{} {path}", method.to_uppercase());
            let is_everyday =
                path == "/v1/agents" || EVERYDAY.iter().any(|start| path.starts_with(start));
            let has_case = RECORDED.iter().any(|(own, ..)| *own == route)
                // Nobody is its caller, so `teams::keys` looks for its entry.
                || route == "POST /v1/enrol"
                || crate::missions::RECORDED.iter().any(|(own, _)| *own == route);
            assert!(is_everyday || has_case, "{route} needs a case");
        }
    }
}

#[tokio::test]
async fn a2_every_administrative_change_and_verdict_has_an_entry_that_names_its_key() {
    let mut setup = setup("");
    setup.files.push(("library/stork.json", r#"{"id": "stork"}"#.to_owned()));
    let firm = Firm::of(setup).await;
    let issued = firm.app.key_create("boss", "operator").await;
    let (boss, doomed) = (firm.app.holder(&issued), firm.app.key_create("doomed", "viewer").await);
    let (approval, hook) =
        (firm.overreach(800).await, std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let publisher = crate::a2a::adding::Publisher::otter().await;
    std::fs::write(firm.app.file("policy.toml"), "monitors = [\"feed\"]").unwrap();
    let agent = MockAgent::manual().await;
    firm.app.card_put(agent.card("slow", json!({}))).await;
    let order = json!({ "to": "slow", "text": "t", "wait": false });
    let execution = text(&firm.operator.post("/v1/calls", order).await.expect(202)["id"]);
    let server = MockTools::start([]).await;
    server.register(&firm.app, "sums", json!({})).await;
    server.list([tool("new")]);
    firm.operator.post("/v1/servers/sums/probe", json!({})).await.expect(200);
    let withheld = firm.operator.get("/v1/servers/sums/tools").await.expect(200);

    for (route, body, kind) in RECORDED {
        let (method, path) = route.split_once(' ').unwrap();
        let path = path
            .replace("keys/{id}", &format!("keys/{}", text(&doomed["key"]["id"])))
            .replace("approvals/{id}", &format!("approvals/{approval}"))
            .replace("flows/{id}", "flows/f")
            .replace("{id}/slug", "slow/slug")
            .replace("library/{id}", "library/stork")
            .replace("executions/{id}", &format!("executions/{execution}"))
            .replace("{name}", "c")
            .replace("{slug}", "sums")
            .replace("{id}", "temp");
        let body = body
            .replace("{agent}", &agent.url)
            .replace("{server}", &server.url)
            .replace("{digest}", &text(&withheld["items"][0]["digest"]))
            .replace("{key}", &text(&issued["secret"]))
            .replace("{card}", &publisher.url)
            .replace("{hook}", &hook.local_addr().unwrap().to_string());
        // Whoever signs in is no caller yet, so there the key is the entry's subject.
        let query = if path == "/v1/session" { "subject=boss" } else { "actor=boss" };
        let before = firm.audit(query).await.len();
        let reply = boss.send(method, &path, body).await;
        assert!(reply.status < 300, "{route}: {}", reply.text);
        let entries = firm.audit(query).await;
        let kinds = column(&json!(entries[..entries.len() - before]), "kind");
        assert!(kinds.iter().any(|found| found == kind), "{route} left {kinds:?}");
    }
}

#[tokio::test]
async fn a1_when_the_journal_cannot_be_written_nothing_happens_and_no_restart_is_needed() {
    let firm = Firm::start().await;
    let id = firm.overreach(800).await;
    let (fail, mend) = match firm.app.is_on_postgres() {
        true => (
            "ALTER TABLE journal ADD CONSTRAINT broken CHECK (number < 0) NOT VALID",
            "ALTER TABLE journal DROP CONSTRAINT broken",
        ),
        false => (
            "CREATE TRIGGER broken BEFORE INSERT ON journal BEGIN SELECT RAISE(FAIL, 'full'); END",
            "DROP TRIGGER broken",
        ),
    };
    firm.app.database.script(fail);
    for reply in [
        firm.trader.mail(note("scout")).await,
        firm.trader.mail(trade(800)).await,
        firm.trader.mail(trade(-1)).await,
        firm.lead.decide(id, true).await,
        firm.operator.post("/v1/keys", json!({ "name": "k", "role": "viewer" })).await,
    ] {
        assert_eq!(reply.outcome(), "503 database_unavailable");
    }
    firm.lead.beat("lead", json!({})).await.expect(200);
    assert_eq!(firm.scout.inbox().await, json!([]));
    assert_eq!(firm.lead.subtypes().await, ["approval.requested"]);

    firm.app.database.script(mend);
    firm.lead.decide(id, true).await.expect(200);
    assert_eq!(firm.scout.subtypes().await, ["trade.placed"]);
    assert_eq!(firm.verification().await["fault"], json!(null));
}

/// The deadline is the client's own: it fails the test if no reply comes.
#[tokio::test]
async fn a1_when_the_journal_is_blocked_the_sender_is_refused_and_nothing_is_delivered_later() {
    let firm = Firm::start().await;
    let stall = firm.app.database.stall();
    assert_eq!(firm.trader.mail(trade(1)).await.outcome(), "503 database_unavailable");
    drop(stall);
    firm.trader.sent(note("scout")).await;
    assert_eq!(firm.scout.subtypes().await, ["note"]);
}
