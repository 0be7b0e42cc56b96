//! The rules that every fleet starts with. They pass the same reader as an operator's.

use std::sync::LazyLock;

use serde_json::json;

use super::Policy;
use crate::input;

pub(super) static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    let amount = ["/amount_usd", "/amount"];
    let rules = json!({
        "hard_blocks": {
            "actions": [
                "wallet.export*", "wallet.transfer*", "secret.export*",
                "production.drop*", "production.delete*", "deploy.unreviewed*",
                "identity.impersonate*", "token.forge*",
                "host.env*", "host.daemon*", "host.ssh*",
                "owner.speak*", "audit.delete*",
            ],
        },
        "acts": [
            { "match": "trade.*", "risk": "medium", "amount": amount, "capabilities": "trad*" },
            { "match": ["payment.*", "purchase.*"], "risk": "medium", "amount": amount },
            { "match": "config.*", "risk": "medium" },
            { "match": ["deploy.*", "delete.*"], "risk": "high" },
            { "match": ["wallet.*", "secret.*"], "risk": "critical" },
        ],
        "routes": [
            { "name": "critical", "priority": "critical", "to": ["human", "manager", "addressee"] },
            { "name": "escalation", "subtype": "escalation.*", "to": "manager" },
            { "name": "trade", "subtype": "trade.*", "sender_type": "revenue-product",
              "to": ["manager", "addressee"] },
            { "name": "signal", "subtype": "signal.*", "sender_type": "shared-service",
              "to": "type:revenue-product" },
            { "name": "health", "subtype": ["health.*", "sla.*"],
              "to": ["subject_manager", "dependants"] },
            { "name": "report", "subtype": "report.*", "to": ["addressee", "manager"] },
            { "name": "directive", "subtype": "directive.*", "to": "addressee", "receipt": true },
            { "name": "addressed", "addressed": true, "to": "addressee" },
            { "name": "unrouted", "to": "manager" },
        ],
    });
    input::read_request(&rules, Policy::read).expect("the built-in rules are sound")
});
