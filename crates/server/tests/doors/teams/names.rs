//! Names that a team frees, and things that change teams.

use serde_json::json;

use super::Firm;
use crate::support::{column, seconds};

#[tokio::test]
async fn whoever_takes_a_credentials_name_next_has_no_secret_sent_to_the_team() {
    for is_renamed in [false, true] {
        let firm = Firm::start().await;
        let (red, operator) = (firm.member("red", "operator").await, firm.app.operator());
        let auth = json!({ "type": "bearer", "credential": "crimson" });
        let card = firm.agent.card("ruby", json!({ "team": "red", "runtime": { "auth": auth } }));
        red.put("/v1/agents/ruby/card", card).await.expect(200);
        red.put("/v1/servers/ruby", json!({ "url": firm.agent.url, "auth": auth }))
            .await
            .expect(200);
        let path = "/v1/credentials/crimson";
        let id = red.get(path).await.expect(200)["id"].take();
        match is_renamed {
            true => red.send("PATCH", path, json!({ "name": "old" }).to_string()).await.expect(200),
            false => red.delete(path).await.expect(204),
        };

        let own = json!({ "name": "crimson", "fields": { "token": "the-fleets-own" } });
        operator.post("/v1/credentials", own).await.expect(201);
        let called = red.post("/v1/calls", json!({ "to": "ruby", "text": "hi" })).await;
        assert_eq!(called.status == 200, is_renamed, "{}", called.text);
        let server = red.get("/v1/servers/ruby").await.expect(200);
        assert_eq!(server["spec"]["auth"][0]["credential"], id);
        assert!(operator.get(path).await.expect(200)["origin"].is_null());
    }
}

#[tokio::test]
async fn a_later_server_with_the_slug_gives_the_team_no_tools() {
    let mut firm = Firm::start().await;
    firm.member("red", "operator").await.delete("/v1/servers/crimson").await.expect(204);
    firm.tools.register(&firm.app, "crimson", json!({ "team": "blue" })).await;
    firm.app.restart().await;

    let crimson = firm.app.user("crimson", "agent").await;
    let used = crimson.post("/v1/tool-calls", json!({ "tool": "crimson.add" })).await;
    assert_eq!(used.status, 403, "{}", used.text);
}

#[tokio::test]
async fn a_servers_earlier_calls_do_not_move_to_its_new_team() {
    let mut firm = Firm::start().await;
    firm.app.advance(seconds(1)).await;
    firm.tools.register(&firm.app, "crimson", json!({ "team": "blue" })).await;
    let blue = firm.member("blue", "operator").await;
    let root = firm.app.user("root", "operator").await;
    root.post("/v1/tool-calls", json!({ "tool": "crimson.add" })).await.expect(200);

    let page = blue.get("/v1/tool-calls").await.expect(200);
    assert_eq!(column(&page["items"], "caller"), ["root"]);
}

#[tokio::test]
async fn one_operators_message_is_no_repeat_of_anothers() {
    let firm = Firm::start().await;
    let (red, operator) = (firm.member("red", "operator").await, firm.app.operator());
    let letter = |to| json!({ "id": "m1", "subtype": "note", "to": to });
    for outcome in ["delivered", "duplicate"] {
        assert_eq!(
            red.post("/v1/messages", letter("crimson")).await.expect(202)["outcome"],
            outcome
        );
    }
    assert_eq!(operator.post("/v1/messages", letter("azure")).await.outcome(), "409 name_reserved");
}
