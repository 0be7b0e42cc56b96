//! The board's agents: merging, archiving, and how the other doors see them.

use serde_json::{Value, json};

use super::{Hand, code, minutes};
use crate::support::{Setup, TestApp, assert_has, column, seconds};

async fn listed(hand: &Hand, filter: Value) -> Vec<String> {
    column(&hand.ask("agent_list", filter).await["agents"], "id")
}

#[tokio::test]
async fn history_and_later_writes_follow_a_merge() {
    let app = TestApp::with_guests().await;
    let [otter, copy, elder] = Hand::guests(&app, ["otter", "copy", "elder"]);
    let first = copy.task("First", json!({})).await;
    let task = copy.task("Fish", json!({ "depends_on": [first] })).await;
    let note = copy.note("Dams", "Mud", json!({})).await;
    copy.claim("claim", &task).await;
    copy.act("finding_post", json!({ "task_id": task, "summary": "Wet" })).await;
    copy.ask("read", json!({ "id": note, "agent_id": "copy" })).await;

    for (keeper, duplicate) in [(&otter, "copy"), (&otter, "copy"), (&elder, "otter")] {
        let name = &*keeper.agent;
        keeper.act("agent_merge", json!({ "id": duplicate, "into": name })).await;
        copy.act("finding_post", json!({ "task_id": task, "summary": "Later" })).await;
        assert_eq!(code(&copy.claim("renew", &task).await), "ok");
        let on_task = async |tool| keeper.ask(tool, json!({ "task_id": task })).await;
        let read = copy.ask("read", json!({ "id": note, "agent_id": "copy" })).await;
        let names = [
            keeper.holders(&task).await,
            column(&keeper.ask("task_list", json!({})).await["tasks"], "created_by"),
            column(&on_task("finding_list").await["findings"], "agent"),
            column(&on_task("task_edge_list").await["edges"], "created_by"),
            column(&json!([read["metadata"]]), "author"),
            column(&json!(keeper.audit("").await), "agent_id"),
            listed(keeper, json!({})).await,
        ];
        assert!(
            names.iter().all(|all| !all.is_empty() && all.iter().all(|it| it == name)),
            "{names:?}"
        );
        assert_eq!(keeper.titles("task_list", json!({ "agent": name })).await, ["Fish", "First"]);
    }
}

#[tokio::test]
async fn a_merge_that_would_lose_something_is_refused() {
    let app = TestApp::start().await;
    let operator = Hand::new(&app.operator(), "otter");
    app.user("keyed", "agent").await;
    app.card_put(json!({ "id": "carded" })).await;
    for id in ["copy", "newt"] {
        operator.ask("agent_register", json!({ "id": id })).await;
    }
    for (id, into, expected) in [
        ("copy", "otter", "ok"),
        ("otter", "copy", "unmergeable"),
        ("copy", "newt", "unmergeable"),
        ("newt", "newt", "unmergeable"),
        ("keyed", "otter", "unmergeable"),
        ("carded", "otter", "unmergeable"),
        ("nobody", "otter", "agent_not_found"),
        ("newt", "nobody", "agent_not_found"),
        ("newt", "carded", "ok"),
    ] {
        let answer = operator.attempt("agent_merge", json!({ "id": id, "into": into })).await;
        assert_eq!(code(&answer), expected, "{id} into {into}");
    }
}

#[tokio::test]
async fn archiving_the_idle_spares_claim_holders_and_a_write_undoes_it() {
    let app = TestApp::with_guests().await;
    let [idle, holder, lapsed, recent, tidy] =
        Hand::guests(&app, ["idle", "holder", "ran-out", "recent", "tidy"]);
    Hand::new(&app.user("keyed", "agent").await, "keyed").task("Own", json!({})).await;
    let task = idle.task("Fish", json!({})).await;
    holder.claim("claim", &task).await;
    lapsed.act("task_claim", json!({ "task_id": task, "aspect": "x", "ttl_minutes": 1 })).await;
    app.clock.jump(minutes(1));
    recent.task("Swim", json!({})).await;
    app.clock.jump(minutes(29));
    for (dry_run, left) in [(true, 6), (false, 4)] {
        let asked = json!({ "idle_minutes": 30, "dry_run": dry_run });
        assert_eq!(
            tidy.act("agent_archive_idle", asked).await["archived"],
            json!(["idle", "ran-out"])
        );
        assert_eq!(tidy.ask("stats", json!({})).await["agents"], left);
    }
    assert_eq!(tidy.act("agent_archive", json!({ "id": "idle" })).await["already_archived"], true);
    let audit = app.operator().get("/v1/audit?kind=agent.archived").await.expect(200);
    assert_eq!(audit["items"][0]["detail"], "in the name of `tidy`");
    app.clock.jump(minutes(1));
    assert_eq!(code(&idle.claim("claim", &task).await), "claim_failed");
    let since = json!({ "active_since": "2031-03-04T09:01" });
    assert_eq!(tidy.pages("agent_list", since, ["agents", "id"]).await, ["idle tidy", "recent"]);
}

#[tokio::test]
async fn an_agent_known_by_its_writes_is_on_the_roster_of_every_door() {
    let setup = Setup { guests: true, timeout: Some(seconds(2)), ..Setup::default() };
    let mut app = setup.start().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let guest = app.anonymous();
    let veritas = async || guest.get("/api/agents/register").await.data(200);
    otter.task("Fish", json!({})).await;
    assert_has(
        &app.agent("otter").await,
        json!({ "name": "otter", "presence": { "state": "alive" } }),
    );
    assert_has(
        &veritas().await[0],
        json!({ "id": "otter", "name": "otter", "status": "online", "capabilities": [], "lastHeartbeat": crate::support::START }),
    );

    let profile = json!({ "id": "otter", "name": "Otter", "type": "cli", "metadata": { "capabilities": ["swim"] } });
    assert_eq!(otter.ask("agent_register", profile).await["created"], false);
    assert_eq!(app.find("capability=swim").await, ["otter"]);
    app.advance(seconds(3)).await;
    assert_has(
        &veritas().await[0],
        json!({ "name": "Otter", "status": "offline", "capabilities": [{ "name": "swim" }] }),
    );

    otter.act("agent_archive", json!({ "id": "otter" })).await;
    assert_eq!((veritas().await, app.find("").await), (json!([]), Vec::new()));
    let registration = json!({ "id": "otter", "name": "Otter II" });
    guest.post("/api/agents/register", registration).await.expect(201);
    assert_has(
        &otter.ask("agent_info", json!({ "id": "otter" })).await["result"],
        json!({ "name": "Otter II", "type": "cli", "archived_at": null }),
    );
}

#[tokio::test]
async fn registering_warns_of_those_who_have_the_name_now() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let warnings = async |id, name| {
        let reply = otter.ask("agent_register", json!({ "id": id, "name": name })).await;
        reply["warnings"].as_array().unwrap().len()
    };
    assert_eq!(warnings("first", "Émile").await, 0);
    assert_eq!(warnings("second", "éMILE").await, 1);
    assert_eq!(warnings("first", "Zola").await, 0);
    assert_eq!(warnings("third", "Émile").await, 1);
    assert_eq!(warnings("third", "zola").await, 1);
}
