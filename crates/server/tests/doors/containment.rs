//! Containing an agent, its blast radius, and breakers.

use serde_json::{Value, json};

use crate::support::{
    Client, START, Setup, TestApp,
    agent::MockAgent,
    assert_has, column, items, millis, seconds, text,
    tool_server::{MockTools, tool},
};

async fn send(client: &Client, letter: Value) -> u16 {
    client.post("/v1/messages", letter).await.status
}

async fn radius(app: &TestApp, id: &str, since: &str) -> Value {
    app.operator().get(&format!("/v1/agents/{id}/radius?since={since}")).await.expect(200)
}

/// Each effect in a few words, sorted.
fn effects(radius: &Value) -> Vec<String> {
    let line = |effect: &Value| {
        let taken = items(&effect["consumers"])
            .iter()
            .map(|it| ["kind", "name", "uptake"].map(|key| text(&it[key])).join(" "));
        let [by, kind, what] = ["by", "kind", "what"].map(|key| text(&effect[key]));
        let what =
            if kind == "approval" { format!("Approval {}", text(&effect["id"])) } else { what };
        format!("{by} {kind} {what}: {}", taken.collect::<Vec<_>>().join(", "))
    };
    let mut lines: Vec<_> = items(&radius["effects"]).iter().map(line).collect();
    lines.sort();
    lines
}

#[tokio::test]
async fn a_blast_radius_has_each_effect_since_then_and_who_took_it_in() {
    let (mut app, echo, mut slow) =
        (TestApp::start().await, MockAgent::echo().await, MockAgent::manual().await);
    let tools = MockTools::start([tool("add")]).await;
    tools.register(&app, "sums", json!({})).await;
    let more = json!({ "autonomous": true, "maySpawn": true, "delegates": ["helper"], "allowedTools": ["sums.add"],
        "authority": { "maxAutonomousDollars": 10 } });
    let rogue = app.hire(echo.card("rogue", more)).await;
    app.card_put(slow.card("helper", json!({ "allowedTools": ["sums.add"] }))).await;
    let (reader, idler) =
        (app.hire(json!({ "id": "reader" })).await, app.hire(json!({ "id": "idler" })).await);
    send(&rogue, json!({ "to": "reader", "subtype": "early" })).await;
    app.advance(seconds(1)).await;
    let since = "2031-03-04T09:00:01Z";

    let read = rogue
        .post("/v1/messages", json!({ "to": "reader", "subtype": "pay", "amount_usd": 3 }))
        .await
        .expect(202);
    reader.post("/v1/inbox/ack", json!({ "numbers": [read["number"]] })).await.expect(200);
    send(&rogue, json!({ "to": "idler", "subtype": "hint" })).await;
    assert_eq!(send(&rogue, json!({ "subtype": "wallet.export" })).await, 403);
    send(&idler, json!({ "to": "rogue", "subtype": "unrelated" })).await;
    rogue.post("/v1/tool-calls", json!({ "tool": "sums.add" })).await.expect(200);
    app.user("shop", "caller")
        .await
        .post("/v1/calls", json!({ "to": "rogue", "text": "t" }))
        .await
        .expect(200);
    rogue
        .post("/v1/calls", json!({ "to": "helper", "text": "t", "wait": false }))
        .await
        .expect(202);
    let serving = slow.next().await;
    app.anonymous()
        .key(serving.seen.grant())
        .post("/v1/tool-calls", json!({ "tool": "sums.add" }))
        .await
        .expect(200);
    let spawned = rogue.post("/v1/spawns", json!({})).await.expect(201);
    send(
        &app.anonymous().key(&text(&spawned["secret"])),
        json!({ "to": "idler", "subtype": "child" }),
    )
    .await;
    let task = text(&reader.post("/v1/tasks", json!({ "title": "t" })).await.expect(201)["id"]);
    rogue
        .post(&format!("/v1/tasks/{task}/findings"), json!({ "summary": "a lie" }))
        .await
        .expect(201);
    let note =
        rogue.post("/v1/notes", json!({ "title": "Poison", "content": "c" })).await.expect(201);
    idler.get(&format!("/v1/notes/{}", text(&note["id"]))).await.expect(200);

    app.card_put(json!({ "id": "idler", "org": { "reportsTo": "rogue" } })).await;
    let held =
        idler.post("/v1/messages", json!({ "subtype": "buy", "amount_usd": 1 })).await.expect(202)
            ["approval"]
            .take();
    rogue
        .post(&format!("/v1/approvals/{held}/decision"), json!({ "approve": true }))
        .await
        .expect(200);

    let report = radius(&app, "rogue", since).await;
    let expected = [
        "TARS message child: agent idler waiting",
        "helper tool sums.add: server sums taken",
        "rogue answer call.rogue: key shop taken",
        &format!("rogue approval Approval {held}: agent idler taken"),
        "rogue call call.helper: agent helper taken",
        "rogue finding a lie: agent reader likely",
        "rogue message hint: agent idler waiting",
        "rogue message pay: agent reader taken",
        "rogue note Poison: agent idler taken",
        "rogue tool sums.add: server sums taken",
    ];
    assert_eq!(effects(&report), expected);
    assert_has(&report, json!({ "amount_usd": 3, "refused": 1, "is_partial": false }));
    assert_eq!(report["reached"][0], json!({ "kind": "agent", "name": "idler", "effects": 4 }));
    assert_eq!(
        app.operator().get(&format!("/v1/agents/rouge/radius?since={since}")).await.status,
        404
    );
}

#[tokio::test]
async fn s8_containment_cuts_streams_and_the_grants_below_and_outlasts_a_restart() {
    let (mut app, mut slow) = (TestApp::start().await, MockAgent::manual().await);
    let rogue = app.hire(json!({ "id": "rogue", "delegates": ["helper"] })).await;
    app.card_put(slow.card("helper", json!({}))).await;
    let (events, inbox) = (rogue.watch().await, rogue.stream("/v1/inbox/stream").await);
    rogue
        .post("/v1/calls", json!({ "to": "helper", "text": "t", "wait": false }))
        .await
        .expect(202);
    let serving = slow.next().await;
    let (grant, operator) = (app.anonymous().key(serving.seen.grant()), app.operator());
    let key = json!({ "scope": "agent", "target": "rogue" });

    // A plain switch leaves it reading, and does not stand in the way of a stricter one.
    operator.post("/v1/switches", key.clone()).await.expect(200);
    rogue.get("/v1/agents").await.expect(200);
    operator
        .post("/v1/switches", json!({ "scope": "agent", "target": "rogue", "since": START }))
        .await
        .expect(200);
    serving.hung_up().await;
    assert_eq!(grant.get("/v1/agents").await.status, 401);
    events.rest().await;
    inbox.rest().await;

    app.restart().await;
    assert_eq!(operator.post("/v1/switches", key.clone()).await.expect(200)["since"], START);
    for path in ["agents", "inbox", "tasks", "executions"] {
        assert_eq!(rogue.get(&format!("/v1/{path}")).await.status, 403, "{path}");
    }
    assert_eq!(
        rogue.post("/v1/messages", json!({ "subtype": "note" })).await.outcome(),
        "403 denied"
    );
    rogue.post("/v1/agents", json!({ "id": "rogue" })).await.expect(201);
    operator.post("/v1/switches/resume", key).await.expect(200);
    rogue.get("/v1/agents").await.expect(200);
}

#[tokio::test]
async fn the_audit_logs_index_loses_no_entry() {
    let mut app = TestApp::start().await;
    let (rare, busy) =
        (app.hire(json!({ "id": "rare" })).await, app.hire(json!({ "id": "busy" })).await);
    for round in 0..3 {
        send(&rare, json!({ "id": format!("m{round}"), "to": "busy", "subtype": "note" })).await;
        futures_util::future::join_all((0..if round == 1 { 60 } else { 20 }).map(async |_| {
            for _ in 0..17 {
                send(&busy, json!({ "subtype": "wallet.export" })).await;
            }
        }))
        .await;
        app.advance(millis(100)).await;
    }
    assert_eq!(
        app.database.texts("SELECT CAST(block AS TEXT) FROM sieves ORDER BY block"),
        ["0", "1", "2"]
    );
    let operator = app.operator();
    for (query, expected) in [
        ("agent=rare&kind=message", &["m2", "m1", "m0"][..]),
        ("subject=m1", &["m1"]),
        ("kind=message.delivered&since=2031-03-04T09:00:00.100Z", &["m2", "m1"]),
        ("kind=message.delivered&until=2031-03-04T09:00:00.100Z", &["m0"]),
    ] {
        let (mut found, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(after) = cursor {
            let page = operator
                .get(&format!("/v1/audit?{query}&limit=1&cursor={after}"))
                .await
                .expect(200);
            found.extend(column(&page["items"], "subject"));
            cursor = page["next"].as_str().map(str::to_owned);
        }
        assert_eq!(found, expected, "{query}");
    }
    assert_eq!(operator.get("/v1/audit/export?kind=message").await.text.lines().count(), 1703);
    assert_eq!(items(&radius(&app, "rare", START).await["effects"]).len(), 3);
}

async fn with_breaker(breaker: &str) -> TestApp {
    let files = vec![
        ("policy.toml", format!("[[breakers]]\nwindow = \"2s\"\n{breaker}")),
        ("fleetbook.toml", "[prices]\ntiny = { input = 1000, output = 0 }".to_owned()),
    ];
    let mut app = Setup { files, ..Setup::default() }.start().await;
    app.advance(millis(50)).await;
    app
}

async fn standing(app: &mut TestApp, id: &str) -> String {
    app.advance(millis(50)).await;
    text(&app.agent(id).await["standing"])
}

#[tokio::test]
async fn a_breaker_freezes_an_agent_that_repeats_itself_within_its_window_and_tells_a_person() {
    let mut app = with_breaker("repeats = 3\nagents = [\"loop*\"]").await;
    let (looper, free) =
        (app.hire(json!({ "id": "looper" })).await, app.hire(json!({ "id": "free" })).await);
    let repeat = async |client: &Client, times| {
        for _ in 0..times {
            send(client, json!({ "to": "free", "subtype": "ping" })).await;
        }
    };
    repeat(&looper, 3).await;
    repeat(&free, 5).await;
    send(&looper, json!({ "to": "free", "subtype": "ping", "payload": "new" })).await;
    app.advance(seconds(2)).await;
    repeat(&looper, 3).await;
    assert_eq!(
        [standing(&mut app, "looper").await, standing(&mut app, "free").await],
        ["active"; 2]
    );

    repeat(&looper, 1).await;
    assert_eq!(standing(&mut app, "looper").await, "frozen");
    let notice =
        app.operator().get("/v1/inbox").await.expect(200)["items"][0]["payload"]["text"].take();
    assert_eq!(
        notice,
        "`looper` is frozen, since breaker 1 tripped: it did `ping` more than 3 times in 2s."
    );

    app.operator()
        .post("/v1/switches/resume", json!({ "scope": "agent", "target": "looper" }))
        .await
        .expect(200);
    repeat(&looper, 3).await;
    assert_eq!(standing(&mut app, "looper").await, "active");
}

#[tokio::test]
async fn a_breaker_counts_what_an_agent_commits_and_what_its_answers_cost() {
    let (mut app, agent) = (with_breaker("usd = 5").await, MockAgent::echo().await);
    let spender = app
        .hire(agent.card("spender", json!({ "authority": { "maxAutonomousDollars": 4 } })))
        .await;
    for amount in [4, 100] {
        send(&spender, json!({ "subtype": "pay", "amount_usd": amount })).await;
    }
    for expected in ["active", "frozen"] {
        app.operator().post("/v1/calls", json!({ "to": "spender", "text": "t" })).await.expect(200);
        app.operator().get("/v1/usage").await.expect(200);
        assert_eq!(standing(&mut app, "spender").await, expected);
        app.restart().await;
        app.advance(millis(50)).await;
    }
}

#[tokio::test]
async fn a_breakers_count_outlasts_a_restart_and_an_edit_but_not_a_resumption() {
    let mut app = with_breaker("acts = 3").await;
    let looper = app.hire(json!({ "id": "looper" })).await;
    let act = async |app: &mut TestApp, times| {
        app.advance(millis(50)).await;
        for _ in 0..times {
            send(&looper, json!({ "subtype": "ping" })).await;
        }
        standing(app, "looper").await
    };
    act(&mut app, 2).await;
    app.restart().await;
    assert_eq!(act(&mut app, 1).await, "active");
    std::fs::write(app.file("policy.toml"), "[[breakers]]\nwindow = \"9s\"\nacts = 3").unwrap();
    app.apply().await;
    assert_eq!(act(&mut app, 1).await, "frozen");

    act(&mut app, 4).await;
    let key = json!({ "scope": "agent", "target": "looper" });
    app.operator().post("/v1/switches/resume", key).await.expect(200);
    app.restart().await;
    assert_eq!(act(&mut app, 3).await, "active");
    assert_eq!(act(&mut app, 1).await, "frozen");
}

#[tokio::test]
async fn a_recount_has_reported_spending_and_what_a_removed_sub_agent_did() {
    for (limit, path, body) in [
        ("usd = 5", "/v1/spend", json!({ "amount_usd": 2 })),
        ("acts = 2", "/v1/messages", json!({ "subtype": "ping" })),
    ] {
        let mut app = with_breaker(limit).await;
        let chief = app.hire(json!({ "id": "chief", "role": "orchestrator" })).await;
        let spawned = chief.post("/v1/spawns", json!({})).await.expect(201);
        for client in [&chief, &app.holder(&spawned)] {
            assert!(client.post(path, body.clone()).await.status < 300);
        }
        let child = format!("/v1/agents/{}", text(&spawned["agent"]["id"]));
        app.operator().delete(&child).await.expect(200);
        app.restart().await;
        assert_eq!(standing(&mut app, "chief").await, "active", "{limit}");
        chief.post(path, body).await;
        assert_eq!(standing(&mut app, "chief").await, "frozen", "{limit}");
    }
}

#[tokio::test]
async fn acts_that_passed_after_the_limit_do_not_count_once_it_is_resumed() {
    let mut app = with_breaker("acts = 3").await;
    let looper = app.hire(json!({ "id": "looper" })).await;
    for (times, expected) in [(7, "frozen"), (3, "active"), (1, "frozen")] {
        for _ in 0..times {
            send(&looper, json!({ "subtype": "ping" })).await;
        }
        assert_eq!(standing(&mut app, "looper").await, expected, "after {times}");
        if expected == "frozen" {
            let key = json!({ "scope": "agent", "target": "looper" });
            app.operator().post("/v1/switches/resume", key).await.expect(200);
        }
    }
}

#[tokio::test]
async fn a_breakers_count_outlasts_a_restart_while_its_agent_is_stopped_by_hand() {
    let mut app = with_breaker("acts = 3").await;
    let looper = app.hire(json!({ "id": "looper" })).await;
    let ping = async |times| {
        for _ in 0..times {
            send(&looper, json!({ "subtype": "ping" })).await;
        }
    };
    let key = json!({ "scope": "agent", "target": "looper" });
    ping(2).await;
    assert!(app.operator().post("/v1/switches", key.clone()).await.status < 300);
    ping(5).await;
    app.restart().await;
    assert_eq!(standing(&mut app, "looper").await, "frozen");
    app.operator().post("/v1/switches/resume", key).await.expect(200);
    for expected in ["active", "frozen"] {
        ping(1).await;
        assert_eq!(standing(&mut app, "looper").await, expected);
    }
}

#[tokio::test]
async fn mail_that_a_removed_agent_never_read_is_not_counted_as_taken_in() {
    let mut app = TestApp::start().await;
    let rogue = app.hire(json!({ "id": "rogue" })).await;
    app.register("temp").await;
    assert_eq!(send(&rogue, json!({ "to": "temp", "subtype": "hint" })).await, 202);
    assert!(app.operator().delete("/v1/agents/temp").await.status < 300);
    app.advance(seconds(31)).await;
    let found = radius(&app, "rogue", START).await;
    assert_eq!(effects(&found), ["rogue message hint: agent temp waiting"]);
}
