//! `fleetbook run`.

use std::{
    fs,
    os::unix::process::ExitStatusExt,
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
};

use nix::sys::signal::Signal;
use serde_json::{Value, json};
use signal_hook::consts::SIGINT;

use crate::support::{Home, Outcome, Process, Terminal, assert_contains, text, wait_until};

/// Keeps a shell alive and open to signals, but never for longer than the `run` above it.
const LINGER: &str = "echo ready; while kill -0 $PPID; do sleep 0.05; done";

fn run_line(id: &str, script: &str) -> String {
    shlex::try_join(["run", id, "--", "sh", "-c", script]).unwrap()
}

/// A program under `run`, which lives until its standard input closes.
struct Program {
    process: Process,
    /// What its environment says.
    identity: Value,
    file: PathBuf,
}

impl Program {
    async fn start(home: &Home, id: &str, key: Option<&str>) -> Self {
        let script = r#"printf '%s\n' "$FLEETBOOK_URL" "$FLEETBOOK_AGENT_ID" "$FLEETBOOK_KEY" \
            "$FLEETBOOK_AGENT_FILE" "is ready"; cat"#;
        let mut command = home.command(&run_line(id, script));
        let mut process = Process::start(command.envs(key.map(|key| ("FLEETBOOK_KEY", key))));
        process.wait_for("is ready").await;
        let printed = process.stdout();
        let lines: Vec<_> = printed.lines().collect();
        let identity = json!({ "url": lines[0], "id": lines[1], "key": lines[2] });
        Self { process, identity, file: lines[3].into() }
    }

    fn identity_in_file(&self) -> Value {
        serde_json::from_slice(&fs::read(&self.file).unwrap()).unwrap()
    }
}

#[tokio::test]
async fn the_program_gets_a_url_and_a_key_of_its_own_and_is_gone_when_it_ends() {
    let home = Home::new();
    let server = home.serve("").await;
    let program = Program::start(&home, "otter", None).await;
    assert_eq!(server.operator.presence("otter").await, "alive (registered)");
    assert_eq!(program.identity["url"], server.url);
    assert_eq!(program.identity["id"], "otter");
    assert_eq!(program.identity_in_file(), program.identity);
    let otter = server.operator.key(&text(&program.identity["key"]));
    let session = otter.get("/v1/session").await;
    assert_eq!([&session["role"], &session["agent"]], ["agent", "otter"]);

    let outcome = program.process.finish().await;
    outcome.expect(0);
    assert_eq!(outcome.stderr, "");
    assert_eq!(server.operator.presence("otter").await, "lapsed (exited)");
    assert_eq!(otter.status("/v1/session").await, 401);
    assert!(!program.file.exists());
}

#[tokio::test]
async fn the_servers_secrets_are_kept_from_the_program() {
    let home = Home::new();
    let _server = home.serve("").await;
    let (mut command, operator) = (home.command(&run_line("otter", "export")), home.operator_key());
    for name in [
        "FLEETBOOK_KEY",
        "FLEETBOOK_DATABASE",
        "FLEETBOOK_MOVE_TO",
        "FLEETBOOK_SSO_SECRET",
        "FLEETBOOK_NATS",
        "FLEETBOOK_OPERATOR_KEY",
        "VERITAS_ADMIN_KEY",
        "VERITAS_API_KEYS",
    ] {
        command.env(name, &operator);
    }
    let environment = Outcome::of(command.env("ITS_OWN", "setting")).await.expect(0);
    assert_contains(&environment, "ITS_OWN");
    assert!(!environment.contains(&operator) && !environment.contains("FLEETBOOK_DATA"));
}

#[tokio::test]
async fn the_programs_streams_and_exit_status_are_passed_on() {
    let home = Home::new();
    let server = home.serve("").await;
    let outcome = home.run(&run_line("otter", "printf out; printf err >&2; exit 42")).await;
    assert_eq!((outcome.expect(42), outcome.stderr), ("out".to_owned(), "err".to_owned()));
    home.run(&run_line("otter", "kill -KILL $$")).await.expect(128 + 9);
    assert_eq!(server.operator.presence("otter").await, "lapsed (exited)");
}

#[tokio::test]
async fn a_program_that_cannot_start_has_the_statuses_that_env_uses() {
    let home = Home::new();
    home.run(&run_line("otter", "echo ran")).await.expect_error(125, "no server is running");
    let server = home.serve("").await;
    home.write("plain-file", "");
    home.run("run otter -- ./plain-file").await.expect_error(126, "cannot run `./plain-file`");
    home.run("run otter -- ./missing").await.expect_error(127, "no such program");
    assert_eq!(server.operator.presence("otter").await, "lapsed (exited)");
}

#[tokio::test]
async fn signals_are_passed_on() {
    let home = Home::new();
    let server = home.serve("").await;
    let traps = "trap 'echo first' USR1; trap 'echo second' USR2; trap 'exit 7' TERM";
    let mut process = home.start(&run_line("otter", &format!("{traps}; {LINGER}")));
    process.wait_for("ready").await;
    for (signal, answer) in [(Signal::SIGUSR1, "first"), (Signal::SIGUSR2, "second")] {
        process.signal(signal);
        process.wait_for(answer).await;
    }
    assert_eq!(process.end_with(Signal::SIGTERM).await.expect(7), "ready\nfirst\nsecond\n");
    assert_eq!(server.operator.presence("otter").await, "lapsed (exited)");
}

#[tokio::test]
async fn ctrl_c_ends_the_program_marks_it_gone_and_reaches_the_calling_shell() {
    // Tests that are started in the background ignore SIGINT, which their children would inherit.
    signal_hook::flag::register_conditional_default(SIGINT, Arc::new(AtomicBool::new(true)))
        .unwrap();
    let home = Home::new();
    let server = home.serve("").await;
    let mut terminal = Terminal::start(&home, 80, "run otter -- cat");
    // The line shows twice once `cat` runs: as it is typed, and as it is copied.
    terminal.wait_for("fleetbook: running as `otter`\n").await;
    terminal.press("hello\n").await;
    terminal.wait_for("hello\nhello\n").await;
    terminal.press("\x03").await;
    assert_eq!(terminal.finish().await.0.signal(), Some(SIGINT));
    assert_eq!(server.operator.presence("otter").await, "lapsed (exited)");
}

#[tokio::test]
async fn an_id_that_is_alive_gets_a_numbered_child_under_the_same_card() {
    let home = Home::new();
    home.write("fleet/otter.json", json!({ "id": "otter", "team": "river" }));
    let server = home.serve("fleet").await;
    let _first = Program::start(&home, "otter", None).await;
    let second = Program::start(&home, "otter", None).await;
    assert_eq!(second.identity["id"], "otter~2");
    assert_contains(&second.process.stderr(), "`otter` is already alive, so this is `otter~2`");
    let child = server.operator.agent("otter~2").await;
    assert_eq!([&child["parent"], &child["team"]], ["otter", "river"]);

    second.process.finish().await.expect(0);
    assert_eq!(server.operator.presence("otter~2").await, "lapsed (exited)");
    assert_eq!(server.operator.presence("otter").await, "alive (registered)");
}

#[tokio::test]
async fn a_shared_key_or_a_guest_hands_on_no_more_than_it_has() {
    let home = Home::new();
    let server = home.serve("--guests").await;
    let shared = home.key_create("ci", "shared").await;
    for (id, key) in [("keyed", shared.as_str()), ("guest", "")] {
        let program = Program::start(&home, id, Some(key)).await;
        assert_eq!(program.identity["key"], key);
        program.process.finish().await.expect(0);
        assert_eq!(server.operator.presence(id).await, "lapsed (exited)");
    }
}

#[tokio::test]
async fn l8_a_removed_agent_registers_again_with_a_new_key() {
    let home = Home::new();
    let server = home.serve("--heartbeat-timeout-ms 1500").await;
    let mut program = Program::start(&home, "otter", None).await;
    server.operator.ok("DELETE", "/v1/agents/otter", Value::Null).await;
    program.process.wait_for("registered again as `otter`").await;
    server.operator.wait_for("otter", "alive").await;

    wait_until("a new key", async || program.identity_in_file() != program.identity).await;
    let [old, new] = [&program.identity, &program.identity_in_file()]
        .map(|identity| server.operator.key(&text(&identity["key"])));
    assert_eq!(old.status("/v1/session").await, 401);
    assert_eq!(new.get("/v1/session").await["agent"], "otter");
    program.process.finish().await.expect(0);
    assert_eq!(new.status("/v1/session").await, 401);
}

#[tokio::test]
async fn the_program_outlives_the_server_and_its_heartbeats_find_the_next_one() {
    let home = Home::new();
    let server = home.serve("--heartbeat-timeout-ms 1500").await;
    let mut program = Program::start(&home, "otter", None).await;
    server.kill().await;
    program.process.wait_for("heartbeats fail, and the program runs on").await;

    let server = home.serve("").await;
    program.process.wait_for("heartbeats get through again").await;
    assert_eq!(server.operator.presence("otter").await, "alive (heartbeat)");
    let moved = json!({ "url": server.url, "id": "otter", "key": program.identity["key"] });
    assert_eq!(program.identity_in_file(), moved);

    server.stop().await;
    let outcome = program.process.finish().await;
    outcome.expect(0);
    assert_contains(&outcome.stderr, "`otter` will show as alive until it times out");
}
