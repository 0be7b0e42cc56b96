use serde_json::{Value, json};

use super::{PATH, call, call_modern, hire, in_session, start};
use crate::support::seconds;

#[tokio::test]
async fn g5_only_the_legacy_client_that_was_asked_can_answer() {
    let (app, _upstream) = start().await;
    let (ann, bob) = (hire(&app, "ann", "desk.*").await, hire(&app, "bob", "desk.*").await);
    let ann = in_session(&ann).await;
    let mut stream = ann.stream_post(PATH, call("ask")).await;
    let question = stream.next().await;
    assert_eq!(question["params"]["message"], "Sure?");
    for (client, action) in [(&bob, "decline"), (&ann, "accept")] {
        let answer =
            json!({ "jsonrpc": "2.0", "id": question["id"], "result": { "action": action } });
        assert_eq!(client.post(PATH, answer).await.status, 202);
    }
    assert_eq!(
        stream.rest().await,
        [json!({ "jsonrpc": "2.0", "id": 7, "result": { "told": "accept" } })]
    );
}

fn answering(asked: &Value) -> Value {
    let responses = json!({ "input": { "action": "accept" } });
    json!({ "name": "ask", "requestState": asked["result"]["requestState"], "inputResponses": responses })
}

#[tokio::test]
async fn g5_a_parked_call_goes_on_once_for_its_own_key_and_request() {
    let (app, upstream) = start().await;
    let (ann, bob) = (hire(&app, "ann", "desk.*").await, hire(&app, "bob", "desk.*").await);
    let asked = call_modern(&ann, json!({ "name": "ask" })).await;
    assert_eq!(asked["result"]["inputRequests"]["input"]["params"]["message"], "Sure?");

    let (mut other, mut silent) = (answering(&asked), answering(&asked));
    (other["arguments"], silent["inputResponses"]) = (json!({ "more": 1 }), json!({}));
    assert_eq!(call_modern(&bob, answering(&asked)).await["error"]["code"], -32602);
    assert_eq!(call_modern(&ann, other).await["error"]["code"], -32602);
    assert_eq!(call_modern(&ann, silent).await, asked);

    let done = call_modern(&ann, answering(&asked)).await;
    assert_eq!(done["result"], json!({ "resultType": "complete", "told": "accept" }));
    assert_eq!(call_modern(&ann, answering(&asked)).await["error"]["code"], -32602);
    assert_eq!(upstream.count("tools/call"), 1);
}

#[tokio::test]
async fn a_parked_call_expires() {
    let (app, _upstream) = start().await;
    let agent = hire(&app, "ann", "desk.*").await;
    let asked = call_modern(&agent, json!({ "name": "ask" })).await;
    assert_eq!(asked["result"]["resultType"], "input_required");
    app.clock.jump(seconds(10 * 60));
    assert_eq!(call_modern(&agent, answering(&asked)).await["error"]["code"], -32602);
}
