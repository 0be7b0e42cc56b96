//! How a command finds its server, and which key it shows.

use std::fs;

use serde_json::json;

use crate::support::{Home, Outcome};

#[tokio::test]
async fn with_no_server_a_command_says_how_to_start_one() {
    let home = Home::new();
    for line in ["agents", "agent otter", "org", "watch", "apply", "spawn", "key list", "sign-in"] {
        home.run(line).await.expect_error(1, "start one with `fleetbook serve`");
    }
}

#[tokio::test]
async fn the_address_that_a_killed_server_left_is_not_trusted() {
    let (home, neighbour) = (Home::new(), Home::new());
    home.serve("").await.kill().await;
    let other = neighbour.serve("").await;
    fs::write(home.path("data/server.url"), &other.url).unwrap();
    home.run("agents").await.expect_error(1, "no server is running");
}

#[tokio::test]
async fn the_local_key_goes_only_to_the_local_server() {
    let (home, neighbour) = (Home::new(), Home::new());
    let (local, other) = (home.serve("").await, neighbour.serve("").await);
    assert_eq!(home.run(&format!("agents --json --url {}", local.url)).await.json(0), json!([]));

    let mut command = home.command("agents --json");
    command.env("FLEETBOOK_URL", &other.url);
    Outcome::of(&mut command).await.expect_error(1, "needs a key in FLEETBOOK_KEY");
    command.env("FLEETBOOK_KEY", neighbour.operator_key());
    assert_eq!(Outcome::of(&mut command).await.json(0), json!([]));
}

#[tokio::test]
async fn an_empty_or_wrong_key_never_falls_back_to_the_operators() {
    let home = Home::new();
    let _server = home.serve("").await;
    home.run_with_key("", "key list").await.expect_error(1, "401 key_missing");
    home.run_with_key("wrong", "key list").await.expect_error(1, "401 key_invalid");
}

#[tokio::test]
async fn a_url_with_a_password_is_refused_and_not_repeated() {
    let home = Home::new();
    let server = home.serve("").await;
    let url = server.url.replace("//", "//me:s3cret@");
    let outcome = home.run(&format!("agents --url {url}")).await;
    outcome.expect_error(1, "with no user name");
    assert!(!outcome.stderr.contains("s3cret"), "{outcome:?}");
}
