//! Who may start, see and steer a mission, and on what.

use serde_json::{Value, json};

use super::{Extra, Say, Team, write};
use crate::support::{column, text};

/// The routes that write, each with an entry that it must leave in the audit log.
pub const RECORDED: [(&str, &str); 8] = [
    ("POST /v1/missions", "mission.started"),
    ("POST /v1/missions/{id}/pause", "mission.paused"),
    ("POST /v1/missions/{id}/resume", "mission.resumed"),
    ("POST /v1/missions/{id}/accept", "mission.applied"),
    ("POST /v1/missions/{id}/cancel", "mission.cancelled"),
    ("POST /v1/mission-tools", "mission.wrote"),
    ("POST /v1/memory", "memory.written"),
    ("DELETE /v1/memory/{number}", "memory.deleted"),
];

fn request(project: &str) -> Value {
    json!({ "objective": "Improve it", "project": project })
}

#[tokio::test]
async fn a_mission_needs_a_listed_repository_and_a_team() {
    let team = Team::start(|_| None).await;
    let start = async |project: &str| team.operator.post("/v1/missions", request(project)).await;
    let root = team.project.path().to_str().unwrap();
    for other in ["other", "/", &format!("{root}/src")] {
        assert_eq!(start(other).await.outcome(), "404 project_not_found");
    }
    assert_eq!(start(root).await.expect(201)["project"], "shop");

    std::fs::remove_file(team.app.file("agents/sec-reviewer.md")).unwrap();
    team.app.apply().await;
    assert_eq!(start("shop").await.outcome(), "409 team_incomplete");
    std::fs::remove_dir_all(team.project.path().join(".git")).unwrap();
    assert_eq!(start("shop").await.outcome(), "409 project_unusable");
}

#[tokio::test]
async fn an_agent_starts_only_what_its_project_allows_and_sees_only_its_own() {
    let team =
        Team::with(Extra { settings: "agents = [\"heron\"]", ..Extra::default() }, |_| None).await;
    let (heron, magpie) = (
        team.app.hire(json!({ "id": "heron" })).await,
        team.app.hire(json!({ "id": "magpie" })).await,
    );
    let mut lavish = request("shop");
    lavish["budget_usd"] = 6.into();
    for (client, body) in [(&magpie, request("shop")), (&heron, lavish)] {
        assert_eq!(client.post("/v1/missions", body).await.outcome(), "403 may_not_start");
    }
    let mission = format!(
        "/v1/missions/{}",
        heron.post("/v1/missions", request("shop")).await.expect(201)["id"]
    );
    team.ends(&mission, "validated").await;
    let others = team.run("validated").await;

    assert_eq!(column(&heron.get("/v1/missions").await.expect(200)["items"], "by"), ["heron"]);
    for part in ["", "/tasks", "/log", "/diff", "/report"] {
        heron.get(&format!("{mission}{part}")).await.expect(200);
        assert_eq!(heron.get(&format!("{others}{part}")).await.outcome(), "404 mission_not_found");
    }
    assert_eq!(
        heron.post(&format!("{others}/cancel"), json!({})).await.outcome(),
        "404 mission_not_found"
    );
    let digest = json!({ "digest": team.diff(&mission).await["digest"] });
    assert_eq!(heron.post(&format!("{mission}/accept"), digest).await.status, 403);
    assert_eq!(heron.post(&format!("{mission}/resume"), json!({})).await.status, 403);
}

#[tokio::test]
async fn a_mission_is_run_and_followed_over_mcp() {
    let team = Team::start(|_| None).await;
    let client = team.operator.header("accept", "application/json, text/event-stream");
    let call = async |name: &str, arguments: Value| {
        let params = json!({ "name": name, "arguments": arguments });
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let reply = client.post("/mcp", body).await.expect(200);
        text(&reply["result"]["content"][0]["text"]).parse::<Value>().unwrap()
    };
    let started = call("fleet_mission_run", request("shop")).await;
    team.ends(&format!("/v1/missions/{}", started["mission"]), "validated").await;
    let ended =
        call("fleet_mission", json!({ "mission": started["mission"], "wait_seconds": 20 })).await;
    assert!(text(&ended["report"]).contains("is validated: 1 of 1 task done"), "{ended}");
}

#[tokio::test]
async fn a2_every_write_is_recorded_and_s1_refused_to_lesser_keys() {
    let team = Team::start(|turn| {
        turn.steps([write("new", "x"), Say::Hold]).filter(|_| turn.name() == "work")
    })
    .await;
    let mission = team.begin(json!({})).await;
    team.asked("work", 2).await;
    let entry = json!({ "scope": "shop", "text": "So." });
    let kept = team
        .app
        .user("memory-keeper", "agent")
        .await
        .post("/v1/memory", entry.clone())
        .await
        .expect(201);
    let forget = format!("/v1/memory/{}", kept["number"]);
    let bodies = [request("shop"), json!({}), json!({}), json!({ "digest": "0" }), json!({})];
    let bodies =
        [&bodies[..], &[json!({ "tool": "listFiles", "arguments": {} }), entry, json!({})]]
            .concat();
    for role in ["shared", "caller", "viewer", "agent"] {
        let client = team.app.user(role, role).await;
        for ((route, _), body) in RECORDED.iter().zip(&bodies) {
            let route = route
                .replace("/v1/missions/{id}", &mission)
                .replace("/v1/memory/{number}", &forget);
            let (method, path) = route.split_once(' ').unwrap();
            let reply = client.send(method, path, body.to_string()).await;
            assert!([403, 404].contains(&reply.status), "{route} as {role}: {}", reply.text);
        }
        for path in [&format!("{mission}/diff"), "/v1/memory?scope=shop"] {
            assert_eq!(client.get(path).await.status == 200, role == "viewer", "{path} as {role}");
        }
    }

    for verb in ["pause", "resume"] {
        team.steer(&mission, verb).await.expect(200);
    }
    super::report("Done.").to(team.model.release());
    team.ends(&mission, "validated").await;
    team.accept(&mission).await.expect(200);
    team.steer(&team.begin(json!({})).await, "cancel").await.expect(200);
    team.operator.delete(&forget).await.expect(200);
    for (route, kind) in RECORDED {
        assert!(!team.list(&format!("/v1/audit?kind={kind}")).await.is_empty(), "{route}");
    }
}
