//! Lists, filters and summaries.

use serde_json::json;

use super::{beat, get, register};
use crate::support::{START, TestApp, assert_has, column, seconds};

/// `vole` is offline, `otter` busy, `mink` idle and `beaver` online, registered in that order.
async fn river() -> TestApp {
    let mut app = TestApp::with_timeout(seconds(5)).await;
    let operator = app.operator();
    let join = async |id, names: &[&str]| {
        let capabilities: Vec<_> = names.iter().map(|name| json!({ "name": name })).collect();
        register(&operator, id, json!({ "capabilities": capabilities })).await.expect(201);
    };
    join("vole", &["Deep Dive", "burrow"]).await;
    beat(&operator, "vole", json!({ "status": "busy", "currentTaskId": "t-1" })).await.expect(200);
    app.advance(seconds(5)).await;
    join("otter", &[]).await;
    join("mink", &["deep dive", "\u{ff5e}"]).await;
    join("beaver", &["Zone", "deep dive"]).await;
    join("otter", &["deep dive", "🦦"]).await;
    beat(&operator, "otter", json!({ "status": "busy" })).await.expect(200);
    beat(&operator, "mink", json!({ "status": "idle" })).await.expect(200);
    app
}

#[tokio::test]
async fn lists_keep_the_order_of_first_registration_under_every_filter() {
    let app = river().await;
    for (rest, found) in [
        ("", "vole otter mink beaver"),
        ("?status=&capability=&page=2", "vole otter mink beaver"),
        ("?status=online", "beaver"),
        ("?status=busy", "otter"),
        ("?status=idle", "mink"),
        ("?status=offline", "vole"),
        ("?status=Idle", ""),
        ("?status=alive", ""),
        ("?status=idle&status=idle", ""),
        ("?capability=DEEP+dive", "vole otter mink beaver"),
        ("?capability=deep", ""),
        ("?capability=deep%20dive&status=idle", "mink"),
        ("?capability=deep%20dive&capability=zone", "beaver"),
        ("/capabilities/Deep%20Dive", "otter mink beaver"),
        ("/capabilities/burrow", ""),
        ("/capabilities/unheard-of", ""),
    ] {
        assert_eq!(column(&get(&app.operator(), rest).await, "id").join(" "), found, "{rest}");
    }
}

#[tokio::test]
async fn stats_count_each_agent_once_and_sort_names_by_code_unit() {
    assert_eq!(
        get(&river().await.operator(), "/stats").await,
        json!({ "total": 4, "online": 1, "busy": 1, "idle": 1, "offline": 1,
                "capabilities": ["Deep Dive", "Zone", "burrow", "deep dive", "🦦", "\u{ff5e}"] })
    );
}

#[tokio::test]
async fn health_lists_the_blocked_first() {
    let app = river().await;
    let report = get(&app.operator(), "/health").await;
    let rows = &report["classifications"];
    assert_eq!(report["generatedAt"], "2031-03-04T09:00:05.000Z");
    assert_eq!(column(rows, "agent"), ["vole", "beaver", "mink", "otter"]);
    assert_has(
        &rows[0],
        json!({ "subjectId": "agent:vole", "subjectType": "agent", "taskId": "t-1", "state": "blocked",
                "reasonCode": "supervisor_unavailable", "confidence": 0.9 }),
    );
    assert_has(&rows[0]["evidence"][0], json!({ "timestamp": START, "taskId": "t-1" }));
    assert_has(
        &rows[1],
        json!({ "state": "healthy", "reasonCode": "active_ok", "confidence": 0.6 }),
    );
    assert_eq!(rows[1].get("taskId"), None);
}
