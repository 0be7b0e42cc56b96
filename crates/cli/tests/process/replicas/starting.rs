//! Replicas that start together, starts that are refused, and the move from SQLite.

use futures_util::future::join_all;
use serde_json::json;

use super::{Site, wait_for_replicas};
use crate::support::{Outcome, Process, assert_contains, column, free_port};

#[tokio::test]
#[ignore = "needs PostgreSQL's programs; scripts/test runs it"]
async fn those_that_start_together_migrate_once_and_follow_the_first_ones_folder() {
    let site = Site::start().await;
    for name in ["a", "b", "c"] {
        site.home.write(&format!("fleet-{name}/{name}.json"), json!({ "id": name }));
    }
    let servers =
        join_all(["a", "b", "c"].map(async |it| site.serve(it, &format!("fleet-{it}")).await))
            .await;
    let replicas = wait_for_replicas(&servers[0].operator, 3).await;
    assert_eq!(replicas.iter().filter(|it| it["is_leader"] == true).count(), 1);
    let agents = servers[0].operator.list("agents").await;
    assert_eq!(agents.len(), 1);
    // Each is asked with the key in its own data folder.
    for server in &servers {
        assert_eq!(server.operator.get("/v1/fleet").await["revision"], 1);
        assert_eq!(server.operator.list("agents").await, agents);
    }

    servers[2].operator.ok("POST", "/v1/fleet/apply", json!({})).await;
    assert_eq!(column(&servers[0].operator.list("agents").await.into(), "id"), ["c"]);
    assert_contains(&site.home.run("replicas --data b").await.expect(0), "leader");
}

#[tokio::test]
#[ignore = "needs PostgreSQL's programs; scripts/test runs it"]
async fn a_start_that_cannot_work_says_why_in_one_line_and_touches_nothing() {
    let (site, key) = (Site::start().await, "FLEETBOOK_MASTER_KEY");
    let (url, database) = (site.postgres.url(), "FLEETBOOK_DATABASE");
    let refused = async |variables: &[(&str, &str)], cause| {
        let outcome = Outcome::of(site.command("new", "").envs(variables.iter().copied())).await;
        outcome.expect_error(1, cause);
        assert!(!outcome.stderr.contains("hush") && !site.home.path("new/master.key").exists());
    };
    site.postgres.sql("CREATE ROLE guest LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC").await;
    let guest = url.replace("admin@", "guest:hush@");
    refused(&[(database, &guest)], "permission denied for schema public").await;
    assert_eq!(
        site.postgres.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").await,
        ""
    );

    let first = site.serve("first", "").await;
    site.postgres
        .sql("GRANT ALL ON ALL TABLES IN SCHEMA public TO guest; REVOKE DELETE ON calls FROM guest")
        .await;
    let traces = "SELECT MAX(number) FROM commits";
    let (before, other, ours) = (site.postgres.sql(traces).await, "11".repeat(32), "5a".repeat(32));
    let closed = format!("postgres://admin:hush@127.0.0.1:{}/postgres", free_port());
    refused(&[(database, &closed)], "Connection refused").await;
    refused(&[(database, "postgres://admin:hush@127.0.0.1:port/x")], "its URL cannot be read")
        .await;
    refused(&[(database, &format!("{url}_2"))], "database \"postgres_2\" does not exist").await;
    refused(&[(database, &url.replace("admin", "nobody"))], "role \"nobody\" does not exist").await;
    refused(&[(database, &guest)], "may not read and write the table `calls`").await;
    refused(&[(key, "")], "this server has none").await;
    refused(&[(key, &other)], "this server has another").await;
    refused(&[(key, &other), ("FLEETBOOK_PREVIOUS_MASTER_KEY", &ours)], "while other replicas run")
        .await;

    site.postgres.sql("CREATE DATABASE postgres_1 ENCODING LATIN1 TEMPLATE template0").await;
    refused(&[(database, &format!("{url}_1"))], "its encoding is LATIN1").await;
    site.postgres.sql("ALTER ROLE guest SET default_transaction_read_only = on").await;
    refused(&[(database, &guest)], "does not allow writes").await;
    refused(&[(database, &format!("{url}?sslmode=verify-full"))], "`sslmode=disable`").await;

    site.postgres
        .sql("DELETE FROM migrations WHERE format = (SELECT MAX(format) FROM migrations)")
        .await;
    refused(&[], "an older Fleetbook is running on it").await;
    site.postgres.sql("INSERT INTO migrations VALUES (900)").await;
    refused(&[], "from a newer Fleetbook").await;
    assert_eq!(site.postgres.sql(traces).await, before);
    assert_eq!(first.operator.list("replicas").await.len(), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL's programs; scripts/test runs it"]
async fn d3_a_move_from_sqlite_keeps_everything_and_leaves_its_source_alone() {
    let (site, serve) = (Site::start().await, "serve --listen 127.0.0.1:0");
    let (home, to) = (&site.home, format!("move --to {}", site.postgres.url()));
    home.run(&to).await.expect_error(1, "it holds no Fleetbook data");
    let old = home.serve_with(&mut home.command(serve)).await;
    old.operator.ok("POST", "/v1/agents", json!({ "id": "zero\u{0}é", "name": "\u{0}" })).await;
    old.operator.register("otter").await;
    old.operator.ok("POST", "/v1/tasks?agent=otter", json!({ "title": "Dam" })).await;
    old.operator.ok("POST", "/v1/messages", json!({ "to": "otter", "subtype": "note" })).await;
    let lists = ["tasks", "agents/otter/inbox", "keys", "audit"];
    let before = join_all(lists.map(|it| old.operator.list(it))).await;
    home.run(&to).await.expect_error(1, "a server is using it");
    old.stop().await;

    let source = std::fs::read(home.path("data/fleetbook.db")).unwrap();
    assert_contains(&home.run(&to).await.expect(0), "Copied 2 agents");
    home.run(&to).await.expect_error(1, "not empty");
    assert!(std::fs::read(home.path("data/fleetbook.db")).unwrap() == source);
    let mut command = home.command(serve);
    let new = home
        .served(Process::start(command.env("FLEETBOOK_DATABASE", site.postgres.url())), "data")
        .await;
    assert_eq!(join_all(lists.map(|it| new.operator.list(it))).await, before);
    assert_eq!(column(&new.operator.list("agents").await.into(), "id"), ["zero\u{0}é", "otter"]);
    home.run("backup stale.db").await.expect_error(1, "uses PostgreSQL");
}

#[tokio::test]
#[ignore = "needs PostgreSQL's programs; scripts/test runs it"]
async fn tls_checks_the_certificate_and_its_name() {
    let mut site = Site::start().await;
    let [own, other] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap());
    site.postgres.certify(&own.cert.pem(), &own.signing_key.serialize_pem()).await;
    site.home.write("own.crt", own.cert.pem());
    site.home.write("other.crt", other.cert.pem());
    let url = site.postgres.url() + "?sslmode=verify-full&sslrootcert=";
    let command = |url: String| {
        let mut command = site.command("east", "");
        command.env("FLEETBOOK_DATABASE", url);
        command
    };
    for (url, cause) in [
        (format!("{url}other.crt"), "TLS failed"),
        (format!("{url}own.crt&hostaddr=127.0.0.1").replacen("127.0.0.1", "db.test", 1), "name"),
        (format!("{url}none.crt"), "`sslrootcert` none.crt"),
    ] {
        Outcome::of(&mut command(url)).await.expect_error(1, cause);
    }
    let _server = site.home.served(Process::start(&mut command(url + "own.crt")), "east").await;
    let sql = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
        WHERE application_name LIKE 'fleetbook%'";
    assert_eq!(site.postgres.sql(sql).await, "t");
}
