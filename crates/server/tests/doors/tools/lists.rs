//! Who has which tools.

use serde_json::json;

use super::{Shed, call, offered, outcome, refusal, rpc, usual};
use crate::support::{agent::MockAgent, assert_has, column, items, text, tool_server::MockTools};

#[tokio::test]
async fn an_agent_has_only_what_its_card_its_grant_and_the_server_all_allow() {
    let shed = Shed::with("", json!({ "allowed_tools": ["add", "drop"] })).await;
    MockTools::start(usual()).await.register(&shed.app, "more", json!({})).await;
    let mut agent = MockAgent::manual().await;
    let tools = json!({ "allowedTools": ["sums.add", "sums.drop", "sums.pay"] });
    shed.app.card_put(agent.card("owl", tools)).await;
    let terms = json!({ "tools": ["sums.add", "sums.pay", "more.*"] });
    let order = json!({ "to": "owl", "text": "t", "wait": false, "terms": terms });
    let id = text(&shed.operator.post("/v1/calls", order).await.expect(202)["id"]);
    let incoming = agent.next().await;
    let grant = shed.app.anonymous().key(incoming.seen.grant());

    for path in ["/v1/tools", "/v1/tools?agent=owl"] {
        assert_eq!(column(&grant.get(path).await.expect(200)["items"], "name"), ["sums.add"]);
    }
    for is_modern in [false, true] {
        let mut names =
            column(&rpc(&grant, is_modern, "tools/list", json!({})).await["tools"], "name");
        names.retain(|name| name.contains("__"));
        assert_eq!(names, ["sums__add"]);
    }
    for tool in ["sums.drop", "sums.pay", "more.add"] {
        assert_eq!(outcome(&grant, tool).await, "403 tool_not_allowed", "{tool}");
    }
    assert_eq!(outcome(&grant, "sums.add").await, "200");
    assert_eq!(shed.mock.calls().len(), 1);

    let path = format!("/v1/executions/{id}");
    let steps = shed.operator.get(&path).await.expect(200)["steps"].take();
    assert_eq!(column(&steps, "name"), ["judged", "sent", "tool", "tool", "tool", "tool"]);
    let number = &shed.list("/v1/tool-calls").await[0]["number"];
    assert_has(&steps[5], json!({ "detail": "sums.add: succeeded", "tool_call": number }));
    assert_eq!(items(&grant.get(&path).await.expect(200)["steps"]).len(), 2);
}

#[tokio::test]
async fn s7_without_a_grant_a_callable_agent_and_its_offspring_have_no_tools_unless_autonomous() {
    let (shed, agent) = (Shed::start().await, MockAgent::manual().await);
    let card = |autonomous| {
        let more =
            json!({ "allowedTools": ["sums.add"], "maySpawn": true, "autonomous": autonomous });
        agent.card("owl", more)
    };
    let owl = shed.app.hire(card(false)).await;
    let child = shed.spawn(&owl, json!(["sums.add"])).await;
    let instance = shed.app.holder(&owl.instance_start("owl").await.expect(201));

    for caller in [&owl, &child, &instance] {
        assert_eq!(offered(caller).await, [""; 0]);
        assert_eq!(outcome(caller, "sums.add").await, "403 tool_not_allowed");
        assert!(text(&shed.list("/v1/tool-calls").await[0]["error"]).contains("not `autonomous`"));
    }
    shed.app.card_put(card(true)).await;
    for caller in [&owl, &child, &instance] {
        assert_eq!(outcome(caller, "sums.add").await, "200");
    }
}

#[tokio::test]
async fn s1_a_tool_that_an_agent_lacks_looks_like_one_that_nobody_has() {
    let shed = Shed::start().await;
    let clerk = shed.clerk(json!({ "allowedTools": ["sums.add"] })).await;
    let mut told = Vec::new();
    for name in ["sums__drop", "sums__none", "none__drop", "sums__\u{7}"] {
        let result = clerk.tool_result(name, json!({})).await;
        assert_eq!(refusal(&result), "tool_not_allowed");
        let number = result["_meta"]["fleetbook/refusal"]["request_id"].to_string();
        assert_eq!(clerk.get(&format!("/v1/why/{number}")).await.status, 404);
        told.push(result.to_string().replace(&number, "N"));
    }
    told.dedup();
    assert_eq!(told.len(), 1, "{told:?}");
    assert_eq!(shed.list("/v1/tool-calls").await[3]["hint"], "fleetbook allow clerk sums.drop");
    for name in ["sums.drop", "none.drop", "drop", &"x.".repeat(500)] {
        assert_eq!(outcome(&clerk, name).await, "403 tool_not_allowed");
    }
    assert!(clerk.rpc("tools/call", json!({ "name": "sums__\0" })).await.status < 500);
    assert!(call(&clerk, "sums.\0", json!({})).await.status < 500);
    assert!(shed.mock.calls().is_empty());
}

#[tokio::test]
async fn a_malformed_list_is_an_error_and_an_empty_one_allows_nothing() {
    let shed = Shed::with("", json!({ "allowed_tools": [] })).await;
    for (key, list) in [
        ("allowed_tools", json!("add")),
        ("allowed_tools", json!(["*"])),
        ("allowed_tools", json!([1])),
        ("allowed_tools", json!({})),
        ("allowedTools", json!(["add"])),
    ] {
        let reply =
            shed.operator.put("/v1/servers/sums", json!({ "url": shed.mock.url, key: list }));
        assert_eq!(reply.await.status, 400, "{key}: {list}");
    }
    for list in
        [json!(["*"]), json!(["*.*"]), json!(["sums"]), json!(["sums.a*"]), json!([1]), json!({})]
    {
        let card = json!({ "id": "clerk", "allowedTools": list });
        assert_eq!(shed.operator.put("/v1/agents/clerk/card", card).await.status, 400, "{list}");
    }
    assert_eq!(offered(&shed.operator).await, [""; 0]);
    assert_eq!(outcome(&shed.operator, "sums.add").await, "403 tool_not_allowed");
}

#[tokio::test]
async fn an_agent_that_searches_finds_and_calls_only_its_own_tools() {
    let shed = Shed::start().await;
    let clerk =
        shed.clerk(json!({ "toolSearch": true, "allowedTools": ["sums.add", "sums.pay"] })).await;
    let listed = column(&rpc(&clerk, false, "tools/list", json!({})).await["tools"], "name");
    assert!(listed.contains(&"fleet_tool_search".into()) && !listed.contains(&"sums__add".into()));
    let found = clerk.tool("fleet_tool_search", json!({ "query": "pay or drop" })).await;
    assert_eq!(column(&found["tools"], "name"), ["sums__pay"]);

    let through = |name| json!({ "name": name, "arguments": { "a": 1 } });
    let result = clerk.tool_result("fleet_tool_call", through("sums__pay")).await;
    assert_eq!(result["content"][0]["text"], r#"pay {"a":1}"#);
    let result = clerk.tool_result("fleet_tool_call", through("sums__drop")).await;
    assert_eq!(refusal(&result), "tool_not_allowed");
}
