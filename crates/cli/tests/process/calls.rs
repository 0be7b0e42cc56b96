//! `call` and `executions`, and a call that a crash cuts off.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::{Home, Peer, Process, Server, Terminal, assert_contains, column, text};

async fn served(home: &Home, card: Value) -> (Server, Peer) {
    let server = home.serve("").await;
    let agent = Peer::agent(&server.operator, "otter", card).await;
    (server, agent)
}

async fn latest(home: &Home) -> Value {
    let id = text(&home.run("executions --json").await.json(0)[0]["id"]);
    home.run(&format!("executions show {id} --wait 1m --json")).await.json(0)
}

#[tokio::test]
async fn an_answer_is_printed_as_it_comes_and_then_summed_up() {
    let home = Home::new();
    let (_server, mut agent) = served(&home, json!({ "capabilities": ["fishing"] })).await;
    let mut call = home.start("call otter --session river --max-dollars 2.5 --timeout 2m");
    call.send_line("Any fish?").await;
    let (outcome, ()) = tokio::join!(call.finish(), async {
        let post = agent.next().await;
        assert_eq!(post.body["messages"][0]["content"], "Any fish?\n");
        post.answer("Three").await;
    });
    assert_eq!(outcome.expect(0), "Three\n");
    let execution = latest(&home).await;
    assert_contains(&outcome.stderr, &format!("{}  otter: finished", text(&execution["id"])));
    assert_contains(&outcome.stderr, "1500 tokens, cost unknown");
    assert_eq!(execution["session"], "river");
    assert_eq!(execution["terms"], json!({ "timeout_ms": 120_000, "max_usd": 2.5 }));

    let mut terminal = Terminal::start(&home, 100, "call capability:fishing More?");
    let mut post = agent.next().await;
    post.say("One\n\u{1b}[2J").await;
    terminal.wait_for("One\n\\u{1b}[2J").await;
    post.answer("Two").await;
    assert!(terminal.finish().await.0.success());

    let call = home.start("call otter Again? --json");
    agent.next().await.answer("None").await;
    assert_eq!(call.finish().await.json(0)["text"], "None");
}

#[tokio::test]
async fn a_call_that_fails_or_is_cut_exits_with_1_and_names_its_execution() {
    let home = Home::new();
    let (server, mut agent) = served(&home, json!({})).await;
    home.run("call nobody Hello").await.expect_error(1, "404");
    home.run("call otter").await.expect_error(1, "nothing to ask");

    let call = home.start("call otter Hello");
    agent.next().await.reply(429, json!({ "error": { "message": "Later" } })).await;
    let (failed, id) = (call.finish().await, text(&latest(&home).await["id"]));
    failed.expect_error(1, "answered 429: Later");
    assert_eq!(failed.stderr.matches(&id).count(), 1, "{}", failed.stderr);

    let mut call = home.start("call otter Hello");
    let mut post = agent.next().await;
    post.say("Half\n").await;
    call.wait_for("Half").await;
    drop(post);
    let cut = call.finish().await;
    assert_eq!(cut.expect(1), "Half\n");
    let id = text(&latest(&home).await["id"]);
    assert_contains(&cut.stderr, &format!("error: execution {id}"));
    assert_eq!(cut.stderr.matches(&id).count(), 1, "{}", cut.stderr);

    let mut call = home.start("call otter Hello");
    let mut post = agent.next().await;
    post.say("Half\n").await;
    call.wait_for("Half").await;
    server.kill().await;
    let cut = call.finish().await;
    cut.expect(1);
    assert_contains(&cut.stderr, "cut short");
}

#[tokio::test]
async fn ctrl_c_cancels_a_call_and_so_does_cancel() {
    let home = Home::new();
    let (_server, mut agent) = served(&home, json!({})).await;
    let call = home.start("call otter Hello");
    let post = agent.next().await;
    assert!(!call.end_with(Signal::SIGINT).await.status.success());
    post.hung_up().await;
    assert_eq!(latest(&home).await["state"], "cancelled");

    let id = home.run("call otter Hello --detach").await.expect(0);
    let post = agent.next().await;
    assert_eq!(
        column(&home.run("executions list --state running --json").await.json(0), "id"),
        [id.trim()]
    );
    home.run(&format!("executions cancel {id}")).await.expect(0);
    post.hung_up().await;
    assert_contains(&home.run("executions").await.expect(0), &format!("{}  cancelled", id.trim()));
}

#[tokio::test]
async fn a_call_says_that_it_waits_for_approval_and_why_explains_it() {
    let home = Home::new();
    let (server, mut agent) = served(&home, json!({})).await;
    let card = json!({ "id": "heron", "delegates": ["otter"] });
    server.operator.ok("PUT", "/v1/agents/heron/card", card).await;
    let key = home.key_create("heron", "agent").await;
    let mut command = home.command("call otter 'Buy fish' --amount 9");
    let mut call = Process::start(command.env("FLEETBOOK_KEY", key));
    call.wait_for("waits for approval").await;

    let approval = home.run("approvals --json").await.json(0)[0].clone();
    let (id, execution) = (&approval["id"], text(&approval["call"]));
    assert_contains(&call.stderr(), &format!("approval {id}."));
    let shown = home.run(&format!("approvals {id}")).await.expect(0);
    assert_contains(&shown, &format!("Execution       {execution}"));
    assert_contains(&shown, "Buy fish");
    let why = home.run(&format!("why {execution}")).await.expect(0);
    assert_contains(&why, &format!("Call {id} was escalated"));
    let approved = home.run_with_key(&home.operator_key(), &format!("approve {id}")).await;
    assert_contains(&approved.expect(0), "is under way");
    agent.next().await.answer("Bought").await;
    assert_eq!(call.finish().await.expect(0), "Bought\n");
}

#[tokio::test]
async fn show_draws_the_tree_and_a_replay_is_compared() {
    let home = Home::new();
    let (server, mut otter) = served(&home, json!({ "delegates": ["heron"] })).await;
    let mut heron = Peer::agent(&server.operator, "heron", json!({})).await;
    let id = home.run("call otter Hello --detach").await.expect(0);
    let outer = otter.next().await;
    let inner = home.run_with_key(&outer.headers["x-fleetbook-grant"], "call heron Help");
    tokio::join!(inner, async { heron.next().await.answer("Here").await }).0.expect(0);
    outer.answer("Trout").await;

    let shown = home.run(&format!("executions show {id} --wait 1m")).await.expect(0);
    for part in
        ["delegated: heron", "\n  otter: finished", "\n    heron: finished", "Answer\n  Trout"]
    {
        assert_contains(&shown, part);
    }
    let replay = home.start(&format!("executions replay {id} --to heron"));
    heron.next().await.answer("Eel").await;
    assert_contains(&replay.finish().await.expect(0), "  -Trout\n  +Eel\n");
    let replay = home.start(&format!("executions replay {id}"));
    otter.next().await.reply(500, json!({})).await;
    assert_contains(&replay.finish().await.expect(1), "answered 500");
}

#[tokio::test]
async fn a2_a_call_cut_off_by_a_crash_is_unknown_settled_and_never_sent_again() {
    let home = Home::new();
    let (server, mut agent) = served(&home, json!({ "budget": { "usdPerMonth": 100 } })).await;
    let id = home.run("call otter Hello --detach --reserve-dollars 30").await.expect(0);
    let _unanswered = agent.next().await;
    let money = async || {
        let line = &home.run("budgets --json").await.json(0)[0];
        ["held", "spent"].map(|figure| line[figure].as_f64().unwrap())
    };
    assert_eq!(money().await, [30.0, 0.0]);
    server.kill().await;

    let server = home.serve("").await;
    assert_eq!(latest(&home).await["state"], "unknown");
    assert_contains(&home.run(&format!("executions show {id}")).await.expect(0), "outcome unknown");
    assert_eq!(money().await, [0.0, 30.0]);
    server.stop().await;
    assert!(agent.has_no_more());
}

#[tokio::test]
async fn g1_an_agent_is_called_only_within_the_operators_ranges() {
    let home = Home::new();
    let server = home.serve("--dial-only 127.0.0.2,127.0.0.0/31").await;
    let mut agent = Peer::agent(&server.operator, "otter", json!({})).await;
    let call = home.start("call otter Fish?");
    agent.next().await.answer("Three").await;
    assert_eq!(call.finish().await.expect(0), "Three\n");
    server.stop().await;

    let mut narrowed = home.serve_command("");
    let _server = home.serve_with(narrowed.env("FLEETBOOK_DIAL_ONLY", "127.0.0.2")).await;
    home.run("call otter More?").await.expect_error(1, "outside `--dial-only`");
    assert!(agent.has_no_more());
}
