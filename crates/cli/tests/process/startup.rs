//! Starting and stopping the server.

use std::{fs, net::TcpListener, os::unix::fs::PermissionsExt};

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::{
    Home, Outcome, Process, Server, assert_contains, column, in_time, wait_until,
};

/// The status with which the server answers the sign-in link in `printed`.
async fn sign_in(server: &Server, printed: &str) -> u16 {
    let is_link = |word: &&str| word.starts_with(&server.url) && word.contains('#');
    let link = printed.split_whitespace().find(is_link).expect("a link");
    let body = json!({ "token": link.rsplit_once('=').unwrap().1 });
    server.operator.key("").send("POST", "/v1/session", body).await.unwrap().0
}

#[tokio::test]
async fn the_first_run_prints_a_link_that_works_once_and_later_runs_say_how_to_get_one() {
    let home = Home::new();
    let server = home.serve("").await;
    let banner = server.process.stdout();
    assert_contains(&banner, &format!("Dashboard  {}/\n", server.url));
    assert_contains(&banner, " run hello -- sleep 600");
    assert_eq!(sign_in(&server, &banner).await, 201);
    assert_eq!(sign_in(&server, &banner).await, 401);
    server.stop().await;

    let server = home.serve("").await;
    let banner = server.process.stdout();
    assert!(!banner.contains('#'), "{banner}");
    assert_contains(&banner, " sign-in\n");
    assert_eq!(sign_in(&server, &home.run("sign-in").await.expect(0)).await, 201);
}

#[tokio::test]
async fn with_no_set_up_the_data_is_private_and_commands_find_it() {
    let home = Home::new();
    let bare = |line| {
        let mut command = home.command(line);
        command.env_remove("FLEETBOOK_DATA");
        command
    };
    let mut server = Process::start(&mut bare("serve --listen 127.0.0.1:0"));
    server.wait_for("Listening").await;
    assert_eq!(Outcome::of(&mut bare("agents --json")).await.json(0), json!([]));

    let banner = server.stdout();
    let data =
        home.path(banner.lines().find_map(|line| line.strip_prefix("Data ")).unwrap().trim());
    assert!(data.starts_with(home.path("")) && data.join("fleetbook.db").exists(), "{banner}");
    let mode = |name| fs::metadata(data.join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(""), mode("operator.key")), (0o700, 0o600));
}

#[tokio::test]
async fn a_second_server_on_a_data_folder_or_on_sqlite_is_refused_and_the_first_runs_on() {
    let home = Home::new();
    let first = home.serve("").await;
    let second = Outcome::of(&mut home.serve_command("")).await;
    second.expect_error(1, "another Fleetbook server is using the data folder");
    assert_contains(&second.stderr, &first.url);
    let mut third = home.serve_command("--data other");
    third.env("FLEETBOOK_MASTER_KEY", fs::read_to_string(home.path("data/master.key")).unwrap());
    if home.is_on_postgres() {
        Process::start(&mut third).wait_for("Listening").await;
    } else {
        let refused = Outcome::of(&mut third).await;
        refused.expect_error(1, "another Fleetbook server is using this database");
    }
    assert_eq!(home.run("agents --json").await.json(0), json!([]));
}

#[tokio::test]
async fn a_port_in_use_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let outcome = Home::new().run(&format!("serve --listen {address}")).await;
    outcome.expect_error(1, &format!("{address} is already in use"));
}

#[tokio::test]
async fn d3_data_from_a_newer_version_is_refused() {
    let home = Home::new();
    home.serve("").await.stop().await;
    home.database.script("INSERT INTO migrations VALUES (900)");
    let before = home.events();
    let outcome = Outcome::of(&mut home.serve_command("")).await;
    outcome.expect_error(1, "the data has format 900, from a newer Fleetbook");
    assert_eq!(home.events(), before);
}

#[tokio::test]
async fn guests_are_refused_off_loopback() {
    let home = Home::new();
    // With a file in the data folder's place, not even a broken guard would get as far as listening.
    home.write("data", "");
    let outcome = home.run("serve --guests --listen 0.0.0.0:0").await;
    outcome.expect_error(1, "needs a loopback address, not 0.0.0.0:0");
}

#[tokio::test]
async fn other_mistakes_get_one_line_that_repeats_no_secret() {
    let home = Home::new();
    home.write("file", "");
    for (arguments, cause) in [
        ("no-such-fleet", "no-such-fleet"),
        ("--data file", "cannot use the data folder file"),
        ("--database mysql://me:s3cret@127.0.0.1/fleet", "--database takes postgres://"),
    ] {
        let outcome = Outcome::of(&mut home.serve_command(arguments)).await;
        outcome.expect_error(1, cause);
        assert!(!outcome.stderr.contains("s3cret"), "{outcome:?}");
    }
}

#[tokio::test]
async fn the_environment_gives_keys_and_our_timeout_wins_over_the_replaced_systems() {
    let home = Home::new();
    let mut command = home.serve_command("");
    command.env("FLEETBOOK_OPERATOR_KEY", "first-operator-secret");
    command.env("VERITAS_API_KEYS", "ci:listed-agent-secret:agent");
    let server = home.serve_with(command.env("HEARTBEAT_TIMEOUT_MS", "70000")).await;
    for (key, role) in [("first-operator-secret", "operator"), ("listed-agent-secret", "shared")] {
        assert_eq!(server.operator.key(key).get("/v1/session").await["role"], role);
    }
    server.operator.register("otter").await;
    assert_eq!(server.operator.agent("otter").await["timeout_ms"], 70_000);
    server.stop().await;

    let server = home.serve_with(command.env("FLEETBOOK_HEARTBEAT_TIMEOUT_MS", "80000")).await;
    assert_eq!(server.operator.agent("otter").await["timeout_ms"], 80_000);
}

#[tokio::test]
async fn a_signal_stops_the_server_cleanly_with_a_stream_open_and_keeps_the_last_heartbeat() {
    for signal in [Signal::SIGTERM, Signal::SIGINT] {
        let home = Home::new();
        let server = home.serve("").await;
        server.operator.register("otter").await;
        let mut watch = home.start("watch");
        watch.wait_for("Watching").await;
        server.operator.beat("otter", json!({})).await;
        let seen = column(&home.run("agents --json").await.json(0), "last_seen_at");

        let outcome = server.process.end_with(signal).await;
        outcome.expect(0);
        assert!(outcome.stderr.ends_with("Stopped\n"), "{outcome:?}");
        assert!(!home.path("data/server.url").exists());

        let _server = home.serve("").await;
        assert_eq!(column(&home.run("agents --json").await.json(0), "last_seen_at"), seen);
    }
}

#[tokio::test]
async fn a_signal_ends_a_start_that_waits_for_its_database() {
    let home = Home::new();
    let mute = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let database = format!("--database postgres://me:s3cret@{}/fleet", mute.local_addr().unwrap());
    let process = Process::start(&mut home.serve_command(&database));
    let _connection = in_time("the server to dial", mute.accept()).await.unwrap();
    let outcome = process.end_with(Signal::SIGINT).await;
    outcome.expect_error(1, "stopped while opening");
    assert!(!outcome.stderr.contains("s3cret"), "{outcome:?}");
}

#[tokio::test]
async fn a_second_signal_ends_a_stop_that_waits_for_its_database() {
    let home = Home::new();
    let mut server = home.serve("").await;
    server.operator.register("otter").await;
    let _stall = home.database.stall();
    // Stopping must store this heartbeat's time, and cannot.
    let registered = server.operator.agent("otter").await["last_seen_at"].take();
    wait_until("a later last-seen time", async || {
        server.operator.beat("otter", json!({})).await;
        server.operator.agent("otter").await["last_seen_at"] != registered
    })
    .await;
    server.process.signal(Signal::SIGTERM);
    server.process.wait_for("Stopping").await;
    let outcome = server.process.end_with(Signal::SIGTERM).await;
    outcome.expect(1);
    assert_contains(&outcome.stderr, "error: stopped at once");
}
