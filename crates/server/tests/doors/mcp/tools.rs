//! What the registry does for every tool.

use serde_json::{Value, json};

use super::request;
use crate::support::{Client, TestApp, column, items, text};

async fn listed(client: &Client, path: &str) -> Value {
    client.post(path, request("tools/list", json!({}))).await.expect(200)["result"]["tools"].take()
}

#[tokio::test]
async fn the_groups_divide_the_tools_between_them() {
    let app = TestApp::start().await;
    let names = async |path| column(&listed(&app.operator(), path).await, "name");
    let (mut all, fleet) = (names("/mcp").await, names("/mcp/fleet").await);
    assert!(fleet.starts_with(&["fleet_whoami".to_owned()]));
    let mut both = [fleet, names("/mcp/board").await].concat();
    all.sort();
    both.sort();
    assert_eq!(all, both);

    let call = request("tools/call", json!({ "name": "fleet_whoami" }));
    let elsewhere = app.operator().post("/mcp/board", call).await.expect(200);
    assert_eq!(elsewhere["result"]["isError"], true);
}

#[tokio::test]
async fn s1_a_tool_beyond_the_role_is_not_listed_and_looks_like_none() {
    let app = TestApp::start().await;
    let viewer = app.user("auditor", "viewer").await;
    for tool in items(&listed(&viewer, "/mcp").await) {
        assert_eq!(tool["annotations"]["readOnlyHint"], true, "{tool}");
    }
    let hidden = viewer.tool_error("fleet_heartbeat", json!({})).await;
    let missing = viewer.tool_error("fleet_nothing", json!({})).await;
    assert_eq!(hidden.replace("heartbeat", "nothing"), missing);
}

#[tokio::test]
async fn every_definition_is_plain_enough_for_any_client() {
    let app = TestApp::start().await;
    for tool in items(&listed(&app.operator(), "/mcp").await) {
        let (name, schema) = (text(&tool["name"]), tool["inputSchema"].to_string());
        let is_safe = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        assert!(is_safe && name.len() <= 48, "{name}");
        assert!(!schema.contains("$ref") && !schema.contains(r#""null""#), "{name}: {schema}");
        assert_eq!(tool["inputSchema"]["type"], "object");
        let hints = ["readOnlyHint", "destructiveHint"].map(|it| tool["annotations"][it].as_bool());
        assert!(matches!(hints, [Some(false), Some(_)] | [Some(true), Some(false)]), "{name}");
    }
}

#[tokio::test]
async fn a_result_is_the_same_json_as_text_and_as_structure() {
    let app = TestApp::start().await;
    app.register("a \"quoted\"\nname").await;
    let result = app.operator().tool_result("fleet_find_agent", json!({})).await;
    let block = json!({ "type": "text", "text": result["structuredContent"].to_string() });
    assert_eq!(result["content"], json!([block]));
}

#[tokio::test]
async fn a_number_may_come_as_text_and_null_is_as_good_as_absent() {
    let app = TestApp::start().await;
    for id in ["a", "b", "c"] {
        app.register(id).await;
    }
    for (limit, count) in [(json!(2), 2), (json!("2"), 2), (json!(2.0), 2), (json!(null), 3)] {
        let found = app.operator().tool("fleet_find_agent", json!({ "limit": limit })).await;
        assert_eq!(items(&found["agents"]).len(), count, "{limit}");
    }
}

#[tokio::test]
async fn a_boolean_may_come_as_text() {
    let app = TestApp::start().await;
    let otter = app.user("otter", "agent").await;
    otter.tool("lithos_task_create", json!({ "title": "Fish" })).await;
    for (flag, claims) in [("true", json!([])), ("false", Value::Null)] {
        let listed = otter.tool("lithos_task_list", json!({ "with_claims": flag })).await;
        assert_eq!(listed["tasks"][0]["claims"], claims);
    }
}

#[tokio::test]
async fn a_wrong_argument_is_an_error_in_prose_that_names_it() {
    let app = TestApp::start().await;
    for (tool, arguments, words) in [
        ("fleet_find_agent", json!({ "limit": 1.5 }), "`limit` must be an integer"),
        ("fleet_find_agent", json!({ "limit": "many" }), "`limit` must be an integer"),
        ("fleet_find_agent", json!({ "limit": -1 }), "`limit`: invalid value"),
        ("fleet_find_agent", json!({ "query": 5 }), "`query` must be a string"),
        ("fleet_find_agent", json!({ "q": null }), "`q` is unknown (it takes query, capability"),
        ("lithos_task_get", json!({ "task_id": null }), "`task_id` is required"),
        ("lithos_task_list", json!({ "with_claims": 1 }), "`with_claims` must be true or false"),
        ("lithos_task_list", json!({ "metadata_match": "{}" }), "`metadata_match` must be an"),
        ("fleet_heartbeat", json!({ "activity": "asleep" }), "`activity`: unknown variant"),
    ] {
        let error = app.operator().tool_error(tool, arguments).await;
        assert!(error.starts_with(&format!("Invalid arguments for {tool}: {words}")), "{error}");
    }
}
