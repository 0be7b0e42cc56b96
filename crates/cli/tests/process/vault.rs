//! `credential`, and the rotation of the master key.

use std::fs;

use serde_json::json;

use crate::support::{Home, Outcome, Peer, Server, Terminal, assert_contains};

async fn store(home: &Home, arguments: &str, lines: &str) -> Outcome {
    let mut set = home.start(&format!("credential set {arguments}"));
    set.send_line(lines).await;
    set.finish().await
}

async fn locked_agent(home: &Home, server: &Server) -> Peer {
    store(home, "door", "hush").await.expect(0);
    let auth = json!({ "type": "bearer", "credential": "door" });
    Peer::agent(&server.operator, "otter", json!({ "runtime": { "auth": auth } })).await
}

async fn secret_sent(home: &Home, agent: &mut Peer) -> String {
    let call = home.start("call otter Hello");
    let post = agent.next().await;
    let header = post.headers["authorization"].clone();
    post.answer("Hello").await;
    call.finish().await.expect(0);
    header
}

#[tokio::test]
async fn a_secret_is_stored_replaced_and_deleted_without_being_shown() {
    let home = Home::new();
    let server = home.serve("").await;
    let mut agent = locked_agent(&home, &server).await;
    assert_eq!(secret_sent(&home, &mut agent).await, "Bearer hush");

    let mut terminal = Terminal::start(&home, 100, "credential set door");
    terminal.wait_for("Secret for `token`:").await;
    terminal.press("whisper\n").await;
    let (_, screen) = terminal.finish().await;
    assert!(screen.contains("Replaced") && !screen.contains("whisper"), "{screen}");
    assert_eq!(secret_sent(&home, &mut agent).await, "Bearer whisper");

    let pair = format!("pair --field user --field password --origin {}", agent.url);
    store(&home, &pair, "ada").await.expect_error(1, "expected 2 lines");
    assert_contains(&store(&home, &pair, "ada\nmurmur").await.expect(0), &agent.url);
    let listed = home.run("credential list").await.expect(0);
    assert!(listed.contains("user, password") && !listed.contains("murmur"), "{listed}");
    home.run("credential delete door").await.expect(0);
    home.run("call otter Hello").await.expect_error(1, "`door` is missing");
}

#[tokio::test]
async fn the_data_folders_key_is_rotated_wherever_an_earlier_try_stopped() {
    let home = Home::new();
    let mut server = home.serve("").await;
    let mut agent = locked_agent(&home, &server).await;
    let file = |name: &str| home.path(&format!("data/{name}"));
    let set_aside = || fs::rename(file("master.key"), file("master.key.previous")).unwrap();
    let after_new_key = || {
        set_aside();
        home.write("data/master.key", "ab".repeat(32));
    };
    let after_commit =
        || fs::rename(file("master.key.retired"), file("master.key.previous")).unwrap();
    let crashes: [(&dyn Fn(), &str, &str); 4] = [
        (&|| {}, "--rotate-master-key", "1 secret"),
        (&set_aside, "", "1 secret"),
        (&after_new_key, "--rotate-master-key", "1 secret"),
        (&after_commit, "", "0 secrets"),
    ];
    let first = fs::read(file("master.key")).unwrap();
    for (crash, flag, moved) in crashes {
        server.kill().await;
        crash();
        server = home.serve(flag).await;
        assert_contains(&server.process.stderr(), &format!("Moved {moved}"));
        assert_eq!(secret_sent(&home, &mut agent).await, "Bearer hush");
        let [new, old] = ["master.key", "master.key.retired"].map(|it| fs::read(file(it)).unwrap());
        assert!(new != old && !file("master.key.previous").exists());
    }
    assert_eq!(fs::read(file("master.key.retired.1")).unwrap(), first);
    assert!(file("master.key.retired.2").exists());
}

#[tokio::test]
async fn a_given_key_is_rotated_by_giving_the_one_before_it() {
    let home = Home::new();
    let [old, new] = ["11", "22"].map(|digits| digits.repeat(32));
    let serve = |flag, key: &str, previous: &str| {
        let mut command = home.serve_command(flag);
        command.env("FLEETBOOK_MASTER_KEY", key).env("FLEETBOOK_PREVIOUS_MASTER_KEY", previous);
        command
    };
    let server = home.serve_with(&mut serve("", &old, "")).await;
    let mut agent = locked_agent(&home, &server).await;
    secret_sent(&home, &mut agent).await;
    server.stop().await;
    let refused = Outcome::of(&mut serve("--rotate-master-key", &old, "")).await;
    refused.expect_error(1, "FLEETBOOK_PREVIOUS_MASTER_KEY");
    Outcome::of(&mut serve("", &new, "11")).await.expect_error(1, "must be 64 hex digits");

    home.serve_with(&mut serve("", &new, &old)).await.kill().await;
    let server = home.serve_with(&mut serve("", &new, "")).await;
    assert_eq!(secret_sent(&home, &mut agent).await, "Bearer hush");
    server.stop().await;
    Outcome::of(&mut serve("", &old, "")).await.expect_error(1, "this server has another");
    Outcome::of(&mut serve("", "", "")).await.expect_error(1, "this server has none");
    assert!(!home.path("data/master.key").exists());

    home.serve_with(&mut serve("--reset-master-key", &old, "")).await.stop().await;
    let _server = home.serve_with(&mut serve("", &old, "")).await;
    home.run("call otter Hello").await.expect_error(1, "another master key");
}
