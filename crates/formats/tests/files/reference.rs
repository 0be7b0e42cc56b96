//! The manual's tables of settings, policy keys and card fields agree with the readers.

use std::{collections::BTreeSet, fmt::Debug, fs, path::Path};

use fleetbook_formats::write;
use fleetbook_model::{
    input::{self, Field, IssueKind},
    policy::Policy,
    settings::Settings,
};
use serde_json::{Value, json};

/// What stands in a file where the manual says `NAME`.
const NAME: &str = "x";

#[test]
fn the_table_of_settings_has_every_key_and_its_default() {
    let least = json!({
        "models": { "x": { "url": "http://127.0.0.1" } },
        "servers": { "x": { "command": "x" } },
        "projects": { "x": { "path": "x" } },
        "sso": { "issuer": "http://127.0.0.1", "client_id": "x", "rules": [{ "group": "x", "role": "viewer" }] },
    });
    check("settings.md", Settings::read, &least);
}

#[test]
fn the_table_of_policy_has_every_key_and_its_default() {
    let least = json!({
        "acts": [{ "match": "x", "risk": "low" }],
        "arguments": [{ "match": "x.y", "at": "/x" }],
        "routes": [{ "name": "x", "to": "human" }],
    });
    check("policy.md", Policy::read, &least);
}

#[test]
fn the_manual_names_every_field_of_a_card() {
    let schema: Value = serde_json::from_str(&write::schema::card()).unwrap();
    let part = |name: &str| &schema["$defs"][name];
    for (object, prefix, name) in [
        (&schema, "", "cards.md"),
        (part("Org"), "org.", "cards.md"),
        (part("Authority"), "authority.", "cards.md"),
        (part("Sla"), "", "cards.md"),
        (part("Endpoints"), "", "cards.md"),
        (part("CardRuntime"), "", "calls.md"),
        (part("Budget"), "", "budgets.md"),
    ] {
        let page = page(name);
        for field in object["properties"].as_object().unwrap().keys() {
            let forms = ['`', '.'].map(|end| format!("`{prefix}{field}{end}"));
            assert!(forms.iter().any(|it| page.contains(it)), "{name} lacks `{prefix}{field}`");
        }
    }
}

/// The page's table must have exactly the keys that `reader` takes. Where it gives a default as
/// code, saying so in `least` must change nothing.
fn check<T: PartialEq + Debug>(name: &str, reader: fn(&Field) -> T, least: &Value) {
    let read = |file: &Value| input::read_request(file, reader).unwrap();
    let (page, mut listed) = (page(name), BTreeSet::new());
    let table = page.lines().skip_while(|line| !line.starts_with("| Key |")).skip(2);
    for row in table.take_while(|line| line.starts_with('|')) {
        let cells: Vec<_> = row.trim_matches('|').split('|').map(str::trim).collect();
        for key in cells[0].split('`').skip(1).step_by(2) {
            assert!(listed.insert(key.to_owned()), "{name} has `{key}` twice");
            if let Some(default) = cells[2].strip_prefix('`').and_then(|it| it.strip_suffix('`')) {
                let mut stated: Value = toml::from_str(&format!("it = {default}")).unwrap();
                let file = with(least.clone(), key, stated["it"].take());
                assert_eq!(read(&file), read(least), "{name} has a wrong default for `{key}`");
            }
        }
    }

    let words = quoted_words(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../model/src"));
    let mut pending = keys_of(reader, "", &words).unwrap();
    while let Some(key) = pending.pop() {
        if !listed.remove(&key) {
            let tables = [key.clone(), format!("{key}[]"), format!("{key}.NAME")];
            let below = tables.iter().find_map(|table| keys_of(reader, table, &words));
            pending.extend(below.unwrap_or_else(|| panic!("{name} lacks `{key}`")));
        }
    }
    assert!(listed.is_empty(), "{name} has keys that nothing reads: {listed:?}");
}

/// The keys of `table`, if it is one. A reader names only the keys that it does not know, so it is
/// offered all of `words`.
fn keys_of<T>(reader: fn(&Field) -> T, table: &str, words: &[String]) -> Option<Vec<String>> {
    let unknown = |words: &[String]| {
        let offered = words.iter().map(|word| (word.clone(), Value::Null)).collect();
        let (_, issues) = input::read(&with(json!({}), table, offered), reader);
        issues.into_iter().find_map(|issue| match issue.kind {
            IssueKind::UnknownKeys { keys, .. } => Some(BTreeSet::from_iter(keys)),
            _ => None,
        })
    };
    unknown(&[NAME.to_owned()])?;
    let unknown = unknown(words)?;
    let known = words.iter().filter(|word| !unknown.contains(*word));
    Some(known.map(|word| format!("{table}.{word}").trim_start_matches('.').to_owned()).collect())
}

/// `file`, with `value` at a key as the manual writes it.
fn with(mut file: Value, key: &str, value: Value) -> Value {
    let mut place = &mut file;
    for step in key.split_terminator('.') {
        place = &mut place[step.trim_end_matches("[]").replace("NAME", NAME)];
        if step.ends_with("[]") {
            if place.is_null() {
                *place = json!([{}]);
            }
            place = &mut place[0];
        }
    }
    *place = value;
    file
}

/// Each word that the sources in `folder` have in quotes, as every key is.
fn quoted_words(folder: &Path) -> Vec<String> {
    let is_word = |text: &&str| {
        !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
    };
    let mut words = BTreeSet::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            words.extend(quoted_words(&path));
        } else {
            let source = fs::read_to_string(path).unwrap();
            words.extend(source.split('"').filter(is_word).map(str::to_owned));
        }
    }
    words.into_iter().collect()
}

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(name)).unwrap()
}
