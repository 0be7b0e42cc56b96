//! The fleet's models, for built-in agents and for those outside.

use axum::{Json, http::Method};
use serde_json::{Value, json};

use super::{Studio, answer, ask, assert_fails};
use crate::support::{
    Client, Reply,
    agent::{MockAgent, completion},
    assert_has, column,
};

const PAID: &str = "[models.big]\nurl = \"{url}/v1\"\nmodel = \"big-1\"\nbilling = true\nauth = { type = \"bearer\", credential = \"vendor\" }\n";

async fn complete(caller: &Client, model: &str) -> Reply {
    caller
        .post(
            "/v1/chat/completions",
            json!({ "model": model, "messages": [{ "role": "user", "content": "hi" }] }),
        )
        .await
}

#[tokio::test]
async fn a_model_that_bills_is_used_only_once_paid_apis_are_enabled() {
    let studio = Studio::of(MockAgent::echo().await, PAID, "").await;
    studio
        .operator
        .post("/v1/credentials", json!({ "name": "vendor", "fields": { "key": "vendor-key" } }))
        .await
        .expect(201);
    studio.flow(json!({ "a": { "type": "model", "model": "big-1" } })).await;
    let agent = studio.app.hire(json!({ "id": "bot", "allowedModels": ["*"] })).await;
    assert_fails(
        ask(&studio.shop, "owl", "hi").await,
        "set `paid_apis_enabled = true` in fleetbook.toml",
    );
    assert_eq!(complete(&agent, "big").await.expect(403)["error"]["code"], "paid_apis_off");
    assert_eq!(studio.asked(), [] as [Value; 0]);

    let file = studio.app.file("fleetbook.toml");
    std::fs::write(
        &file,
        format!("paid_apis_enabled = true\n{}", std::fs::read_to_string(&file).unwrap()),
    )
    .unwrap();
    studio.app.apply().await;
    assert_eq!(answer(&studio.shop, "owl", "hi").await, "echo: hi");
    let seen = studio.model.seen(Method::POST).remove(0);
    assert_eq!(
        (&seen.body["model"], seen.header("authorization"), seen.header("x-fleetbook-grant")),
        (&json!("big-1"), Some("Bearer vendor-key"), None)
    );
}

#[tokio::test]
async fn an_outside_agent_uses_the_models_on_its_card_and_pays_for_them() {
    let studio = Studio::of(MockAgent::echo().await, "[models.other]\nurl = \"{url}\"", "").await;
    let card = json!({ "id": "bot", "allowedModels": ["tiny"], "budget": { "usdPerDay": 3 }, "runtime": { "estimateUsd": 2 } });
    let agent = studio.app.hire(card).await;
    studio.app.register("tiny").await;
    assert_eq!(column(&agent.get("/v1/models").await.expect(200)["data"], "id"), ["model:tiny"]);
    assert_eq!(
        complete(&agent, "tiny").await.expect(200)["choices"][0]["message"]["content"],
        "echo: hi"
    );
    assert_has(
        &studio.list("/v1/executions").await[0],
        json!({ "agent": "bot", "fleet_model": "tiny", "cost_usd": 2 }),
    );
    for (caller, model, code, why) in [
        (&agent, "model:tiny", "denied", "budget"),
        (&agent, "other", "denied", "`other` is not in the `allowedModels` of `bot`"),
        (&agent, "model:none", "model_not_found", "There is no model `none`"),
        (&studio.shop, "tiny", "model_needs_agent", "Use an agent's key"),
    ] {
        let refused = complete(caller, model).await;
        assert!(
            refused.body["error"]["code"] == code && refused.text.contains(why),
            "{}",
            refused.text
        );
    }
    assert_eq!(studio.asked().len(), 1);
    assert_eq!(studio.list("/v1/audit?kind=call.denied").await.len(), 2);
}

#[tokio::test]
async fn a_local_model_with_no_price_is_free_and_one_with_a_key_has_an_unknown_cost() {
    let keyed = PAID.replace("billing = true\n", "");
    let mut studio = Studio::of(
        MockAgent::manual().await,
        &format!("{keyed}[models.local]\nurl = \"{{url}}\""),
        "",
    )
    .await;
    studio
        .operator
        .post("/v1/credentials", json!({ "name": "vendor", "fields": { "key": "k" } }))
        .await
        .expect(201);
    let agent = studio.app.hire(json!({ "id": "bot", "allowedModels": ["*"] })).await;
    for (model, cost, charged) in [("local", json!(0), json!(0)), ("big", Value::Null, json!(0.05))]
    {
        let unpriced = super::with(completion("hello"), json!({ "model": "other" }));
        tokio::join!(complete(&agent, model), async {
            studio.model.next().await.respond(Json(unpriced))
        })
        .0
        .expect(200);
        assert_has(
            &studio.list("/v1/executions").await[0],
            json!({ "cost_usd": cost, "charged": { "usd": charged } }),
        );
    }
}
