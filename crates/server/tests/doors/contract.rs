//! The checked-in contract. `UPDATE_EXPECT=1 cargo test --workspace` rewrites it.

use expect_test::expect_file;
use serde_json::{Value, json};

use crate::support::{TestApp, assert_has, items};

#[test]
fn the_openapi_file_is_current() {
    expect_file!["../../../../docs/openapi.json"].assert_eq(&fleetbook_server::api::openapi_json());
}

fn document() -> Value {
    serde_json::from_str(&fleetbook_server::api::openapi_json()).unwrap()
}

#[tokio::test]
async fn the_file_allows_the_empty_values_and_large_numbers_that_are_taken() {
    let (app, document) = (TestApp::start().await, document());
    let parameters = items(&document["paths"]["/v1/tasks"]["get"]["parameters"]);
    let limit = parameters.iter().find(|it| it["name"] == "limit").unwrap();
    assert_has(limit, json!({ "allowEmptyValue": true, "schema": { "format": "uint64" } }));
    for limit in [String::new(), u64::MAX.to_string()] {
        app.operator().get(&format!("/v1/tasks?limit={limit}")).await.expect(200);
    }
}

#[test]
fn a_flows_file_is_described_as_the_map_that_it_holds() {
    let reply = &document()["paths"]["/v1/flows/{id}/file"]["get"]["responses"]["200"];
    assert_eq!(reply["content"]["application/yaml"]["schema"]["type"], "object");
}

/// Of two types with one name, the file would describe only one.
#[test]
fn types_that_are_alike_in_name_each_have_their_own_schema() {
    let schemas = &document()["components"]["schemas"];
    for (name, place, member) in [
        ("ClaimNext", "/allOf/0/$ref", "project"),
        ("BoardAgent", "/properties/profile/$ref", "metadata"),
    ] {
        let target = schemas[name].pointer(place).and_then(Value::as_str).unwrap();
        let target = &schemas[target.rsplit('/').next().unwrap()];
        assert!(target["properties"][member].is_object(), "{name}: {target}");
    }
}

#[tokio::test]
async fn a_parameter_that_the_file_requires_is_required() {
    let (app, document) = (TestApp::start().await, document());
    app.register("otter").await;
    let mut count = 0;
    for (path, item) in document["paths"].as_object().unwrap() {
        let parameters = item["get"]["parameters"].as_array().into_iter().flatten();
        for parameter in parameters.filter(|it| it["in"] == "query" && it["required"] == true) {
            let reply = app.operator().get(&path.replace("{id}", "otter")).await;
            let name = parameter["name"].as_str().unwrap();
            assert!(reply.status == 400 && reply.text.contains(name), "{path}: {}", reply.text);
            count += 1;
        }
    }
    assert!(count > 0);
}
