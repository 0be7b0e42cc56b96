//! The SLA monitor. `feed` may be down for a tenth of the window, and has a second to reply.

use serde_json::{Value, json};

use super::{Firm, note};
use crate::support::{SWEEP, assert_has, seconds};

const WINDOW: &str = "[limits]\nsla_window = \"40s\"";

/// Lets time pass while `alive` beat.
async fn pass(firm: &mut Firm, span: u64, alive: &[&str]) {
    for _ in 0..span {
        for id in alive {
            firm.app.beat(id, json!({})).await;
        }
        firm.app.advance(seconds(1)).await;
    }
}

async fn report(firm: &Firm) -> Value {
    firm.operator.get("/v1/sla").await.expect(200)["items"][0].take()
}

#[tokio::test]
async fn a_lapse_a_breach_and_each_recovery_are_told_once_also_across_restarts() {
    let mut firm = Firm::with_timeout(seconds(2), WINDOW).await;
    firm.app.beat("feed", json!({})).await;
    let mut told = Vec::new();
    for (span, alive, news) in [
        (3, &["lead"][..], "health.lapsed"),
        (5, &["lead"], "sla.breached"),
        (2, &["lead", "feed"], "health.recovered"),
        (40, &["lead", "feed"], "sla.recovered"),
    ] {
        pass(&mut firm, span, alive).await;
        firm.app.restart().await;
        firm.app.advance(SWEEP).await;
        told.push(news);
        assert_eq!(firm.lead.subtypes().await, told);
        assert_eq!(firm.trader.subtypes().await, told);
    }
    assert_eq!(firm.scout.inbox().await, json!([]));
}

#[tokio::test]
async fn our_own_downtime_counts_against_no_uptime_and_no_reply() {
    let mut firm = Firm::with_timeout(seconds(2), WINDOW).await;
    firm.app.beat("feed", json!({})).await;
    let request = firm.scout.sent(note("feed")).await;
    pass(&mut firm, 3, &["lead"]).await;
    firm.app.stop().await;
    firm.app.clock.jump(seconds(3600));
    firm.app.resume().await;
    firm.feed.sent(json!({ "subtype": "answer", "reply_to": request["number"] })).await;
    pass(&mut firm, 1, &["lead", "feed"]).await;

    let report = report(&firm).await;
    assert_has(
        &report,
        json!({ "is_down": false, "is_uptime_breached": false, "late_replies": 0 }),
    );
    assert_eq!(firm.trader.subtypes().await, ["health.lapsed", "health.recovered"]);
}

#[tokio::test]
async fn a_late_first_reply_breaches_the_response_time_until_it_leaves_the_window() {
    let mut firm = Firm::of(super::setup(WINDOW)).await;
    for (wait, late) in [(1, 0), (2, 1)] {
        let request = firm.scout.sent(note("feed")).await;
        firm.app.advance(seconds(wait)).await;
        for _ in 0..2 {
            firm.feed.sent(json!({ "subtype": "answer", "reply_to": request["number"] })).await;
        }
        assert_has(&report(&firm).await, json!({ "replies": late + 1, "late_replies": late }));
    }
    firm.app.advance(seconds(2)).await;
    assert_eq!(firm.lead.subtypes().await, ["sla.breached"]);
    firm.app.advance(seconds(40)).await;
    assert_eq!(firm.lead.subtypes().await, ["sla.breached", "sla.recovered"]);
}
