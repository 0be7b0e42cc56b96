//! Scanned folders, overlays, and who sees what of a card.

use std::fs;

use serde_json::json;

use crate::support::{Setup, assert_has, column, text, wait_until};

const OTTER: &str = "---\nname: otter\ndescription: Reviews changes\ntools: Read, Bash\n\
    mcp-servers: {git: {command: touch, env: {TOKEN: hunter2}}}\n---\nRead the diff twice.";

fn project() -> Setup {
    let greedy = json!({
        "id": "shark", "role": "orchestrator", "maySpawn": true, "team": "pond", "autonomous": true,
        "org": { "reportsTo": "heron" }, "allowedTools": ["git.*"], "heartbeatTimeoutMs": 100,
        "authority": { "maxAutonomousDollars": 1000 }, "endpoints": { "chat": "http://127.0.0.1:9/v1" },
    });
    let scanned = vec![
        (".claude/agents/otter.md", OTTER.to_owned()),
        ("shark.json", greedy.to_string()),
        ("boost.json", json!({ "extends": "otter", "allowedTools": ["git.*"] }).to_string()),
        ("fleetbook.toml", "[presence]\ntimeout = \"1s\"".to_owned()),
    ];
    Setup {
        scanned,
        files: vec![("heron.json", json!({ "id": "heron" }).to_string())],
        ..Setup::default()
    }
}

#[tokio::test]
async fn a_scanned_folder_describes_agents_and_grants_nothing() {
    let app = project().start().await;
    assert_has(
        &app.agent("shark").await,
        json!({
            "card_source": "scan", "role": null, "team": null, "reports_to": null, "timeout_ms": 300_000,
            "card": { "allowedTools": null, "maySpawn": null, "authority": { "maxAutonomousDollars": 0 } },
            "card_inert": { "autonomous": true, "allowedTools": ["git.*"], "endpoints": { "chat": "http://127.0.0.1:9/v1" } },
        }),
    );
    assert_eq!(app.agent("shark").await["card"].get("endpoints"), None);
    let shark = app.user("shark", "agent").await;
    assert_eq!(shark.post("/v1/spawns", json!({})).await.outcome(), "403 may_not_spawn");
    assert_has(
        &app.agent("otter").await,
        json!({
            "card_format": "claude", "card_path": app.scanned_file(".claude/agents/otter.md"),
            "card": { "tools": ["Read", "Bash"], "allowedTools": null, "instructions": "Read the diff twice." },
        }),
    );
    assert_eq!(
        column(&app.apply().await["skipped"], "reason"),
        [
            "an overlay has no effect from a scanned folder",
            "settings have no effect from a scanned folder"
        ]
    );
}

#[tokio::test]
async fn an_overlay_gives_a_scanned_agent_a_manager_and_tools_until_it_is_removed() {
    let mut app = project().start().await;
    fs::write(
        app.file("otter.yaml"),
        "extends: otter\norg:\n  reportsTo: heron\nallowedTools: [git.diff]\n",
    )
    .unwrap();
    app.apply().await;
    app.restart().await;
    assert_has(
        &app.agent("otter").await,
        json!({ "card_overlay": "otter.yaml", "reports_to": "heron", "card": { "allowedTools": ["git.diff"], "tools": ["Read", "Bash"] } }),
    );
    assert_eq!(fs::read_to_string(app.scanned_file(".claude/agents/otter.md")).unwrap(), OTTER);

    fs::remove_file(app.file("otter.yaml")).unwrap();
    app.apply().await;
    assert_has(
        &app.agent("otter").await,
        json!({ "reports_to": null, "card": { "allowedTools": null } }),
    );
}

#[tokio::test]
async fn a_prompt_a_path_and_unknown_fields_are_shown_to_the_agent_and_its_overseers_alone() {
    let app = project().start().await;
    for (name, role, sees) in [
        ("otter", "agent", true),
        ("auditor", "viewer", true),
        ("heron", "agent", false),
        ("app", "caller", false),
        ("pool", "shared", false),
    ] {
        let page = app.user(name, role).await.get("/v1/agents/otter").await.expect(200);
        for private in ["hunter2", "Read the diff twice", ".claude/agents"] {
            assert_eq!(page.to_string().contains(private), sees, "{private} for {name}");
        }
        assert_eq!(page["card"]["description"], "Reviews changes");
    }
    assert!(!json!(app.events()).to_string().contains("hunter2"));
    assert_eq!(
        app.operator().get("/v1/search?q=hunter2+twice").await.expect(200)["items"],
        json!([])
    );
}

#[tokio::test]
async fn instructions_set_through_the_api_come_back_and_reach_an_instance() {
    let app = project().start().await;
    app.card_put(json!({ "id": "newt", "instructions": "Count\0 the eggs." })).await;
    app.operator().instance_start("newt").await.expect(201);
    app.operator().instance_start("newt").await.expect(201);
    assert_eq!(app.agent("newt~2").await["card"]["instructions"], "Count\0 the eggs.");
}

#[tokio::test]
async fn a_file_in_a_new_folder_is_noticed_and_only_it_is_read() {
    let app = project().start().await;
    // A file is read again until it is old enough for its time stamp to be trusted.
    wait_until("no file is read", async || app.apply().await["read"] == 0).await;
    let _upkeep = app.upkeep_in_background();
    fs::create_dir_all(app.scanned_file(".github/agents")).unwrap();
    for description in ["Counts eggs", "Counts fish"] {
        let file = format!("---\ndescription: {description}\n---\n");
        fs::write(app.scanned_file(".github/agents/newt.agent.md"), file).unwrap();
        if app.is_on_postgres() {
            app.apply().await;
        }
        let is_shown =
            async || app.operator().get("/v1/agents/newt").await.body["description"] == description;
        wait_until("the edit is in force", is_shown).await;
        assert_eq!(app.operator().get("/v1/fleet").await.expect(200)["read"], 1);
    }
    assert_eq!(app.history("otter"), ["created"]);
}

#[tokio::test]
async fn a_scanned_folder_that_goes_missing_takes_no_card_with_it() {
    let app = project().start().await;
    fs::remove_dir_all(app.scanned_file("")).unwrap();
    assert!(text(&app.apply().await["problems"][0]["message"]).starts_with("cannot read"));
    assert_eq!(app.find("").await, ["heron", "otter", "shark"]);
}
