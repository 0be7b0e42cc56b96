//! `fleetbook demo`.

use std::{fs, path::PathBuf};

use nix::sys::signal::Signal;
use serde_json::Value;

use crate::support::{Home, Process, assert_contains, column, wait_until};

/// The data folder that it tells the user to export.
async fn data_of(demo: &mut Process) -> PathBuf {
    demo.wait_for("export FLEETBOOK_DATA=").await;
    let printed = demo.stdout();
    printed.lines().find_map(|it| it.trim().strip_prefix("export FLEETBOOK_DATA=")).unwrap().into()
}

#[tokio::test]
async fn the_demo_shows_a_lapse_an_escalation_a_refusal_and_a_mission_and_leaves_nothing() {
    let home = Home::new();
    let mut command = home.command("demo");
    // The user's own settings must not reach it.
    command.env("FLEETBOOK_DATABASE", "nonsense").env("FLEETBOOK_KEY", "nonsense");
    let mut demo = Process::start(&mut command);
    let data = data_of(&mut demo).await;
    for part in ["/#signin=", "tool_not_allowed", "waits for you", "fell silent", "is validated"] {
        demo.wait_for(part).await;
    }
    demo.wait_for("`release` waits for approval").await;
    let ask = async |line: &str| -> Value {
        home.run(&format!("{line} --json --data {}", data.display())).await.json(0)
    };
    assert_eq!(column(&ask("agents --presence lapsed").await, "id"), ["crawler"]);
    let mut waiting = column(&ask("approvals --for-human").await, "agent");
    waiting.sort();
    assert_eq!(waiting, ["engineering-developer", "refunds"]);
    let missions = ask("mission list").await;
    assert_eq!(column(&missions, "state"), ["executing", "validated"]);
    let diff = ask(&format!("mission diff {}", missions[1]["id"])).await;
    assert_contains(&diff["diff"].to_string(), "orderCents >= 5000");
    let checked = home.run(&format!("check {}/../fleet", data.display())).await.expect(0);
    assert_contains(&checked, "no problems");

    let outcome = demo.end_with(Signal::SIGINT).await;
    assert!(!outcome.expect(0).contains("cut short") && outcome.stderr.is_empty(), "{outcome:#?}");
    assert_eq!(fs::read_dir(home.path("")).unwrap().count(), 0);
}

#[tokio::test]
async fn it_goes_on_without_git_and_its_server_does_not_outlive_it() {
    let home = Home::new();
    let mut demo = Process::start(home.command("demo").env("PATH", home.path("empty")));
    let agents = format!("agents --data {}", data_of(&mut demo).await.display());
    demo.wait_for("Missions need git").await;
    assert_contains(&home.run(&agents).await.expect(0), "triage");
    demo.end_with(Signal::SIGKILL).await;
    let is_gone = async || home.run(&agents).await.stderr.contains("no server is running");
    wait_until("the server to stop", is_gone).await;
}

#[tokio::test]
async fn a_port_that_is_taken_is_named() {
    let (home, taken) = (Home::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let outcome = home.run(&format!("demo --port {}", taken.local_addr().unwrap().port())).await;
    outcome
        .expect_error(1, "is already in use; stop what is listening there, or pass another --port");
    assert_eq!(fs::read_dir(home.path("")).unwrap().count(), 0);
}
