//! What a plan predicts is what the gate then decides, for random fleets and random changes.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Map, Value, json};

use crate::support::{
    Client, Setup, TestApp,
    agent::MockAgent,
    items, text,
    tool_server::{MockTools, tool},
};

const AGENTS: [&str; 5] = ["a", "b", "c", "d", "e"];
const TOOLS: [&str; 2] = ["bank.read", "bank.pay"];
const RISKS: [&str; 3] = ["low", "medium", "high"];
const ROUNDS: u64 = 12;

fn some<'a>(random: &mut StdRng, all: &[&'a str], chance: f64) -> Vec<&'a str> {
    all.iter().copied().filter(|_| random.random_bool(chance)).collect()
}

fn fleet(random: &mut StdRng, agent: &MockAgent) -> Map<String, Value> {
    let mut files = Map::new();
    for (place, id) in AGENTS.iter().enumerate() {
        let delegates = some(random, &["a", "c", "e", "team:x", "capability:Law", "*"], 0.15);
        let more = json!({
            "autonomous": true,
            "team": (["x", "y"].choose(random)),
            "tier": ([None, None, None, Some("A"), Some("B")].choose(random)),
            "capabilities": some(random, &["law"], 0.3),
            "org": { "reportsTo": AGENTS[..place].choose(random) },
            "delegates": (random.random_bool(0.5).then_some(delegates)),
            "allowedTools": some(random, &["bank.read", "bank.pay", "bank.*"], 0.2),
            "authority": {
                "maxAutonomousDollars": ([-1, 5, 50].choose(random)),
                "maxRiskTier": RISKS.choose(random),
                "canModify": some(random, &["books"], 0.5),
                "cannotModify": some(random, &["vault"], 0.3),
                "requiresApprovalFor": some(random, &["bank.pay", "risky"], 0.2),
            },
        });
        files.insert(format!("{id}.json"), agent.card(id, more).to_string().into());
    }
    let mut policy = format!(
        "[hard_blocks]\nactions = {:?}\n",
        some(random, &["bank.pay", "call.e", "plain"], 0.15)
    );
    for name in some(random, &["plain", "risky", "bank.*", "call.b"], 0.4) {
        policy +=
            &format!("[[acts]]\nmatch = {name:?}\nrisk = {:?}\n", RISKS.choose(random).unwrap());
    }
    files.insert("policy.toml".to_owned(), policy.into());
    files
}

/// Each act that an agent tries, as a path and a body. No two have the same name.
fn acts() -> Vec<(&'static str, Value)> {
    let letters = [
        json!({ "subtype": "plain" }),
        json!({ "subtype": "risky", "risk": "medium" }),
        json!({ "subtype": "pay", "amount_usd": 20 }),
        json!({ "subtype": "edit", "modifies": ["books"] }),
        json!({ "subtype": "raid", "modifies": ["vault"] }),
        json!({ "subtype": "directive.rest", "to": "e" }),
    ];
    let calls = AGENTS.map(|to| ("/v1/calls", json!({ "to": to, "text": "t", "wait": false })));
    let tools = TOOLS.map(|tool| ("/v1/tool-calls", json!({ "tool": tool })));
    letters.map(|letter| ("/v1/messages", letter)).into_iter().chain(calls).chain(tools).collect()
}

/// The ruling and the recipients, by agent and act.
type Fates = BTreeMap<(String, String), (String, BTreeSet<String>)>;

/// Has every agent try every act, and reads the verdicts in the audit log.
async fn fates(app: &TestApp, clients: &[Client], since: &str) -> Fates {
    let acts = acts();
    join_all(
        clients
            .iter()
            .flat_map(|client| acts.iter().map(|(path, body)| client.post(path, body.clone()))),
    )
    .await;
    let log = app.operator().get(&format!("/v1/audit?limit=1000&since={since}")).await.expect(200);
    let judged = items(&log["items"]).iter().filter(|it| it["act"].is_object());
    let fates: Fates = judged
        .map(|it| {
            let to = it["recipients"].as_array().into_iter().flatten().map(text);
            let to = to.filter(|_| it["kind"] == "message.delivered").collect();
            (
                (text(&it["agent"]), text(&it["act"]["names"][0])),
                (it["verdict"]["ruling"].as_str().unwrap_or("deny").to_owned(), to),
            )
        })
        .collect();
    assert_eq!(fates.len(), clients.len() * acts.len());
    fates
}

/// What each agent reached in `fates`: true if it did so itself, and false if through calls.
fn reached(fates: &Fates, act: &str, is_direct: bool) -> BTreeMap<&'static str, bool> {
    let passes = |id: &str, act: &str| fates[&(id.to_owned(), act.to_owned())].0 != "deny";
    let mut all: BTreeMap<_, _> =
        AGENTS.into_iter().filter(|id| passes(id, act)).map(|id| (id, true)).collect();
    for id in AGENTS.repeat(if is_direct { 0 } else { AGENTS.len() }) {
        if !all.contains_key(id) && all.keys().any(|callee| passes(id, &format!("call.{callee}"))) {
            all.insert(id, false);
        }
    }
    all
}

#[tokio::test]
async fn what_a_plan_predicts_is_what_the_gate_then_decides() {
    let (agent, tools) =
        (MockAgent::echo().await, MockTools::start([tool("read"), tool("pay")]).await);
    let files = vec![("fleetbook.toml", "[calls]\nmax_depth = 8".to_owned())];
    let app = Setup { files, no_reload: true, ..Setup::default() }.start().await;
    tools.register(&app, "bank", json!({})).await;
    let clients = join_all(AGENTS.map(|id| app.user(id, "agent"))).await;
    let (mut random, mut before, mut changed) = (StdRng::seed_from_u64(11), Fates::new(), 0);

    for round in 0..ROUNDS {
        for (name, contents) in fleet(&mut random, &agent) {
            // Most changes are to a part of the fleet.
            if round % 4 == 0 || random.random_bool(0.4) {
                std::fs::write(app.file(&name), text(&contents)).unwrap();
            }
        }
        let second = |round: u64| format!("2031-03-04T09:00:{round:02}Z");
        let plan =
            app.operator().post("/v1/plan", json!({ "since": second(round) })).await.expect(200);
        assert_eq!(app.apply().await["errors"], 0);
        app.clock.jump(crate::support::seconds(1));
        let after = fates(&app, &clients, &second(round + 1)).await;
        if round > 0 {
            check(&plan, &before, &after);
            changed += items(&plan["rejudged"]).len();
        }
        before = after;
        let pending = app.operator().get("/v1/approvals?limit=1000").await.expect(200);
        let paths: Vec<_> = items(&pending["items"])
            .iter()
            .map(|it| format!("/v1/approvals/{}/decision", it["id"]))
            .collect();
        let operator = app.operator();
        join_all(paths.iter().map(|path| operator.post(path, json!({ "approve": false })))).await;
    }
    assert!(changed > 100, "only {changed} acts changed");
}

fn check(plan: &Value, before: &Fates, after: &Fates) {
    let differing = before.iter().filter(|(act, fate)| after[*act] != **fate);
    let actual: BTreeSet<_> = differing
        .map(|(act, fate)| [&act.0, &act.1, &fate.0, &after[act].0].map(String::clone))
        .collect();
    let predicted = items(&plan["rejudged"])
        .iter()
        .map(|it| ["agent", "name", "before", "after"].map(|key| text(&it[key])));
    assert_eq!(predicted.collect::<BTreeSet<_>>(), actual);

    let has = |direction: &str, id: &str, kind: &str, names: &[&str]| {
        items(&plan["changes"]).iter().any(|it| {
            (&it["direction"], &it["agent"], &it["kind"])
                == (&json!(direction), &json!(id), &json!(kind))
                && names.iter().any(|name| it["name"] == *name)
                && !text(&it["text"]).starts_with("needs")
        })
    };
    let calls = AGENTS.map(|id| ("call", id, format!("call.{id}")));
    for (kind, name, act) in
        TOOLS.map(|tool| ("tool", tool, tool.to_owned())).into_iter().chain(calls)
    {
        let [old, new] = [before, after].map(|fates| reached(fates, &act, kind == "call"));
        for id in AGENTS {
            for (direction, is_so) in
                [("gain", old.get(id) < new.get(id)), ("loss", old.get(id) > new.get(id))]
            {
                // A whole server's line stands for each of its tools that no hard block is on.
                assert!(
                    !is_so || has(direction, id, kind, &[name, "bank.*"]),
                    "{id} {direction} {act}: {plan}"
                );
                assert!(
                    is_so || !has(direction, id, kind, &[name]),
                    "{id} {direction} {act}: {plan}"
                );
            }
        }
    }
    let strictness = |fate: &(String, _)| {
        ["allow", "escalate", "ask_human", "deny"].iter().position(|it| *it == fate.0)
    };
    let is_freer = |act| strictness(&after[act]) < strictness(&before[act]);
    assert!(plan["widens"] == true || !before.keys().any(is_freer));
}
