//! Stop switches.

use serde_json::json;

use super::{Firm, cards, note, with};
use crate::support::{seconds, text};

/// The agents whose messages are denied. Their standing must say the same.
async fn stopped(firm: &Firm) -> Vec<String> {
    let mut stopped = Vec::new();
    for id in cards().map(|(_, card)| text(&card["id"])) {
        let status = firm.operator.mail(with(note("chief"), json!({ "from": id }))).await.status;
        let expected = if status == 403 { "frozen" } else { "active" };
        assert_eq!(firm.app.agent(&id).await["standing"], expected, "{id}");
        stopped.extend((status == 403).then_some(id));
    }
    stopped
}

#[tokio::test]
async fn each_scope_stops_its_agents_across_a_restart_until_it_is_resumed() {
    let mut firm = Firm::start().await;
    for (scope, target, expected) in [
        ("agent", "lead", vec!["lead"]),
        ("subtree", "lead", vec!["lead", "trader", "scout", "feed"]),
        ("type", "revenue-product", vec!["trader", "scout"]),
        ("unit", "markets", vec!["lead", "trader", "scout", "feed"]),
        ("fleet", "", vec!["chief", "lead", "trader", "scout", "feed"]),
    ] {
        firm.stop(scope, target).await;
        assert_eq!(stopped(&firm).await, expected, "{scope}");
        firm.app.restart().await;
        firm.app.beat("lead", json!({})).await;
        assert_eq!(stopped(&firm).await, expected, "{scope}");
        firm.resume(scope, target).await;
        assert_eq!(stopped(&firm).await, [""; 0], "{scope}");
    }
}

#[tokio::test]
async fn a_stopped_resource_is_changed_by_nobody() {
    let firm = Firm::start().await;
    firm.stop("resource", "order-book").await;
    let change = with(note("scout"), json!({ "modifies": ["order-book"] }));
    for sender in [&firm.trader, &firm.operator] {
        assert_eq!(sender.mail(change.clone()).await.outcome(), "403 denied");
    }
    firm.trader.sent(note("scout")).await;
    firm.resume("resource", "order-book").await;
    firm.trader.sent(change).await;
}

#[tokio::test]
async fn a_switch_needs_its_confirmation_and_something_to_stop() {
    let firm = Firm::start().await;
    for (path, body, outcome) in [
        ("", json!({ "scope": "fleet" }), "400 invalid_request"),
        ("", json!({ "scope": "fleet", "confirm": "yes" }), "400 invalid_request"),
        ("", json!({ "scope": "agent", "target": "trder" }), "404 nothing_to_stop"),
        ("", json!({ "scope": "unit", "target": "mrkets" }), "404 nothing_to_stop"),
        ("/resume", json!({ "scope": "fleet" }), "404 switch_not_found"),
    ] {
        assert_eq!(
            firm.operator.post(&format!("/v1/switches{path}"), body).await.outcome(),
            outcome
        );
    }
    assert_eq!(firm.operator.get("/v1/switches").await.expect(200)["items"], json!([]));
}

#[tokio::test]
async fn a_stopped_agent_reads_and_beats_but_neither_works_nor_spawns() {
    let firm = Firm::start().await;
    let child = firm.app.holder(&firm.lead.post("/v1/spawns", json!({})).await.expect(201));
    let task = firm.lead.post("/v1/tasks", json!({ "title": "t" })).await.expect(201);
    let claim = format!("/v1/tasks/{}/claim", text(&task["id"]));
    firm.stop("agent", "lead").await;
    for (path, body) in [
        ("/v1/spawns", json!({})),
        ("/v1/tasks", json!({ "title": "t" })),
        ("/v1/notes", json!({ "title": "t", "content": "c" })),
        ("/v1/claims/next", json!({})),
        (&claim, json!({})),
    ] {
        assert_eq!(firm.lead.post(path, body).await.outcome(), "403 stopped", "{path}");
    }
    assert_eq!(child.mail(note("scout")).await.outcome(), "403 denied");
    assert_eq!(child.post(&claim, json!({})).await.outcome(), "403 stopped");

    let sent = firm.operator.sent(note("lead")).await;
    assert_eq!(firm.lead.acknowledge(&sent["number"]).await, json!([sent["number"]]));
    firm.lead.beat("lead", json!({})).await.expect(200);
}

#[tokio::test]
async fn a_fleet_stop_spares_the_monitors_that_policy_names_and_holds_for_a_newcomer() {
    let firm = Firm::of(super::setup("monitors = [\"feed\"]")).await;
    firm.stop("fleet", "").await;
    assert_eq!(stopped(&firm).await, ["chief", "lead", "trader", "scout"]);
    let newcomer = firm.app.hire(json!({ "id": "newcomer" })).await;
    assert_eq!(newcomer.mail(note("feed")).await.outcome(), "403 denied");
}

#[tokio::test]
async fn standings_follow_the_roster_while_a_switch_stays_set() {
    let mut firm = Firm::start().await;
    let under = |id: &str, manager: &str| json!({ "id": id, "org": { "reportsTo": manager } });
    firm.app.card_put(under("aide", "broker")).await;
    firm.stop("subtree", "lead").await;
    for (broker, standing) in [("lead", "frozen"), ("chief", "active"), ("scout", "frozen")] {
        firm.app.advance(seconds(2)).await;
        firm.app.card_put(under("broker", broker)).await;
        firm.app.advance(seconds(2)).await;
        assert_eq!(firm.app.agent("aide").await["standing"], standing, "under {broker}");
    }

    firm.stop("fleet", "").await;
    firm.app.advance(seconds(2)).await;
    firm.app.register("stray").await;
    firm.app.advance(seconds(2)).await;
    assert_eq!(firm.app.agent("stray").await["standing"], "frozen");
}
