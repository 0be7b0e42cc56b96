//! Files in, cards out. `UPDATE_EXPECT=1` rewrites the expectations.

mod allowed;
mod chronos;
mod kinds;
mod lithos;
mod mcp_config;
mod readers;
mod reference;
mod repair;
mod walk;
mod writers;

use std::{fs, path::Path};

use expect_test::Expect;
use fleetbook_formats::folder::{Files, Root, Verdict};
use fleetbook_model::card::Card;
use serde_json::json;
use tempfile::TempDir;

fn folder(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    folder
}

/// What a fleet folder holds, and its cards with their instructions.
fn load(folder: &Path) -> (Verdict, Vec<Card>) {
    let (verdict, texts) = Files::alone_with_texts(&[Root::fleet(folder).unwrap()]);
    let cards = verdict.cards.values().map(|held| {
        let text = texts.iter().find(|text| Some(text.id) == held.instructions);
        Card { instructions: text.map(|text| text.body.clone()), ..Card::clone(&held.card) }
    });
    let cards = cards.collect();
    (verdict, cards)
}

fn card(path: &str, contents: impl AsRef<[u8]>) -> Card {
    let (verdict, mut cards) = load(folder(&[(path, contents)]).path());
    cards.pop().unwrap_or_else(|| panic!("no card: {verdict:?}"))
}

fn remarks(verdict: &Verdict) -> impl Iterator<Item = String> {
    let problems = verdict.problems.iter();
    let problems =
        problems.map(|it| format!("{}:{}: {}: {}", it.path, it.line, it.severity, it.message));
    problems.chain(verdict.skipped.iter().map(|it| format!("{}: skipped: {}", it.path, it.reason)))
}

/// Compares the cards in some files, and what is said about the files.
fn check(files: &[(&str, &str)], expected: Expect) {
    let (verdict, cards) = load(folder(files).path());
    let lines = cards.iter().map(|card| json!(card.stated()).to_string()).chain(remarks(&verdict));
    expected.assert_eq(&lines.collect::<Vec<_>>().join("\n"));
}
