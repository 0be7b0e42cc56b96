//! The gate and the broker, on a small firm of cards.

mod approvals;
mod audit;
mod bad_input;
mod cards;
mod coverage;
mod escalation;
mod inboxes;
mod monitor;
mod routing;
mod secrets;
mod silence;
mod switches;
mod tools;
mod webhook;
mod why;

use std::{fs, time::Duration};

use serde_json::{Value, json};

use crate::support::{Client, Reply, Setup, TestApp, column, items, seconds};

/// `chief` is above `lead` and `watchdog`, and `lead` is above `trader`, `scout` and `feed`.
fn cards() -> [(&'static str, Value); 6] {
    let org = |manager| json!({ "reportsTo": manager, "businessUnit": "markets" });
    let ceiling = |dollars| json!({ "maxAutonomousDollars": dollars, "maxRiskTier": "high" });
    let sla =
        json!({ "uptimeTarget": 90, "responseTimeMs": 1000, "criticalDependencies": ["trader"] });
    [
        ("chief.json", json!({ "id": "chief", "type": "executive", "authority": ceiling(50_000) })),
        (
            "lead.json",
            json!({ "id": "lead", "maySpawn": true, "org": org("chief"), "authority": ceiling(5000) }),
        ),
        ("trader.json", trader(500)),
        (
            "scout.json",
            json!({ "id": "scout", "type": "revenue-product", "org": org("lead"), "capabilities": ["pricing"] }),
        ),
        (
            "feed.json",
            json!({ "id": "feed", "type": "shared-service", "org": org("lead"), "sla": sla }),
        ),
        (
            "watchdog.json",
            json!({ "id": "watchdog", "type": "monitor", "org": { "reportsTo": "chief" } }),
        ),
    ]
}

fn trader(dollars: u32) -> Value {
    json!({
        "id": "trader",
        "type": "revenue-product",
        "org": { "reportsTo": "lead", "businessUnit": "markets" },
        "capabilities": ["trading", "pricing"],
        "authority": {
            "maxAutonomousDollars": dollars,
            "maxRiskTier": "high",
            "canModify": ["order-book"],
            "cannotModify": ["ledger", "signing-keys"],
            "requiresApprovalFor": ["open-new-market"],
        },
    })
}

fn setup(policy: &str) -> Setup {
    let mut files: Vec<_> = cards().map(|(name, card)| (name, format!("{card:#}"))).into();
    files.push(("policy.toml", policy.to_owned()));
    Setup { files, timeout: Some(seconds(3600)), ..Setup::default() }
}

/// The server, and the holder of each key. Only `chief` and `lead` have been heard from.
struct Firm {
    app: TestApp,
    operator: Client,
    chief: Client,
    lead: Client,
    trader: Client,
    scout: Client,
    feed: Client,
}

impl Firm {
    async fn start() -> Self {
        Self::of(setup("")).await
    }

    async fn with_limits(limits: &str) -> Self {
        Self::of(setup(&format!("[limits]\n{limits}"))).await
    }

    async fn with_timeout(timeout: Duration, policy: &str) -> Self {
        Self::of(Setup { timeout: Some(timeout), ..setup(policy) }).await
    }

    async fn of(setup: Setup) -> Self {
        let app = setup.start().await;
        assert_eq!(app.metric("fleetbook_fleet_folder_errors").await, 0);
        app.beat("chief", json!({})).await;
        app.beat("lead", json!({})).await;
        Self {
            operator: app.operator(),
            chief: app.user("chief", "agent").await,
            lead: app.user("lead", "agent").await,
            trader: app.user("trader", "agent").await,
            scout: app.user("scout", "agent").await,
            feed: app.user("feed", "agent").await,
            app,
        }
    }

    async fn edit(&self, name: &str, contents: impl ToString) {
        fs::write(self.app.file(name), contents.to_string()).unwrap();
        self.app.apply().await;
    }

    /// Has `trader` go over its ceiling, and returns the approval's id.
    async fn overreach(&self, dollars: u32) -> i64 {
        self.trader.sent(trade(dollars)).await["approval"].as_i64().expect("an approval")
    }

    async fn approval(&self, id: i64) -> Value {
        self.operator.get(&format!("/v1/approvals/{id}")).await.expect(200)
    }

    async fn stop(&self, scope: &str, target: &str) {
        let switch = json!({ "scope": scope, "target": target, "confirm": "stop the fleet" });
        self.operator.post("/v1/switches", switch).await.expect(200);
    }

    async fn resume(&self, scope: &str, target: &str) {
        let switch = json!({ "scope": scope, "target": target });
        self.operator.post("/v1/switches/resume", switch).await.expect(200);
    }

    /// Newest first.
    async fn audit(&self, query: &str) -> Vec<Value> {
        let page = self.operator.get(&format!("/v1/audit?limit=1000&{query}")).await.expect(200);
        items(&page["items"]).to_vec()
    }

    async fn verification(&self) -> Value {
        self.operator.get("/v1/audit/verification").await.expect(200)
    }
}

fn trade(dollars: impl Into<Value>) -> Value {
    json!({ "to": "scout", "subtype": "trade.placed", "amount_usd": dollars.into(), "payload": { "lot": 7 } })
}

fn note(to: &str) -> Value {
    json!({ "to": to, "subtype": "note" })
}

/// `letter`, with the members of `more`.
fn with(mut letter: Value, more: Value) -> Value {
    letter.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    letter
}

impl Client {
    async fn mail(&self, letter: Value) -> Reply {
        self.post("/v1/messages", letter).await
    }

    /// The receipt for a letter that must be accepted.
    async fn sent(&self, letter: Value) -> Value {
        self.mail(letter).await.expect(202)
    }

    async fn inbox(&self) -> Value {
        self.get("/v1/inbox").await.expect(200)["items"].take()
    }

    async fn subtypes(&self) -> Vec<String> {
        column(&self.inbox().await, "subtype")
    }

    async fn acknowledge(&self, number: &Value) -> Value {
        let reply = self.post("/v1/inbox/ack", json!({ "numbers": [number] })).await;
        reply.expect(200)["acknowledged"].take()
    }

    async fn decide(&self, id: i64, approve: bool) -> Reply {
        self.post(&format!("/v1/approvals/{id}/decision"), json!({ "approve": approve })).await
    }
}
