//! What tasks make of a project's files.

use std::fs;

use serde_json::json;

use super::{Say, Team, plan, report, task, write};
use crate::support::{text, wait_until};

fn edit(old: &str, new: &str) -> Say {
    Say::Tool("editFile", json!({ "path": "src/price.txt", "old": old, "new": new }))
}

#[tokio::test]
async fn every_kind_of_change_reaches_the_tree_byte_for_byte() {
    const FILES: [(&str, &str); 6] = [
        ("no newline.txt", "end"),
        ("crlf.txt", "\u{feff}a\r\nb\r\n"),
        ("empty", ""),
        ("deep/er/größe.md", "--- a/x\n+++ b/x\n\\ No newline\n"),
        ("src/price.txt", "one\rtwo\nthree"),
        ("run.sh", "echo 2\n"),
    ];
    let team = Team::start(|turn| {
        let writes = FILES.iter().map(|(path, text)| write(path, text));
        let mut all = writes.chain([Say::Tool("deleteFile", json!({ "path": "docs/guide.md" }))]);
        all.nth(turn.results.len()).filter(|_| turn.name() == "work")
    })
    .await;
    team.put("run.sh", "echo 1\n");
    let script = team.project.path().join("run.sh");
    fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
    let mode = fs::metadata(&script).unwrap().permissions();
    team.accept(&team.run("validated").await).await.expect(200);
    for (path, text) in FILES {
        assert_eq!(team.read(path).as_deref(), Some(text), "{path}");
    }
    assert_eq!(team.read("docs/guide.md"), None);
    assert_eq!(fs::metadata(&script).unwrap().permissions(), mode);
}

#[tokio::test]
async fn of_two_tasks_that_change_one_file_at_once_neither_is_lost() {
    let team = Team::start(|turn| match (turn.name(), turn.key()) {
        ("plan", _) => Some(plan([task("a", json!({})), task("b", json!({}))])),
        ("work", key) => {
            let change = if key == "a" { edit("one", "1") } else { edit("three", "3") };
            turn.steps([change]).or(turn.context["task"]["feedback"].is_null().then_some(Say::Hold))
        }
        _ => None,
    })
    .await;
    let mission = team.begin(json!({})).await;
    team.asked("work", 4).await;
    for _ in 0..2 {
        report("Done.").to(team.model.release());
    }
    team.ends(&mission, "validated").await;
    team.accept(&mission).await.expect(200);
    assert_eq!(team.read("src/price.txt").unwrap(), "1\ntwo\n3\n");
}

#[tokio::test]
async fn a_diff_that_does_not_apply_or_leaves_the_sandbox_is_not_taken() {
    for (diff, cause) in [
        ("--- a/src/price.txt\n+++ b/src/price.txt\n@@ -1 +1 @@\n-four\n+4\n", "does not apply"),
        ("--- a/docs/guide.md\n+++ b/docs/guide.md\n@@ -1 +1 @@\n-A guide.\n+x\n", "sandbox"),
        (
            "diff --git a/docs/guide.md b/src/g\nrename from docs/guide.md\nrename to src/g\n",
            "guide.md",
        ),
        (
            "diff --git a/src/l b/src/l\nnew file mode 120000\n--- /dev/null\n+++ b/src/l\n@@ -0,0 +1 @@\n+/etc\n",
            "link",
        ),
        ("I changed it.", "does not apply"),
    ] {
        let team = Team::start(move |turn| match turn.name() {
            "plan" => Some(plan([task("a", json!({ "sandbox": "src" }))])),
            "work" => Some(Say::Json(
                json!({ "kind": "done", "outputs": [{ "kind": "diff", "content": diff }] }),
            )),
            _ => None,
        })
        .await;
        team.assert_blocked(&team.run("blocked").await, "a", cause).await;
    }
}

#[tokio::test]
async fn the_users_own_edits_are_never_overwritten() {
    let team = Team::start(|turn| match turn.name() {
        "work" if turn.context["task"]["feedback"].is_null() => {
            turn.steps([edit("two", "2"), Say::Hold])
        }
        "work" => turn.steps([edit("TWO", "2"), write("new.txt", "x")]),
        _ => None,
    })
    .await;
    let mission = team.begin(json!({})).await;
    team.asked("work", 2).await;
    team.put("src/price.txt", "one\nTWO\nthree\n");
    report("Done.").to(team.model.release());
    wait_until("it is sent back", async || team.model.turns("work").len() > 2).await;
    assert!(
        text(&team.model.turns("work")[2].context["task"]["feedback"])
            .contains("changed in the project")
    );
    team.ends(&mission, "validated").await;

    team.put("src/price.txt", "mine\n");
    assert_eq!(team.accept(&mission).await.outcome(), "409 diff_does_not_apply");
    assert_eq!(
        (team.read("src/price.txt").unwrap(), team.read("new.txt")),
        ("mine\n".into(), None)
    );
    assert_eq!(team.get(&mission).await["state"], "validated");
}

#[tokio::test]
async fn a_reviewer_reads_the_work_and_changes_nothing() {
    let team = Team::start(|turn| match (turn.name(), &*turn.agent) {
        ("work", _) => turn.steps([edit("two", "2")]),
        (_, "reviewer") => {
            turn.steps([Say::Tool("readFile", json!({ "path": "src/price.txt" })), edit("2", "9")])
        }
        _ => None,
    })
    .await;
    team.run("validated").await;
    let results = team.model.turns("review").pop().unwrap().results;
    assert!(results[0].contains(r"one\n2\n") && results[1].contains("no files"), "{results:?}");
}

#[tokio::test]
async fn accepting_writes_all_or_nothing_and_only_over_what_was_read() {
    let team = Team::start(|turn| {
        let steps = [write("a/new.md", "x"), write("notes/a.md", "x"), edit("two", "2")];
        turn.steps(steps).filter(|_| turn.name() == "work")
    })
    .await;
    let (mission, root) = (team.run("validated").await, team.project.path());
    let assert_refused = async |cause: &str, price: &str| {
        let reply = team.accept(&mission).await;
        assert!(reply.status == 409 && reply.text.contains(cause), "{}", reply.text);
        assert_eq!(team.read("src/price.txt").unwrap(), price);
        assert!(!root.join("a").exists());
    };
    team.put("notes", "mine");
    assert_refused("notes/a.md", "one\ntwo\nthree\n").await;
    fs::remove_file(root.join("notes")).unwrap();

    // A write fails after another has been staged.
    let taken = format!("notes/.fleetbook-{}-1.tmp", std::process::id());
    team.put(&taken, "");
    assert_refused("cannot be written", "one\ntwo\nthree\n").await;
    fs::remove_file(root.join(taken)).unwrap();

    // Git would move the hunk to the second block.
    let doubled = "ONE\ntwo\nthree\none\ntwo\nthree\n";
    team.put("src/price.txt", doubled);
    assert_refused("has changed since", doubled).await;

    team.put("src/price.txt", "one\n2\nthree\n");
    team.accept(&mission).await.expect(200);
    assert_eq!(fs::read_dir(root.join("notes")).unwrap().count(), 1);
}

#[tokio::test]
async fn a_file_that_has_changed_since_it_was_read_is_not_written_over() {
    let team = Team::start(|turn| {
        let read = || Say::Tool("readFile", json!({ "path": "src/price.txt" }));
        let steps =
            [read(), Say::Hold, read(), write("src/price.txt", "1"), write("src/price.txt", "2")];
        turn.steps(steps).filter(|_| turn.name() == "work")
    })
    .await;
    let mission = team.begin(json!({})).await;
    team.asked("work", 2).await;
    team.put("src/price.txt", "mine\n");
    write("src/price.txt", "blind").to(team.model.release());
    team.ends(&mission, "validated").await;
    let results = team.model.turns("work").pop().unwrap().results;
    assert!(
        results[1].contains("read it again") && results[4].contains("changed\":"),
        "{results:?}"
    );
}

#[tokio::test]
async fn an_edit_under_a_finished_task_blocks_the_next_at_once() {
    let team = Team::start(|turn| match (turn.name(), turn.key()) {
        ("plan", _) => {
            Some(plan([task("a", json!({})), task("b", json!({ "depends_on": ["a"] }))]))
        }
        ("work", "a") => turn.steps([edit("one", "1")]),
        ("work", _) => turn.steps([edit("two", "2"), Say::Hold]),
        _ => None,
    })
    .await;
    let mission = team.begin(json!({})).await;
    team.asked("work", 4).await;
    team.put("src/price.txt", "mine\n");
    report("Done.").to(team.model.release());
    team.ends(&mission, "blocked").await;
    team.assert_blocked(&mission, "b", "since an earlier task").await;
}

#[tokio::test]
async fn a_diff_may_rename_and_nothing_is_made_in_another_repository() {
    let team = Team::start(|turn| {
        let diff = "diff --git a/docs/guide.md b/g.md\nrename from docs/guide.md\nrename to g.md\n";
        let done =
            Say::Json(json!({ "kind": "done", "outputs": [{ "kind": "diff", "content": diff }] }));
        turn.steps([write("vendor/new", "x"), write(&"長".repeat(90), "x"), done])
            .filter(|_| turn.name() == "work")
    })
    .await;
    team.git(&["init", "--quiet", "vendor"]);
    let mission = team.run("validated").await;
    assert_eq!(team.diff(&mission).await["files"], json!(["docs/guide.md", "g.md"]));
    team.accept(&mission).await.expect(200);
    assert_eq!(team.read("g.md").unwrap(), "A guide.\n");
    assert!(!team.project.path().join("docs").exists());
}
