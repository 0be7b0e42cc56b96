//! Avatars.

use std::fs;

use serde_json::json;

use crate::support::{Setup, TestApp, column};

fn svg(inside: &str) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" onload="steal()">{inside}</svg>"#)
}

async fn avatar(app: &TestApp, id: &str) -> String {
    let reply = app.operator().get(&format!("/v1/agents/{id}/avatar")).await;
    assert_eq!((reply.status, reply.header("content-type")), (200, "image/svg+xml"));
    assert!(reply.header("content-security-policy").ends_with("sandbox"));
    reply.text
}

#[tokio::test]
async fn s5_an_avatar_is_served_without_anything_active() {
    let active = r#"<circle r="7"/><script>steal()</script><a href="javascript:steal()"/>
        <image href="https://tracker.invalid/pixel"/><foreignObject><p>steal</p></foreignObject>"#;
    let files = vec![
        ("heron.json", json!({ "id": "heron", "avatar": "art/heron.svg" }).to_string()),
        ("art/heron.svg", svg(active)),
    ];
    let app = Setup { files, ..Setup::default() }.start().await;
    let image = avatar(&app, "heron").await;
    assert!(
        image.contains(r#"r="7""#) && !image.contains("steal") && !image.contains("tracker"),
        "{image}"
    );

    let before = app.agent("heron").await["avatar"].clone();
    fs::write(app.file("art/heron.svg"), svg(r#"<circle r="9"/>"#)).unwrap();
    app.apply().await;
    assert!(avatar(&app, "heron").await.contains(r#"r="9""#));
    assert_ne!(app.agent("heron").await["avatar"], before);
}

#[tokio::test]
async fn an_image_is_found_by_its_path_or_the_id_and_otherwise_the_prefix_decides() {
    let card = |id: &str, avatar: Option<&str>| json!({ "id": id, "avatar": avatar }).to_string();
    let files = vec![
        ("team/a.json", card("rooted", Some("packages/agents/avatars/own.svg"))),
        ("team/b.json", card("beside", Some("../avatars/own.svg"))),
        ("library/c.json", card("shelved", None)),
        ("d.json", card("design-ui", None)),
        ("e.json", card("design-ux", Some("/etc/hostname"))),
        ("f.json", card("engineering-api", Some("avatars/text.svg"))),
        ("avatars/own.svg", svg(r#"<circle r="1"/>"#)),
        ("avatars/library/shelved.svg", svg(r#"<circle r="2"/>"#)),
        ("avatars/text.svg", "not an image".to_owned()),
    ];
    let app = Setup { files, ..Setup::default() }.start().await;
    for (id, radius) in [("rooted", 1), ("beside", 1), ("shelved", 2)] {
        assert!(avatar(&app, id).await.contains(&format!(r#"r="{radius}""#)), "{id}");
    }
    assert_eq!(avatar(&app, "design-ui").await, avatar(&app, "design-ux").await);
    assert_ne!(avatar(&app, "design-ui").await, avatar(&app, "engineering-api").await);
    assert_eq!(
        column(&app.apply().await["problems"], "message"),
        [
            "`avatar` names /etc/hostname, but there is no such SVG file",
            "`avatar` is avatars/text.svg, which is not an SVG image"
        ]
    );
}
