//! Runs: their models, their steps and their pauses.

use std::fs;

use serde_json::{Value, json};

use super::import;
use crate::support::{Home, Peer, Terminal, assert_contains, text, wait_until};

fn asking_a_model() -> Value {
    json!({ "answer": { "type": "model", "model": "giant" } })
}

fn asking_a_person() -> Value {
    json!({
        "confirm": { "type": "human", "prompt": "Refund {{ question }}?", "next": "pay", "else": "sorry" },
        "pay": { "type": "reply", "text": "Paid for {{ question }}" },
        "sorry": { "type": "reply", "text": "No: {{ confirm.feedback }}" },
    })
}

async fn latest(home: &Home) -> String {
    text(&home.run("executions --json").await.json(0)[0]["id"])
}

#[tokio::test]
async fn with_no_model_each_command_says_what_to_set() {
    let home = Home::new();
    let server = home.serve("").await;
    assert!(!server.process.stdout().contains("Model "));
    assert_contains(&home.run("models").await.stderr, "--model-url");
    import(&home, "oracle", asking_a_model(), "").await.expect(0);
    home.run("call oracle Hi").await.expect_error(1, "FLEETBOOK_MODEL_URL");
}

#[tokio::test]
async fn steps_are_told_as_they_run_and_shown_afterwards() {
    let (home, mut model) = (Home::new(), Peer::start().await);
    let settings =
        "[prices]\ntiny = { input = 1000, output = 2000 }\n[models.paid]\nbilling = true";
    home.write("fleet/fleetbook.toml", format!("{settings}\nurl = '{}'", model.url));
    let server = home.serve(&format!("fleet --model-url {}/v1 --model tiny", model.url)).await;
    assert_contains(&server.process.stdout(), "Model      tiny, and 1 more\n");
    let models = home.run("models").await.expect(0);
    assert_contains(
        &models,
        "tiny  tiny   default\npaid  paid   bills, so it needs paid_apis_enabled",
    );

    import(&home, "oracle", asking_a_model(), "").await.expect(0);
    let mut call = home.start("call oracle Hi --steps");
    call.wait_for("answer (model): running").await;
    model.next().await.answer("Rain").await;
    let outcome = call.finish().await;
    assert_eq!(outcome.expect(0), "Rain\n");
    let shown = home.run(&format!("executions show {}", latest(&home).await)).await.expect(0);
    for part in [
        "answer (model): finished",
        "1500 tokens, $2, tiny\n",
        "note: The fleet has no model `giant`",
    ] {
        assert_contains(&outcome.stderr, part);
        assert_contains(&shown, part);
    }
    assert_contains(&shown, "Run of version 1\n");
    assert_contains(&shown, "\n    model tiny, for oracle: finished");

    let call = home.start("call oracle Hi --steps");
    model.next().await.reply(500, json!({ "error": { "message": "Out\u{1b}[2J" } })).await;
    let outcome = call.finish().await;
    outcome.expect(1);
    let shown = home.run(&format!("executions show {}", latest(&home).await)).await.expect(0);
    for printed in [outcome.stderr, shown] {
        assert_contains(&printed, "answer (model): failed");
        assert_contains(&printed, "  error: ");
        assert!(!printed.contains('\u{1b}'), "{printed:?}");
    }
}

#[tokio::test]
async fn the_models_key_reaches_the_model_and_no_log_or_record() {
    const KEY: &str = "otters-hold-hands-while-asleep";
    let (home, mut model) = (Home::new(), Peer::start().await);
    let mut serve = home.serve_command(&format!("--log debug --model-url {}/v1", model.url));
    serve.envs([("FLEETBOOK_MODEL", "tiny"), ("FLEETBOOK_MODEL_KEY", KEY)]);
    let server = home.serve_with(&mut serve).await;
    import(&home, "oracle", asking_a_model(), "").await.expect(0);

    let call = home.start("call oracle Hi --steps");
    let post = model.next().await;
    assert_eq!(post.path, "/v1/chat/completions");
    assert_eq!(post.headers["authorization"], format!("Bearer {KEY}"));
    post.reply(401, json!({ "error": { "message": format!("Wrong key {KEY}") } })).await;
    let call = call.finish().await;
    assert_contains(&call.stderr, "401");
    let record = home.run(&format!("executions show {} --json", latest(&home).await)).await;
    let (audit, log) = (home.run("audit export").await, server.stop().await);
    assert_contains(&log.stderr, "/v1/calls");
    for outcome in [call, record, audit, log] {
        assert!(!format!("{outcome:?}").contains(KEY), "{outcome:#?}");
    }
}

#[tokio::test]
async fn a_paused_run_survives_a_kill_and_goes_on_as_the_call_says() {
    let home = Home::new();
    let server = home.serve("").await;
    import(&home, "refund", asking_a_person(), "").await.expect(0);
    let ask = async |line: &str| {
        let asked = home.run(line).await;
        assert_contains(&asked.expect(0), "Refund ");
        let commands = asked.stderr.split('`').filter_map(|it| it.strip_prefix("fleetbook "));
        <[String; 2]>::try_from(commands.map(str::to_owned).collect::<Vec<_>>()).unwrap()
    };
    let [yes, _] = ask("call refund tea").await;
    let [no, _] = ask("call refund cake --draft --session 'table 4'").await;
    let [_, approve] = ask("call refund jam").await;
    let paused = latest(&home).await;
    server.kill().await;

    let server = home.serve("").await;
    assert_eq!(home.run(&yes).await.expect(0), "Paid for tea\n");
    assert_eq!(home.run(&no.replace(" yes ", " 'no: eaten' ")).await.expect(0), "No: eaten\n");
    let show = async || home.run(&format!("executions show {paused}")).await.expect(0);
    assert_contains(&show().await, "Paused          at `confirm`, for approval");
    let approved = home.run_with_key(&home.operator_key(), &approve).await.expect(0);
    assert_contains(&approved, &format!("fleetbook executions show {paused}"));
    wait_until("the run to go on", async || show().await.contains("Continued by")).await;
    let next = server.operator.get(&format!("/v1/executions/{paused}")).await;
    let next = text(&next["run"]["continued_by"]);
    assert_contains(&show().await, &format!("Continued by    {next}"));
    let rest = home.run(&format!("executions show {next} --wait 1m")).await.expect(0);
    assert_contains(&rest, &format!("Continues       {paused}"));
    assert_contains(&rest, "Answer\n  Paid for jam");
}

#[tokio::test]
async fn the_desks_flow_puts_its_question_to_a_person() {
    let home = Home::new();
    for file in ["fleetbook.toml", "orders.py", "flows/stop-order.yaml"] {
        let path = format!("{}/../../examples/desk/{file}", env!("CARGO_MANIFEST_DIR"));
        home.write(&format!("desk/{file}"), fs::read_to_string(path).unwrap());
    }
    let _server = home.serve("desk").await;
    let question = "Order 21: $25, not yet sent. Cancel it?";
    let asked = home.run(r#"call stop-order '{"order": 21}'"#).await;
    assert_eq!(asked.expect(0).trim(), question);
    assert_contains(&home.run("approvals").await.expect(0), "question at confirm");

    let id = &home.run("approvals --json").await.json(0)[0]["id"];
    let mut terminal = Terminal::start(&home, 100, &format!("approve {id}"));
    terminal.wait_for(&format!("Question\n  {question}\nAnswer yes to `stop-order`")).await;
    terminal.press("y\n").await;
    assert!(terminal.finish().await.0.success());
    let look_up = r#"tools call orders.look_up '{"order": 21}'"#;
    let is_cancelled = async || home.run(look_up).await.expect(0).contains("cancelled");
    wait_until("the order to be cancelled", is_cancelled).await;
}
