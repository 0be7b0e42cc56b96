//! Missions from the command line, with the starter team and a scripted model.

use std::fs;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::{Home, Peer, Post, Server, Terminal, assert_contains, json_lines, text};

/// It would retitle the window and clear the screen.
const ESCAPES: &str = "\u{1b}]0;owned\u{7}\u{1b}[2J";

struct Site {
    home: Home,
    model: Peer,
}

struct Turn {
    post: Post,
    context: Value,
}

impl Site {
    async fn new() -> Self {
        let home = Home::new();
        home.shop_create();
        assert_contains(&home.run("init --team --project shop").await.expect(0), "--project shop");
        Self { home, model: Peer::start().await }
    }

    async fn serve(&self) -> Server {
        self.home.serve(&format!("fleet --model-url {}/v1 --model tiny", self.model.url)).await
    }

    /// The model's next request, which must be for this kind of turn.
    async fn turn(&mut self, kind: &str) -> Turn {
        let post = self.model.next().await;
        let context: Value =
            serde_json::from_str(&text(&post.body["messages"][1]["content"])).unwrap();
        assert_eq!(context["task"]["turn"], kind, "{context:#}");
        Turn { post, context }
    }

    async fn as_operator(&self, line: &str) -> String {
        self.home.run_with_key(&self.home.operator_key(), line).await.expect(0)
    }
}

impl Turn {
    async fn done(self, mut answer: Value) {
        answer["kind"] = "done".into();
        self.post.answer(&answer.to_string()).await;
    }

    async fn report(self, content: &str) {
        self.done(json!({ "outputs": [{ "kind": "report", "content": content }] })).await;
    }

    async fn approve(self) {
        self.done(json!({ "verdict": "pass", "reasons": "It is as asked." })).await;
    }

    async fn write(self, path: &str, content: &str) {
        let arguments = json!({ "path": path, "content": content }).to_string();
        let call =
            json!({ "id": "1", "function": { "name": "writeFile", "arguments": arguments } });
        let message = json!({ "role": "assistant", "tool_calls": [call] });
        self.post.reply(200, json!({ "choices": [{ "message": message }] })).await;
    }
}

#[tokio::test]
async fn a_mission_reaches_an_applied_diff_through_an_approval_and_a_kill() {
    let mut site = Site::new().await;
    let server = site.serve().await;
    let mut run = site.home.start("mission run 'Explain how we ship' --project ./shop");
    site.turn("context").await.report("A README and nothing else.").await;
    let tasks = json!([
        { "id": "guide", "title": "Write the guide", "risk": "low", "agent": "docs-writer" },
        { "id": "script", "title": "Add the deploy script", "risk": "low", "agent": "engineering-developer", "depends_on": ["guide"] },
    ]);
    site.turn("plan").await.done(json!({ "tasks": tasks })).await;
    let work = site.turn("work").await;
    assert_contains(&text(&work.post.body["messages"][0]["content"]), "You are a specialist");
    let (id, readme) =
        (work.context["mission"]["id"].clone(), format!("# Shop\n\nShip.{ESCAPES}\n"));
    work.write("README.md", &readme).await;
    let outputs = json!([{ "kind": "report", "content": "Wrote the guide." }]);
    let fact = format!("We ship on Fridays.{ESCAPES}");
    site.turn("work").await.done(json!({ "outputs": outputs, "memoryCandidates": [fact] })).await;
    site.turn("review").await.approve().await;

    let unanswered = site.turn("review").await;
    server.kill().await;
    run.wait_for("Lost the server").await;
    drop(unanswered);
    let server = site.serve().await;
    let review = site.turn("review").await;
    assert_contains(&text(&review.context["work"]["diff"]), "+Ship.");
    review.approve().await;

    run.wait_for("`fleetbook approve ").await;
    let approval = server.operator.list("approvals").await[0]["id"].clone();
    assert_contains(&run.stderr(), &format!("`fleetbook approve {approval}`"));
    assert_contains(
        &site.as_operator(&format!("mission show {id}")).await,
        &format!("gate   {approval}"),
    );
    assert!(site.model.has_no_more());
    let said = site.as_operator(&format!("approve {approval}")).await;
    assert_contains(&said, &format!("the task `script` of mission {id}"));
    site.turn("work").await.write("ship.sh", "echo shipped\n").await;
    site.turn("work").await.report("Added the script.").await;
    for _quality_security_and_review in 0..3 {
        site.turn("review").await.approve().await;
    }
    site.turn("evaluate").await.approve().await;
    site.turn("remember").await.done(json!({ "keep": [0] })).await;
    site.turn("summarise").await.report(&format!("Shipping is explained.{ESCAPES}")).await;

    let progress = run.finish().await.expect(0);
    assert_contains(
        &progress,
        &format!("Mission {id} is validated: 2 of 2 tasks done, 2 files changed"),
    );
    assert_contains(&progress, &format!("`fleetbook mission accept {id}`"));
    assert_contains(&progress, "Shipping is explained.\\u{1b}");
    // The log of a mission that has ended is the same, so no line was lost or repeated.
    assert_eq!(site.as_operator(&format!("mission watch {id}")).await, progress);

    let (home, accept) = (&site.home, format!("mission accept {id}"));
    let diff = home.run(&format!("mission diff {id} --json")).await.json(0);
    assert_eq!(home.run(&format!("mission diff {id}")).await.expect(0), diff["diff"]);
    home.run(&accept).await.expect_error(1, "pass its --digest");
    let unasked = home.run(&format!("{accept} --digest {}", text(&diff["digest"]))).await;
    unasked.expect_error(1, "only after a confirmation at a terminal");
    let stale = home.run_with_key(&home.operator_key(), &format!("{accept} --digest 00")).await;
    stale.expect_error(1, "diff_changed");
    for (answer, status) in [("n\n", ""), ("y\n", " M README.md\n?? ship.sh\n")] {
        let mut terminal = Terminal::start(home, 100, &accept);
        terminal.wait_for("Apply this change of 2 files to `shop`? [y/N]").await;
        terminal.press(answer).await;
        let (exit, screen) = terminal.finish().await;
        assert_contains(&screen, "+echo shipped");
        assert!(!screen.contains('\u{1b}'), "{screen}");
        assert_eq!((exit.success(), &*home.git("status --short")), (answer == "y\n", status));
    }
    assert_eq!(fs::read_to_string(home.path("shop/README.md")).unwrap(), readme);
    assert_contains(&home.run("mission list").await.expect(0), "applied");

    for line in
        [format!("mission report {id}"), format!("mission diff {id}"), "memory list shop".into()]
    {
        let (_, screen) = Terminal::start(home, 100, &line).finish().await;
        assert!(screen.contains("\\u{1b}") && !screen.contains('\u{1b}'), "{line}: {screen}");
    }
    let number = home.run("memory list shop --json").await.json(0)[0]["number"].clone();
    assert_contains(&site.as_operator(&format!("memory delete {number}")).await, "Fridays");
    assert_eq!(home.run("memory list shop --json").await.json(0), json!([]));
}

#[tokio::test]
async fn a_mission_that_is_blocked_fails_and_says_what_to_try() {
    let mut site = Site::new().await;
    let _server = site.serve().await;
    let flags =
        "--lead docs-lead --autonomy manual --eco --budget-dollars 2.5 --budget-tokens 900000";
    let run = site.home.start(&format!("mission run 'Do magic' --project shop --json {flags}"));
    site.turn("context").await.report("A README.").await;
    let plan = site.turn("plan").await;
    assert_eq!(plan.context["delegates"].as_array().unwrap().len(), 1);
    let blocked =
        json!({ "kind": "blocked", "reason": "It is unclear.", "suggested_next": "Name a file." });
    plan.post.answer(&blocked.to_string()).await;

    let last = json_lines(&run.finish().await.expect(1)).pop().unwrap();
    assert_contains(&text(&last["summary"]), "It is unclear.");
    let settings = ["state", "lead", "autonomy", "mode", "risk_floor", "memory_scope"]
        .map(|it| text(&last[it]));
    assert_eq!(settings.join(" "), "blocked docs-lead manual eco medium documentation");
    assert_eq!(last["budget"], json!({ "usd": 2.5, "tokens": 900_000 }));
    let id = &last["id"];
    let watched = site.home.run(&format!("mission watch {id}")).await.expect(1);
    assert_contains(&watched, "Try next: Name a file.");
    site.home.run(&format!("mission accept {id}")).await.expect_error(1, "only a validated one");
    site.home.run(&format!("mission resume {id}")).await.expect_error(1, "at a terminal");
    let resumed =
        site.as_operator(&format!("mission resume {id} --budget-tokens 950000 --json")).await;
    assert_contains(&resumed, "950000");
    site.turn("plan").await;
}

#[tokio::test]
async fn ctrl_c_only_stops_the_watching() {
    let mut site = Site::new().await;
    let server = site.serve().await;
    let outcome = site.home.run("mission run 'Tidy up'").await;
    outcome.expect_error(1, "Add `[projects.NAME]` with its `path` to fleetbook.toml");
    let id = site.as_operator("mission run 'Tidy up' --project shop --no-wait").await;
    let (id, _turn) = (id.trim(), site.turn("context").await);
    let mut watch = site.home.start(&format!("mission watch {id}"));
    assert_contains(&site.as_operator(&format!("mission pause {id}")).await, "is paused");
    watch.wait_for(&format!("`fleetbook mission resume {id}`")).await;
    let outcome = watch.end_with(Signal::SIGINT).await;
    outcome.expect(130);
    assert_contains(&outcome.stderr, &format!("`fleetbook mission watch {id}`"));
    assert_eq!(server.operator.get(&format!("/v1/missions/{id}")).await["state"], "planning");

    let watch = site.home.start(&format!("mission watch {id}"));
    site.as_operator(&format!("mission cancel {id}")).await;
    assert_contains(&watch.finish().await.expect(1), &format!("Mission {id} is cancelled"));
}
