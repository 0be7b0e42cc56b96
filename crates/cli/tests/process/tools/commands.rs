//! `server` and `tools`, and what the gate's commands say of tools.

use serde_json::json;

use super::{operate, serve, shop};
use crate::support::{Home, Terminal, assert_contains, column};

#[tokio::test]
async fn tools_are_listed_called_and_on_record() {
    let home = shop();
    let _server = serve(&home, "").await;
    let names = async |line| column(&home.run(line).await.json(0), "name");
    assert_eq!(names("tools --json").await, ["shop.greet", "shop.fail", "shop.hang"]);
    assert_eq!(names("tools --json --agent otter").await, ["shop.greet"]);
    assert_eq!(names("tools --json hangs").await, ["shop.hang"]);

    let key = home.key_create("otter", "agent").await;
    assert_eq!(home.run_with_key(&key, "tools call shop.greet").await.expect(0), "Hello\n");
    assert_eq!(home.run("tools call shop.fail").await.expect(1), "No stock\n");
    home.run("tools call shop.greet [1]").await.expect_error(1, "must be a JSON object");
    home.run_with_key(&key, "tools call shop.fail").await.expect_error(1, "tool_not_allowed");

    let calls = home.run("tools log --json").await.json(0);
    assert_eq!(column(&calls, "state"), ["refused", "failed", "succeeded"]);
    let filtered = home.run("tools log --json --agent otter --tool shop.fail").await.json(0);
    assert_eq!(filtered, json!([calls[0]]));
    let (hint, number) = ("fleetbook allow otter shop.fail", &calls[0]["number"]);
    assert_contains(&home.run("tools log").await.stderr, hint);
    assert_contains(&home.run(&format!("tools log {number}")).await.expect(0), hint);
    let why = home.run(&format!("why {number}")).await.expect(0);
    assert_contains(&why, &format!("Tool call {number} was refused"));
    assert_contains(&why, hint);
    assert_contains(
        &home.run("agent otter").await.expect(0),
        "shop.fail: refused, tool_not_allowed",
    );
}

#[tokio::test]
async fn an_approval_shows_the_arguments_and_covers_one_call() {
    let home = shop();
    home.write("fleet/otter.json", r#"{"id": "otter", "allowedTools": ["shop.*"]}"#);
    let _server = serve(&home, "").await;
    let key = home.key_create("otter", "agent").await;
    let call = async || home.run_with_key(&key, r#"tools call shop.greet '{"to": "Ada"}'"#).await;
    call().await.expect_error(1, "approval_pending");

    let id = &home.run("approvals --json").await.json(0)[0]["id"];
    let mut terminal = Terminal::start(&home, 100, &format!("approve {id}"));
    terminal.wait_for("Let `otter` use shop.greet, medium risk? [y/N]").await;
    terminal.press("y\n").await;
    let (_, screen) = terminal.finish().await;
    assert_contains(&screen, "Arguments\n  {\n    \"to\": \"Ada\"");
    assert_contains(&screen, "may be called once");
    call().await.expect(0);
    call().await.expect_error(1, "approval_pending");
}

#[tokio::test]
async fn g3_accept_pins_only_the_change_that_it_has_shown() {
    let home = shop();
    let _server = serve(&home, "").await;
    let change = async |about| {
        home.write("fleet/about", about);
        assert_contains(&home.run("server probe shop").await.expect(0), "with 1 withheld");
    };
    change("Says hello\u{202e} twice").await;
    home.run("server accept shop").await.expect_error(1, "only after a confirmation");
    operate(&home, "server accept shop fail").await.expect_error(1, "no withheld tool `fail`");
    assert_contains(
        &operate(&home, "server accept shop --dry-run").await.expect(0),
        "Would accept",
    );

    let mut terminal = Terminal::start(&home, 100, "server accept shop");
    terminal.wait_for("Accept 1 tool of `shop`? [y/N]").await;
    change("Says goodbye").await;
    terminal.press("y\n").await;
    let (status, screen) = terminal.finish().await;
    assert_contains(&screen, r#"+  "description": "Says hello\u{202e} twice""#);
    assert!(!status.success(), "{screen}");
    home.run("tools call shop.greet").await.expect_error(1, "tool_withheld");

    assert_contains(&operate(&home, "server accept shop").await.expect(0), "Says goodbye");
    home.run("tools call shop.greet").await.expect(0);
}

#[tokio::test]
async fn a_server_is_disabled_and_enabled_but_stays_its_files() {
    let home = shop();
    let _server = serve(&home, "").await;
    let mut watch = home.start("watch");
    watch.wait_for("Watching").await;
    home.run("server disable shop").await.expect(0);
    watch.wait_for("shop  by ").await;
    assert_contains(&home.run("server list").await.expect(0), "shop  disabled");
    home.run("tools call shop.greet").await.expect_error(1, "server_disabled");
    home.run("server enable shop").await.expect_error(1, "only after a confirmation");
    operate(&home, "server enable shop").await.expect(0);
    home.run("tools call shop.greet").await.expect(0);
    assert_contains(&home.run("server show shop").await.expect(0), "greet  offered  Says hello");
    home.run("server remove shop").await.expect_error(1, "belongs to fleetbook.toml");
}

#[tokio::test]
async fn a_server_is_added_with_a_secret_and_removed_with_it() {
    let home = Home::new();
    let _server = home.serve("").await;
    // It takes each connection and drops it.
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let add = format!("server add far http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });

    let mut adding = home.start(&format!("{add} --secret --header X-Key --tool look"));
    adding.send_line("its-secret").await;
    assert_contains(&adding.finish().await.expect(0), "Registered `far`. It is unhealthy (");
    let spec = &home.run("server show far --json").await.json(0)["spec"];
    assert_eq!(spec["auth"], json!([{ "type": "header", "name": "X-Key" }]));
    assert_eq!(spec["allowed_tools"], json!(["look"]));
    let credentials = async || column(&home.run("credential list --json").await.json(0), "name");
    assert_eq!(credentials().await, ["server:far"]);
    home.run(&add).await.expect_error(1, "pass --replace");
    home.run("server probe far").await.expect_error(1, "`far` is unhealthy");

    home.run("server remove far").await.expect(0);
    assert!(credentials().await.is_empty());
}

#[tokio::test]
async fn check_places_unknown_servers_and_faults_in_servers_and_rules() {
    let home = shop();
    let problems = async |code| {
        let problems = home.run("check fleet --json").await.json(code)["problems"].take();
        let lines = problems.as_array().unwrap().iter();
        lines
            .map(|it| format!("{}:{} {}", it["path"], it["line"], it["severity"]).replace('"', ""))
            .collect::<Vec<_>>()
    };
    home.write(
        "fleet/seal.yaml",
        "id: seal\nallowedTools:\n  - shop.greet\n  - git.log\n  - git.diff\n",
    );
    assert_eq!(problems(0).await, ["fleet/seal.yaml:4 warning"]);

    home.write("fleet/fleetbook.toml", "[servers.shop]\ncommand = \"sh\"\nallowed_tool = []\n");
    home.write(
        "fleet/policy.toml",
        "[[arguments]]\nmatch = \"shop.*\"\nat = \"/to\"\nmatches = \"(\"\n",
    );
    let found = problems(1).await;
    for place in ["fleet/fleetbook.toml:3 error", "fleet/policy.toml:4 error"] {
        assert!(found.iter().any(|it| it == place), "{found:?}");
    }
}
