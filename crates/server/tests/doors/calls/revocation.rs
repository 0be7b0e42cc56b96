//! Revocation reaches every call below, and every open stream.

use serde_json::json;

use super::{Desk, Flow, ask, call, cancel, with};
use crate::support::{SWEEP, seconds, text};

#[tokio::test]
async fn s8_ending_the_root_of_a_three_deep_chain_cuts_its_streams_and_its_grants() {
    for (cause, next_call) in [
        ("revoke", "401 key_invalid"),
        ("cancel", "202"),
        ("switch", "403 denied"),
        ("disable", "409 agent_disabled"),
        ("undelegate", "403 denied"),
    ] {
        let mut desk = Desk::start().await;
        desk.app.card_put(json!({ "id": "boss", "delegates": ["a"] })).await;
        let key = desk.app.key_create("boss", "agent").await;
        let (boss, mut flows) = (desk.app.holder(&key), Vec::<Flow>::new());
        for id in ["a", "b", "c"] {
            desk.put(id, json!({ "delegates": ["*"] })).await;
            let caller = flows.last().map_or(&boss, |above| &above.grant).clone();
            flows.push(desk.flowing(caller, id).await);
        }
        desk.put("d", json!({})).await;
        let bystander = desk.flowing(desk.shop(), "c").await;

        let operator = &desk.operator;
        match cause {
            "revoke" => operator.delete(&format!("/v1/keys/{}", text(&key["key"]["id"]))).await,
            "cancel" => cancel(&boss, &flows[0].id).await,
            "switch" => {
                operator.post("/v1/switches", json!({ "scope": "agent", "target": "boss" })).await
            }
            "disable" => operator.put("/v1/agents/a/standing", json!({ "enabled": false })).await,
            _ => operator.put("/v1/agents/boss/card", json!({ "id": "boss" })).await,
        }
        .expect(200);

        let mut cut = Vec::new();
        for Flow { id, grant, stream, outflow } in flows {
            assert_eq!(call(&grant, ask("d")).await.outcome(), "401 key_invalid", "{cause}");
            let rest = stream.rest().await;
            assert_eq!((rest.len(), &rest[0]["error"]["code"]), (1, &json!("call_cancelled")));
            outflow.hung_up().await;
            cut.push((id, grant));
        }
        bystander.outflow.finish();
        assert_eq!(bystander.stream.rest().await.last().unwrap(), "[DONE]", "{cause}");

        desk.app.restart().await;
        for (id, grant) in cut {
            assert_eq!(call(&grant, ask("d")).await.outcome(), "401 key_invalid");
            assert_eq!(desk.ended(&id).await["state"], "cancelled");
        }
        assert_eq!(desk.calls_seen(), 4);
        let next = with(ask("a"), json!({ "wait": false }));
        assert_eq!(call(&boss, next).await.outcome(), next_call, "{cause}");
    }
}

#[tokio::test]
async fn s8_a_rotated_key_and_its_calls_end_at_once_or_after_the_overlap() {
    let mut desk = Desk::of_owl(json!({})).await;
    let mut old = desk.app.hire(json!({ "id": "boss", "delegates": ["owl"] })).await;
    for overlap in [0, 2] {
        let (id, incoming) = desk.begin(old.clone(), ask("owl")).await;
        let body = json!({ "overlap_seconds": overlap });
        let issued = desk.operator.post("/v1/agents/boss/key/rotation", body).await.expect(201);
        let new = desk.app.holder(&issued);
        new.get("/v1/agents").await.expect(200);
        if overlap > 0 {
            desk.app.advance(seconds(1)).await;
            let path = format!("/v1/executions/{id}");
            assert_eq!(old.get(&path).await.expect(200)["state"], "running");
            desk.app.advance(seconds(1) + SWEEP).await;
        }
        assert_eq!(old.get("/v1/agents").await.outcome(), "401 key_invalid");
        incoming.hung_up().await;
        assert_eq!(desk.ended(&id).await["state"], "cancelled");
        old = new;
    }
}
