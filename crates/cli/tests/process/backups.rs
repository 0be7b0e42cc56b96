//! `backup` and `restore`, on servers that are running.

use std::{cell::Cell, fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use crate::support::{Api, Home, Outcome, Server, assert_contains, column, text, wait_until};

/// A command that is given the home's database, as its server is.
async fn run(home: &Home, line: &str) -> Outcome {
    Outcome::of(home.command(line).env("FLEETBOOK_DATABASE", home.database.url())).await
}

async fn ids(server: &Server) -> Vec<String> {
    column(&server.operator.list("agents").await.into(), "id")
}

async fn backed_up() -> (Home, Server) {
    let home = Home::new();
    let server = home.serve("").await;
    server.operator.register("otter").await;
    assert_contains(&run(&home, "backup saved").await.expect(0), "1 agent and ");
    (home, server)
}

#[tokio::test]
async fn d3_a_backup_under_load_is_one_moment_and_restores_on_another_machine() {
    let (home, other) = (Home::new(), Home::new());
    let server = home.serve("").await;
    server.operator.register("sink").await;
    let (sent, is_done) = (Cell::new(0), Cell::new(false));
    let sending = async {
        while !is_done.get() {
            let letter = json!({ "id": sent.get().to_string(), "to": "sink", "subtype": "note" });
            server.operator.ok("POST", "/v1/messages", letter).await;
            sent.update(|count| count + 1);
        }
    };
    let ((), acknowledged) = tokio::join!(sending, async {
        wait_until("some mail", async || sent.get() >= 30).await;
        let acknowledged = sent.get();
        run(&home, "backup saved").await.expect(0);
        is_done.set(true);
        acknowledged
    });
    let saved = home.path("saved");
    assert_eq!(fs::metadata(&saved).unwrap().permissions().mode() & 0o777, 0o600);
    run(&home, "backup saved").await.expect_error(1, "exists already");

    let restored = run(&other, &format!("restore {}", saved.display())).await;
    assert_contains(&restored.expect(0), "Restored 1 agent");
    assert_contains(&restored.stderr, "needs the backup's master key");
    other.write("data/master.key", fs::read_to_string(home.path("data/master.key")).unwrap());
    let copy = other.serve("").await;
    let (inbox, whole) = (
        copy.operator.list("agents/sink/inbox").await,
        server.operator.list("agents/sink/inbox").await,
    );
    assert!(inbox.len() >= acknowledged && whole.starts_with(&inbox));
    let audit = copy.operator.list("audit").await;
    assert_eq!(audit.iter().filter(|entry| entry["verdict"].is_object()).count(), inbox.len());
    assert_eq!(copy.operator.get("/v1/audit/verification").await["fault"], Value::Null);
}

#[tokio::test]
async fn w2_a_running_server_takes_a_restore_and_tells_old_cursors_to_list_again() {
    let (home, server) = backed_up().await;
    server.operator.register("heron").await;
    let cursor = text(&server.operator.get("/v1/agents").await["events_cursor"]);
    let later = server.operator.key(&home.key_create("later", "viewer").await);
    run(&home, "restore saved").await.expect_error(1, "pass --replace");
    assert_eq!(ids(&server).await, ["otter", "heron"]);

    run(&home, "restore saved --replace").await.expect(0);
    assert_eq!(ids(&server).await, ["otter"]);
    assert_eq!(later.status("/v1/agents").await, 401);
    for id in ["mink", "stoat", "vole"] {
        server.operator.register(id).await;
    }
    assert_eq!(server.operator.status(&format!("/v1/events?after={cursor}")).await, 410);
    assert_eq!(server.operator.get("/v1/audit/verification").await["fault"], Value::Null);
    server.operator.wait_for("otter", "unconfirmed").await;
    server.stop().await;
    assert_eq!(ids(&home.serve("").await).await, ["otter", "mink", "stoat", "vole"]);
}

#[tokio::test]
async fn s8_a_restore_lets_nobody_in_again_and_lifts_no_switch() {
    let home = Home::new();
    let server = home.serve("").await;
    let operator = &server.operator;
    let post =
        async |api: &Api, path: &str, body| api.ok("POST", &format!("/v1/{path}"), body).await;
    let holder = |issued: &Value| operator.key(&text(&issued["secret"]));
    let leaked = post(operator, "keys", json!({ "name": "leaked", "role": "operator" })).await;
    let below = post(&holder(&leaked), "spawns", json!({})).await;
    let mink = post(operator, "keys", json!({ "name": "mink", "role": "agent" })).await;
    let vole = post(operator, "keys", json!({ "name": "vole", "role": "agent" })).await;
    let token = json!({ "token": post(operator, "enrolments", json!({ "agent": "vole" })).await["secret"] });
    run(&home, "backup saved").await.expect(0);

    post(operator, "enrol", token.clone()).await;
    for path in [&format!("keys/{}", text(&leaked["key"]["id"])), "agents/mink"] {
        operator.ok("DELETE", &format!("/v1/{path}"), Value::Null).await;
    }
    post(operator, "agents/vole/key/rotation", json!({ "overlap_seconds": 900 })).await;
    post(operator, "switches", json!({ "scope": "agent", "target": "vole" })).await;
    run(&home, "restore saved --replace").await.expect(0);

    for (issued, status) in [(&leaked, 401), (&below, 401), (&mink, 200), (&vole, 200)] {
        assert_eq!(holder(issued).status("/v1/agents").await, status, "{}", issued["key"]);
    }
    let keys = operator.list("keys").await;
    assert!(keys.iter().any(|it| it["id"] == vole["key"]["id"] && it["expires_at"].is_string()));
    assert_eq!(operator.send("POST", "/v1/enrol", token).await.unwrap().0, 401);
    let letter = json!({ "subtype": "note" });
    assert_eq!(holder(&vole).send("POST", "/v1/messages", letter).await.unwrap().0, 403);
}

#[tokio::test]
async fn a_damaged_backup_is_refused_before_anything_is_replaced() {
    let (home, server) = backed_up().await;
    server.operator.register("heron").await;
    assert_contains(&run(&home, "restore saved --check").await.expect(0), "is whole");
    let whole = fs::read(home.path("saved")).unwrap();
    let mut changed = whole.clone();
    changed[whole.windows(7).position(|it| it == b"\"otter\"").unwrap() + 1] = b'u';
    let altered = |sql: &str| {
        fs::write(home.path("bad"), &whole).unwrap();
        rusqlite::Connection::open(home.path("bad")).unwrap().execute_batch(sql).unwrap();
        fs::read(home.path("bad")).unwrap()
    };
    for (bytes, cause) in [
        (changed, "is not as it was written"),
        (altered("DELETE FROM keys"), "the table `keys` is not as it was written"),
        (altered("INSERT INTO migrations VALUES (900)"), "from a newer Fleetbook"),
        (altered("DROP TABLE backup"), "not a file that `fleetbook backup` wrote"),
        (whole[..whole.len() / 2].to_vec(), "it is damaged"),
        (b"A note to self, of some length.\n".repeat(40), "is no backup"),
        (Vec::new(), "not a file that `fleetbook backup` wrote"),
    ] {
        fs::write(home.path("bad"), bytes).unwrap();
        run(&home, "restore bad --replace").await.expect_error(1, cause);
    }
    run(&home, "restore missing --replace").await.expect_error(1, "No such file");

    let (stranger, _server) = backed_up().await;
    let foreign = format!("restore {} --replace", stranger.path("saved").display());
    run(&home, &foreign).await.expect_error(1, "not both under the master key");
    fs::copy(stranger.path("data/master.key"), home.path("data/master.key")).unwrap();
    run(&home, &foreign).await.expect_error(1, "not both under the master key");
    assert_eq!(ids(&server).await, ["otter", "heron"]);
}

#[tokio::test]
async fn d3_data_and_backups_in_the_format_before_are_upgraded() {
    let (home, server) = backed_up().await;
    server.stop().await;
    home.database.script(
        "DROP TABLE commits; DROP TABLE cluster; DROP TABLE beacons; DROP TABLE mission_reads;
        ALTER TABLE open_calls DROP COLUMN owner; ALTER TABLE open_calls DROP COLUMN reply;
        ALTER TABLE open_calls DROP COLUMN run; DELETE FROM secrets; DROP TABLE deliveries;
        CREATE TABLE deliveries (inbox BYTEA NOT NULL, number BIGINT NOT NULL, size BIGINT NOT NULL);
        DELETE FROM migrations WHERE format > 9",
    );
    run(&home, "backup older").await.expect(0);
    assert_eq!(home.database.integers("SELECT MAX(format) FROM migrations"), [9]);
    let server = home.serve("").await;
    server.operator.register("heron").await;
    assert_eq!(ids(&server).await, ["otter", "heron"]);
    run(&home, "restore older --replace").await.expect(0);
    assert_eq!(ids(&server).await, ["otter"]);
}

#[tokio::test]
async fn d3_fences_go_on_rising_after_a_restore_in_place_and_to_an_empty_database() {
    let fence = async |server: &Server| {
        let operator = &server.operator;
        operator.ok("POST", "/v1/tasks", json!({ "title": "Dam" })).await;
        let claimed = operator.ok("POST", "/v1/claims/next?agent=otter", json!({})).await;
        claimed["claim"]["fence"].as_i64().unwrap()
    };
    let ((home, server), other) = (backed_up().await, Home::new());
    let mut fences = vec![fence(&server).await, fence(&server).await];
    run(&home, "restore saved --replace").await.expect(0);
    fences.push(fence(&server).await);

    run(&other, &format!("restore {}", home.path("saved").display())).await.expect(0);
    other.write("data/master.key", fs::read_to_string(home.path("data/master.key")).unwrap());
    fences.push(fence(&other.serve("").await).await);
    assert!(fences.is_sorted_by(|earlier, later| earlier < later), "{fences:?}");
    assert!(fences[3] < 1 << 53, "JavaScript would round it");
}
