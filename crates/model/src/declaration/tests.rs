use expect_test::{Expect, expect};
use serde_json::json;

use super::*;
use crate::{
    card::{Card, CardSource, Format},
    input,
};

/// Files written as `PATH=ID>MANAGER`, with `PATH!` for a broken one. A path that ends in `.md` is
/// another tool's, one under `scan/` is scanned, and `+ID` is an overlay. `api` is no file.
#[derive(Default)]
struct Files<'a> {
    cards: Vec<HeldCard>,
    overlays: Vec<Arc<Overlay>>,
    broken: HashSet<&'a str>,
}

impl<'a> Files<'a> {
    fn parse(text: &'a str) -> Self {
        let broken = text.split(' ').filter_map(|file| file.strip_suffix('!')).collect();
        let mut files = Self { broken, ..Self::default() };
        for (path, text) in text.split(' ').filter_map(|file| file.split_once('=')) {
            let (id, manager) =
                text.split_once('>').map_or((text, None), |(id, to)| (id, Some(to)));
            let org = json!({"reportsTo": manager});
            if let Some(id) = id.strip_prefix('+') {
                let overlay = json!({"extends": id, "org": org});
                files
                    .overlays
                    .push(input::read(&overlay, |it| Overlay::read(it, path)).0.unwrap().into());
                continue;
            }
            let card = input::read(&json!({"id": id, "org": org}), Card::read).0.unwrap();
            let is_scanned = path.starts_with("scan/");
            let place = FilePlace { path: path.to_owned(), root_length: 0, is_scanned };
            let format = if path.ends_with(".md") { Format::Claude } else { Format::Card };
            files.cards.push(match path {
                "api" => HeldCard::written(card, CardSource::Api).0,
                _ => HeldCard::from_file(card, place, format).0,
            });
        }
        files
    }

    fn resolve(&self, in_force: &[HeldCard]) -> Resolution {
        let declared = Declared {
            cards: self.cards.iter().filter(|held| held.file.is_some()).collect(),
            overlays: self.overlays.iter().collect(),
            skills: Vec::new(),
            broken: Broken { paths: self.broken.clone(), is_fleet_folder_absent: false },
        };
        let derived = HashSet::from(["spawned"]);
        resolve(
            &declared,
            &InForce { cards: in_force.iter().collect(), derived, ..InForce::default() },
        )
    }
}

fn outcome(before: &str, now: &str) -> String {
    let before = Files::parse(before);
    let mut in_force = Vec::from_iter(before.resolve(&[]).cards.into_values());
    in_force.extend(before.cards.into_iter().filter(|held| held.file.is_none()));
    let resolution = Files::parse(now).resolve(&in_force);
    let cards = resolution.cards.values().map(|held| {
        let manager = held.card.org.reports_to.as_ref().map(|id| format!(">{id}"));
        format!("{}={}{}", held.path().unwrap(), held.card.id, manager.unwrap_or_default())
    });
    let mut lines: Vec<_> = (resolution.issues.iter())
        .map(|(path, issue)| format!("{path}: {}: {issue}", issue.severity))
        .collect();
    lines.sort();
    lines.insert(0, cards.collect::<Vec<_>>().join(" "));
    lines.join("\n")
}

fn check(before: &str, now: &str, expected: Expect) {
    expected.assert_eq(&outcome(before, now));
}

#[test]
fn a_cycle_stops_only_its_members() {
    check(
        "",
        "1=a>b 2=b>a 3=c>a 4=d 5=e>e",
        expect![[r#"
        3=c>a 4=d
        1: error: `org.reportsTo` makes a cycle: a -> b -> a
        2: error: `org.reportsTo` makes a cycle: a -> b -> a
        3: warning: `org.reportsTo` names `a`, but no card with that id is loaded
        5: error: `org.reportsTo` makes a cycle: e -> e"#]],
    );
}

#[test]
fn the_edit_that_closes_a_cycle_is_the_one_refused() {
    check(
        "1=a>b 2=b",
        "1=a>b 2=b>a",
        expect![[r#"
        1=a>b 2=b
        2: error: `org.reportsTo` makes a cycle: a -> b -> a"#]],
    );
}

#[test]
fn a_kept_card_cannot_close_a_cycle() {
    check(
        "1=a>b 2=b",
        "1! 2=b>a",
        expect![[r#"
        1=a>b 2=b
        2: error: `org.reportsTo` makes a cycle: a -> b -> a"#]],
    );
}

#[test]
fn a_broken_file_or_folder_keeps_its_cards_and_a_removed_one_does_not() {
    check("1=a x/2=b xy/3=c 4=d", "1! x! 4=d", expect!["1=a x/2=b 4=d"]);
}

#[test]
fn a_copy_cannot_take_an_id_but_a_moved_file_keeps_it() {
    check(
        "2=a 3=b",
        "1=a 2=a 4=b",
        expect![[r#"
        2=a 4=b
        1: error: `id` is `a`, which 2 already declares"#]],
    );
}

#[test]
fn files_with_one_name_all_load_whatever_their_order() {
    let mut files = ["library/a.md=a", "scan/a.md=a", "b.md=a", "x/a.md=a"];
    let first = outcome("", &files.join(" "));
    expect![[r#"
        x/a.md=a b.md=a-11dd48 library/a.md=a-388555 scan/a.md=a-5f5a9f
        b.md: warning: `name` leads to the id `a`, which x/a.md has; this agent's id is `a-11dd48`
        library/a.md: warning: `name` leads to the id `a`, which x/a.md has; this agent's id is `a-388555`
        scan/a.md: warning: `name` leads to the id `a`, which x/a.md has; this agent's id is `a-5f5a9f`"#]].assert_eq(&first);
    for _ in 0..files.len() {
        files.rotate_left(1);
        assert_eq!(outcome("", &files.join(" ")), first);
    }
}

#[test]
fn a_new_file_cannot_take_the_id_that_an_overlay_was_written_for() {
    check(
        "1=boss 2=+a>boss scan/z.md=a",
        "1=boss 2=+a>boss scan/a.md=a scan/z.md=a",
        expect![[r#"
        scan/z.md=a>boss scan/a.md=a-5f5a9f 1=boss
        scan/a.md: warning: `name` leads to the id `a`, which scan/z.md has; this agent's id is `a-5f5a9f`"#]],
    );
}

#[test]
fn a_file_keeps_its_suffix_when_the_plain_id_comes_free() {
    check("a.md=a b.md=a", "b.md=a", expect!["b.md=a-11dd48"]);
}

#[test]
fn a_scanned_file_takes_no_id_from_the_operator_or_a_sub_agent_and_has_no_manager() {
    check(
        "api=b",
        "1=a scan/1=a>b scan/2=b scan/3=spawned",
        expect![[r#"
        1=a scan/1=a-8c494c scan/2=b-0987d7 scan/3=spawned-736c2a
        scan/1: warning: `name` leads to the id `a`, which 1 has; this agent's id is `a-8c494c`
        scan/2: warning: `name` leads to the id `b`, which a card set through the API has; this agent's id is `b-0987d7`
        scan/3: warning: `name` leads to the id `spawned`, which a sub-agent has; this agent's id is `spawned-736c2a`"#]],
    );
}

#[test]
fn an_overlay_needs_exactly_one_agent_that_is_not_the_fleets_own() {
    check(
        "scan/a.md=a 3=+a>boss",
        "0=boss scan/a.md=a 1=+a 3=+a>boss 4=+boss 5=+gone",
        expect![[r#"
        scan/a.md=a>boss 0=boss
        1: error: `extends` names `a`, which 3 already extends
        4: error: `extends` names `boss`, whose card is the fleet's own; edit 0
        5: warning: `extends` names `gone`, but no file has an agent with that id"#]],
    );
}

#[test]
fn an_overlay_stays_through_a_bad_edit_to_either_file_and_goes_with_its_own() {
    let before = "0=boss scan/a.md=a 1=+a>boss";
    check(before, "0=boss scan/a.md=a 1!", expect!["scan/a.md=a>boss 0=boss"]);
    check(before, "0=boss scan/a.md! 1=+a>boss", expect!["scan/a.md=a>boss 0=boss"]);
    check(before, "0=boss scan/a.md!", expect!["scan/a.md=a 0=boss"]);
}

#[test]
fn a_cycle_through_an_overlay_refuses_the_overlay_and_not_the_agent() {
    check(
        "0=boss>a scan/a.md=a",
        "0=boss>a scan/a.md=a 1=+a>boss",
        expect![[r#"
        scan/a.md=a 0=boss>a
        1: error: `org.reportsTo` makes a cycle: a -> boss -> a"#]],
    );
}
