//! Which files are looked at.

use std::{fs, os::unix::fs::symlink, process::Command};

use expect_test::expect;
use fleetbook_formats::folder::{Files, Root};
use fleetbook_model::{card::CardSource, declaration::InForce};

use crate::{check, folder, load, remarks};

#[test]
fn ignore_files_build_folders_and_hidden_files_are_respected() {
    check(
        &[
            (".gitignore", "drafts/\n.claude/\n"),
            (".fleetbookignore", "!.claude/\n"),
            ("team/.ignore", "old.json\n"),
            (".claude/kept.json", r#"{"id": "kept"}"#),
            ("drafts/a.json", r#"{"id": "draft"}"#),
            ("team/old.json", r#"{"id": "old"}"#),
            ("team/.#lock.json", r#"{"id": "lock"}"#),
            ("team/a.json~", r#"{"id": "backup"}"#),
            (".git/a.json", r#"{"id": "git"}"#),
            ("web/node_modules/x/a.json", r#"{"id": "package"}"#),
            ("target/a.json", r#"{"id": "built"}"#),
            ("notes.txt", ""),
        ],
        expect![[r#"
            {"id":"kept","name":"kept"}
            notes.txt: skipped: not Markdown, JSON, YAML or TOML
            target: skipped: a build folder
            web/node_modules: skipped: a build folder"#]],
    );
}

#[test]
fn the_nearest_ignore_file_decides_for_its_own_folder_however_it_was_saved() {
    let fleet = folder(&[
        (".gitignore", &b"\xef\xbb\xbf*.old.json\r\n# caf\xe9\r\n[\r\n/top.json\r\n"[..]),
        ("a/.gitignore", b"!*.old.json"),
        ("a/x.old.json", br#"{"id": "freed"}"#),
        ("b/x.old.json", br#"{"id": "old"}"#),
        ("b/top.json", br#"{"id": "lower"}"#),
        ("top.json", br#"{"id": "top"}"#),
    ]);
    let (_, cards) = load(fleet.path());
    assert_eq!(cards.iter().map(|card| &*card.id).collect::<Vec<_>>(), ["freed", "lower"]);
}

#[test]
fn a_pipe_is_never_opened() {
    let fleet = folder(&[("a.json", r#"{"id": "a"}"#)]);
    let pipes = [".gitignore", "pipe.md"].map(|name| fleet.path().join(name));
    assert!(Command::new("mkfifo").args(pipes).status().unwrap().success());
    symlink("pipe.md", fleet.path().join(".ignore")).unwrap();
    let (verdict, cards) = load(fleet.path());
    assert_eq!(cards.len(), 1);
    expect![[r#"
        .gitignore: skipped: an ignore file with no effect: it is not a regular file
        .ignore: skipped: an ignore file with no effect: it is not a regular file
        pipe.md: skipped: not a regular file"#]]
    .assert_eq(&remarks(&verdict).collect::<Vec<_>>().join("\n"));
}

#[test]
fn links_are_followed_once_and_a_loop_is_refused() {
    let outside = folder(&[("far.json", r#"{"id": "far"}"#)]);
    let fleet = folder(&[
        ("team/near.json", r#"{"id": "near"}"#),
        ("..data/mounted.json", r#"{"id": "mounted"}"#),
    ]);
    for (link, target) in [
        ("again", "team"),
        ("mounted.json", "..data/mounted.json"),
        ("team/up", ".."),
        ("self.json", "self.json"),
        ("outside", outside.path().to_str().unwrap()),
    ] {
        symlink(target, fleet.path().join(link)).unwrap();
    }
    let (verdict, cards) = load(fleet.path());
    assert_eq!(cards.iter().map(|card| &*card.id).collect::<Vec<_>>(), ["far", "mounted", "near"]);
    expect![[r#"
        self.json:1: error: this cannot be read: it is a link that leads nowhere, or to itself
        team/up:1: error: this cannot be read: it links to a folder above itself
        again: skipped: a link to something that is read under another path"#]]
    .assert_eq(&remarks(&verdict).collect::<Vec<_>>().join("\n"));

    let scanned = Files::alone(&[Root::scan(fleet.path()).unwrap()], drop);
    assert!(!scanned.cards.contains_key("far") && scanned.cards.contains_key("near"));
}

#[test]
fn a_file_belongs_to_the_nearest_root() {
    let all = folder(&[("top.json", r#"{"id": "top"}"#), ("inner/low.json", r#"{"id": "low"}"#)]);
    let (outer, inner) = (all.path(), &*all.path().join("inner"));
    for (fleet, scan, expected) in [
        (outer, inner, [CardSource::Scan, CardSource::File]),
        (inner, outer, [CardSource::File, CardSource::Scan]),
        (outer, outer, [CardSource::Scan, CardSource::Scan]),
    ] {
        let roots = [Root::fleet(fleet).unwrap(), Root::scan(scan).unwrap()];
        let verdict = Files::alone(&roots, drop);
        assert_eq!(verdict.cards.values().map(|held| held.source).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn an_edit_of_the_same_length_straight_after_a_reading_is_not_missed() {
    let fleet = folder(&[("a.json", "")]);
    let (roots, mut files) = ([Root::fleet(fleet.path()).unwrap()], Files::default());
    for round in 10..60 {
        fs::write(fleet.path().join("a.json"), format!(r#"{{"id": "a{round}"}}"#)).unwrap();
        files = Files::read(&roots, &files, &InForce::default(), drop);
        assert!(files.judge(&InForce::default()).cards.contains_key(&*format!("a{round}")));
    }
}
