//! A plan before a change, who can reach what, and unused permissions.

mod predictions;

use serde_json::{Map, Value, json};

use crate::support::{
    Client, Setup, TestApp,
    agent::MockAgent,
    assert_has, items, text,
    tool_server::{MockTools, tool},
};

/// `chief` is above `lead`, and `lead` above `clerk`, which has the tool `bank.read`.
struct Firm {
    app: TestApp,
    files: Map<String, Value>,
    clerk: Client,
    agent: MockAgent,
    _tools: MockTools,
}

fn card(agent: &MockAgent, id: &str, more: Value) -> (String, Value) {
    let mut card = agent.card(id, json!({ "autonomous": true }));
    let (manager, dollars) = match id {
        "chief" => (None, 100),
        "lead" => (Some("chief"), 10),
        _ => (Some("lead"), 1),
    };
    (card["org"], card["authority"]) =
        (json!({ "reportsTo": manager }), json!({ "maxAutonomousDollars": dollars }));
    card["allowedTools"] = if id == "clerk" { json!(["bank.read"]) } else { json!([]) };
    card.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    (format!("{id}.json"), card.to_string().into())
}

impl Firm {
    async fn start() -> Self {
        let (agent, tools) =
            (MockAgent::echo().await, MockTools::start([tool("read"), tool("pay")]).await);
        let files: Map<_, _> =
            ["chief", "lead", "clerk"].map(|id| card(&agent, id, json!({}))).into_iter().collect();
        let own = ["chief.json", "lead.json", "clerk.json"].map(|name| (name, text(&files[name])));
        let scanned = vec![(
            ".claude/agents/guest.md",
            "---\nname: guest\ndescription: d\n---\nHello.".to_owned(),
        )];
        let app =
            Setup { files: own.into(), scanned, no_reload: true, ..Setup::default() }.start().await;
        tools.register(&app, "bank", json!({})).await;
        let clerk = app.user("clerk", "agent").await;
        Self { app, files, clerk, agent, _tools: tools }
    }

    async fn plan(&self, edits: impl IntoIterator<Item = (String, Value)>) -> Value {
        let mut files = self.files.clone();
        files.extend(edits);
        let before = self.app.cursor().await;
        let plan =
            self.app.operator().post("/v1/plan", json!({ "files": files })).await.expect(200);
        assert_eq!(self.app.cursor().await, before);
        plan
    }
}

fn policy(text: &str) -> [(String, Value); 1] {
    [("policy.toml".to_owned(), text.into())]
}

fn lines(plan: &Value) -> Vec<String> {
    let line = |it: &Value| {
        format!(
            "{} {} {}",
            text(&it["direction"]),
            it["agent"].as_str().unwrap_or("-"),
            text(&it["text"])
        )
    };
    items(&plan["changes"]).iter().map(line).collect()
}

#[tokio::test]
async fn the_folder_in_force_changes_nothing_whether_it_is_sent_or_read() {
    let firm = Firm::start().await;
    for plan in
        [firm.plan([]).await, firm.app.operator().post("/v1/plan", json!({})).await.expect(200)]
    {
        assert_has(&plan, json!({ "widens": false, "changes": [], "errors": [], "revision": 1 }));
    }
}

#[tokio::test]
async fn gains_are_followed_through_delegation_and_approval() {
    let firm = Firm::start().await;
    let more = json!({ "allowedTools": ["bank.*"], "authority": { "maxAutonomousDollars": 50 } });
    let plan = firm.plan([card(&firm.agent, "lead", more)]).await;
    let expected = [
        "gain chief may commit up to $50 through `lead`, from $10",
        "gain chief may use `bank.*` through `lead`",
        "gain lead may commit up to $50 alone, from $10",
        "gain lead may use `bank.*`",
        "gain lead may use `bank.read` itself, and not only through others",
        "other lead has a changed card",
    ];
    assert_eq!((lines(&plan), &plan["widens"]), (expected.map(str::to_owned).into(), &json!(true)));

    let plan = firm
        .plan([card(&firm.agent, "chief", json!({ "authority": { "maxAutonomousDollars": 500 } }))])
        .await;
    assert!(lines(&plan).contains(
        &"gain clerk may commit up to $500 with the approval of `chief`, from $100".to_owned()
    ));
}

#[tokio::test]
async fn a_change_that_only_takes_away_does_not_widen() {
    let firm = Firm::start().await;
    firm.clerk.post("/v1/tool-calls", json!({ "tool": "bank.read" })).await.expect(200);
    let plan = firm.plan(policy("[hard_blocks]\nactions = [\"bank.*\"]")).await;
    let expected = [
        "loss - the hard block on the action `bank.*` is added",
        "loss chief may no longer use `bank.read` through `clerk`",
        "loss clerk may no longer use `bank.read`",
        "loss lead may no longer use `bank.read` through `clerk`",
    ];
    assert_eq!(
        (lines(&plan), &plan["widens"]),
        (expected.map(str::to_owned).into(), &json!(false))
    );
    assert_has(
        &plan["rejudged"][0],
        json!({ "agent": "clerk", "name": "bank.read", "before": "allow", "after": "deny", "count": 1 }),
    );
}

#[tokio::test]
async fn routes_and_what_cannot_be_known_are_reported() {
    let firm = Firm::start().await;
    for _ in 0..2 {
        firm.clerk.post("/v1/messages", json!({ "subtype": "report.daily" })).await.expect(202);
    }
    let plan =
        firm.plan([card(&firm.agent, "clerk", json!({ "org": { "reportsTo": "chief" } }))]).await;
    assert!(
        lines(&plan).contains(&"route clerk has the reportsTo `chief`, from `lead`".to_owned())
    );
    assert_has(
        &plan["rejudged"][0],
        json!({ "detail": "goes to `chief`, from `lead`", "count": 2 }),
    );

    let plan = firm
        .plan(policy("[[acts]]\nmatch = \"report.*\"\nrisk = \"low\"\namount = \"/total\""))
        .await;
    assert_has(&plan["rejudged"][0], json!({ "before": "allow", "after": null }));
    let plan = firm.plan(policy("[redaction]\nshown = false")).await;
    assert_eq!(
        (lines(&plan), &plan["widens"]),
        (vec!["review - `redaction` changes in policy.toml: `shown`".to_owned()], &json!(true))
    );
}

#[tokio::test]
async fn a_file_with_an_error_is_reported_and_would_stay_as_it_is() {
    let firm = Firm::start().await;
    let plan =
        firm.plan([card(&firm.agent, "lead", json!({ "authority": { "maxDollars": 9 } }))]).await;
    assert_eq!((&plan["errors"][0]["path"], &plan["changes"]), (&json!("lead.json"), &json!([])));
}

#[tokio::test]
async fn reach_gives_the_path_and_unused_what_no_act_has_needed() {
    let firm = Firm::start().await;
    let more = json!({ "authority": { "requiresApprovalFor": ["bank.read"] }, "delegates": ["lead", "team:none"] });
    std::fs::write(firm.app.file("chief.json"), text(&card(&firm.agent, "chief", more).1)).unwrap();
    firm.app.apply().await;
    let operator = firm.app.operator();
    let reach = operator.get("/v1/reach?name=bank.read").await.expect(200)["items"].take();
    let ways = items(&reach).iter().map(|it| json!([it["agent"], it["via"], it["ruling"]]));
    let expected = json!([
        ["clerk", [], "allow"],
        ["lead", ["clerk"], "allow"],
        ["chief", ["lead", "clerk"], "ask_human"]
    ]);
    assert_eq!(ways.collect::<Value>(), expected);

    firm.clerk.post("/v1/tool-calls", json!({ "tool": "bank.read" })).await.expect(200);
    firm.app
        .user("chief", "agent")
        .await
        .post("/v1/calls", json!({ "to": "lead", "text": "t" }))
        .await
        .expect(200);
    firm.app
        .user("lead", "agent")
        .await
        .post("/v1/messages", json!({ "subtype": "pay", "amount_usd": 1 }))
        .await
        .expect(202);
    let unused = operator.get("/v1/unused-permissions").await.expect(200)["items"].take();
    let expected = json!([{ "agent": "chief", "kind": "call", "name": "team:none" }, { "agent": "clerk", "kind": "money", "name": "$1" }]);
    assert_eq!(unused, expected);
}

#[tokio::test]
async fn whatever_might_give_someone_more_widens() {
    let mut firm = Firm::start().await;
    let flow =
        |text| format!("steps:\n  a: {{type: start, next: b}}\n  b: {{type: reply, text: {text}}}");
    let aide = |shell| {
        json!({ "id": "aide", "authority": {}, "permissions": { "shell": shell } }).to_string()
    };
    let amounts =
        |pointers| format!("[[acts]]\nmatch = \"pay\"\nrisk = \"low\"\namount = {pointers}\n");
    for (name, text) in [
        ("flows/f.yaml", flow("one")),
        ("aide.json", aide(false)),
        ("policy.toml", amounts("\"/a\"")),
    ] {
        std::fs::create_dir_all(firm.app.file("flows")).unwrap();
        std::fs::write(firm.app.file(name), &text).unwrap();
        firm.files.insert(name.to_owned(), text.into());
    }
    assert_eq!(firm.app.apply().await["errors"], 0);
    assert_eq!(firm.plan([]).await["changes"], json!([]));

    for (name, text) in [
        ("flows/f.yaml", flow("two")),
        ("aide.json", aide(true)),
        ("policy.toml", amounts(r#"["/a", "/b"]"#)),
        ("policy.toml", amounts("\"/a\"") + "[[acts]]\nmatch = \"ban*\"\nrisk = \"low\""),
        (
            "clerk.json",
            text(&card(&firm.agent, "clerk", json!({ "org": { "reportsTo": "chief" } })).1),
        ),
        ("clerk.json", text(&card(&firm.agent, "clerk", json!({ "type": "other" })).1)),
    ] {
        assert_has(
            &firm.plan([(name.to_owned(), text.into())]).await,
            json!({ "widens": true, "errors": [] }),
        );
    }
}
