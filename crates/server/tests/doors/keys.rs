//! Making, collecting, listing and ending keys.

use fleetbook_core::Location;
use fleetbook_model::{
    access::Role,
    key::{GivenKey, KeyKind},
};
use futures_util::future::join_all;
use serde_json::json;

use crate::support::{
    START, Setup, TestApp, assert_has, column, items, millis, seconds, text, wait_until,
};

#[tokio::test]
async fn a_key_works_in_either_header_until_it_is_revoked_and_stays_revoked() {
    let mut app = TestApp::start().await;
    let issued = app.key_create("auditor", "viewer").await;
    assert_has(
        &issued["key"],
        json!({ "name": "auditor", "role": "viewer", "kind": "created", "created_at": START, "expires_at": null }),
    );
    let other_way = app.anonymous().header("x-api-key", &text(&issued["secret"]));
    for client in [app.holder(&issued), other_way.clone()] {
        assert_eq!(client.get("/v1/session").await.expect(200)["name"], "auditor");
    }
    assert_eq!(other_way.key("wrong").get("/v1/session").await.outcome(), "401 key_invalid");

    app.advance(seconds(1)).await;
    app.key_revoke(&issued).await;
    app.restart().await;
    let refused = other_way.get("/v1/session").await;
    assert_eq!((refused.status, refused.header("www-authenticate")), (401, "Bearer"));
    let listed = app.operator().get("/v1/keys").await.expect(200);
    let revoked = items(&listed["items"]).iter().find(|key| key["name"] == "auditor").unwrap();
    assert_eq!(revoked["revoked_at"], "2031-03-04T09:00:01.000Z");
}

#[tokio::test]
async fn a_key_expires_at_its_very_moment() {
    let mut app = TestApp::start().await;
    let request = json!({ "name": "brief", "role": "caller", "ttl_seconds": 2 });
    let brief = app.holder(&app.operator().post("/v1/keys", request).await.expect(201));
    app.advance(millis(1999)).await;
    assert_eq!(brief.get("/v1/agents").await.outcome(), "200");
    app.advance(millis(1)).await;
    assert_eq!(brief.get("/v1/agents").await.outcome(), "401 key_invalid");
}

#[tokio::test]
async fn keys_are_listed_oldest_first_in_pages() {
    let mut app = TestApp::start().await;
    for name in ["zinc", "iron", "tin"] {
        app.advance(millis(1)).await;
        app.key_create(name, "caller").await;
    }
    let first = app.operator().get("/v1/keys?limit=2").await.expect(200);
    assert_eq!(column(&first["items"], "name"), ["local", "zinc"]);
    let path = format!("/v1/keys?limit=2&cursor={}", text(&first["next"]));
    let second = app.operator().get(&path).await.expect(200);
    assert_eq!(column(&second["items"], "name"), ["iron", "tin"]);
    assert_eq!(second["next"], json!(null));
}

#[tokio::test]
async fn a_cards_key_is_collected_once_however_many_race_for_it() {
    let mut app = TestApp::start().await;
    assert_eq!(app.card_put(json!({ "id": "heron" })).await["key_waiting"], true);
    let operator = app.operator();
    let tries = join_all((0..20).map(|_| operator.post("/v1/agents/heron/key", json!({})))).await;
    let (won, lost): (Vec<_>, Vec<_>) = tries.iter().partition(|reply| reply.status == 201);
    assert_eq!(won.len(), 1);
    assert!(lost.iter().all(|reply| reply.outcome() == "409 key_collected"));

    app.restart().await;
    assert_eq!(app.card_put(json!({ "id": "heron", "team": "pond" })).await["key_waiting"], false);
    assert_has(
        &app.holder(&won[0].body).get("/v1/session").await.expect(200),
        json!({ "role": "agent", "agent": "heron" }),
    );
    app.register("cardless").await;
    for (id, outcome) in [("cardless", "404 card_not_found"), ("nobody", "404 agent_not_found")] {
        assert_eq!(
            operator.post(&format!("/v1/agents/{id}/key"), json!({})).await.outcome(),
            outcome
        );
    }
}

#[tokio::test]
async fn an_agents_key_dies_with_it_and_does_not_pass_to_a_namesake() {
    let app = TestApp::start().await;
    let otter = app.user("otter", "agent").await;
    assert_eq!(app.presence("otter").await, "unseen");
    assert_eq!(otter.beat("otter", json!({})).await.outcome(), "404 not_registered");
    otter.post("/v1/agents", json!({ "id": "otter" })).await.expect(201);
    assert_eq!(
        otter.post("/v1/agents", json!({ "id": "Otter" })).await.outcome(),
        "403 other_agent"
    );

    otter.delete("/v1/agents/otter").await.expect(200);
    app.register("otter").await;
    assert_eq!(otter.beat("otter", json!({})).await.outcome(), "401 key_invalid");
}

#[tokio::test]
async fn a_write_that_waits_behind_the_revocation_of_its_key_changes_nothing() {
    let app = TestApp::start().await;
    let issued = app.key_create("pool", "shared").await;
    app.register("otter").await;
    app.clock.jump(millis(1));
    let stall = app.database.stall();
    let late = async {
        wait_until("the revocation waits", async || {
            app.metric("fleetbook_store_writer_busy").await == 1
        })
        .await;
        let pool = app.holder(&issued);
        let release = async {
            // A heartbeat is heard as it arrives, before it waits for the writer.
            wait_until("the heartbeat waits", async || {
                app.agent("otter").await["last_seen_at"] != START
            })
            .await;
            drop(stall);
        };
        tokio::join!(pool.beat("otter", json!({ "activity": "busy" })), release).0
    };
    let ((), reply) = tokio::join!(app.key_revoke(&issued), late);
    assert_eq!(reply.outcome(), "401 key_invalid");
    assert_eq!(app.agent("otter").await["activity"], "online");
}

#[tokio::test]
async fn keys_from_the_environment_last_while_they_are_listed_and_a_revoked_one_stays_dead() {
    let given = |name: &str, role| GivenKey {
        name: name.to_owned(),
        role,
        kind: KeyKind::Environment,
        secret: format!("{name}-secret").as_str().into(),
    };
    let given_keys =
        ["demoted", "dropped", "revoked"].map(|name| given(name, Role::Operator)).into();
    let mut app = Setup { given_keys, ..Setup::default() }.start().await;
    let listed = app.operator().get("/v1/keys").await.expect(200);
    let key = items(&listed["items"]).iter().find(|key| key["name"] == "revoked").unwrap();
    app.key_revoke(&json!({ "key": key })).await;

    app.setup.given_keys = vec![given("demoted", Role::Viewer), given("revoked", Role::Operator)];
    app.restart().await;
    let ask = async |secret| app.anonymous().key(secret).get("/v1/session").await;
    assert_eq!(ask("demoted-secret").await.expect(200)["role"], "viewer");
    assert_eq!(ask("dropped-secret").await.outcome(), "401 key_invalid");
    assert_eq!(ask("revoked-secret").await.outcome(), "401 key_invalid");
}

#[tokio::test]
async fn a3_no_secret_is_stored_or_listed_even_when_its_reply_is_kept_for_a_retry() {
    let app = TestApp::start().await;
    app.card_put(json!({ "id": "heron" })).await;
    let mut secrets = vec![app.operator_key().to_owned()];
    for path in
        ["keys", "agents/heron/key", "agents/heron/instances", "spawns", "sign-in-links", "session"]
    {
        let body = match path {
            "keys" => json!({ "name": "auditor", "role": "viewer" }),
            "session" => json!({ "token": app.operator_key() }),
            _ => json!({}),
        };
        let reply =
            app.operator().header("idempotency-key", path).post(&format!("/v1/{path}"), body).await;
        let told = format!("{} {}", reply.text, reply.header("set-cookie"));
        secrets.push(told[told.find("fbk_").unwrap()..][..52].to_owned());
    }

    let mut stored = app.operator().get("/v1/keys").await.text;
    match app.database.location() {
        Location::Sqlite(path) => {
            // Closing a file drops every lock that this process has on it, SQLite's too, which
            // is harmless here because nothing else opens the database after this.
            for file in path.parent().unwrap().read_dir().unwrap() {
                stored += &String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap());
            }
        }
        Location::Postgres(_) => stored.extend(app.database.texts(
            "SELECT keys::text FROM keys UNION ALL SELECT events::text FROM events
             UNION ALL SELECT agents::text FROM agents UNION ALL SELECT cards::text FROM cards
             UNION ALL SELECT replies::text FROM replies",
        )),
    }
    assert!(stored.contains("agent.created"), "the search reads what is stored");
    for secret in secrets {
        let random_part = &secret["fbk_".len()..];
        assert!(!stored.contains(random_part) && !stored.contains(&hex::encode(random_part)));
    }
}
