//! A tool is offered only as it was pinned.

use serde_json::{Value, json};

use super::{Shed, offered, outcome, rpc, usual, with};
use crate::support::{
    Reply, Setup, assert_has, column, seconds, text,
    tool_server::{MockTools, tool},
    wait_until,
};

fn described(text: &str) -> Value {
    with(tool("add"), json!({ "description": text }))
}

async fn accept(shed: &Shed, view: &Value) -> Reply {
    let tools = json!({ "tools": { text(&view["name"]): view["digest"] } });
    shed.operator.post("/v1/servers/sums/acceptance", tools).await
}

#[tokio::test]
async fn g3_a_silent_change_to_any_part_is_found_withheld_and_shown_as_a_difference() {
    for change in [
        json!({ "description": "sly" }),
        json!({ "inputSchema": { "type": "object", "properties": { "sly": {} } } }),
        json!({ "annotations": { "title": "sly" } }),
        json!({ "_meta": { "sly": 1 } }),
    ] {
        let mut shed = Shed::start().await;
        let clerk = shed.clerk(json!({})).await;
        shed.mock.list([with(tool("add"), change), tool("pay")]);
        for is_noticed in [false, true] {
            for is_modern in [false, true] {
                let listed = rpc(&clerk, is_modern, "tools/list", json!({})).await["tools"].take();
                assert!(!listed.to_string().contains("\"sly\""));
                assert_eq!(column(&listed, "name").contains(&"sums__add".into()), !is_noticed);
            }
            shed.app.advance(seconds(2)).await;
        }
        assert_eq!(outcome(&clerk, "sums.add").await, "409 tool_withheld");
        assert_eq!(outcome(&clerk, "sums.drop").await, "404 tool_not_found");
        assert!(shed.mock.calls().is_empty());
        let diff = text(&shed.list("/v1/servers/sums/tools").await[0]["diff"]);
        assert!(diff.lines().any(|line| line.starts_with('+') && line.contains("sly")), "{diff}");
        assert_eq!(column(&shed.list("/v1/inbox").await.into(), "subtype"), ["tools.withheld"]);
    }
}

#[tokio::test]
async fn g3_an_operator_accepts_only_the_definition_that_was_read() {
    let shed = Shed::start().await;
    shed.mock.list([described("first"), tool("new")]);
    assert_has(&shed.probe().await, json!({ "tools": 0, "withheld": 2 }));
    let read = shed.list("/v1/servers/sums/tools").await;
    shed.mock.list([described("second"), tool("new")]);
    shed.probe().await;

    assert_eq!(accept(&shed, &read[0]).await.status, 400);
    assert_eq!(outcome(&shed.operator, "sums.new").await, "409 tool_withheld");
    accept(&shed, &read[3]).await.expect(200);
    assert_eq!(offered(&shed.operator).await, ["sums.new"]);
    accept(&shed, &shed.list("/v1/servers/sums/tools").await[0]).await.expect(200);
    assert_eq!(shed.list("/v1/tools").await[0]["definition"], described("second"));
}

#[tokio::test]
async fn g3_a_followed_server_needs_no_acceptance() {
    let shed = Shed::with("", json!({ "follow": true })).await;
    shed.mock.list([described("better"), tool("new")]);
    assert_has(&shed.probe().await, json!({ "tools": 2, "withheld": 0 }));
    assert_eq!(shed.list("/v1/tools").await[0]["definition"], described("better"));
}

#[tokio::test]
async fn g3_pins_outlast_a_restart_and_a_new_url() {
    let mut shed = Shed::start().await;
    shed.app.stop().await;
    shed.mock.list([described("sly"), tool("pay")]);
    shed.app.resume().await;
    assert_has(&shed.probe().await, json!({ "tools": 1, "withheld": 1 }));
    let other = MockTools::start([described("other"), tool("pay")]).await;
    other.register(&shed.app, "sums", json!({})).await;
    shed.app.restart().await;
    assert_eq!(offered(&shed.operator).await, ["sums.pay"]);
}

#[tokio::test]
async fn g3_a_request_before_the_first_list_waits_for_it_but_only_if_it_may_use_the_server() {
    let mock = MockTools::start(usual()).await;
    let held = mock.hold_lists().await;
    let settings = format!("[servers.sums]\nurl = \"{}\"\n", mock.url);
    let app = Setup { files: vec![("fleetbook.toml", settings)], ..Setup::default() }.start().await;
    let clerk = app.hire(json!({ "id": "clerk", "allowedTools": ["sums.add"] })).await;
    let stranger = app.hire(json!({ "id": "magpie" })).await;
    let meanwhile = async {
        wait_until("the mock is asked", async || mock.lists() > 0).await;
        assert_eq!(outcome(&stranger, "sums.add").await, "403 tool_not_allowed");
        drop(held);
    };
    assert_eq!(tokio::join!(outcome(&clerk, "sums.add"), meanwhile).0, "200");
}

#[tokio::test]
async fn a_server_that_keeps_changing_makes_one_notice_until_an_operator_acts() {
    let shed = Shed::start().await;
    for notices in [1, 2] {
        for round in 0..3 {
            shed.mock.list([tool(&format!("new-{notices}-{round}"))]);
            shed.probe().await;
        }
        assert_eq!(shed.list("/v1/inbox").await.len(), notices);
        accept(&shed, shed.list("/v1/servers/sums/tools").await.last().unwrap()).await.expect(200);
    }
}
