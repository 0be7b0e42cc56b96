//! A mission whose requests go to any replica.

use axum::http::Method;
use serde_json::json;

use super::{Extra, Say, Team, plan, task};
use crate::support::agent::MockAgent;

#[tokio::test]
async fn one_replica_dispatches_and_the_next_takes_over_when_it_has_gone() {
    let remote = json!({ "agent": "remote" });
    let script = move |turn: &super::Turn| {
        (turn.name() == "plan").then(|| plan([task("a", remote.clone())]))
    };
    let mut team = Team::with(Extra { peers: 2, ..Extra::default() }, script).await;
    let (_upkeep, mut remote) = (team.app.upkeep_in_background(), MockAgent::manual().await);
    team.app.card_put(remote.card("remote", json!({ "tier": "B" }))).await;
    let mission = team.begin(json!({})).await;
    let cut = remote.next().await;
    team.app.stop_first().await;
    cut.hung_up().await;

    let call = remote.next().await;
    let worker = team.app.anonymous().key(call.seen.grant());
    let using = async |tool, arguments| {
        worker.post("/v1/mission-tools", json!({ "tool": tool, "arguments": arguments })).await
    };
    let write =
        || using("writeFile", json!({ "path": "docs/guide.md", "content": "The guide.\n" }));
    let read = || using("readFile", json!({ "path": "docs/guide.md" }));
    read().await.expect(200);
    team.put("docs/guide.md", "An edit by a person.\n");
    assert!(write().await.text.contains("has changed since you read it"));
    read().await.expect(200);
    write().await.expect(200);
    Say::Json(json!({ "kind": "done", "outputs": [{ "kind": "report", "content": "Done." }] }))
        .to(call);
    team.ends(&mission, "validated").await;
    team.accept(&mission).await.expect(200);
    assert_eq!(team.read("docs/guide.md").unwrap(), "The guide.\n");
    assert_eq!(remote.seen(Method::POST).len(), 2);
}
