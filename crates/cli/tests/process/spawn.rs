//! `fleetbook spawn`.

use serde_json::json;

use crate::support::{Home, Outcome, Server, assert_contains, text};

/// Sends the request that a line of the prompt asks of curl.
///
/// A real shell reads the line, with a function in curl's place that prints its arguments.
async fn obey(server: &Server, line: &str) {
    let script = format!("curl() {{ printf '%s\\0' \"$@\"; }}\n{line}");
    let printed = Outcome::of(tokio::process::Command::new("sh").args(["-c", &script])).await;
    let printed = printed.expect(0);
    let words: Vec<_> = printed.split_terminator('\0').collect();
    let ["-sS", url, "-H", bearer, "-H", "Content-Type: application/json", "-d", body] = words[..]
    else {
        panic!("curl is given {words:?}");
    };
    let caller = server.operator.key(bearer.strip_prefix("Authorization: Bearer ").unwrap());
    let path = url.strip_prefix(&server.url).unwrap();
    caller.ok("POST", path, serde_json::from_str(body).unwrap()).await;
}

#[tokio::test]
async fn the_prompts_commands_register_go_busy_and_go_idle() {
    let home = Home::new();
    home.write("fleet/fleetbook.toml", "[spawn]\nnames = [\"Johnny 5\"]\n");
    let server = home.serve("fleet").await;
    let task = "Don't say \"$(echo done)\", `echo` or \\ !\n\u{9b}\u{202e}";
    let spawned = Outcome::of(home.command("spawn --role intern --task").arg(task)).await;
    assert_contains(&spawned.stderr, "Spawned `Johnny 5`. The prompt holds its key, which expires");

    let prompt = spawned.expect(0);
    let mut states = Vec::new();
    for line in prompt.lines().filter(|line| line.trim_start().starts_with("curl ")) {
        obey(&server, line).await;
        let agent = server.operator.agent("Johnny%205").await;
        assert_eq!(agent["role"], "intern");
        states.push(json!([agent["presence"]["state"], agent["activity"], agent["task_title"]]));
    }
    let expected =
        [("alive", "online", None), ("alive", "busy", Some(task)), ("alive", "idle", None)];
    assert_eq!(json!(states), json!(expected));
}

#[tokio::test]
async fn names_come_in_turn_until_the_sequence_is_reset() {
    let home = Home::new();
    let server = home.serve("").await;
    let spawn = async || text(&home.run("spawn --json").await.json(0)["agent"]["id"]);
    assert_eq!(spawn().await, "TARS");
    server.operator.ok("DELETE", "/v1/agents/TARS", json!(null)).await;
    assert_eq!(spawn().await, "CASE");
    home.run("spawn --reset").await.expect(0);
    assert_eq!(spawn().await, "TARS");
}

#[tokio::test]
async fn flags_make_the_card_within_the_spawners_authority() {
    let home = Home::new();
    let chief = json!({
        "id": "chief",
        "role": "orchestrator",
        "allowedTools": ["git.*"],
        "authority": { "maxAutonomousDollars": 10, "maxRiskTier": "high", "canModify": ["docs"] },
    });
    home.write("fleet/chief.json", chief);
    let _server = home.serve("fleet").await;
    let flags = "--spawner chief --model small --capability prose --tool git.diff \
        --can-modify docs --max-dollars 2.5 --max-risk medium --ttl 30m";
    assert_contains(&home.run(&format!("spawn {flags}")).await.stderr, "expires in 30m");
    let shown = home.run("agent TARS").await.expect(0);
    for fact in ["spawned by chief", "small", "prose", "git.diff", "docs", "2.5", "medium"] {
        assert_contains(&shown, fact);
    }
    home.run("spawn --spawner chief --max-dollars 11").await.expect_error(1, "(403 ");
}
