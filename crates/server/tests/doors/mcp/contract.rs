//! The manual's page of tools, made from `tools/list`. `UPDATE_EXPECT=1` rewrites it.

use std::fmt::Write;

use expect_test::expect_file;
use serde_json::{Value, json};

use crate::support::{TestApp, column, items, text};

const HEAD: &str = "\
# MCP tools

<!-- Made from tools/list by `UPDATE_EXPECT=1 cargo test --workspace`. Edit the tools, not this page. -->

These are Fleetbook's own tools, in the words that a model reads, with the [roles](security.md) that have each.
[MCP](mcp.md#tools) has the form of results and errors, and [the Lithos dialect](lithos.md) more on `lithos_*`.
Only an agent with [`toolSearch`](tools.md#names) has `fleet_tool_search` and `fleet_tool_call`.
";

#[tokio::test]
async fn the_page_of_tools_is_current() {
    let app = TestApp::start().await;
    let mut clients = vec![("agent", app.hire(json!({ "id": "otter", "toolSearch": true })).await)];
    for role in ["operator", "shared", "caller", "approver", "viewer"] {
        clients.push((role, app.user(role, role).await));
    }
    let (mut tools, mut offers) = (Vec::new(), Vec::new());
    for (role, client) in clients {
        let listed =
            client.rpc("tools/list", json!({})).await.expect(200)["result"]["tools"].take();
        tools.extend_from_slice(items(&listed));
        offers.push((role, column(&listed, "name")));
    }
    tools.sort_by_key(|tool| text(&tool["name"]));
    tools.dedup();

    let mut page = HEAD.to_owned();
    for tool in &tools {
        let name = text(&tool["name"]);
        let roles = offers.iter().filter(|(_, names)| names.contains(&name));
        let roles: Vec<_> = roles.map(|(role, _)| *role).collect();
        let effect =
            if tool["annotations"]["readOnlyHint"] == true { " It only reads." } else { "" };
        let (about, roles) = (text(&tool["description"]), roles.join(", "));
        writeln!(page, "\n## {name}\n\n{about}\n\nRoles: {roles}.{effect}").unwrap();
        let rows = rows("", &tool["inputSchema"]);
        if !rows.is_empty() {
            write!(page, "\n| Argument | Type | Holds |\n|---|---|---|\n{rows}").unwrap();
        }
    }
    expect_file!["../../../../../docs/mcp-tools.md"].assert_eq(&page);
}

/// A row for each member of an object, and for the members of those.
fn rows(prefix: &str, object: &Value) -> String {
    let mut table = String::new();
    for (name, schema) in object["properties"].as_object().into_iter().flatten() {
        let is_required = object["required"].as_array().is_some_and(|it| it.contains(&json!(name)));
        let need = if is_required { ", required" } else { "" };
        let about = schema["description"].as_str().unwrap_or_default().replace('|', "\\|");
        assert!(!about.is_empty(), "the argument `{prefix}{name}` needs a doc comment: {object}");
        writeln!(table, "| `{prefix}{name}` | {}{need} | {about} |", kind(schema)).unwrap();
        table += &rows(&format!("{prefix}{name}."), schema);
        table += &rows(&format!("{prefix}{name}[]."), &schema["items"]);
    }
    table
}

fn kind(schema: &Value) -> String {
    let choices = |list: &Value, each: fn(&Value) -> String| {
        Some(list.as_array()?.iter().map(each).collect::<Vec<_>>().join(" or "))
    };
    choices(&schema["enum"], |word| format!("`{}`", text(word)))
        .or_else(|| choices(&schema["oneOf"], kind))
        .or_else(|| choices(&schema["anyOf"], kind))
        .or_else(|| choices(&schema["type"], text))
        .unwrap_or_else(|| match schema["type"].as_str() {
            Some("array") => format!("list of {}", kind(&schema["items"])),
            other => other.unwrap_or("any").to_owned(),
        })
}
