use expect_test::expect;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::{access::Role, input, time::Timestamp};

fn read(changes: Value) -> Result<SsoSettings, String> {
    let rules = json!([{ "group": "staff", "role": "viewer" }]);
    let mut table =
        json!({ "issuer": "https://id.example.test", "client_id": "web", "rules": rules });
    table.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let teams = ["a", "b", "c"].map(str::to_owned).into();
    input::read_request(&table, |it| SsoSettings::read(it, &teams)).map_err(|it| it.to_string())
}

fn person(sso: &SsoSettings, claims: Value) -> Vouched {
    Claims(claims).person(sso, Timestamp::from_millis(0)).unwrap()
}

#[test]
fn a_mistake_in_the_settings_is_an_error_that_says_what_to_write() {
    let rule = |rule: Value| json!({ "rules": [rule] });
    let mistakes = [
        json!({ "issuer": "http://id.example.test" }),
        json!({ "client_secret": "hunter2" }),
        json!({ "client_secret": { "env": "FLEETBOOK_MASTER_KEY" } }),
        json!({ "audience": "web" }),
        json!({ "scopes": ["email groups"] }),
        json!({ "scopes": ["offline_access"], "token_scopes": ["fleet", "offline_access"] }),
        rule(json!({ "role": "operator" })),
        rule(json!({ "group": "x" })),
        rule(json!({ "group": "x", "role": "agent" })),
        rule(json!({ "group": "x", "agent": "coder", "teams": ["a"] })),
        rule(json!({ "group": "x", "role": "viewer", "teams": ["z"] })),
    ];
    expect![[r#"
        `issuer` must be an https URL, or an http one on loopback, with no login or query
        `client_secret` is a secret, which no file may hold: write `{ credential = "NAME" }` or `{ env = "FLEETBOOK_SSO_SECRET" }`
        `client_secret.env` must start with `FLEETBOOK_SSO_`
        `audience` must differ from `client_id`, which is the audience of ID tokens
        `scopes[0]` must be one scope, with no space, quote or backslash
        `token_scopes[1]` is no scope of a resource; leave it out, and a client that wants a refresh token asks for it
        `rules[0]` must say whom it is for, with `group`, `subject` or `client`
        `rules[0]` must give either a `role`, perhaps with `teams`, or an `agent`
        `rules[0].role` cannot be `agent`; name the agent, as `agent = "ID"`
        `rules[0]` must give either a `role`, perhaps with `teams`, or an `agent`
        `rules[0].teams[0]` names the unknown team `z`; declare it as `[teams.z]`"#]]
    .assert_eq(&mistakes.map(|it| read(it).unwrap_err()).join("\n"));
    assert!(read(rule(json!({ "group": "x", "role": "viewer", "teams": [] }))).is_err());
}

#[test]
fn groups_are_found_by_a_name_or_a_pointer_and_an_unverified_address_names_nobody() {
    let claims = json!({
        "sub": "17", "email": "boss@example.test", "email_verified": false,
        "https://example.test/groups": "one", "realm": { "roles": ["two", 3] },
    });
    for (claim, group) in [("https://example.test/groups", "one"), ("/realm/roles", "two")] {
        let found = person(&read(json!({ "groups_claim": claim })).unwrap(), claims.clone());
        assert_eq!((&*found.name, &*found.identity.groups), ("17", &[group.to_owned()][..]));
    }
}

#[test]
fn groups_that_are_held_elsewhere_slip_past_no_rule() {
    let (limited, all) = (
        json!({ "group": "temps", "role": "viewer" }),
        json!({ "subject": "17", "role": "operator" }),
    );
    let claims = Claims(json!({ "sub": "17", "_claim_names": { "groups": "src1" } }));
    for (rules, is_let_in) in [([&limited, &all], false), ([&all, &limited], true)] {
        let sso = read(json!({ "rules": rules })).unwrap();
        assert_eq!(claims.person(&sso, Timestamp::from_millis(0)).is_ok(), is_let_in);
    }
}

proptest! {
    #[test]
    fn nobody_gets_a_role_over_a_team_unless_one_of_their_rules_gives_both(
        rules in prop::collection::vec(
            ("[wxyz]", "operator|viewer|approver", prop::option::of(prop::collection::vec("[abc]", 1..3))),
            1..7,
        ),
        groups in prop::collection::vec("[wxyz]", 0..4),
    ) {
        let tables = rules.iter().map(|(group, role, teams)| match teams {
            Some(teams) => json!({ "group": group, "role": role, "teams": teams }),
            None => json!({ "group": group, "role": role }),
        });
        let sso = read(json!({ "rules": Value::from_iter(tables) })).unwrap();
        let own: Vec<_> = rules.iter().filter(|(group, ..)| groups.contains(group)).collect();
        let rights = sso.rights(&person(&sso, json!({ "sub": "ada", "groups": groups })));
        let Ok(Rights::Role { role, teams }) = rights else {
            prop_assert!(own.is_empty());
            return Ok(());
        };
        prop_assert_eq!(role, own[0].1.parse::<Role>().unwrap());
        for team in ["a", "b", "c", "undeclared"].map(str::to_owned) {
            let covers = |teams: &Option<Vec<String>>| teams.as_ref().is_none_or(|it| it.contains(&team));
            let is_given = own.iter().any(|rule| rule.1 == own[0].1 && covers(&rule.2));
            prop_assert_eq!(covers(&teams), is_given);
        }
    }
}
