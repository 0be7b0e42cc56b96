use std::{process::Command, time::Duration};

use fleetbook_model::call::Fault;
use fleetbook_outbound::mcp::{Address, Client, Lane, NoPeer, Request, Upstream};
use serde_json::{Value, json};

use crate::{Heard, SECRET, call, request, until, upstream, value};

fn script(text: &str, probe: &str, given: &str) -> Upstream {
    let args = ["-c", text, "server", probe].map(String::from).into();
    let env = vec![("GIVEN".into(), given.into())];
    upstream(Address::Stdio { command: "sh".into(), args, env, cwd: None })
}

fn server(probe: &str, given: &str) -> Upstream {
    script(include_str!("server.sh"), probe, given)
}

/// An orphan that nobody has reaped yet does not count.
fn runs(pid: &Value) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    state.stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

#[tokio::test]
async fn a_legacy_program_is_reached_however_it_takes_the_probe() {
    for probe in ["refuse", "ignore", "exit"] {
        assert_eq!(server(probe, "").tools().await, Ok(vec![json!({ "name": "a" })]), "{probe}");
    }
}

#[tokio::test]
async fn a_program_gets_only_the_listed_environment() {
    let seen = call(&server("refuse", "this"), "env").await;
    assert_eq!(seen, Ok(json!({ "given": "this", "ours": "" })));
}

#[tokio::test]
async fn a_log_line_reaches_a_client_only_on_its_own_lane() {
    let upstream = server("refuse", "");
    for (lane, lines) in [(None, 0), (Some(Lane::default()), 1)] {
        let (heard, client) = (Heard::default(), Client { lane, ..Client::default() });
        upstream.request(request(json!({ "name": "log" }), client), &heard).await.unwrap();
        assert_eq!(heard.0.lock().len(), lines);
        assert!(upstream.take_list_changed() && !upstream.take_list_changed());
    }
}

#[tokio::test]
async fn a_line_that_is_too_long_fails_only_its_own_call() {
    let upstream = server("refuse", "");
    let before = call(&upstream, "pid").await.unwrap();
    assert!(call(&upstream, "long").await.unwrap_err().to_string().ends_with("limit of 16 MiB"));
    assert_eq!(call(&upstream, "pid").await, Ok(before));
}

#[tokio::test]
async fn a_program_that_dies_leaves_its_last_words_and_is_started_again() {
    let upstream = server("refuse", SECRET);
    let words = "its program ended (exit status: 3): bad key [REDACTED]";
    assert_eq!(call(&upstream, "die").await, Err(Fault::Garbled(words.into())));
    assert!(call(&upstream, "pid").await.is_ok());
}

#[tokio::test]
async fn a_program_that_never_starts_is_not_started_in_a_tight_loop() {
    let upstream = script("echo no such module >&2", "", "");
    for _ in 0..5 {
        let Err(Fault::Unreachable(why)) = upstream.tools().await else { panic!("it was reached") };
        assert!(why.ends_with("no such module"), "{why}");
        if why.contains("not started again") {
            return;
        }
    }
    panic!("it was started for every request");
}

#[tokio::test]
async fn dropping_a_server_ends_its_whole_group_even_if_that_resists() {
    let upstream = server("refuse", "");
    let (child, grandchild) = (call(&upstream, "pid").await, call(&upstream, "stubborn").await);
    let pids = [&child.unwrap()["pid"], &grandchild.unwrap()["pid"]].map(Value::clone);
    assert!(pids.iter().all(runs));
    drop(upstream);
    until(|| !pids.iter().any(runs)).await;
}

#[tokio::test]
async fn the_group_ends_even_if_none_of_our_code_runs_to_end_it() {
    let abandon = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let upstream = server("refuse", "");
        let reply = runtime.block_on(call(&upstream, "stubborn"));
        drop(runtime);
        reply.unwrap()["pid"].clone()
    };
    let pid = std::thread::spawn(abandon).join().unwrap();
    until(|| !runs(&pid)).await;
}

#[tokio::test]
async fn a_subscription_ends_when_a_modern_program_cancels_it() {
    let text = r#"while read -r line; do
        id=${line#*\"id\":}; id=${id%%,*}
        case $line in
            *server/discover*) printf '{"id":%s,"result":%s}\n' "$id" "$GIVEN" ;;
            *subscriptions/listen*)
                printf '{"method":"notifications/cancelled","params":{"requestId":%s}}\n' "$id" ;;
            *) printf '{"id":%s,"error":{}}\n' "$id" ;;
        esac
    done"#;
    let capabilities = json!({ "tools": { "listChanged": true } });
    let hello = json!({ "supportedVersions": ["2026-07-28"], "capabilities": capabilities });
    let params = json!({ "notifications": { "toolsListChanged": true } });
    let listen = Request { method: "subscriptions/listen", ..request(params, Client::default()) };
    let upstream = script(text, "", &hello.to_string());
    let ended = tokio::time::timeout(Duration::from_secs(30), upstream.request(listen, &NoPeer));
    assert_eq!(ended.await.unwrap().map(value), Ok(json!({})));
}

#[tokio::test]
async fn every_message_of_a_batch_is_read() {
    let upstream = server("refuse", "");
    assert_eq!(call(&upstream, "batch").await, Ok(json!({})));
    assert!(upstream.take_list_changed());
}
