//! What reaches a person's terminal.

use serde_json::json;

use crate::support::{Home, Outcome, Terminal, assert_contains};

/// It clears the screen in two ways, sets the title, starts a line of its own and reverses the rest.
const HOSTILE: &str = "a\x1b[2J\u{9b}2J\x1b]0;x\x07\r\nforged\u{202e}z";

#[track_caller]
fn assert_inert(shown: &str) {
    assert_contains(shown, "forged");
    let is_active = |each: char| (each.is_control() && each != '\n') || each == '\u{202e}';
    assert!(!shown.contains(is_active) && !shown.contains("\nforged"), "{shown:?}");
}

#[tokio::test]
async fn s5_an_agents_text_is_inert_in_every_command() {
    let home = Home::new();
    let card = json!({ "id": HOSTILE, "description": HOSTILE, "org": { "title": HOSTILE } });
    home.write("fleet/hostile.json", card);
    let server = home.serve("fleet").await;
    let mut watches = [home.start("watch --list"), home.start("watch --list --json")];
    for watch in &mut watches {
        watch.wait_for("Watching").await;
    }
    let profile = json!({
        "id": "otter", "name": HOSTILE, "model": HOSTILE,
        "capabilities": [HOSTILE], "metadata": { HOSTILE: HOSTILE },
    });
    server.operator.ok("POST", "/v1/agents", profile).await;
    server.operator.beat("otter", json!({ "task_title": HOSTILE })).await;
    for watch in &mut watches {
        watch.wait_for("agent.updated").await;
        assert_inert(&watch.stdout());
    }

    for line in ["agent", "key collect", "key create --role viewer", "spawn --task"] {
        let outcome = Outcome::of(home.command(line).arg(HOSTILE)).await;
        assert_inert(&(outcome.expect(0) + &outcome.stderr));
    }
    for line in ["agents", "agent otter", "org", "key list"] {
        assert_inert(&home.run(line).await.expect(0));
        assert_inert(&home.run(&format!("{line} --json")).await.expect(0));
    }
    assert_eq!(home.run("agent otter --json").await.json(0)["task_title"], HOSTILE);
    assert_inert(&Outcome::of(home.command("agent").arg(format!("no {HOSTILE}"))).await.stderr);
}

#[tokio::test]
async fn s5_a_messages_text_is_inert_in_every_command() {
    let home = Home::new();
    let server = home.serve_example().await;
    let letter = |from| {
        json!({ "from": from, "to": "coder", "subtype": "note", "id": HOSTILE, "action": HOSTILE,
                "modifies": [HOSTILE], "payload": { HOSTILE: HOSTILE } })
    };
    server.operator.ok("POST", "/v1/messages", letter(None)).await;
    let id = &server.operator.ok("POST", "/v1/messages", letter(Some("triage"))).await["approval"];
    assert_inert(&Outcome::of(home.command("freeze coder --reason").arg(HOSTILE)).await.expect(0));
    let (approval, why) = (format!("approvals {id}"), format!("why {id}"));
    for line in ["inbox coder", "approvals", &approval, &why, "switches", "audit"] {
        assert_inert(&home.run(line).await.expect(0));
        assert_inert(&home.run(&format!("{line} --json")).await.expect(0));
    }
    assert_inert(&Terminal::start(&home, 80, "audit export --format csv").finish().await.1);
}

#[tokio::test]
async fn s5_a_files_name_and_text_are_inert_in_a_report_and_in_the_log() {
    let home = Home::new();
    let bad = json!({ "id": "otter", "authority": { HOSTILE: 1 } });
    home.write(&format!("fleet/{HOSTILE}.json"), bad);
    assert_inert(&home.run("check fleet").await.expect(1));
    assert_inert(&home.run("check fleet --json").await.expect(1));

    let server = home.serve("fleet").await;
    home.write("fleet/more.json", json!({ "id": "heron", "authority": { HOSTILE: 1 } }));
    assert_inert(&home.run("apply").await.expect(1));
    let outcome = server.stop().await;
    assert_inert(&outcome.stdout);
    assert_inert(&outcome.stderr);
}

#[tokio::test]
async fn a_table_fits_the_terminal_and_keeps_ids_whole() {
    let home = Home::new();
    let server = home.serve("").await;
    let id = "an-agent-with-a-rather-long-id";
    server.operator.register(id).await;
    server.operator.beat(id, json!({ "task_title": "many words ".repeat(15) })).await;

    let (status, screen) = Terminal::start(&home, 80, "agents").finish().await;
    assert!(status.success() && screen.contains(id) && screen.contains('…'), "{screen}");
    assert_eq!(
        screen.lines().map(|line| line.chars().count() <= 80).collect::<Vec<_>>(),
        [true; 2]
    );
}
