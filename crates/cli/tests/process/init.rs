//! `fleetbook init`.

use std::fs;

use fleetbook_model::{Word, mission::Seat};

use crate::support::{Home, assert_contains, column};

#[tokio::test]
async fn the_starter_team_fills_every_seat_and_has_no_problem() {
    let home = Home::new();
    let said = home.run("init --team").await.expect(0);
    for step in ["[projects.NAME]", "fleetbook serve fleet --model-url", "fleetbook mission run"] {
        assert_contains(&said, step);
    }
    let checked = home.run("check fleet --json").await.json(0);
    assert_eq!(checked["problems"].to_string() + &checked["skipped"].to_string(), "[][]");
    assert!(column(&checked["agents"], "format").iter().all(|it| it == "fiche"));
    for seat in Seat::WORDS {
        assert!(column(&checked["agents"], "id").iter().any(|it| it == seat), "{seat}");
        assert!(home.path(&format!("fleet/avatars/{seat}.svg")).is_file(), "{seat}");
    }
    assert!(column(&checked["skills"], "id").iter().any(|it| it == "tier-b-preface"));
}

#[tokio::test]
async fn the_commented_settings_are_sound() {
    let home = Home::new();
    assert_contains(&home.run("init").await.expect(0), "Wrote 1 file in fleet.");
    let text = fs::read_to_string(home.path("fleet/fleetbook.toml")).unwrap();
    let lines = text.lines().filter_map(|it| it.strip_prefix("# "));
    let settings: Vec<_> = lines.filter(|it| it.starts_with('[') || it.contains(" = ")).collect();
    assert!(settings.contains(&"[missions]"));
    home.write("fleet/fleetbook.toml", settings.join("\n"));
    assert_contains(&home.run("check fleet").await.expect(0), "no problems");
}

#[tokio::test]
async fn files_that_exist_are_left_alone_and_named() {
    let home = Home::new();
    home.shop_create();
    home.write("fleet/team/reviewer.md", "mine");
    home.write("fleet/fleetbook.toml", "# mine");
    let outcome = home.run("init --team --project shop").await;
    assert_contains(&outcome.expect(0), "[projects.shop]");
    for (name, contents) in [("team/reviewer.md", "mine"), ("fleetbook.toml", "# mine")] {
        assert_contains(&outcome.stderr, &format!("Left fleet/{name} alone"));
        assert_eq!(fs::read_to_string(home.path("fleet").join(name)).unwrap(), contents);
    }
    assert!(home.path("fleet/team/architect.md").is_file());
}

#[tokio::test]
async fn a_project_that_missions_cannot_use_is_refused_before_anything_is_written() {
    let home = Home::new();
    home.shop_create();
    home.write("shop/src/main.js", "");
    let outcome = home.run("init --team --project shop/src").await;
    outcome.expect_error(1, "shop/src as a project, which is the top folder of a git repository");
    home.run("init --team --project nowhere").await.expect_error(1, "cannot use nowhere");
    assert!(!home.path("fleet").exists());
    home.run("init shop/README.md").await.expect_error(1, "cannot write shop/README.md");
}
