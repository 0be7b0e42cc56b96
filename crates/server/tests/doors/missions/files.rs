//! What tasks make of a project's files.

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
    std::fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let mode = std::fs::metadata(&script).unwrap().permissions();
    team.accept(&team.run("validated").await).await.expect(200);
    for (path, text) in FILES {
        assert_eq!(team.read(path).as_deref(), Some(text), "{path}");
    }
    assert_eq!(team.read("docs/guide.md"), None);
    assert_eq!(std::fs::metadata(&script).unwrap().permissions(), mode);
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
            .contains("git apply --check")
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
