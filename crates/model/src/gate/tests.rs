use expect_test::expect_file;
use proptest::{prelude::*, sample::subsequence, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;
use crate::{
    call::{CallSettings, Terms},
    card::{Card, CardSource, HeldCard},
    identity::{AgentNumber, AgentUuid},
    input,
    mail::Letter,
    presence::Signal,
    time::Timestamp,
};

const NOW: fn() -> Timestamp = || Timestamp::from_millis(0);

#[derive(Default)]
pub(crate) struct World {
    agents: Vec<Agent>,
    pub policy: Policy,
    switches: Switches,
    teams: BTreeMap<String, Budget>,
    ledger: Ledger,
}

impl Chart for World {
    fn agent(&self, id: &AgentId) -> Option<&Agent> {
        self.agents.iter().find(|agent| agent.id == *id)
    }

    fn of_type(&self, kind: &str) -> Vec<&Agent> {
        let is_of_type =
            |it: &&Agent| it.card().is_some_and(|card| card.kind.as_deref() == Some(kind));
        self.agents.iter().filter(is_of_type).collect()
    }

    fn capable(&self, _: &str) -> Vec<&Agent> {
        self.agents.iter().collect()
    }

    fn load(&self, _: &Agent) -> usize {
        0
    }
}

impl World {
    fn of(cards: impl IntoIterator<Item = Value>) -> Self {
        let agents = (1..).zip(cards).map(|(number, card)| {
            let card = input::read_request(&card, Card::read).unwrap();
            let uuid = AgentUuid(uuid::Uuid::from_u128(number));
            let held = HeldCard::new(card.into(), CardSource::Api).into();
            let mut agent =
                Agent { number: AgentNumber(number as i64), uuid, ..Agent::dormant(&held) };
            agent.signal(Signal::Heartbeat, NOW());
            agent
        });
        Self { agents: agents.collect(), ..Self::default() }
    }

    /// A chief, a desk head below it, a trader below that, a feed that the trader depends on, a
    /// monitor, and an agent with the least authority.
    pub fn desk() -> Self {
        Self::of([
            json!({"id": "chief", "authority": {"maxAutonomousDollars": 50_000, "maxRiskTier": "critical",
                "canModify": ["limits", "own-config", "prices"]}}),
            json!({"id": "head", "org": {"reportsTo": "chief", "businessUnit": "trading"},
                "authority": {"maxAutonomousDollars": 5000, "maxRiskTier": "high", "canModify": ["limits"]}}),
            json!({"id": "trader", "type": "revenue-product", "capabilities": ["trading"],
                "org": {"reportsTo": "head", "businessUnit": "trading"},
                "authority": {"maxAutonomousDollars": 500, "maxRiskTier": "medium", "canModify": ["own-config"],
                    "cannotModify": ["signing-keys"], "requiresApprovalFor": ["new-market"]}}),
            json!({"id": "feed", "type": "shared-service", "org": {"reportsTo": "chief"},
                "sla": {"criticalDependencies": ["trader"]},
                "authority": {"maxAutonomousDollars": -1, "maxRiskTier": "medium"}}),
            json!({"id": "watch", "type": "monitor"}),
            json!({"id": "intern"}),
        ])
    }

    fn gate(&self) -> Gate<'_> {
        let Self { policy, switches, teams, ledger, .. } = self;
        Gate { policy, switches, chart: self, teams, ledger, grant: None }
    }

    fn stop(&mut self, scope: &str, target: &str) {
        let request = json!({"scope": scope, "target": target, "confirm": Switch::CONFIRMATION});
        let switch = Switch::read(&request, crate::access::Actor(None), NOW()).unwrap();
        self.switches.0.insert(switch.key.clone(), switch);
    }

    /// What becomes of `letter`, in a few words.
    pub fn fate(&self, from: &str, letter: &Value) -> String {
        let (gate, letter) = (self.gate(), Letter::read(letter).unwrap());
        let sender = self.agent(&from.into());
        let addressee = letter.to.as_ref().map(|to| gate.addressee(to, sender, |_| true).unwrap());
        let act = letter.act(&self.policy, addressee.map(|agent| &agent.id));
        let verdict = gate.judge(&act, sender);
        if verdict.ruling == Ruling::Deny {
            return format!("denied: {}", verdict.cause());
        }
        if verdict.ruling != Ruling::Allow {
            let asked = gate.manager_to_ask(&act, sender.unwrap(), &verdict);
            return format!("asks {}: {}", asked.map_or("a human", |it| &it.id), verdict.cause());
        }
        let (route, routing) = gate.route(&letter, sender, addressee);
        let ids = routing.agents.iter().map(|agent| &*agent.id);
        let names: Vec<_> = ids.chain(routing.has_human.then_some("a human")).collect();
        let flag = verdict.flag.map(|flag| format!("; flagged: {flag}")).unwrap_or_default();
        format!("goes to {} by `{}`{flag}", names.join(", "), route.name)
    }
}

#[test]
fn who_may_do_what() {
    let trade = |amount: f64| json!({"subtype": "trade.executed", "amount_usd": amount});
    let letters = [
        json!({"subtype": "note", "to": "feed"}),
        json!({"subtype": "note"}),
        json!({"subtype": "note", "to": "feed", "priority": "critical"}),
        json!({"subtype": "escalation.help", "to": "feed"}),
        json!({"subtype": "report.daily", "to": "watch"}),
        json!({"subtype": "signal.price"}),
        json!({"subtype": "health.degraded", "payload": {"subject": "feed"}}),
        json!({"subtype": "directive.pause", "to": "trader"}),
        trade(0.0),
        trade(500.0),
        trade(500.01),
        trade(5001.0),
        trade(50_001.0),
        json!({"subtype": "trade.executed"}),
        json!({"subtype": "TRADE.executed", "amount_usd": 1, "payload": {"amount": 800}}),
        json!({"subtype": "trade.executed", "amount_usd": 1, "payload": {"amount_usd": "800"}}),
        json!({"subtype": "note", "action": "deploy.service"}),
        json!({"subtype": "note", "risk": "blocking"}),
        json!({"subtype": "note", "modifies": ["own-config"]}),
        json!({"subtype": "note", "modifies": ["limits"]}),
        json!({"subtype": "note", "modifies": ["limits", "prices"]}),
        json!({"subtype": "note", "modifies": ["Signing_Keys"]}),
        json!({"subtype": "note", "action": "new-market"}),
        json!({"subtype": "note", "action": "wallet_transfer"}),
    ];
    let (world, mut table) = (World::desk(), String::new());
    for letter in letters {
        table += &format!("{letter}\n");
        for from in ["operator", "chief", "head", "trader", "feed", "intern"] {
            table += &format!("  {from:9}{}\n", world.fate(from, &letter));
        }
    }
    expect_file!["who-may-do-what.txt"].assert_eq(&table);
}

#[test]
fn a_task_that_waits_names_the_risk_from_which_a_person_decides() {
    let world = World::desk();
    let letter = Letter::read(&json!({"subtype": "note", "risk": "high"})).unwrap();
    let (act, agent) = (letter.act(&world.policy, None), world.agent(&"chief".into()).unwrap());
    let autonomy = crate::mission::Autonomy::Assisted;
    let (verdict, _) = world.gate().admit_task((), &act, agent, autonomy, None);
    assert_eq!(
        verdict.cause(),
        "its risk is high, and with the autonomy `assisted` a person decides from medium up"
    );
}

#[test]
fn each_switch_stops_its_own() {
    let stopped = |scope, target| {
        let mut world = World::desk();
        world.stop(scope, target);
        let letter = json!({"subtype": "note", "modifies": if scope == "resource" { vec!["Limits"] } else { vec![] }});
        let all = ["operator", "chief", "head", "trader", "feed", "watch", "intern"];
        let denied = all.into_iter().filter(|id| world.fate(id, &letter).contains("is stopped"));
        denied.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(stopped("agent", "head"), "head");
    assert_eq!(stopped("subtree", "head"), "head trader");
    assert_eq!(stopped("subtree", "chief"), "chief head trader feed");
    assert_eq!(stopped("type", "shared-service"), "feed");
    assert_eq!(stopped("unit", "trading"), "head trader");
    assert_eq!(stopped("fleet", ""), "chief head trader feed intern");
    assert_eq!(stopped("resource", "limits"), "operator chief head trader feed watch intern");
}

#[test]
fn a_manager_that_is_down_or_stopped_is_passed_over() {
    let (mut world, letter) =
        (World::desk(), json!({"subtype": "trade.executed", "amount_usd": 800}));
    world.agents[1].signal(Signal::TimedOut, NOW());
    assert!(world.fate("trader", &letter).starts_with("asks chief"));
    world.stop("agent", "chief");
    assert!(world.fate("trader", &letter).starts_with("asks a human"));
}

fn any_authority() -> impl Strategy<Value = Value> {
    let names = |most| subsequence(vec!["a", "b", "c"], 0..=most);
    (-1..6i64, any_risk(), names(3), names(1), names(1)).prop_map(
        |(dollars, risk, can, cannot, asks)| {
            json!({"maxAutonomousDollars": dollars, "maxRiskTier": risk, "canModify": can,
               "cannotModify": cannot, "requiresApprovalFor": asks})
        },
    )
}

fn any_risk() -> impl Strategy<Value = RiskTier> {
    prop::sample::select(<RiskTier as crate::Word>::ALL)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), cases: 2000, ..ProptestConfig::default() })]

    /// The ceilings are compared here by hand, and not through the gate.
    #[test]
    fn no_approval_exceeds_the_approvers_own_authority(
        cards in prop::collection::vec((any_authority(), any::<prop::sample::Index>()), 2..6),
        (dollars, risk) in (0..6u32, any_risk()),
        modifies in subsequence(vec!["a", "b", "c"], 0..=1),
    ) {
        let world = World::of(cards.iter().enumerate().map(|(place, (authority, manager))| {
            let manager = (place > 0).then(|| manager.index(place).to_string());
            json!({"id": place.to_string(), "org": {"reportsTo": manager}, "authority": authority})
        }));
        let modifies: Vec<_> = modifies.into_iter().map(str::to_owned).collect();
        let act = Act { names: vec!["note".into()], risk, amount_usd: Some(f64::from(dollars).into()),
                        modifies: modifies.clone(), ..Act::default() };
        let authority = |agent: &Agent| agent.card().unwrap().authority.clone();
        let touches = |list: &[String]| modifies.iter().any(|name| list.contains(name));
        let is_free = |it: &Authority| !touches(&it.cannot_modify) && !touches(&it.requires_approval_for);
        let covers = |it: &Authority| is_free(it) && risk <= it.max_risk_tier
            && u64::from(dollars) * 1_000_000 <= it.max_autonomous_dollars.micros()
            && modifies.iter().all(|name| it.can_modify.contains(name));
        for actor in &world.agents {
            let own = authority(actor);
            let admits = |approver| world.gate().admit((), &act, Some(actor), approver, NOW()).1.is_ok();
            prop_assert_eq!(admits(None), covers(&own));
            prop_assert_eq!(admits(Some(Approver::Human)), !touches(&own.cannot_modify));
            let above: Vec<_> = std::iter::successors(Some(actor), |it| world.agent(it.card()?.org.reports_to.as_ref()?))
                .skip(1).collect();
            for approver in &world.agents {
                let may = above.contains(&approver) && covers(&authority(approver)) && is_free(&own);
                prop_assert_eq!(admits(Some(Approver::Agent(approver))), covers(&own) || may);
            }
        }
    }

    /// Each link is a caller's card, the terms that it asks for, and its callee's timeout.
    #[test]
    fn s7_a_chain_of_grants_only_narrows(
        links in prop::collection::vec(
            (any_authority(), prop::option::of((0..8u32, any_risk(), 0..8usize, 1..9000u64)), 1..9000u64),
            2..7,
        ),
        (dollars, risk) in (0..6u32, any_risk()),
        modifies in subsequence(vec!["a", "b", "c"], 0..=1),
    ) {
        let world = World::of(links.iter().enumerate().map(|(place, (authority, _, timeout))| {
            json!({"id": place.to_string(), "authority": authority, "runtime": {"timeoutMs": timeout}})
        }));
        let modifies: Vec<_> = modifies.into_iter().map(str::to_owned).collect();
        let act = Act { risk, amount_usd: Some(f64::from(dollars).into()), modifies, ..Act::default() };
        let ruling = |grant: Option<&Grant>, act: &Act, agent| world.gate().under(grant).judge(act, Some(agent)).ruling;
        let (mut parent, usual) = (None::<Grant>, CallSettings::default());
        for (place, (pair, (_, asked, _))) in world.agents.windows(2).zip(&links).enumerate() {
            let terms = asked.map_or_else(Terms::default, |(usd, risk, depth, timeout)| Terms {
                max_usd: Some(f64::from(usd).into()), max_risk: Some(risk), max_depth: Some(depth),
                timeout_ms: Some(timeout), ..Terms::default()
            });
            let (asker, callee, now) = (&pair[0], &pair[1], Timestamp::from_millis(place as i64 * 100));
            let grant = Grant::new(Some(asker), parent.as_ref(), callee.card().unwrap(), &terms, &usual, now);
            prop_assert_eq!(grant.chain.len(), place + 1);
            if let Some(parent) = &parent {
                prop_assert!(grant.deadline <= parent.deadline && grant.depth < parent.depth.max(1));
            }
            let under = ruling(Some(&grant), &act, callee);
            prop_assert!(under >= ruling(None, &act, callee));
            if asked.is_some_and(|(usd, most, ..)| dollars > usd || risk > most) {
                prop_assert_ne!(under, Ruling::Allow);
            }
            // A caller need not be able to change a resource itself, but what it is barred from stays barred.
            let costs = Act { modifies: Vec::new(), ..act.clone() };
            prop_assert!(under >= ruling(parent.as_ref(), &costs, asker));
            let above = ruling(parent.as_ref(), &act, asker);
            prop_assert!(above == Ruling::Escalate || under >= above);
            parent = Some(grant);
        }
    }
}
