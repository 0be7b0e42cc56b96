//! Sub-agents: their names, their keys and their authority.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{Client, TestApp, assert_has, millis, seconds, text};

/// A fleet whose sub-agents are named after trees, and the key of its orchestrator.
async fn grove() -> (TestApp, Client) {
    let app =
        TestApp::with_settings("[spawn]\nnames = [\"Ash\", \"Elm\", \"Yew\"]\nttl = \"1m\"").await;
    let chief = app.hire(chief_card()).await;
    (app, chief)
}

fn chief_card() -> Value {
    json!({
        "id": "chief", "role": "orchestrator", "team": "grove", "allowedTools": ["git.*", "web.get"],
        "authority": { "maxAutonomousDollars": 20, "maxRiskTier": "medium", "canModify": ["docs", "tests"],
                       "cannotModify": ["vault"], "requiresApprovalFor": ["deploy"] },
    })
}

async fn spawn(spawner: &Client, request: Value) -> Value {
    spawner.post("/v1/spawns", request).await.expect(201)
}

async fn next_name(spawner: &Client) -> String {
    text(&spawn(spawner, json!({})).await["agent"]["id"])
}

async fn reset(spawner: &Client) {
    spawner.post("/v1/spawns/reset", json!({})).await.expect(204);
}

#[tokio::test]
async fn names_come_in_order_skip_those_in_use_and_go_on_after_a_restart() {
    let (mut app, chief) = grove().await;
    app.register("Elm").await;
    assert_eq!([next_name(&chief).await, next_name(&chief).await], ["Ash", "Yew"]);
    app.restart().await;
    let mut names = join_all((0..4).map(|_| next_name(&chief))).await;
    names.sort();
    assert_eq!(names, ["Ash-2", "Ash-3", "Elm-2", "Yew-2"]);
}

#[tokio::test]
async fn by_default_a_sub_agent_is_a_specialist_with_nothing_but_its_spawners_prohibitions() {
    let (_app, chief) = grove().await;
    let spawned = spawn(&chief, json!({})).await;
    assert_has(
        &spawned,
        json!({
            "agent": {
                "role": "specialist", "team": "grove", "reports_to": "chief", "parent": "chief",
                "card_source": "spawn", "key_waiting": false, "presence": { "state": "unseen" },
                "card": {
                    "allowedTools": [], "maySpawn": false,
                    "authority": { "maxAutonomousDollars": 0, "maxRiskTier": "low", "canModify": [],
                                   "cannotModify": ["vault"], "requiresApprovalFor": ["deploy"] },
                },
            },
            "key": { "role": "agent", "kind": "spawn", "expires_at": "2031-03-04T09:01:00.000Z" },
        }),
    );
}

#[tokio::test]
async fn the_commands_in_the_prompt_register_it_and_take_it_through_busy_to_idle() {
    let app = TestApp::with_settings("[spawn]\nnames = [\"O'Neil 5/x\"]").await;
    let title = "Say \"hi\" to $USER's `cat`\nand go!";
    let spawned =
        spawn(&app.operator(), json!({ "role": "intern", "task_id": "t-7", "task_title": title }))
            .await;
    let prompt = text(&spawned["prompt"]);
    assert!(prompt.contains("role intern") && prompt.contains("every 100 s"), "{prompt}");

    let mut states = Vec::new();
    for command in prompt.lines().filter(|line| line.trim_start().starts_with("curl ")) {
        let words = shlex::split(command).unwrap();
        let [_, _, url, _, authorization, _, _, _, body] = &words[..] else { panic!("{command}") };
        let path = url.strip_prefix(&format!("http://{}", app.address())).unwrap();
        let (name, value) = authorization.split_once(": ").unwrap();
        assert!(
            app.anonymous().header(name, value).send("POST", path, body.clone()).await.status < 300
        );
        let agent = app.agent("O'Neil%205%2Fx").await;
        states.push(json!([agent["presence"]["state"], agent["activity"], agent["task_title"]]));
    }
    assert_eq!(
        json!(states),
        json!([["alive", "online", null], ["alive", "busy", title], ["alive", "idle", null]])
    );
}

#[tokio::test]
async fn its_key_is_for_it_alone_and_expires() {
    let (mut app, chief) = grove().await;
    let ash = app.holder(&spawn(&chief, json!({ "ttl_seconds": 10 })).await);
    next_name(&chief).await;
    for other in ["chief", "Elm"] {
        assert_eq!(ash.beat(other, json!({})).await.outcome(), "403 other_agent");
    }
    assert_eq!(chief.beat("Ash", json!({})).await.outcome(), "403 other_agent");
    assert_eq!(ash.post("/v1/spawns", json!({})).await.outcome(), "403 may_not_spawn");

    app.advance(millis(9999)).await;
    assert_eq!(ash.beat("Ash", json!({})).await.outcome(), "200");
    app.advance(millis(1)).await;
    assert_eq!(ash.beat("Ash", json!({})).await.outcome(), "401 key_invalid");
    app.advance(seconds(30)).await;
    assert!(!app.operator().get("/v1/keys").await.text.contains("Ash"), "a dead key is dropped");
}

#[tokio::test]
async fn s7_it_may_have_all_that_its_spawner_has_and_no_more() {
    let (app, chief) = grove().await;
    let before = app.cursor().await;
    for (request, field) in [
        (json!({ "authority": { "maxAutonomousDollars": 20.000001 } }), "maxAutonomousDollars"),
        (json!({ "authority": { "maxRiskTier": "high" } }), "maxRiskTier"),
        (json!({ "authority": { "canModify": ["docs", "vault"] } }), "canModify"),
        (json!({ "allowed_tools": ["web.*"] }), "allowed_tools"),
        (json!({ "allowed_tools": ["github.push"] }), "allowed_tools"),
    ] {
        let refused = chief.post("/v1/spawns", request).await;
        assert_eq!(refused.outcome(), "403 exceeds_spawner");
        assert_eq!(
            refused.body["detail"],
            format!("`{field}` asks for more than `chief` has itself.")
        );
    }
    assert_eq!(app.cursor().await, before, "a refusal uses up no name");

    let all =
        json!({ "authority": chief_card()["authority"], "allowed_tools": ["git.log", "web.get"] });
    let card = &spawn(&chief, all.clone()).await["agent"]["card"];
    assert_eq!(
        (&card["authority"], &card["allowedTools"]),
        (&all["authority"], &all["allowed_tools"])
    );
}

#[tokio::test]
async fn s7_cutting_a_spawners_card_cuts_every_card_below_it_for_good() {
    let (app, chief) = grove().await;
    let request = json!({ "role": "orchestrator", "authority": { "maxAutonomousDollars": 15 }, "allowed_tools": ["git.*"] });
    let ash = app.holder(&spawn(&chief, request.clone()).await);
    spawn(&ash, request).await;

    let cut = json!({ "id": "chief", "allowedTools": ["git.log"], "authority": { "maxAutonomousDollars": 2, "cannotModify": ["docs"] } });
    app.card_put(cut).await;
    app.card_put(chief_card()).await;
    assert_has(
        &app.agent("Elm").await["card"],
        json!({ "allowedTools": ["git.log"], "maySpawn": false,
                "authority": { "maxAutonomousDollars": 2, "cannotModify": ["vault", "docs"] } }),
    );
    assert_eq!(ash.post("/v1/spawns", json!({})).await.outcome(), "403 may_not_spawn");
}

#[tokio::test]
async fn s8_a_chain_is_three_deep_ends_with_its_top_key_and_stays_ended() {
    let (mut app, _) = grove().await;
    let top = app.key_create("chief", "agent").await;
    let mut chain = vec![app.holder(&top)];
    for ttl in [100, 5000, 5000] {
        let request = json!({ "role": "orchestrator", "ttl_seconds": ttl });
        let spawned = spawn(chain.last().unwrap(), request).await;
        assert_eq!(spawned["key"]["expires_at"], "2031-03-04T09:01:40.000Z");
        chain.push(app.holder(&spawned));
    }
    let too_deep = chain[3].post("/v1/spawns", json!({})).await;
    assert_eq!(
        too_deep.expect(409)["detail"],
        "The limit of 3 levels of sub-agents has been reached."
    );

    let stream = chain[3].watch().await;
    app.key_revoke(&top).await;
    assert_eq!(stream.rest().await.len(), 0);
    app.restart().await;
    for holder in chain {
        assert_eq!(holder.get("/v1/session").await.outcome(), "401 key_invalid");
    }
}

#[tokio::test]
async fn one_agent_has_at_most_a_hundred_unfinished_sub_agents() {
    let (app, chief) = grove().await;
    join_all((0..100).map(|_| next_name(&chief))).await;
    assert_eq!(chief.post("/v1/spawns", json!({})).await.outcome(), "409 limit_reached");
    app.beat("Ash", json!({ "activity": "idle" })).await;
    assert_eq!(next_name(&chief).await, "Elm-34");
}

#[tokio::test]
async fn after_a_reset_a_finished_sub_agents_name_is_reused_and_its_key_dies() {
    let (app, chief) = grove().await;
    let (ash, elm) = (spawn(&chief, json!({})).await, spawn(&chief, json!({})).await);
    app.holder(&ash).beat("Ash", json!({ "activity": "busy" })).await.expect(200);
    app.holder(&elm).beat("Elm", json!({ "activity": "idle", "task_id": "old" })).await.expect(200);

    reset(&chief).await;
    let heir = spawn(&chief, json!({})).await;
    assert_has(&heir["agent"], json!({ "id": "Elm", "task_id": null, "profile": null }));
    assert_ne!(heir["agent"]["uuid"], elm["agent"]["uuid"]);
    assert_eq!(app.holder(&elm).beat("Elm", json!({})).await.outcome(), "401 key_invalid");
    assert_eq!(app.holder(&heir).beat("Elm", json!({})).await.outcome(), "200");
    assert_eq!(app.holder(&ash).beat("Ash", json!({})).await.outcome(), "200");
}

#[tokio::test]
async fn another_spawner_gets_a_name_only_once_its_holder_has_expired() {
    let (mut app, chief) = grove().await;
    let rival = app.hire(json!({ "id": "rival", "maySpawn": true })).await;
    next_name(&chief).await;
    reset(&rival).await;
    assert_eq!(next_name(&rival).await, "Elm");
    app.advance(seconds(60)).await;
    reset(&rival).await;
    assert_eq!(next_name(&rival).await, "Ash");
}

#[tokio::test]
async fn an_idle_sub_agent_keeps_its_name_while_one_below_it_works() {
    let (app, chief) = grove().await;
    let ash = app.holder(&spawn(&chief, json!({ "role": "orchestrator" })).await);
    let elm = app.holder(&spawn(&ash, json!({})).await);
    ash.beat("Ash", json!({ "activity": "idle" })).await.expect(200);
    elm.beat("Elm", json!({ "activity": "busy" })).await.expect(200);
    reset(&chief).await;
    assert_eq!(next_name(&chief).await, "Yew");

    elm.beat("Elm", json!({ "activity": "idle" })).await.expect(200);
    reset(&chief).await;
    assert_eq!(next_name(&chief).await, "Ash");
    assert_eq!(app.find("").await, ["chief", "Yew", "Ash"]);
}

#[tokio::test]
async fn no_instance_of_an_earlier_namesake_comes_under_a_sub_agents_card() {
    let (app, chief) = grove().await;
    let operator = app.operator();
    next_name(&chief).await;
    app.beat("Ash", json!({})).await;
    app.register("Elm").await;
    let mut seconds = Vec::new();
    for id in ["Ash", "Elm"] {
        seconds.push(app.holder(&operator.instance_start(id).await.expect(201)));
        operator.delete(&format!("/v1/agents/{id}")).await.expect(200);
    }
    assert_eq!(seconds[0].beat("Ash~2", json!({})).await.outcome(), "401 key_invalid");
    assert_eq!(seconds[1].beat("Elm~2", json!({})).await.outcome(), "200");

    reset(&chief).await;
    assert_eq!([next_name(&chief).await, next_name(&chief).await], ["Ash", "Yew"]);
}

#[tokio::test]
async fn a_card_declared_under_a_sub_agents_name_does_not_pass_to_its_key() {
    let (app, chief) = grove().await;
    let ash = app.holder(&spawn(&chief, json!({})).await);
    let declared =
        app.card_put(json!({ "id": "Ash", "authority": { "maxAutonomousDollars": 900 } })).await;
    assert_has(&declared, json!({ "parent": null, "key_waiting": true }));
    assert_eq!(ash.beat("Ash", json!({})).await.outcome(), "401 key_invalid");
}
