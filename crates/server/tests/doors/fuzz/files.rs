//! Front matter and its mending, and the other syntaxes of agent files.

use std::fs;

use fleetbook_formats::{
    folder::{Files, Root},
    write,
};
use fleetbook_model::{card::Card, declaration::FileProblem, input};
use serde_json::json;
use tempfile::TempDir;

use super::dice::{Dice, RESERVED, cases};

const ENTRIES: [&str; 22] = [
    "id: otter",
    "name: Big Otter",
    "description: Use when: asked # always",
    "description: |\n  One é\n  Two",
    "description: Helps. <example>\nuser: \"Fix it\"\n</example>",
    "role: 'It's quoted'",
    "tier: B\ndomains: [web]",
    "tools: Read, Agent(a, b)",
    "tools: [\n  'read',\n  'edit'\n]",
    "tools:\n\t- Read\n\t- Grep",
    "tools: {bash: false, read: true}",
    "disallowedTools: Bash",
    "model: [small, large]",
    "version: 1.10",
    "limits:\n  - Plan: the work\n  - \"a\": [\"b\", c]\n  - 7",
    "escalate_when:\n- Says: \"refund\"\n- \"Look\" first",
    "base: &a {x: [1, .inf, ~]}\nmore: {<<: *a}",
    "? [a]\n: !!binary b",
    "authority: {maxAutonomousDollars: 5}",
    "skills: a, b",
    "...",
    "",
];
const WORDS: [&str; 24] = [
    "a", "é", " ", "\n", "\t", "\r", ": ", " #", "- ", "---", "...", "\"", "'", "\\", "|", "[",
    "*", "no", "null", "1.10", "0x1", "tools", "\u{85}", "\u{2028}",
];

fn read(name: &str, bytes: impl AsRef<[u8]>) -> (Option<Card>, Vec<FileProblem>) {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("agents")).unwrap();
    fs::write(folder.path().join("agents").join(name), bytes).unwrap();
    let (verdict, texts) = Files::alone_with_texts(&[Root::fleet(folder.path()).unwrap()]);
    let card = verdict.cards.values().next().map(|held| Card {
        instructions: texts.first().map(|text| text.body.clone()),
        ..Card::clone(&held.card)
    });
    (card, verdict.problems)
}

fn file(dice: &mut Dice) -> (&'static str, String) {
    let entries: Vec<_> = (0..dice.below(7)).map(|_| dice.pick(&ENTRIES)).collect();
    let matter = entries.join("\n");
    let (name, text) = match dice.below(8) {
        0 => ("a.yaml", format!("id: a\n{matter}")),
        1 => ("a.toml", "name = 'a'\ndeveloper_instructions = \"Go.\"\n[x]\ny = [1, nan]".into()),
        2 => ("a.json", dice.spoilt(json!({ "id": "a", "tags": ["t"], "org": {}, "x": [1] }))),
        _ => ("a.md", format!("---\nname: a\n{matter}\n---\nGo.\n---\nOn.")),
    };
    (name, if dice.one_in(3) { text } else { dice.spoil_text(&text) })
}

#[test]
fn any_file_is_read_alike_in_each_encoding_and_its_card_can_be_kept() {
    let mut cards = 0;
    for mut dice in cases(30) {
        let (name, text) = file(&mut dice);
        let text = text.trim_start_matches('\u{feff}');
        let found = read(name, text);
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let windows: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read(name, windows), found, "{text:?}");
        for FileProblem { line, report, .. } in &found.1 {
            assert!((1..=text.split('\n').count()).contains(line), "{text:?}: {report}");
            assert!(report.len() < 1000 + 10 * text.len(), "{text:?}: {report}");
        }
        let Some(card) = found.0 else { continue };
        let written = write::card(&card).text;
        assert!(input::parse(&written).is_ok() && written.len() < 1000 + 40 * text.len());
        let (back, problems) = read("a.json", &written);
        assert_eq!(back, Some(card), "{text:?}: {problems:?}");
        cards += 1;
    }
    assert!(cards > 3, "few cases got past the syntax");
}

#[test]
fn any_text_comes_back_from_the_front_matter_that_we_write() {
    for mut dice in cases(30) {
        let mut text = || dice.text(&WORDS, 6);
        let fields = json!({ "note": text(), "notes": [text(), { text(): text() }] });
        let card = json!({
            "id": "a", "description": format!("a{}z", text()), "tools": ["Read"],
            "original": { "format": "claude", "fields": fields },
        });
        let card = read("a.json", card.to_string()).0.unwrap();
        let written = write::claude(&card).text;
        assert_eq!(read("a.md", &written), (Some(card), Vec::new()), "{written:?}");
    }
}

#[test]
fn a_reserved_key_in_a_file_is_not_read_as_more_json() {
    for end in ["}", ",}"] {
        let (card, problems) =
            read("a.json", format!(r#"{{"id": "a", "tags": {{"{RESERVED}": "[]"}}{end}"#));
        assert!(card.is_none() && problems[0].message.contains("reserved"), "{problems:?}");
    }
}
