//! Scanning a project, and the commands that search, start, import and export files.

use expect_test::expect;
use serde_json::{Value, json};

use crate::support::{Home, Outcome, assert_contains, column};

const OTTER: &str = "---\nname: otter\ndescription: Reviews changes for faults\ntools: Read, Grep\ncolor: blue\n---\nRead the diff twice.\n";

fn project() -> Home {
    let home = Home::new();
    home.write("project/.claude/agents/otter.md", OTTER);
    home.write(
        "project/library/newt.md",
        "---\nname: newt\ndescription: Writes release notes\n---\n",
    );
    home.write(
        "project/skills/diffs/SKILL.md",
        "---\ndescription: Reads diffs\ntags: [git]\n---\nStart with the tests.",
    );
    home
}

#[tokio::test]
async fn a_scanned_project_is_searched_and_its_library_and_skills_are_listed() {
    let home = project();
    let server = home.serve("--scan project").await;
    assert_contains(&server.process.stdout(), "1 card, 1 in the library, 1 skill");

    let mut pages = Vec::new();
    for line in [
        "search review",
        "search release notes",
        "search diff --kind skill",
        "skills --tag git",
        "skills diffs",
        "library --activate newt",
        "library",
    ] {
        pages.push(format!("$ {line}\n{}", home.run(line).await.expect(0)));
    }
    expect![[r#"
        $ search review
        ID     STATUS  SCORE  DESCRIPTION
        otter  unseen  1.00   Reviews changes for faults
        $ search release notes
        ID    STATUS   SCORE  DESCRIPTION
        newt  library  1.00   Writes release notes
        $ search diff --kind skill
        ID     STATUS  SCORE  DESCRIPTION
        diffs  skill   1.00   Reads diffs
        $ skills --tag git
        ID     TAGS  SUMMARY
        diffs  git   Reads diffs
        $ skills diffs
        Start with the tests.
        $ library --activate newt
        newt is on the roster.
        $ library
        ID    STATUS  DESCRIPTION
        newt  active  Writes release notes
    "#]]
    .assert_eq(&pages.concat());
    assert_eq!(column(&home.run("agents --json").await.json(0), "id"), ["otter", "newt"]);
    assert_contains(&home.run("agent otter").await.expect(0), "Harness tools   Read, Grep");
    home.run("library --activate otter").await.expect_error(1, "library has no agent");
}

#[tokio::test]
async fn every_starter_is_valid_and_none_replaces_a_file() {
    let home = project();
    for line in [
        "new card heron",
        "new card 'C#: \"yes\"' -o fleet/sharp.yaml",
        "new card 007 -o fleet/bond.md",
        "new overlay otter -o fleet/otter.yaml",
        "new fiche planner -o fleet/planner.md",
    ] {
        assert_contains(&home.run(line).await.expect(0), "Wrote ");
    }
    let report = home.run("check heron.json fleet --scan project --json").await.json(0);
    assert_eq!(
        column(&report["agents"], "id"),
        ["007", "C#: \"yes\"", "heron", "newt", "otter", "planner"]
    );
    assert_eq!(report["skipped"], json!([]));

    home.write("heron.json", "mine");
    home.run("new card heron").await.expect_error(1, "heron.json exists already");
    assert_eq!(std::fs::read_to_string(home.path("heron.json")).unwrap(), "mine");
    home.run("new fiche planner -o planner.json").await.expect_error(1, "must end in .md");
}

#[tokio::test]
async fn an_agent_is_exported_from_its_file_or_from_the_server_with_what_is_lost() {
    let home = project();
    home.write(
        "fleet/otter.json",
        json!({ "extends": "otter", "authority": { "maxRiskTier": "high" } }),
    );
    let from_file = home.run("export project/.claude/agents/otter.md --as claude").await;
    assert_eq!(
        (from_file.expect(0).replace("---\n\n", "---\n"), &*from_file.stderr),
        (OTTER.to_owned(), "")
    );

    let _server = home.serve("fleet --scan project").await;
    let claude = home.run("export otter --as claude").await;
    assert_eq!(claude.expect(0), from_file.stdout);
    assert_eq!(claude.stderr, "Left out, since this format cannot hold them: authority\n");
    assert_eq!(
        home.run("export otter --as card").await.json(0)["authority"]["maxRiskTier"],
        "high"
    );
    assert_eq!(
        home.run("export newt --as a2a").await.json(0)["description"],
        "Writes release notes"
    );

    let key = home.key_create("app", "caller").await;
    home.run_with_key(&key, "export otter --as card")
        .await
        .expect_error(1, "only part of that card");
    home.run("export otter").await.expect_error(1, "add --as");
    home.run("export project/skills/diffs/SKILL.md --as card")
        .await
        .expect_error(1, "holds no agent");
}

#[tokio::test]
async fn a_registry_is_found_where_veritas_keeps_it_and_comes_back_out() {
    let (home, at) = (Home::new(), "2026-05-04T03:02:01.000Z");
    let record = json!({ "id": "otter", "name": "Otter", "capabilities": [], "status": "offline", "registeredAt": at, "lastHeartbeat": at });
    let file = json!({ "agents": { "otter": record }, "lastUpdated": at });
    home.write("kanban/.veritas-kanban/agent-registry.json", format!("\u{feff}{file}"));
    let _server = home.serve("").await;
    home.run("import veritas")
        .await
        .expect_error(1, "cannot read .veritas-kanban/agent-registry.json");

    for (variable, flags, first_line) in [
        ("DATA_DIR", "--dry-run", "Would create 1 agent: otter"),
        ("VERITAS_DATA_DIR", "", "Created 1 agent: otter"),
        ("DATA_DIR", "", "Created 0 agents"),
    ] {
        let mut command = home.command(&format!("import veritas {flags}"));
        let report = Outcome::of(command.env(variable, "kanban")).await.expect(0);
        assert_eq!(report.lines().next(), Some(first_line));
    }
    let exported: Value = home.run("export veritas").await.json(0);
    assert_eq!(exported["agents"], file["agents"]);
}

#[tokio::test]
async fn an_embeddings_endpoint_needs_a_model_and_a_web_address() {
    let home = Home::new();
    let outcome = Outcome::of(
        &mut home
            .serve_command("--embeddings-url ftp://user:hunter2@localhost --embeddings-model m"),
    )
    .await;
    outcome.expect_error(1, "takes an http or https URL");
    assert!(!outcome.stderr.contains("hunter2"));
    let outcome =
        Outcome::of(&mut home.serve_command("--embeddings-url http://localhost/v1")).await;
    outcome.expect(2);
    assert_contains(&outcome.stderr, "--embeddings-model");
}
