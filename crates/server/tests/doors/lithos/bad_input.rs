//! Bad ids, times and words, and input past each limit.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{Hand, code, whole};
use crate::support::{TestApp, column, text};

/// Calls a tool, as the agent if it takes one.
async fn call(hand: &Hand, tool: &str, arguments: Value) -> Value {
    let agentless = "task_get task_status task_children task_edge_list task_list task_ready \
        task_blocked finding_list agent_list agent_register list read search edge_upsert edge_list";
    match agentless.split(' ').any(|name| name == tool) {
        true => hand.ask(tool, arguments).await,
        false => hand.attempt(tool, arguments).await,
    }
}

async fn refusal(hand: &Hand, tool: &str, arguments: Value) -> Value {
    let answer = call(hand, tool, arguments).await;
    assert!(answer["status"] == "error" && answer["message"].is_string(), "{tool}: {answer}");
    answer
}

#[tokio::test]
async fn every_tool_resolves_a_task_id_the_same_way() {
    let app = TestApp::with_guests().await;
    let [otter, stranger] = Hand::guests(&app, ["otter", "stranger"]);
    let known = otter.task("A", json!({ "task_id": whole("twins-a") })).await;
    otter.task("B", json!({ "task_id": whole("twins-b") })).await;
    let cursor = app.cursor().await;
    for (id, expected) in [
        ("twins", "invalid_input"),
        ("ééééé", "invalid_input"),
        (&"x".repeat(201), "invalid_input"),
        ("TWINS-a", "task_not_found"),
        ("twins-", "ambiguous_id_prefix"),
    ] {
        let plain = "get status children edge_list claim renew release complete cancel reopen";
        let plain = plain.split(' ').map(|verb| (format!("task_{verb}"), json!({ "task_id": id })));
        let others = [
            ("task_update", json!({ "task_id": id, "title": "" })),
            ("task_create", json!({ "title": "", "depends_on": [known, id] })),
            ("task_create", json!({ "title": "", "parent_task_id": id })),
            ("task_spawn", json!({ "title": "", "source_task_id": id })),
            (
                "task_edge_upsert",
                json!({ "from_task_id": known, "to_task_id": id, "type": "blocks" }),
            ),
            (
                "task_edge_delete",
                json!({ "from_task_id": id, "to_task_id": known, "type": "blocks" }),
            ),
            ("finding_post", json!({ "task_id": id, "summary": "" })),
            ("finding_list", json!({ "task_id": id })),
        ];
        for (tool, arguments) in plain.chain(others.map(|(tool, it)| (tool.to_owned(), it))) {
            let answer = refusal(&stranger, &tool, arguments).await;
            assert_eq!(code(&answer), expected, "{tool} {id}");
            if expected == "ambiguous_id_prefix" {
                assert_eq!(column(&answer["candidates"], "title"), ["A", "B"]);
            }
        }
    }
    assert_eq!(app.cursor().await, cursor, "a call with a bad id does not even register its agent");
}

#[tokio::test]
async fn bad_times_words_and_cursors_get_the_envelope() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let (task, note) = (otter.task("A", json!({})).await, otter.note("N", "", json!({})).await);
    let cursor = app.cursor().await;
    let gate = |metadata| json!({ "title": "", "task_type": "gate", "metadata": metadata });
    let invalid = [
        ("agent_list", json!({ "active_since": "2031-13" })),
        ("agent_list", json!({ "cursor": "-1" })),
        ("task_list", json!({ "since": "yesterday" })),
        ("task_list", json!({ "resolved_since": "1577836800" })),
        ("task_list", json!({ "status": "done" })),
        ("task_list", json!({ "metadata_match": { "a": [1] } })),
        ("task_list", json!({ "cursor": "x" })),
        ("task_ready", json!({ "limit": 0 })),
        ("task_blocked", json!({ "limit": -1 })),
        ("task_edge_list", json!({ "task_id": task, "direction": "up" })),
        ("task_create", gate(json!({}))),
        ("task_create", gate(json!({ "gate_type": "timer", "ready_at": "soon" }))),
        ("task_update", json!({ "task_id": task })),
        ("task_update", json!({ "task_id": task, "tags": [], "add_tags": ["a"] })),
        ("task_update", json!({ "task_id": task, "add_tags": ["a"], "remove_tags": ["a"] })),
        ("finding_list", json!({ "task_id": task, "since": " 2031-01-01" })),
        ("finding_list", json!({ "task_id": task, "cursor": "7" })),
        ("finding_list", json!({})),
        ("list", json!({ "since": "soon" })),
        ("read", json!({})),
        ("read", json!({ "id": "short" })),
        ("search", json!({ "query": " " })),
        ("write", json!({ "title": "No content" })),
        ("write", json!({ "title": "T", "content": "", "path": "../up" })),
        ("write", json!({ "id": note, "expires_at": "soon" })),
        ("write", json!({ "id": note, "ttl_hours": -1 })),
        ("write", json!({ "id": note, "confidence": 2 })),
        ("write", json!({ "id": note, "access_scope": "secret" })),
        ("write", json!({ "id": note, "source_url": "ftp://example.org" })),
        ("write", json!({ "id": note, "metadata": { "author": "newt" } })),
    ];
    let own = [
        ("task_create", json!({ "title": "", "task_type": "chore" }), "invalid_task_type"),
        (
            "task_create",
            json!({ "title": "", "metadata": { "blocked_on": 1 } }),
            "invalid_metadata_key",
        ),
        (
            "task_create",
            json!({ "title": "", "depends_on": [task, whole("none")] }),
            "task_not_found",
        ),
        (
            "task_spawn",
            json!({ "title": "", "source_task_id": task, "relation_type": "x" }),
            "invalid_relation_type",
        ),
        ("task_claim", json!({ "task_id": whole("none") }), "claim_failed"),
        ("task_renew", json!({ "task_id": whole("none") }), "claim_not_found"),
        ("search", json!({ "query": "a", "mode": "graph", "graph_depth": 2 }), "invalid_mode"),
    ];
    let invalid = invalid.map(|(tool, arguments)| (tool, arguments, "invalid_input"));
    for (tool, arguments, expected) in invalid.into_iter().chain(own) {
        let answer = refusal(&otter, tool, arguments.clone()).await;
        assert_eq!(code(&answer), expected, "{tool} {arguments}");
    }
    assert_eq!(app.cursor().await, cursor);
}

#[tokio::test]
async fn b5_input_at_a_limit_is_kept_and_past_it_is_refused_with_the_limit_named() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let task = otter.task("A", json!({})).await;
    // Text that does not compress, since PostgreSQL's limit on an index entry applies after that.
    let noise = |length: usize| -> String {
        let codes = std::iter::successors(Some(1_u64), |it| Some(it * 48271 % 0x7fff_ffff));
        codes.take(length).map(|code| char::from(b'a' + (code % 26) as u8)).collect()
    };
    let many = |count: usize| (0..count).map(|it| it.to_string()).collect::<Vec<_>>();
    let finding = |key: &str, value| json!({ "task_id": task, "summary": "", key: value });
    type OfSize<'a> = &'a dyn Fn(usize) -> Value;
    let cases: [(&str, usize, OfSize); 12] = [
        ("agent_register", 100, &|n| json!({ "id": noise(n) })),
        ("agent_register", 1000, &|n| json!({ "id": "a", "name": noise(n) })),
        (
            "agent_register",
            1000,
            &|n| json!({ "id": "a", "metadata": { "capabilities": many(n) } }),
        ),
        ("task_create", 200, &|n| json!({ "title": "", "task_id": noise(n) })),
        ("task_create", 1000, &|n| json!({ "title": "", "tags": many(n) })),
        ("task_claim", 1000, &|n| json!({ "task_id": task, "aspect": noise(n) })),
        ("finding_post", 1000, &|n| finding("tags", json!([noise(n)]))),
        ("finding_post", 2000, &|n| finding("knowledge_id", json!(noise(n)))),
        ("write", 2000, &|n| json!({ "title": noise(n), "content": "" })),
        ("write", 1000, &|n| json!({ "title": "T", "content": "", "tags": many(n) })),
        ("search", 2000, &|n| json!({ "query": noise(n) })),
        ("edge_upsert", 500, &|n| {
            let part = noise(n);
            json!({ "from_id": part, "to_id": part, "type": part, "namespace": part, "weight": 1 })
        }),
    ];
    for (tool, limit, arguments) in cases {
        let message = text(&refusal(&otter, tool, arguments(limit + 1)).await["message"]);
        assert!(message.replace(',', "").contains(&limit.to_string()), "{tool}: {message}");
        assert_eq!(code(&call(&otter, tool, arguments(limit)).await), "ok", "{tool} {limit}");
    }
    assert_eq!(code(&otter.ask("agent_register", json!({ "id": "" })).await), "invalid_input");
}

#[tokio::test]
async fn b5_what_grows_by_many_calls_has_a_limit_too() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let task = otter.task("A", json!({ "metadata": { "a": "x".repeat(600_000) } })).await;
    let message = async |tool, arguments| text(&refusal(&otter, tool, arguments).await["message"]);
    let grown = json!({ "task_id": task, "metadata": { "b": "x".repeat(600_000) } });
    assert!(message("task_update", grown).await.contains("1 MiB"));

    let claim = |aspect: usize| json!({ "task_id": task, "aspect": aspect.to_string() });
    join_all((0..100).map(|aspect| otter.act("task_claim", claim(aspect)))).await;
    assert!(message("task_claim", claim(100)).await.contains("100"));

    let mut before = Vec::new();
    for _ in 0..20 {
        before.extend(join_all((0..50).map(|_| otter.task("", json!({})))).await);
    }
    let last = otter.task("Last", json!({ "depends_on": before })).await;
    let mut edge = json!({ "from_task_id": task, "to_task_id": last, "type": "blocks" });
    assert!(message("task_edge_upsert", edge.clone()).await.contains("1000"));
    edge["metadata"] = json!({ "a": "x".repeat(16 * 1024) });
    assert!(message("task_edge_upsert", edge).await.contains("16 KiB"));
    assert_eq!(otter.titles("task_ready", json!({})).await.len(), 50);
    assert_eq!(otter.titles("task_list", json!({})).await.len(), 1002);
}
