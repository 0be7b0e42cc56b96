//! From an objective to an applied diff, and to memory.

use serde_json::json;

use super::{Extra, Say, Team, Turn, fiche, plan, report, task, verdict, write};
use crate::support::{agent::MockAgent, assert_has, column, text};

#[tokio::test]
async fn an_objective_becomes_a_reviewed_diff_through_an_approval_and_a_restart() {
    let mut team = Team::start(|turn| match (turn.name(), turn.key()) {
        ("plan", _) => Some(plan([
            task("doc", json!({ "depends_on": ["fix"], "sandbox": "docs" })),
            task("fix", json!({ "risk": "high", "sandbox": "src" })),
        ])),
        ("work", "fix") => turn.steps([Say::Tool(
            "editFile",
            json!({ "path": "src/price.txt", "old": "two", "new": "2" }),
        )]),
        ("work", "doc") if turn.context["task"]["lastError"].is_null() => Some(Say::Hold),
        ("work", "doc") => turn.steps([write("docs/new.md", "New.\n")]),
        ("summarise", _) => Some(report("The price is mended.\n\n## More\n\nNothing.")),
        _ => None,
    })
    .await;
    let mission = team.begin(json!({})).await;
    assert_has(&team.approval().await, json!({ "agent": "coder", "step": "fix" }));
    assert_eq!(team.model.turns("work").len(), 0);
    team.app.restart().await;
    team.decide(true).await;
    team.asked("work", 3).await;
    team.app.restart().await;
    team.ends(&mission, "validated").await;

    let reviewers =
        ["quality-controller", "sec-reviewer", "reviewer", "quality-controller", "reviewer"];
    assert_eq!(team.model.agents("review"), reviewers);
    assert!(text(&team.model.turns("review")[0].context["work"]["diff"]).contains("-two\n+2\n"));
    let handed = &team.model.turns("work")[2].context["task"]["dependencies"][0];
    assert_has(
        handed,
        json!({ "id": "fix", "output": "Done with fix.", "files": ["src/price.txt"] }),
    );
    let board = team.get("/v1/tasks?status=completed").await;
    assert_eq!(column(&board["items"], "title").len(), 2);

    assert_eq!(team.read("src/price.txt").unwrap(), "one\ntwo\nthree\n");
    let stale = team.operator.post(&format!("{mission}/accept"), json!({ "digest": "0" })).await;
    assert_eq!(stale.outcome(), "409 diff_changed");
    for _ in 0..2 {
        assert_eq!(team.accept(&mission).await.expect(200)["state"], "applied");
    }
    assert_eq!(team.read("src/price.txt").unwrap(), "one\n2\nthree\n");
    assert_eq!(team.read("docs/new.md").unwrap(), "New.\n");
    let report = text(&team.get(&format!("{mission}/report")).await["markdown"]);
    let lines: Vec<_> = report.lines().take(3).collect();
    assert!(lines[0].contains("is applied: 2 of 2 tasks done, 2 files changed"), "{report}");
    assert_eq!(lines[1..], ["The price is mended.", ""]);
    assert_eq!(team.get("/v1/audit/verification").await["fault"], json!(null));
}

#[tokio::test]
async fn work_that_is_sent_back_is_done_again_only_so_often() {
    let team = Team::start(|turn| (turn.agent == "reviewer").then(|| verdict("NEEDS_WORK"))).await;
    let mission = team.run("blocked").await;
    let turns = team.model.turns("work");
    assert_eq!(turns.len(), 3);
    assert!(text(&turns[1].context["task"]["feedback"]).contains("As I see it."));
    team.assert_blocked(&mission, "a", "sent back 3 times").await;
    assert_eq!(team.accept(&mission).await.outcome(), "409 mission_state");
}

#[tokio::test]
async fn ready_tasks_run_at_once_up_to_the_limit() {
    let extra = Extra { settings: "[missions]\nparallel = 2", ..Extra::default() };
    let team = Team::with(extra, |turn| match turn.name() {
        "plan" => Some(plan(["a", "b", "c"].map(|id| task(id, json!({}))))),
        "work" => Some(Say::Hold),
        _ => None,
    })
    .await;
    let mission = team.begin(json!({})).await;
    team.asked("work", 2).await;
    assert_eq!(team.task(&mission, "c").await["stage"], "route");
    for count in [2, 3, 3] {
        team.asked("work", count).await;
        report("Done.").to(team.model.release());
    }
    team.ends(&mission, "validated").await;
}

#[tokio::test]
async fn an_outside_worker_gets_the_same_context_and_tools_for_just_its_turn() {
    let team = Team::start(|turn| {
        (turn.name() == "plan").then(|| plan([task("a", json!({ "agent": "remote" }))]))
    })
    .await;
    let mut remote = MockAgent::manual().await;
    team.app.card_put(remote.card("remote", json!({ "tier": "B" }))).await;
    let mission = team.begin(json!({})).await;
    let call = remote.next().await;
    let context = Turn::of(&call.seen.body).context;
    assert_has(
        &context["project"],
        json!({ "slug": "shop", "contextPack": "Done with @context." }),
    );
    let worker = team.app.anonymous().key(call.seen.grant());
    let tools = worker.get("/v1/mission-tools").await.expect(200);
    let four = ["delegate", "proposeMemory", "requestValidation", "requireSkill"];
    assert_eq!(column(&tools["items"], "name")[..4], four);
    let read = json!({ "tool": "readFile", "arguments": { "path": "docs/guide.md" } });
    assert_eq!(
        worker.post("/v1/mission-tools", read.clone()).await.expect(200)["content"],
        "A guide.\n"
    );

    // Its count of lines is wrong, as models' often are.
    let diff = "--- a/docs/guide.md\n+++ b/docs/guide.md\n@@ -1,4 +1,7 @@\n-A guide.\n+The guide.";
    let outputs = json!([{ "kind": "diff", "content": diff }]);
    Say::Json(json!({ "kind": "done", "outputs": outputs })).to(call);
    team.ends(&mission, "validated").await;
    assert_eq!(worker.post("/v1/mission-tools", read).await.status, 401);
    team.accept(&mission).await.expect(200);
    assert_eq!(team.read("docs/guide.md").unwrap(), "The guide.\n");
}

#[tokio::test]
async fn an_a2a_worker_gets_the_contract_and_the_context_in_its_message() {
    let team = Team::start(|turn| {
        (turn.name() == "plan").then(|| plan([task("a", json!({ "agent": "otter" }))]))
    })
    .await;
    let mut otter = MockAgent::manual().await;
    team.app
        .card_put(json!({ "id": "otter", "tier": "B", "endpoints": { "a2a": otter.url } }))
        .await;
    let mission = team.begin(json!({})).await;
    let call = otter.next().await;
    let parts = column(&call.seen.body["params"]["message"]["parts"], "text");
    assert!(parts[0].contains("answer with only this JSON"), "{parts:?}");
    let context: serde_json::Value =
        parts.last().unwrap().parse().unwrap_or_else(|_| panic!("{parts:?}"));
    assert_eq!(context["task"]["title"], "Do a");

    let answer = json!({ "kind": "done", "outputs": [{ "kind": "report", "content": "Swum." }] });
    let message = json!({ "messageId": "m", "role": "ROLE_AGENT", "parts": [{ "data": answer }] });
    call.respond(axum::Json(
        json!({ "jsonrpc": "2.0", "id": 1, "result": { "message": message } }),
    ));
    team.ends(&mission, "validated").await;
    assert_eq!(team.task(&mission, "a").await["outputs"][0]["content"], "Swum.");
}

#[tokio::test]
async fn what_the_keeper_keeps_reaches_later_missions_of_that_scope() {
    let lead =
        fiche("shop-lead", "A", json!({ "extends": "orchestrator", "memory_scope": "other" }));
    let team = Team::with(Extra { files: vec![lead], ..Extra::default() }, |turn| {
        let propose = |item| Say::Tool("proposeMemory", json!({ "item": item }));
        let is_first = turn.context["project"]["memorySummary"] == "";
        turn.steps([propose("Prices are in cents."), propose("It rains.")])
            .filter(|_| turn.name() == "work" && is_first)
    })
    .await;
    let first = team.run("validated").await;
    let proposals = &team.get(&first).await["proposals"];
    assert_eq!([&proposals[0]["is_kept"], &proposals[1]["is_kept"]], [true, false]);
    let kept = team.list("/v1/memory?scope=shop").await;
    assert_eq!(column(&json!(kept), "by"), ["memory-keeper"]);

    team.run("validated").await;
    team.ends(&team.begin(json!({ "lead": "shop-lead" })).await, "validated").await;
    team.operator.delete(&format!("/v1/memory/{}", kept[0]["number"])).await.expect(200);
    team.run("validated").await;
    let told = team
        .model
        .turns("plan")
        .into_iter()
        .map(|it| text(&it.context["project"]["memorySummary"]));
    assert_eq!(Vec::from_iter(told), ["", "- Prices are in cents.\n", "", ""]);
}

#[tokio::test]
async fn eco_mode_hands_off_less() {
    let team = Team::start(|turn| match turn.name() {
        "plan" => Some(plan([task("a", json!({})), task("b", json!({ "depends_on": ["a"] }))])),
        "work" => Some(report(&format!("Done.\n\n{}", "long ".repeat(1000)))),
        _ => None,
    })
    .await;
    for (mode, length) in [("normal", 2000), ("eco", 500)] {
        team.ends(&team.begin(json!({ "mode": mode })).await, "validated").await;
        let last = team.model.turns("work").pop().unwrap();
        assert_eq!(text(&last.context["task"]["dependencies"][0]["output"]).len(), length);
        assert_eq!(last.system.contains("terse"), mode == "eco");
    }
}
