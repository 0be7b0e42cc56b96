//! `fleetbook agents`, `agent` and `org`.

use std::process::Stdio;

use expect_test::expect;
use futures_util::{StreamExt, stream};
use serde_json::json;

use crate::support::{Home, Server, assert_contains, column};

/// Four agents with cards, who have not been heard from, and a busy visitor with none.
async fn small_fleet(home: &Home) -> Server {
    let cards = [
        json!({ "id": "chief", "role": "orchestrator", "org": { "title": "Head of Operations" } }),
        json!({ "id": "lead", "role": "lead", "team": "product", "org": { "reportsTo": "chief" } }),
        json!({ "id": "scribe", "org": { "reportsTo": "chief" } }),
        json!({
            "id": "coder",
            "team": "product",
            "capabilities": ["rust", "review"],
            "org": { "reportsTo": "lead" },
            "authority": { "maxAutonomousDollars": 12.5, "canModify": ["repository"] },
        }),
    ];
    for card in cards {
        home.write(&format!("fleet/{}.json", card["id"].as_str().unwrap()), card);
    }
    let server = home.serve("fleet").await;
    let visitor = json!({ "id": "visitor", "model": "small", "capabilities": ["review"] });
    server.operator.ok("POST", "/v1/agents", visitor).await;
    let task = json!({ "activity": "busy", "task_id": "T-1", "task_title": "Read the diff" });
    server.operator.beat("visitor", task).await;
    server
}

#[tokio::test]
async fn agents_is_a_table_for_people_and_the_apis_items_for_programs() {
    let home = Home::new();
    let server = small_fleet(&home).await;
    expect![[r#"
        ID      STATUS  ROLE          TEAM     CAPABILITIES
        chief   unseen  orchestrator  -        -
        coder   unseen  -             product  rust, review
        lead    unseen  lead          product  -
        scribe  unseen  -             -        -
    "#]]
    .assert_eq(&home.run("agents --presence unseen").await.expect(0));
    let table = home.run("agents").await.expect(0);
    for cell in ["visitor  alive, busy", " ago ", "T-1: Read the diff"] {
        assert_contains(table.lines().last().unwrap(), cell);
    }
    let listed = server.operator.list("agents").await;
    assert_eq!(home.run("agents --json").await.json(0), json!(listed));
}

#[tokio::test]
async fn filters_narrow_the_list() {
    let home = Home::new();
    let _server = small_fleet(&home).await;
    for (filter, ids) in [
        ("--presence alive,lapsed", "visitor"),
        ("--activity busy", "visitor"),
        ("--capability review", "coder visitor"),
        ("--capability review --capability rust", "coder"),
        ("--team product", "coder lead"),
        ("--team product --role lead", "lead"),
        ("--requires tool.mcp", ""),
    ] {
        let found = home.run(&format!("agents --json {filter}")).await.json(0);
        assert_eq!(column(&found, "id").join(" "), ids, "{filter}");
    }
}

#[tokio::test]
async fn an_empty_list_is_explained_apart_from_the_output() {
    let home = Home::new();
    let _server = home.serve("").await;
    for (line, note) in
        [("agents", "No agents yet"), ("agents --team x", "No agent matches"), ("org", "no chart")]
    {
        let outcome = home.run(line).await;
        assert_eq!(outcome.expect(0), "");
        assert_contains(&outcome.stderr, note);
    }
}

#[tokio::test]
async fn a_long_roster_is_listed_whole_and_its_reader_may_stop_early() {
    let home = Home::new();
    let server = home.serve("").await;
    let ids: Vec<String> = (0..1001).map(|number| format!("agent-{number}")).collect();
    stream::iter(&ids).for_each_concurrent(50, |id| server.operator.register(id)).await;
    assert_eq!(home.run("agents").await.expect(0).lines().count(), 1 + ids.len());

    let mut command = home.command("agents --json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().await.unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[tokio::test]
async fn agent_shows_the_card_and_the_profile() {
    let home = Home::new();
    let server = small_fleet(&home).await;
    let coder = home.run("agent coder").await.expect(0);
    expect![[r#"
        Card
          Source          coder.json
          Reports to      lead
          May spend       $12.50
          Highest risk    low
          Can modify      repository
          Tools           none
          May spawn       no
          Key             waiting for `fleetbook key collect coder`
    "#]]
    .assert_eq(coder.split_once("\n\n").unwrap().1);
    let visitor = home.run("agent visitor").await.expect(0);
    for fact in ["Status          alive, busy", "Model           small", "no money", "\nProfile\n"]
    {
        assert_contains(&visitor, fact);
    }
    assert_eq!(home.run("agent coder --json").await.json(0), server.operator.agent("coder").await);
    home.run("agent Coder").await.expect_error(1, "404 agent_not_found");
}

#[tokio::test]
async fn any_id_reaches_its_own_agent() {
    let home = Home::new();
    let server = home.serve("").await;
    for id in ["Johnny 5", "a/b?c#d", "100%", "hermes:ops", "Zoë"] {
        server.operator.register(id).await;
        assert_eq!(home.run(&format!("agent '{id}' --json")).await.json(0)["id"], id);
    }
    home.run("agent ..").await.expect_error(1, "cannot be used as an id");
}

#[tokio::test]
async fn org_draws_the_tree_of_cards() {
    let home = Home::new();
    let _server = small_fleet(&home).await;
    let chart = home.run("org").await;
    expect![[r#"
        AGENT        STATUS  TITLE
        chief        unseen  Head of Operations
        ├─ lead      unseen  lead
        │  └─ coder  unseen  -
        └─ scribe    unseen  -
    "#]]
    .assert_eq(&chart.expect(0));
    assert_eq!(chart.stderr, "Not shown: 1 agent with no card.\n");

    let places = home.run("org --json").await.json(0);
    assert_eq!(column(&places, "id"), ["chief", "lead", "coder", "scribe"]);
    assert_eq!([0, 1, 2, 3].map(|place| places[place]["depth"].clone()), [0, 1, 2, 1]);
}
