//! `fleetbook task`, `finding` and `note`, and `agent archive` and `merge`.

use serde_json::json;

use crate::support::{Home, Outcome, assert_contains, column};

/// What a command prints, without the white space around it.
async fn run(home: &Home, line: &str) -> String {
    home.run(line).await.expect(0).trim().to_owned()
}

/// The start of the id that a command prints.
async fn make(home: &Home, line: &str) -> String {
    let id = run(home, line).await;
    assert_eq!(id.len(), 36, "{id}");
    id[..8].to_owned()
}

async fn titles(home: &Home, line: &str) -> String {
    column(&home.run(&format!("{line} --json")).await.json(0), "title").join(" ")
}

#[tokio::test]
async fn a_task_is_created_claimed_completed_and_reopened() {
    let home = Home::new();
    let _server = home.serve("").await;
    let dam = make(&home, "task create Dam --tag river --project pond --meta phase=2").await;
    let lodge = make(&home, &format!("task create Lodge --after {dam}")).await;
    assert_eq!(titles(&home, "task ready").await, "Dam");
    assert_contains(&run(&home, "task blocked").await, &format!("Lodge  {dam}"));

    home.run(&format!("task claim {dam}")).await.expect_error(1, "with --as ID");
    let claimed = run(&home, &format!("task claim {dam} --as otter --ttl 10m")).await;
    assert_contains(&claimed, "otter holds `work`, which expires in 10m");
    home.run(&format!("task --as heron claim {dam}")).await.expect_error(1, "`otter` holds");
    assert_contains(&run(&home, &format!("task renew {dam} --as otter --ttl 2h")).await, "in 2h");
    run(&home, &format!("task update {dam} --tag wood --untag river --meta phase=null")).await;
    let shown = run(&home, &format!("task show {dam}")).await;
    for fact in ["Tags            wood", r#"{"project":"pond"}"#, "otter holds `work`"] {
        assert_contains(&shown, fact);
    }
    assert_contains(&run(&home, "task stats").await, "Live claims     1");
    assert_contains(&run(&home, &format!("task release {dam} --as otter")).await, "otter released");

    let completed = run(&home, &format!("task complete {dam} --outcome Holds")).await;
    assert_eq!(completed, format!("Completed {dam} `Dam`. Now ready: {lodge}."));
    assert_eq!(titles(&home, "task list").await, "Lodge");
    assert_eq!(titles(&home, "task list --all --since 1h").await, "Lodge Dam");
    let reopened = run(&home, &format!("task reopen {dam}")).await;
    assert_eq!(reopened, format!("Reopened {dam} `Dam`. Blocked again: {lodge}."));
    run(&home, &format!("task cancel {dam} --reason Drought")).await;
    assert_contains(&run(&home, &format!("task show {dam}")).await, "cancelling\n  Drought");
}

#[tokio::test]
async fn the_graph_is_built_listed_and_cut() {
    let home = Home::new();
    let server = home.serve("").await;
    let epic = make(&home, "task create Pond --type epic").await;
    let dam = make(&home, &format!("task create Dam --parent {epic} --meta phase=2")).await;
    let leak = make(&home, &format!("task spawn {dam} Leak --blocked")).await;
    assert_eq!(titles(&home, "task blocked --meta phase=2").await, "Leak");
    home.run(&format!("task link {leak} {dam}")).await.expect_error(1, "(409 cycle)");
    run(&home, &format!("task link {dam} {leak} --type parent_child")).await;
    assert_eq!(titles(&home, &format!("task children {epic} --recursive")).await, "Dam Leak");
    run(&home, &format!("task unlink {dam} {leak}")).await;
    let edges = home.run(&format!("task edges {leak} --json")).await.json(0);
    assert_eq!(column(&edges, "type"), ["parent_child"]);

    let cut = home.run("task list --limit 2 --json").await;
    assert_eq!(column(&cut.json(0), "title"), ["Leak", "Dam"]);
    assert_contains(&cut.stderr, "There are more");
    let twins = ["a", "b"].map(|end| "ticket-".repeat(6) + end);
    for id in &twins {
        server.operator.ok("POST", "/v1/tasks", json!({ "title": "T", "task_id": id })).await;
    }
    home.run("task show ticket").await.expect_error(1, &twins.join(", "));
}

#[tokio::test]
async fn next_waits_for_a_task_that_fits_its_agent() {
    let home = Home::new();
    let _server = home.serve("").await;
    let key = home.key_create("otter", "agent").await;
    make(&home, "task create Fly --needs wings").await;
    home.run_with_key(&key, "task next").await.expect_error(1, "no task is ready");

    let waiting = home.start("task next --as otter --wait 1h --aspect review");
    let swim = run(&home, "task create Swim").await;
    let claimed = waiting.finish().await;
    assert_eq!(claimed.expect(0).trim(), swim);
    assert_contains(&claimed.stderr, "otter holds `review`");
}

#[tokio::test]
async fn notes_and_findings_are_written_found_and_deleted() {
    let home = Home::new();
    let _server = home.serve("").await;
    home.write("mud.md", "Mud seals\ngaps.\n");
    let mud = make(&home, "note write Mud --file mud.md --tag craft --as otter").await;
    let mut piped = home.start("note write Dams --file - --path how");
    piped.send_line("Use [[Mud]].").await;
    let dams = piped.finish().await.expect(0)[..8].to_owned();
    home.run("note write Empty").await.expect(2);
    home.run("note write Lost --file no.md").await.expect_error(1, "cannot read no.md");

    assert_eq!(titles(&home, "note list --path how/").await, "Dams");
    assert_contains(&run(&home, "search seals --kind note").await, "Mud: Mud seals gaps.");
    assert_contains(&run(&home, &format!("note show {mud} --as heron")).await, "\n  gaps.");
    assert_contains(&run(&home, &format!("note readers {mud}")).await, "read  heron");
    run(&home, &format!("note link {mud} {dams} --type supports")).await;
    let related = run(&home, &format!("note related {mud}")).await;
    assert_contains(&related, &format!("is linked from    {dams}  Dams"));
    assert_contains(&related, &format!("supports edge to  {dams}"));
    let update = format!("note update {mud} --text Clay --if-version 1");
    assert_contains(&run(&home, &update).await, "to version 2");
    home.run(&update).await.expect_error(1, "(409 version_conflict)");

    let dam = make(&home, "task create Dam").await;
    make(&home, &format!("finding post {dam} Leaks --note {mud} --tag leak --as otter")).await;
    for under in [dam.clone(), format!("--note {mud}"), "--tag leak --since 1h".to_owned()] {
        let entry = format!("otter on {dam}  note {mud}  #leak\n  Leaks");
        assert_contains(&run(&home, &format!("finding list {under}")).await, &entry);
    }
    run(&home, &format!("note delete {mud}")).await;
    assert_eq!(titles(&home, "note list").await, "Dams");
}

#[tokio::test]
async fn agents_are_merged_and_archived() {
    let home = Home::new();
    let _server = home.serve("").await;
    for agent in ["otter", "Otter", "archive"] {
        make(&home, &format!("task create By-{agent} --as {agent}")).await;
    }
    assert_eq!(run(&home, "agent merge Otter --into otter").await, "Merged Otter into otter.");
    assert_eq!(titles(&home, "task list --created-by otter").await, "By-Otter By-otter");
    assert_contains(&run(&home, "agent archive archive").await, "Archived archive.");
    assert_contains(&run(&home, "agent -- archive").await, "archived");
    for flags in ["--dry-run", ""] {
        assert_eq!(run(&home, &format!("agent archive --idle 0s {flags}")).await, "otter");
    }
    assert_eq!(home.run("agents --json").await.json(0), json!([]));
    for mistake in ["agent", "agent archive", "agent archive otter --dry-run"] {
        assert_eq!(home.run(mistake).await.expect(2), "");
    }
}

#[tokio::test]
async fn watch_tells_what_happened_and_no_command_prints_a_control_character() {
    let home = Home::new();
    let _server = home.serve("").await;
    let mut watch = home.start("watch");
    watch.wait_for("Watching").await;
    let hostile = "a\u{1b}[2J\u{9b}\u{202e}\rb";
    let write = async |line: &str| {
        let mut command = home.command(&line.replace('%', &format!("'{hostile}'")));
        Outcome::of(&mut command).await.expect(0)
    };
    let task = &write("task create % --description % --tag %").await[..8];
    let note = &write("note write % --text % --tag %").await[..8];
    write(&format!("task claim {task} --as otter --aspect %")).await;
    write(&format!("finding post {task} % --tag % --as otter")).await;
    let mut printed = String::new();
    for line in ["task list", "task show T", "finding list T", "note list", "note show N"] {
        printed += &run(&home, &line.replace('T', task).replace('N', note)).await;
    }
    printed += &write(&format!("task complete {task} --outcome Done --as otter")).await;
    watch.wait_for("task.completed").await;

    let events = watch.stdout();
    assert_contains(
        &events,
        &format!("task.completed      task {task}  (Done)  by local as otter"),
    );
    assert_contains(&events, &format!("note.created        note {note}  `a\\u{{1b}}"));
    let is_active = |it: char| (it.is_control() && it != '\n') || it == '\u{202e}';
    assert_eq!((printed + &events).find(is_active), None);
}
