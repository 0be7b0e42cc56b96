//! The life of a stdio server, and the log of its calls.

use std::fs;

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::json;

use super::{SHOP, read, serve, shop};
use crate::support::{
    Home, Process, Server, assert_contains, column, json_lines, text, wait_until,
};

const SECRET: &str = "the-shop's-own-secret";

fn child(home: &Home) -> Pid {
    Pid::from_raw(read(home, "fleet/pid").trim().parse().unwrap())
}

/// An orphan may stay a zombie, where nothing reaps it.
async fn wait_for_end(child: Pid) {
    wait_until("the program to end", async || {
        let status = fs::read_to_string(format!("/proc/{child}/stat")).unwrap_or_default();
        kill(child, None).is_err() || status.contains(") Z ")
    })
    .await;
}

async fn hang(home: &Home) -> Process {
    let call = home.start("tools call shop.hang");
    wait_until("the tool to be called", async || home.path("fleet/hanging").exists()).await;
    call
}

async fn give_secret(home: &Home, server: &Server) {
    let credential = json!({ "name": "shop", "fields": { "token": SECRET } });
    server.operator.ok("POST", "/v1/credentials", credential).await;
    let env = r#"env = { REGION = "north", TOKEN = { credential = "shop" } }"#;
    home.write("fleet/fleetbook.toml", format!("{SHOP}{env}"));
    home.run("apply").await.expect(0);
    home.run("server probe shop").await.expect(0);
}

#[tokio::test]
async fn g2_a_program_gets_only_its_own_environment_and_its_secret() {
    let home = shop();
    let mut command = home.serve_command("fleet --no-reload");
    let server = home.serve_with(command.env("CLOUD_PASSWORD", "of-the-server")).await;
    assert_contains(&server.process.stdout(), "Tools      1 MCP server\n");
    home.run("server probe shop").await.expect(0);
    give_secret(&home, &server).await;

    let environment = read(&home, "fleet/environment");
    let names = environment.lines().map(|line| line.split_once('=').unwrap().0);
    let mut names: Vec<_> =
        names.filter(|it| !["PWD", "OLDPWD", "SHLVL", "_"].contains(it)).collect();
    names.sort_unstable();
    assert_eq!(names, ["HOME", "PATH", "REGION", "TOKEN"]);
    assert_contains(&environment, &format!("TOKEN={SECRET}\n"));
    assert!(!home.run("server show shop --json").await.expect(0).contains(SECRET));
}

#[tokio::test]
async fn a_program_that_dies_is_started_again() {
    let home = shop();
    let _server = serve(&home, "").await;
    let first = child(&home);
    kill(first, Signal::SIGKILL).unwrap();
    wait_until("a call to work again", async || {
        home.run("tools call shop.greet").await.status.success()
    })
    .await;
    assert_ne!(child(&home), first);
    wait_until("the first to be reaped", async || kill(first, None).is_err()).await;
}

#[tokio::test]
async fn a_stop_ends_even_a_program_that_ignores_its_input() {
    let home = shop();
    let server = serve(&home, "").await;
    let _call = hang(&home).await;
    server.stop().await;
    wait_for_end(child(&home)).await;
}

#[tokio::test]
async fn a_kill_ends_the_program_and_leaves_its_call_unknown() {
    let home = shop();
    let server = serve(&home, "").await;
    let states = async || column(&home.run("tools log --json").await.json(0), "state");
    let call = hang(&home).await;
    assert_eq!(states().await, ["running"]);
    server.kill().await;
    call.finish().await.expect_error(1, "cannot reach");
    wait_for_end(child(&home)).await;

    let _server = serve(&home, "").await;
    assert_eq!(states().await, ["unknown"]);
}

/// The log of one call that succeeds and one that is refused, with the agent's UUID.
async fn log(format: &str) -> (String, String) {
    let home = shop();
    let server = serve(&home, &format!("--log debug --log-format {format}")).await;
    give_secret(&home, &server).await;
    let key = home.key_create("otter", "agent").await;
    for (tool, code) in [("greet", 0), ("fail", 1)] {
        let line = format!(r#"tools call shop.{tool} '{{"name_of": "a-private-argument"}}'"#);
        home.run_with_key(&key, &line).await.expect(code);
    }
    let uuid = text(&server.operator.agent("otter").await["uuid"]);
    let log = server.stop().await.stderr;
    for hidden in [SECRET, "a-private-argument", &key] {
        assert!(!log.contains(hidden), "{hidden} is in:\n{log}");
    }
    (log, uuid)
}

#[tokio::test]
async fn each_call_has_a_line_in_the_text_log() {
    let (log, uuid) = log("text").await;
    let lines: Vec<_> = log.lines().filter(|line| line.contains("event=mcp.tool")).collect();
    let who = format!("agentId={uuid} agentSlug=otter runtimeType=NONE server=shop");
    assert_eq!(lines.len(), 2, "{log}");
    assert_contains(lines[0], "event=mcp.tool.invoke ");
    assert_contains(lines[0], &format!("{who} tool=greet success=true latencyMs="));
    assert_contains(lines[1], "event=mcp.tool.invoke.error ");
    assert_contains(lines[1], &format!("{who} tool=fail success=false latencyMs="));
}

#[tokio::test]
async fn each_call_has_an_object_in_the_json_log() {
    let (log, uuid) = log("json").await;
    let lines = json_lines(&log).into_iter().filter(|line| line["latencyMs"].is_u64());
    let fields = ["event", "agentId", "agentSlug", "server", "tool", "success"];
    let lines: Vec<_> = lines.map(|line| json!(fields.map(|field| &line[field]))).collect();
    assert_eq!(
        lines,
        [
            json!(["mcp.tool.invoke", uuid, "otter", "shop", "greet", true]),
            json!(["mcp.tool.invoke.error", uuid, "otter", "shop", "fail", false]),
        ]
    );
}

#[tokio::test]
async fn a_calls_line_is_redacted_and_comes_while_the_server_runs() {
    for format in ["text", "json"] {
        let home = shop();
        let mut server = serve(&home, &format!("--log-format {format}")).await;
        let key = home.key_create("otter", "agent").await;
        home.run_with_key(&key, "tools call shop.ann@example.com").await.expect(1);
        server.process.wait_for("mcp.tool.invoke.error").await;
        let log = server.process.stderr();
        assert_contains(&log, "[REDACTED email]");
        assert!(!log.contains("ann@"), "{log}");
    }
}
