//! What an edit to `[sso]` does to those who are in.

use std::fs;

use serde_json::json;

use super::{Firm, RULES, standing};

#[tokio::test]
async fn an_edit_to_the_rules_ends_only_the_sessions_whose_rights_it_changes() {
    let firm = Firm::start().await;
    let admin = firm.sign_in(json!({})).await;
    let contractor = json!({ "sub": "bo", "groups": ["admins", "contractors"] });
    let (browser, bearer) = (firm.sign_in(contractor.clone()).await, firm.bearer(contractor));
    let made = bearer.post("/v1/keys", json!({ "name": "spare", "role": "operator" })).await;
    let stream = browser.watch().await;

    firm.configure(&RULES.replacen('[', "[{ group = 'contractors', role = 'caller' },", 1)).await;
    stream.rest().await;
    assert_eq!(standing(&admin).await, "operator null");
    assert_eq!(standing(&browser).await, "401 key_missing");
    assert_eq!(standing(&bearer).await, "caller null");
    assert_eq!(standing(&firm.app.holder(&made.expect(201))).await, "401 key_invalid");
}

#[tokio::test]
async fn a_shorter_session_life_ends_the_longer_sessions() {
    let firm = Firm::start().await;
    let browser = firm.sign_in(json!({})).await;
    firm.configure(&format!("session = '13h'\n{RULES}")).await;
    assert_eq!(standing(&browser).await, "operator null");
    firm.configure(&format!("session = '11h'\n{RULES}")).await;
    assert_eq!(standing(&browser).await, "401 key_missing");
}

#[tokio::test]
async fn a_bad_edit_changes_nothing_and_removing_the_table_ends_all_that_it_let_in() {
    let mut firm = Firm::start().await;
    let (browser, bearer) = (firm.sign_in(json!({})).await, firm.bearer(json!({})));
    assert_eq!(standing(&bearer).await, "operator null");
    let file = firm.app.file("fleetbook.toml");
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("[teams.growth]", "")).unwrap();
    assert_eq!(firm.app.apply().await["errors"], 1);
    assert_eq!(standing(&browser).await, "operator null");

    firm.app.stop().await;
    fs::write(&file, "").unwrap();
    firm.app.resume().await;
    firm.app.apply().await;
    assert_eq!(standing(&browser).await, "401 key_missing");
    assert_eq!(standing(&bearer).await, "401 key_invalid");
}
