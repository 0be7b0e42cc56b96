//! `[sso]` on the command line. No test here gets as far as the provider.

use crate::support::{Home, assert_contains};

const SETTINGS: &str = r#"[sso]
issuer = "https://id.example.test"
client_id = "fleetbook"
client_secret = { env = "FLEETBOOK_SSO_SECRET" }

[[sso.rules]]
group = "payments-oncall"
role = "operator"
teams = ["payments"]
"#;

#[tokio::test]
async fn check_finds_an_unknown_team_in_a_rule() {
    let home = Home::new();
    home.write("fleet/fleetbook.toml", SETTINGS);
    let report = home.run("check fleet").await.expect(1);
    assert_contains(&report, "names the unknown team `payments`");
    assert_contains(&report, "fleetbook.toml:9");
}

#[tokio::test]
async fn the_banner_names_the_issuer_and_the_redirect_that_it_must_allow() {
    let home = Home::new();
    home.write("fleet/fleetbook.toml", format!("{SETTINGS}[teams.payments]\n"));
    let server = home.serve("fleet --public-url https://fleet.example.test").await;
    assert_contains(
        &server.stop().await.stdout,
        "SSO        https://id.example.test, which must allow the redirect https://fleet.example.test/v1/sso/callback\n",
    );
}
