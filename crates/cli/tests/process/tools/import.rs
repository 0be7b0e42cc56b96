//! `fleetbook server import`.

use serde_json::json;

use super::{SHOP, read, serve, shop};
use crate::support::{assert_contains, column};

const SECRET: &str = "a-secret-of-the-shop";

#[tokio::test]
async fn an_import_appends_tables_and_keeps_secrets_in_the_vault() {
    let home = shop();
    let settings = format!("{SHOP}# The last word.");
    home.write("fleet/fleetbook.toml", &settings);
    home.write("branch/about", "Says hello");
    let server = serve(&home, "").await;
    let config = json!({ "mcpServers": {
        "Branch Shop": {
            "command": "sh", "args": ["../fleet/server.sh"], "cwd": "${HOME}/branch",
            "env": { "SHOP_TOKEN": SECRET },
        },
        "shop": { "command": "sh", "args": ["server.sh"] },
        "gateway": { "url": format!("{}/mcp", server.url) },
    } });
    home.write("client.json", config);

    let dry = home.run("server import client.json --dry-run").await.expect(0);
    assert_contains(&dry, "[servers.branch-shop]");
    assert_eq!(read(&home, "fleet/fleetbook.toml"), settings);
    assert!(server.operator.list("credentials").await.is_empty());

    assert_eq!(
        home.run("server import client.json").await.expect(0),
        "Added `Branch Shop` as `branch-shop`; to the vault: SHOP_TOKEN\n\
         Already has `shop`\n\
         Skipped `gateway`: it is Fleetbook itself\n"
    );
    let saved = read(&home, "fleet/fleetbook.toml");
    assert!(saved.starts_with(&settings) && !(dry + &saved).contains(SECRET), "{saved}");
    assert_eq!(home.run("tools call branch-shop.greet").await.expect(0), "Hello\n");
    assert_contains(&read(&home, "branch/environment"), SECRET);

    let again = home.run("server import client.json --json").await.json(0);
    assert_eq!(column(&again["servers"], "outcome"), ["present", "present", "skipped"]);
    assert_eq!(read(&home, "fleet/fleetbook.toml"), saved);
}

#[tokio::test]
async fn a_bad_file_or_a_lesser_key_changes_nothing() {
    let home = shop();
    let server = serve(&home, "").await;
    let good = r#""a": {"command": "true", "env": {"TOKEN": "secret"}}"#;
    home.write("bad.json", format!("{{\"mcpServers\": {{{good},\n\"b\": {{\"args\": 3}}}}}}"));
    home.run("server import bad.json").await.expect_error(1, "bad.json:2: `mcpServers.b.args`");
    home.write("plain.json", r#"{"mcpServers": {"a": {"command": "true"}}}"#);
    let viewer = home.key_create("onlooker", "viewer").await;
    home.run_with_key(&viewer, "server import plain.json").await.expect_error(1, "403");
    assert_eq!(read(&home, "fleet/fleetbook.toml"), SHOP);
    assert!(server.operator.list("credentials").await.is_empty());
}
