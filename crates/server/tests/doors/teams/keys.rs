//! The keys of a team, and enrolment.

use futures_util::future::join_all;
use serde_json::json;

use super::Firm;
use crate::support::{TestApp, column, seconds, text};

#[tokio::test]
async fn no_key_is_wider_than_the_one_that_made_it() {
    let firm = Firm::start().await;
    let issued = firm.key("lead", "operator", "blue").await;
    let blue = firm.app.holder(&issued);
    for (path, body) in [
        ("keys", json!({ "name": "more", "role": "operator" })),
        ("keys", json!({ "name": "azure", "role": "agent" })),
        ("agents/azure/key", json!({})),
        ("agents/azure/key/rotation", json!({})),
        ("enrolments", json!({ "agent": "azure" })),
    ] {
        assert_eq!(
            blue.post(&format!("/v1/{path}"), body).await.expect(201)["key"]["teams"],
            json!(["blue"]),
            "{path}"
        );
    }
    let browser = firm.app.anonymous().sign_in(&text(&issued["secret"])).await;
    assert_eq!(browser.get("/v1/session").await.expect(200)["teams"], json!(["blue"]));

    for (client, teams, role) in [
        (&blue, "red", "viewer"),
        (&firm.app.operator(), "green", "viewer"),
        (&blue, "blue", "shared"),
    ] {
        let reply =
            client.post("/v1/keys", json!({ "name": "k", "role": role, "teams": [teams] })).await;
        assert_eq!(reply.outcome(), "400 invalid_request", "{teams} {role}");
    }
}

#[tokio::test]
async fn an_agent_with_a_teams_key_still_sees_its_manager_and_its_delegates() {
    let firm = Firm::start().await;
    firm.app.card_put(json!({ "id": "chief" })).await;
    let card = json!({ "id": "azure", "team": "blue", "org": { "reportsTo": "chief" }, "delegates": ["crimson"] });
    firm.app.card_put(card).await;
    let azure = firm.app.holder(&firm.key("azure", "agent", "blue").await);
    assert_eq!(
        column(&azure.get("/v1/agents").await.expect(200)["items"], "id"),
        ["crimson", "azure", "chief"]
    );
    azure.post("/v1/calls", json!({ "to": "crimson", "text": "t" })).await.expect(200);
    azure.post("/v1/messages", json!({ "to": "chief", "subtype": "note" })).await.expect(202);
}

#[tokio::test]
async fn s6_an_enrolment_token_works_once_and_its_key_speaks_only_for_its_agent() {
    let mut app = TestApp::start().await;
    app.register("other").await;
    let invite = async |app: &TestApp| {
        let request = json!({ "agent": "heron", "ttl_seconds": 2 });
        text(&app.operator().post("/v1/enrolments", request).await.expect(201)["secret"])
    };
    let (token, late, nobody) = (invite(&app).await, invite(&app).await, app.anonymous());
    assert_eq!(nobody.key(&token).get("/v1/agents").await.outcome(), "401 key_invalid");
    assert_eq!(nobody.post("/v1/session", json!({ "token": token })).await.status, 401);

    let replies =
        join_all((0..50).map(|_| nobody.post("/v1/enrol", json!({ "token": token })))).await;
    let (won, lost): (Vec<_>, Vec<_>) = replies.into_iter().partition(|reply| reply.status == 201);
    assert_eq!(won.len(), 1);
    assert!(lost.iter().all(|reply| reply.outcome() == "401 enrolment_invalid"));
    let entry = app.operator().get("/v1/audit?limit=1").await.expect(200)["items"][0].take();
    assert_eq!((&entry["kind"], &entry["agent"]), (&json!("key.issued"), &json!("heron")));

    app.advance(seconds(2)).await;
    let heron = app.holder(&won[0].body);
    heron.post("/v1/agents", json!({ "id": "heron" })).await.expect(201);
    assert_eq!(heron.beat("other", json!({})).await.outcome(), "403 other_agent");
    for token in [late, app.operator_key().to_owned()] {
        assert_eq!(nobody.post("/v1/enrol", json!({ "token": token })).await.status, 401);
    }
}

#[tokio::test]
async fn a_teams_keys_end_with_their_maker_and_when_their_agent_leaves() {
    let firm = Firm::start().await;
    let lead = firm.key("lead", "operator", "blue").await;
    let make = async |name, role| {
        let issued =
            firm.app.holder(&lead).post("/v1/keys", json!({ "name": name, "role": role })).await;
        firm.app.holder(&issued.expect(201))
    };
    let (spare, azure) = (make("spare", "operator").await, make("azure", "agent").await);
    let statuses =
        async || [spare.get("/v1/agents").await.status, azure.get("/v1/agents").await.status];
    firm.app.key_revoke(&lead).await;
    assert_eq!(statuses().await, [401, 200]);
    firm.app.card_put(json!({ "id": "azure", "team": "red" })).await;
    assert_eq!(statuses().await, [401, 401]);

    let token =
        firm.app.operator().post("/v1/enrolments", json!({ "agent": "azure" })).await.expect(201);
    firm.app.operator().post("/v1/agents/azure/key/rotation", json!({})).await.expect(201);
    assert_eq!(
        firm.app.anonymous().post("/v1/enrol", json!({ "token": token["secret"] })).await.status,
        401
    );
}
