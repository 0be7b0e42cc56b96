//! `fleetbook import lithos`.

use std::{collections::BTreeMap, fs, path::PathBuf};

use expect_test::expect;
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::{Home, Server, assert_contains, column};

const DATABASE: &str = "lithos/.lithos/coordination.db";
const NOTHING: &str = "Imported 0 agents, 0 tasks, 0 task edges, 0 claims, 0 findings, 0 notes, \
    0 note edges, 0 audit records\n";

const BOARD: &str = r#"
    CREATE TABLE agents (id, name, type, first_seen_at, last_seen_at, metadata, archived_at);
    INSERT INTO agents VALUES
        ('otter', 'Ötter', 'cli', '2020-01-01T10:00:00.000001+00:00', '2020-01-02T10:00:00.123456+00:00', '{"desk": 2}', NULL),
        ('newt', NULL, NULL, '2020-01-01T10:00:00+00:00', '2020-01-01T10:00:00+00:00', NULL, '2020-01-03T10:00:00+00:00');
    CREATE TABLE tasks (id, title, description, status, task_type, created_by, created_at, tags, outcome, resolved_at, updated_at, metadata);
    INSERT INTO tasks VALUES
        ('survey', 'Survey', 'All ponds', 'open', 'task', 'otter', '2020-01-01T11:00:00.000002+00:00', '["wet"]', NULL, NULL, '2020-01-01T12:00:00+00:00', '{"priority": 1}'),
        ('report', 'Report', NULL, 'open', 'task', 'newt', '2020-01-01T11:30:00+00:00', NULL, NULL, NULL, NULL, NULL);
    CREATE TABLE task_edges (id INTEGER PRIMARY KEY, from_task_id, to_task_id, type, metadata, created_by, created_at);
    INSERT INTO task_edges VALUES (1, 'survey', 'report', 'blocks', NULL, 'newt', '2020-01-01T11:30:00+00:00');
    CREATE TABLE claims (id INTEGER PRIMARY KEY, task_id, agent, aspect, claimed_at, expires_at);
    INSERT INTO claims VALUES
        (1, 'survey', 'otter', 'north', '2020-01-01T12:00:00+00:00', '2999-01-01T00:00:00+00:00'),
        (2, 'survey', 'newt', 'south', '2020-01-01T12:00:00+00:00', '2020-01-01T13:00:00+00:00');
    CREATE TABLE findings (id, task_id, agent, summary, knowledge_id, created_at);
    INSERT INTO findings VALUES ('f-1', 'survey', 'otter', 'Three ponds', 'ponds-note', '2020-01-01T12:30:00+00:00');
    CREATE TABLE access_log (id INTEGER PRIMARY KEY, agent_id, doc_id, operation, timestamp);
    INSERT INTO access_log VALUES (1, 'unknown', 'ponds-note', 'read', '2020-01-01 12:40:00');
"#;

const EDGES: &str = r#"
    CREATE TABLE edges (edge_id, from_id, to_id, type, weight REAL, namespace, created_at, updated_at, evidence);
    INSERT INTO edges VALUES ('e-1', 'ponds-note', 'other', 'supports', 1, 'default', '2020-01-01 13:00:00', '2020-01-01 13:00:00', '{"page": 4}');
"#;

fn database(home: &Home, path: &str, sql: &str) -> Connection {
    fs::create_dir_all(home.path(path).parent().unwrap()).unwrap();
    let connection = Connection::open(home.path(path)).unwrap();
    connection.execute_batch(&format!("PRAGMA synchronous = OFF; {sql}")).unwrap();
    connection
}

async fn tool(server: &Server, name: &str, arguments: Value) -> Value {
    let params = json!({ "name": format!("lithos_{name}"), "arguments": arguments });
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    server.operator.ok("POST", "/mcp", request).await["result"]["structuredContent"].take()
}

fn private_files(home: &Home) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(home.path("lithos/.lithos")).unwrap().map(|it| it.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[tokio::test]
async fn a_data_folder_comes_across_once_and_survives_a_crash() {
    let home = Home::new();
    database(&home, DATABASE, BOARD);
    database(&home, "lithos/.lithos/edges.db", EDGES);
    let note = "---\nid: ponds-note\nauthor: otter\n---\n\n# Ponds\n\nThere are three.";
    home.write("lithos/knowledge/field/ponds.md", note);
    home.write("lithos/knowledge/Typed by hand.md", "No front matter.");
    let server = home.serve("").await;
    let all = "2 agents, 2 tasks, 1 task edge, 2 claims, 1 finding, 2 notes, 1 note edge, 1 audit record\n";

    let before = home.events();
    let plan = home.run("import lithos lithos --dry-run").await.expect(0);
    assert_eq!((plan, home.events()), (format!("Would import {all}"), before));
    assert_eq!(home.run("import lithos lithos").await.expect(0), format!("Imported {all}"));
    assert_eq!(home.run("import lithos lithos").await.expect(0), NOTHING);
    server.kill().await;
    let server = home.serve("").await;
    let before = home.events();
    assert_eq!(home.run("import lithos lithos").await.expect(0), NOTHING);
    assert_eq!(home.events(), before);

    let shown = [
        tool(&server, "agent_list", json!({ "include_archived": true })).await,
        tool(&server, "task_status", json!({ "task_id": "survey" })).await,
        tool(&server, "finding_list", json!({ "task_id": "survey" })).await,
        tool(&server, "edge_list", json!({})).await,
        server.operator.get("/audit").await,
    ];
    expect![[r#"
        {"agents":[{"id":"otter","name":"Ötter","type":"cli","last_seen_at":"2020-01-02T10:00:00.123456+00:00","archived_at":null},{"id":"newt","name":null,"type":null,"last_seen_at":"2020-01-01T10:00:00+00:00","archived_at":"2020-01-03T10:00:00+00:00"}]}
        {"tasks":[{"id":"survey","title":"Survey","description":"All ponds","status":"open","task_type":"task","created_by":"otter","created_at":"2020-01-01T11:00:00.000002+00:00","resolved_at":null,"updated_at":"2020-01-01T12:00:00+00:00","tags":["wet"],"metadata":{"priority":1},"outcome":null,"claims":[{"agent":"otter","aspect":"north","expires_at":"2999-01-01T00:00:00+00:00"}]}]}
        {"findings":[{"id":"f-1","task_id":"survey","agent":"otter","summary":"Three ponds","knowledge_id":"ponds-note","tags":[],"created_at":"2020-01-01T12:30:00+00:00"}]}
        {"results":[{"edge_id":"e-1","from_id":"ponds-note","to_id":"other","type":"supports","weight":1.0,"namespace":"default","created_at":"2020-01-01T13:00:00+00:00","updated_at":"2020-01-01T13:00:00+00:00","provenance_actor":null,"provenance_type":null,"evidence":"{\"page\":4}","conflict_state":null}]}
        {"entries":[{"id":1,"agent_id":"unknown","doc_id":"ponds-note","operation":"read","timestamp":"2020-01-01T12:40:00+00:00"}]}
    "#]].assert_eq(&shown.map(|it| format!("{it}\n")).concat());
    assert_eq!(column(&tool(&server, "task_blocked", json!({})).await["tasks"], "id"), ["report"]);
    let note = tool(&server, "read", json!({ "path": "field/ponds.md" })).await;
    assert_eq!([&note["title"], &note["content"]], ["Ponds", "There are three."]);
}

#[tokio::test]
async fn what_is_only_in_the_wal_is_read_and_no_file_is_touched() {
    let home = Home::new();
    let running = database(&home, DATABASE, &format!("PRAGMA journal_mode = WAL; {BOARD}"));
    database(&home, "lithos/.lithos/edges.db", &format!("PRAGMA journal_mode = WAL; {EDGES}"));
    running.execute_batch("BEGIN; DELETE FROM tasks").unwrap();
    let (_server, before) = (home.serve("").await, private_files(&home));
    assert_eq!(before.len(), 4, "two databases, one of them with its WAL and that one's index");
    let report = home.run("import lithos lithos --json").await.json(0);
    assert_eq!([&report["tasks"], &report["note_edges"]], [2, 1]);
    assert!(private_files(&home) == before);
}

#[tokio::test]
async fn an_early_database_is_read_as_lithos_would_migrate_it() {
    let home = Home::new();
    let early = r#"
        CREATE TABLE tasks (id, status, title, created_by, created_at, tags, completed_at, metadata JSON);
        INSERT INTO tasks VALUES
            ('first', 'completed', 'A', 'otter', '2020-01-01 10:00:00', NULL, '2020-01-02 10:00:00', 7),
            ('second', 'open', 'B', 'otter', '2020-01-01 10:00:00', NULL, NULL, '{"depends_on": ["first", "gone", "second"]}');
    "#;
    database(&home, "lithos/coordination.db", early);
    let server = home.serve("").await;
    let outcome = home.run("import lithos lithos").await;
    expect![[r#"
        warning: lithos/coordination.db: table `tasks`, row 1 (id "first"): `metadata`: it is a number, not text; it counts as empty
        warning: The `blocks` edge from gone to second was left out: There is no task `gone`.
        Imported 0 agents, 2 tasks, 1 task edge, 0 claims, 0 findings, 0 notes, 0 note edges, 0 audit records
    "#]].assert_eq(&(outcome.stderr.clone() + &outcome.expect(0)));
    let task = tool(&server, "task_get", json!({ "task_id": "first" })).await["task"].take();
    assert_eq!([&task["resolved_at"], &task["updated_at"]], ["2020-01-02T10:00:00+00:00"; 2]);
    let edges = tool(&server, "task_edge_list", json!({ "task_id": "second" })).await;
    assert_eq!(column(&edges["edges"], "from_task_id"), ["first"]);
    assert_eq!(home.run("import lithos lithos/coordination.db").await.expect(0), NOTHING);
}

#[tokio::test]
async fn bad_input_is_named_and_changes_nothing() {
    let home = Home::new();
    let _server = home.serve("").await;
    let viewer = home.key_create("looker", "viewer").await;
    let (before, mut errors) = (home.events(), String::new());
    let damages = [
        "UPDATE tasks SET status = 'paused' WHERE id = 'report'",
        "UPDATE findings SET created_at = 'yesterday'",
        "UPDATE claims SET agent = NULL WHERE id = 2",
        "UPDATE agents SET name = CAST(x'ff' AS TEXT)",
        "UPDATE findings SET knowledge_id = hex(zeroblob(2000))",
        "DROP TABLE tasks",
    ];
    for (number, damage) in damages.iter().enumerate() {
        database(&home, &format!("{number}.db"), &format!("{BOARD}{damage}"));
    }
    home.write("text.db", "These are only words, and there are enough of them to fill a header.");
    database(&home, DATABASE, BOARD);
    home.write("lithos/knowledge/late.md", "---\ntitle: Late\ncreated_at: 01/02/2024\n---\n");
    let paths = (0..damages.len()).map(|number| format!("{number}.db"));
    for path in paths.chain(["text.db", "missing", "data", "lithos"].map(String::from)) {
        let outcome = home.run(&format!("import lithos {path}")).await;
        outcome.expect(1);
        errors += &outcome.stderr.replace("error: cannot import from Lithos: ", "");
    }
    expect![[r#"
        0.db: table `tasks`, row 2 (id "report"): `status`: "paused" is not one of: open, completed, cancelled
        1.db: table `findings`, row 1 (id "f-1"): `created_at`: "yesterday" is not an ISO 8601 time
        2.db: table `claims`, row 2: `agent` has no value
        3.db: table `agents`, row 1 (id "otter"): `name`: it is not UTF-8
        `findings[0]` has ids, links or tags of more than 2000 bytes (400 invalid_request)
        5.db: it has no table `tasks`, as Lithos's has
        text.db: file is not a database
        missing: No such file or directory (os error 2)
        data has no .lithos/coordination.db
        lithos/knowledge/late.md:3: `created_at` is "01/02/2024"; write a time such as 2027-01-31T12:00:00Z
    "#]].assert_eq(&errors);
    assert_contains(&home.run_with_key(&viewer, "import lithos lithos").await.stderr, "viewer");
    assert_eq!(home.events(), before);
}
