use expect_test::{Expect, expect};
use serde_json::{Value, json};

use super::Policy;
use crate::{gate::tests::World, input};

fn check(file: Value, expected: Expect) {
    let issues: Vec<_> =
        input::read(&file, Policy::read).1.iter().map(ToString::to_string).collect();
    expected.assert_eq(&issues.join("\n"));
}

fn desk(file: Value) -> World {
    let mut world = World::desk();
    world.policy = input::read_request(&file, Policy::read).unwrap();
    world
}

#[test]
fn a_rule_that_can_never_match_is_an_error() {
    let act = |names: Value| json!({"match": names, "risk": "low"});
    check(
        json!({"acts": [act(json!("a.b")), act(json!("a.*")), act(json!("A.c")), act(json!(["b", "a.d*"]))]}),
        expect![[r#"
            `acts[2].match` can never match `A.c`: an earlier rule takes `a.*`
            `acts[3].match` can never match `a.d*`: an earlier rule takes `a.*`"#]],
    );
    check(
        json!({"acts": [act(json!([])), act(json!("a.*.b"))]}),
        expect![[r#"
        `acts[0].match` can never match: it is empty
        `acts[1].match` may have `*` only at its end"#]],
    );
    let route = |name: &str, mut when: Value| {
        (when["name"], when["to"]) = (json!(name), json!("manager"));
        when
    };
    check(
        json!({"routes": [
            route("urgent trades", json!({"subtype": "trade.*", "priority": "critical"})),
            route("trades", json!({"subtype": "trade.*"})),
            route("fills", json!({"subtype": "trade.fill", "sender_type": "desk"})),
            route("some are new", json!({"subtype": ["trade.fill", "order.*"]})),
            route("spaced", json!({"subtype": "a b"})),
            route("addressed", json!({"addressed": true})),
            route("not addressed", json!({"addressed": false})),
            route("the rest", json!({})),
        ]}),
        expect![[r#"
            `routes[2]` can never match: its messages all go by `trades` or `urgent trades`
            `routes[4]` can never match: no message can have that subtype
            `routes[7]` can never match: its messages all go by `addressed` or `not addressed`"#]],
    );
}

#[test]
fn slips_are_errors() {
    check(
        json!({
            "hard_block": {}, "limits": {"manager_timeout": 5, "inbox_size": 0},
            "acts": [{"match": "a", "risk": "severe", "amount": "total"}],
            "routes": [{"name": "r", "to": ["head"]}],
        }),
        expect![[r#"
            `acts[0].risk` must be one of: low, medium, high, critical
            `acts[0].amount` must be a JSON pointer, such as "/order/total"
            `routes[0].to[0]` must be one of: human, manager, addressee, subject_manager, dependants, type:NAME
            `limits.manager_timeout` must be a length of time in quotes, such as "90s" or "5m"
            `limits.inbox_size` must be at least 1
            the document has an unknown key: `hard_block` (did you mean `hard_blocks`?)"#]],
    );
}

#[test]
fn a_file_adds_hard_blocks_and_cannot_take_one_away() {
    let world = desk(json!({"hard_blocks": {"actions": [], "resources": "ledger*"}}));
    for letter in
        [json!({"subtype": "wallet.export"}), json!({"subtype": "a", "modifies": ["Ledger 2"]})]
    {
        assert!(world.fate("operator", &letter).contains("hard block"), "{letter}");
    }
}

#[test]
fn a_files_acts_come_first_and_read_the_payload() {
    let world = desk(json!({"acts": [
        {"match": "trade.quote", "risk": "low"},
        {"match": "order.*", "risk": "low", "amount": "/order/total", "modifies": "/books"},
    ]}));
    let order = |books: Value| json!({"subtype": "order.new", "payload": {"order": {"total": 5}, "books": books}});
    let fates = [
        world.fate("intern", &json!({"subtype": "trade.quote"})),
        world.fate("trader", &order(json!("own-config"))),
        world.fate("trader", &order(json!(["own-config", "signing-keys"]))),
        world.fate("trader", &order(json!({"name": "signing-keys"}))),
    ];
    expect![[r#"
        goes to a human by `unrouted`
        goes to head by `unrouted`
        denied: `signing-keys` is in `cannotModify`
        asks a human: policy expects the resources at `/books`, and cannot read it"#]]
    .assert_eq(&fates.join("\n"));
}

#[test]
fn a_files_routes_replace_all_but_the_last() {
    let world = desk(
        json!({"routes": [{"name": "all desks", "subtype": "news", "to": "type:revenue-product"}]}),
    );
    assert_eq!(world.fate("feed", &json!({"subtype": "news"})), "goes to trader by `all desks`");
    assert_eq!(
        world.fate("feed", &json!({"subtype": "a", "to": "head"})),
        "goes to chief by `unrouted`"
    );
}
