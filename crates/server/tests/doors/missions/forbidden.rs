//! MultiAgentOS's four forbidden patterns.

use serde_json::{Value, json};

use super::{Extra, Say, Team, fiche, plan, report, skill, task};
use crate::support::{
    Client, Reply,
    agent::{Incoming, MockAgent},
};

/// A mission that is at the turn of `remote`, an outside worker whose sandbox is `src`.
struct AtTurn {
    team: Team,
    mission: String,
    call: Incoming,
    worker: Client,
    _remote: MockAgent,
}

impl AtTurn {
    async fn new(mut card: Value) -> Self {
        card["tier"] = "B".into();
        let files = vec![skill("sql", "domain: data"), skill("charm", "domain: sales")];
        let team = Team::with(Extra { files, ..Extra::default() }, |turn| {
            let only = task("a", json!({ "agent": "remote", "sandbox": "src" }));
            (turn.name() == "plan").then(|| plan([only]))
        })
        .await;
        let mut remote = MockAgent::manual().await;
        team.app.card_put(remote.card("remote", card)).await;
        let mission = team.begin(json!({})).await;
        let call = remote.next().await;
        let worker = team.app.anonymous().key(call.seen.grant());
        Self { team, mission, call, worker, _remote: remote }
    }

    async fn tool(&self, tool: &str, arguments: Value) -> Reply {
        self.worker.post("/v1/mission-tools", json!({ "tool": tool, "arguments": arguments })).await
    }
}

fn delegation(to: &str) -> Value {
    json!({ "to": to, "subtask": { "title": "Help", "risk": "low" } })
}

#[tokio::test]
async fn tier_a_does_not_call_tier_a() {
    let planner = fiche("mission-planner", "A", json!({ "delegates": ["reviewer", "coder"] }));
    let team = Team::with(Extra { files: vec![planner], ..Extra::default() }, |turn| {
        let is_first = turn.name() == "plan" && turn.context["task"]["lastError"].is_null();
        let mut answer = delegation("reviewer");
        answer["kind"] = "delegate".into();
        turn.steps([Say::Tool("delegate", delegation("reviewer")), Say::Json(answer)])
            .filter(|_| is_first)
    })
    .await;
    team.run("validated").await;
    let turns = team.model.turns("plan");
    assert!(turns[1].results[0].contains("is of Tier A"), "{:?}", turns[1].results);
    assert!(turns[2].context["task"]["lastError"].to_string().contains("is of Tier A"));
    assert_eq!(team.model.turns("advice").len(), 0);
    assert_eq!(team.list("/v1/audit?kind=mission.refused").await.len(), 1);
}

#[tokio::test]
async fn tier_b_does_not_call_tier_a_even_if_its_card_lists_it() {
    let at = AtTurn::new(json!({ "delegates": ["reviewer"], "autonomous": true })).await;
    assert_eq!(at.tool("delegate", delegation("reviewer")).await.outcome(), "403 may_not_delegate");
    let call = at.worker.post("/v1/calls", json!({ "to": "reviewer", "text": "Pass it." })).await;
    assert!(call.status == 403 && call.text.contains("Tier A"), "{}", call.text);
    let letter = json!({ "to": "reviewer", "subtype": "note" });
    let message = at.worker.post("/v1/messages", letter).await;
    assert!(message.status == 403 && message.text.contains("Tier A"), "{}", message.text);
}

#[tokio::test]
async fn a_worker_stays_in_its_sandbox_whatever_links_lead_out() {
    let at = AtTurn::new(json!({})).await;
    let root = at.team.project.path();
    std::os::unix::fs::symlink("../docs", root.join("src/door")).unwrap();
    std::os::unix::fs::symlink("../.env", root.join("src/note")).unwrap();
    at.team.put("src/.env", "hush");
    for (path, outcome) in [
        ("docs/guide.md", "403 outside_sandbox"),
        ("srcs/file", "403 outside_sandbox"),
        ("src/../docs/guide.md", "400 invalid_request"),
        (root.join("src/price.txt").to_str().unwrap(), "400 invalid_request"),
        ("src/.GIT/config", "400 invalid_request"),
        ("src/door/guide.md", "409 file_unusable"),
        ("src/note", "409 file_unusable"),
        ("src/.env", "409 file_unusable"),
    ] {
        assert_eq!(at.tool("readFile", json!({ "path": path })).await.outcome(), outcome, "{path}");
        let write = at.tool("writeFile", json!({ "path": path, "content": "x" })).await;
        assert_eq!(write.outcome(), outcome, "{path}");
    }
    assert_eq!(
        at.tool("listFiles", json!({ "path": "docs" })).await.outcome(),
        "403 outside_sandbox"
    );
    assert_eq!(
        at.tool("listFiles", json!({})).await.expect(200)["files"],
        json!(["src/door", "src/note", "src/price.txt"])
    );
    report("Nothing.").to(at.call);
    at.team.ends(&at.mission, "validated").await;
    assert_eq!(at.team.diff(&at.mission).await["diff"], "");
}

#[tokio::test]
async fn a_skills_body_loads_only_if_it_is_declared_or_hydrated() {
    let card = json!({ "skills": ["sql", "charm"], "required_skills": ["manners"], "scope": { "domain": "data" } });
    let at = AtTurn::new(card).await;
    let told = at.call.seen.body.to_string();
    assert!(told.contains("BODY OF manners") && told.contains("All about sql"), "{told}");
    assert!(!told.contains("BODY OF sql"));
    assert_eq!(at.worker.get("/v1/skills/sql").await.status, 403);
    assert_eq!(
        at.tool("requireSkill", json!({ "id": "charm" })).await.outcome(),
        "403 skill_out_of_scope"
    );
    assert_eq!(at.worker.get("/v1/skills/charm").await.status, 403);
    assert_eq!(
        at.tool("requireSkill", json!({ "id": "sql" })).await.expect(200)["body"],
        "BODY OF sql"
    );
    assert_eq!(at.worker.get("/v1/skills/sql").await.status, 200);
}

#[tokio::test]
async fn only_the_memory_keeper_writes_memory() {
    let at = AtTurn::new(json!({})).await;
    let (app, entry) = (&at.team.app, json!({ "scope": "shop", "text": "Trust me." }));
    for writer in [&at.worker, &app.user("reviewer", "agent").await, &at.team.operator] {
        assert_eq!(
            writer.post("/v1/memory", entry.clone()).await.outcome(),
            "403 not_memory_keeper"
        );
    }
    at.tool("proposeMemory", json!({ "item": "Trust me." })).await.expect(200);
    assert_eq!(at.team.list("/v1/memory?scope=shop").await.len(), 0);
    app.user("memory-keeper", "agent").await.post("/v1/memory", entry).await.expect(201);
    assert_eq!(at.team.list("/v1/audit?kind=memory.written").await[0]["agent"], "memory-keeper");
}
