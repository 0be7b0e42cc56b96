//! What a team's own operator and approver can do, and where that ends.

use serde_json::json;

use super::Firm;
use crate::support::{column, items};

#[tokio::test]
async fn a_teams_operator_reads_and_runs_all_that_the_team_has() {
    let firm = Firm::start().await;
    let red = firm.member("red", "operator").await;
    for path in [
        "agents",
        "search?q=scarlet",
        "library",
        "keys",
        "servers",
        "credentials",
        "approvals",
        "executions",
        "tool-calls",
        "budgets",
        "usage",
        "sla",
        "switches",
        "audit",
        "agents/crimson/inbox",
        "reach?name=crimson.add",
        "unused-permissions",
    ] {
        let reply = red.get(&format!("/v1/{path}")).await;
        assert!(
            reply.expect(200)["items"].is_array() && !reply.text.contains("azure"),
            "{path}: {}",
            reply.text
        );
        assert!(
            path == "unused-permissions" || reply.text.contains("crimson"),
            "{path}: {}",
            reply.text
        );
    }
    let decision = format!("/v1/approvals/{}/decision", firm.approval);
    assert_eq!(
        red.post(&decision, json!({ "approve": true })).await.expect(200)["state"],
        "approved"
    );
    red.post("/v1/calls", json!({ "to": "crimson", "text": "t" })).await.expect(200);
    red.post("/v1/messages", json!({ "to": "crimson", "subtype": "directive.rest" }))
        .await
        .expect(202);
    red.put("/v1/servers/crimson/standing", json!({ "enabled": false })).await.expect(200);
    red.post("/v1/agents/crimson/key/rotation", json!({})).await.expect(201);
}

#[tokio::test]
async fn what_a_teams_operator_makes_is_the_teams_and_holds_only_what_the_team_has() {
    let firm = Firm::start().await;
    let blue = firm.member("blue", "operator").await;
    let credential = json!({ "name": "navy", "fields": { "token": "t" } });
    assert_eq!(blue.post("/v1/credentials", credential).await.expect(201)["team"], "blue");
    let auth = |name| json!({ "type": "bearer", "credential": name });
    let server = |name| json!({ "url": firm.tools.url, "auth": auth(name) });
    assert_eq!(
        blue.put("/v1/servers/navy", server("navy")).await.expect(200)["spec"]["team"],
        "blue"
    );
    assert_eq!(blue.put("/v1/servers/navy", server("crimson")).await.status, 400);
    assert_eq!(blue.post("/v1/server-previews", server("crimson")).await.status, 400);
    let own = json!({ "id": "navy", "allowedTools": ["navy.*"], "delegates": ["azure", "team:blue"],
        "org": { "reportsTo": "azure" }, "runtime": { "auth": auth("navy") } });
    assert_eq!(blue.put("/v1/agents/navy/card", own).await.expect(200)["team"], "blue");

    for (field, value) in [
        ("team", json!("red")),
        ("allowedTools", json!(["crimson.add"])),
        ("delegates", json!(["crimson"])),
        ("delegates", json!(["team:red"])),
        ("delegates", json!(["capability:crimson"])),
        ("delegates", json!(["*"])),
        ("org", json!({ "reportsTo": "crimson" })),
        ("runtime", json!({ "auth": auth("crimson") })),
        ("sla", json!({ "criticalDependencies": ["crimson"] })),
        ("delegates", json!(null)),
        ("type", json!("monitor")),
        ("tier", json!("A")),
    ] {
        let mut card = json!({ "id": "navy", "delegates": [] });
        card[field] = value;
        let reply = blue.put("/v1/agents/navy/card", card).await;
        assert!(reply.status == 400 && reply.text.contains(field), "{field}: {}", reply.text);
    }
}

#[tokio::test]
async fn a_teams_operator_keeps_what_the_fleets_gave_but_takes_no_name_that_others_wait_for() {
    let firm = Firm::start().await;
    let blue = firm.member("blue", "operator").await;
    let card = json!({ "id": "azure", "team": "blue", "allowedTools": ["crimson.add"] });
    firm.app.card_put(card).await;
    let edit = json!({ "id": "azure", "allowedTools": ["crimson.add"], "description": "new" });
    blue.put("/v1/agents/azure/card", edit).await.expect(200);

    let waiting = json!({ "id": "rose", "team": "red", "org": { "reportsTo": "boss" }, "delegates": ["aide"], "allowedTools": ["ledger.*"] });
    firm.app.card_put(waiting).await;
    for id in ["boss", "aide", "crimson-stork", "model:large"] {
        let reply = blue.put(&format!("/v1/agents/{id}/card"), json!({ "id": id })).await;
        assert_eq!(reply.outcome(), "409 name_reserved", "{id}");
    }
    let reply = blue.put("/v1/servers/ledger", json!({ "url": firm.tools.url })).await;
    assert_eq!(reply.outcome(), "409 name_reserved");
}

#[tokio::test]
async fn a_team_stops_and_resumes_itself_but_lifts_no_switch_of_the_fleets() {
    let firm = Firm::start().await;
    let (blue, operator) = (firm.member("blue", "operator").await, firm.app.operator());
    let team = json!({ "scope": "team", "target": "blue" });
    let call = async |to| operator.post("/v1/calls", json!({ "to": to, "text": "t" })).await.status;

    blue.post("/v1/switches", team.clone()).await.expect(200);
    assert_eq!((call("azure").await, call("crimson").await), (403, 200));
    blue.post("/v1/switches/resume", team.clone()).await.expect(200);
    assert_eq!(call("azure").await, 200);

    for client in [&blue, &operator, &blue] {
        client.post("/v1/switches", team.clone()).await.expect(200);
    }
    assert_eq!(blue.post("/v1/switches/resume", team).await.outcome(), "403 team_forbids");
    assert_eq!(blue.delete("/v1/agents/azure/card").await.outcome(), "403 team_forbids");
    assert_eq!(
        blue.put("/v1/agents/azure/card", json!({ "id": "azure" })).await.outcome(),
        "403 team_forbids"
    );
    let fleet = json!({ "scope": "fleet", "confirm": "stop the fleet" });
    for wide in [fleet, json!({ "scope": "subtree", "target": "azure" })] {
        assert_eq!(blue.post("/v1/switches", wide).await.outcome(), "403 team_forbids");
    }
}

#[tokio::test]
async fn an_approver_decides_its_teams_approvals() {
    let firm = Firm::start().await;
    let (red, blue) = (firm.member("red", "approver").await, firm.member("blue", "approver").await);
    let mut events = red.watch().await;
    assert_eq!(items(&blue.get("/v1/approvals").await.expect(200)["items"]).len(), 0);
    assert_eq!(column(&red.get("/v1/approvals").await.expect(200)["items"], "agent"), ["crimson"]);
    red.get(&format!("/v1/why/{}", firm.approval)).await.expect(200);
    let decision = format!("/v1/approvals/{}/decision", firm.approval);
    assert_eq!(
        red.post(&decision, json!({ "approve": true })).await.expect(200)["decided_by"],
        "red-approver"
    );
    assert_eq!(events.next().await["type"], "approval.settled");
}

#[tokio::test]
async fn an_unknown_team_is_an_error_at_load() {
    let firm = Firm::start().await;
    let settings =
        format!("[teams.red]\n[servers.docs]\nurl = \"{}\"\nteam = \"rde\"", firm.tools.url);
    std::fs::write(firm.app.file("fleetbook.toml"), settings).unwrap();
    let problem = firm.app.apply().await["problems"][0].take();
    assert_eq!((&problem["line"], &problem["severity"]), (&json!(4), &json!("error")));
    assert!(problem["message"].to_string().contains("unknown team `rde`"), "{problem}");
}

#[tokio::test]
async fn a_name_that_another_team_once_had_shows_none_of_its_history() {
    let mut firm = Firm::start().await;
    let (blue, operator) = (firm.member("blue", "operator").await, firm.app.operator());
    for path in ["agents/crimson/card", "agents/crimson", "servers/crimson"] {
        assert!(operator.delete(&format!("/v1/{path}")).await.status < 300);
    }
    firm.app.advance(crate::support::millis(50)).await;
    blue.put("/v1/agents/crimson/card", json!({ "id": "crimson" })).await.expect(200);
    blue.put("/v1/servers/crimson", json!({ "url": firm.tools.url })).await.expect(200);
    for (list, id) in [
        ("approvals", &firm.approval),
        ("executions", &firm.execution),
        ("tool-calls", &firm.tool_call),
    ] {
        assert_eq!(blue.get(&format!("/v1/{list}/{id}")).await.status, 404, "{list}");
    }
}

#[tokio::test]
async fn a_teams_credential_serves_nobody_else_who_names_it() {
    let firm = Firm::start().await;
    let runtime = json!({ "auth": { "type": "bearer", "credential": "vendor" } });
    firm.app.card_put(firm.agent.card("rose", json!({ "team": "red", "runtime": runtime }))).await;
    let credential = json!({ "name": "vendor", "fields": { "token": "t" } });
    firm.member("blue", "operator").await.post("/v1/credentials", credential).await.expect(201);
    let reply = firm.app.operator().post("/v1/calls", json!({ "to": "rose", "text": "t" })).await;
    assert!(reply.text.contains("belongs to a team that it is not in"), "{}", reply.text);
}

#[tokio::test]
async fn a_team_reaches_no_other_by_a_grant_a_subject_or_a_keys_name() {
    let (firm, mut agent) = (Firm::start().await, crate::support::agent::MockAgent::manual().await);
    let blue = firm.member("blue", "operator").await;
    blue.put("/v1/agents/navy/card", agent.card("navy", json!({}))).await.expect(200);
    blue.post("/v1/calls", json!({ "to": "navy", "text": "t", "wait": false })).await.expect(202);
    let serving = agent.next().await;
    let grant = firm.app.anonymous().key(serving.seen.grant());
    assert_eq!(
        column(&grant.get("/v1/agents").await.expect(200)["items"], "id"),
        ["azure", "navy"]
    );

    let letter =
        json!({ "to": "azure", "subtype": "health.bad", "payload": { "subject": "crimson" } });
    assert_eq!(blue.post("/v1/messages", letter).await.outcome(), "404 agent_not_found");
    let namesake =
        blue.post("/v1/keys", json!({ "name": "crimson", "role": "operator" })).await.expect(201);
    assert_eq!(
        firm.app.holder(&namesake).post("/v1/tasks", json!({ "title": "t" })).await.status,
        409
    );
}
