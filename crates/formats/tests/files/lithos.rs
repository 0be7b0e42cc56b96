//! The notes in a Lithos data folder.

use expect_test::expect;
use fleetbook_formats::lithos;
use fleetbook_model::notes::Note;
use serde_json::json;

use crate::folder;

const WRITTEN: &str = "---
access_scope: agent_private
aliases: []
author: otter
confidence: 0.8
contributors:
- newt
created_at: '2027-01-01T13:16:51.941755+00:00'
id: 3114b3e0
pull_request:
  id: 12
source: survey
supersedes: null
tags:
- wet
- '2027'
title: 'Ponds: a count'
updated_at: '2027-01-02T00:00:00+00:00'
version: 3
---

# Ponds: a count

Three.

---

Or four.";

/// The notes and the warnings, or the error.
fn read(files: &[(&str, impl AsRef<[u8]>)]) -> Result<(Vec<Note>, String), String> {
    let (folder, mut warnings) = (folder(files), Vec::new());
    let relative = |text: String| text.replace(&format!("{}/", folder.path().display()), "");
    let notes = lithos::notes(folder.path(), &mut warnings);
    Ok((notes.map_err(|it| relative(it.to_string()))?, relative(warnings.join("\n"))))
}

fn note(contents: impl AsRef<[u8]>) -> Note {
    read(&[("field/ponds.md", contents)]).unwrap().0.remove(0)
}

#[test]
fn a_note_that_lithos_wrote_keeps_every_field() {
    expect![[r#"{"id":"3114b3e0","title":"Ponds: a count","path":"field/ponds.md","content":"Three.\n\n---\n\nOr four.","author":"otter","contributors":["newt"],"tags":["wet","2027"],"created_at":"2027-01-01T13:16:51.941755Z","updated_at":"2027-01-02T00:00:00.000Z","version":3,"source_task":"survey","source_url":null,"derived_from_ids":[],"expires_at":null,"traits":{"confidence":0.8,"aliases":[],"schema_version":1,"namespace":"field","access_scope":"agent_private","note_type":"observation","status":"active"},"metadata":{"pull_request":{"id":12}}}"#]].assert_eq(&json!(note(WRITTEN)).to_string());
}

#[test]
fn it_reads_the_same_however_it_was_saved_or_typed() {
    let utf16 = format!("\u{feff}{WRITTEN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{WRITTEN}"),
        format!("\n{WRITTEN}\n\n"),
        WRITTEN.replace('\n', "\r\n"),
        WRITTEN.replace("tags:\n- wet\n- '2027'", "tags: wet, 2027"),
        WRITTEN.replace("- '2027'", "- 2027"),
        WRITTEN.replace("contributors:\n- newt", "contributors: newt"),
        WRITTEN.replace("'2027-01-02T00:00:00+00:00'", "2027-01-02"),
        WRITTEN.replace("'2027-01-02T00:00:00+00:00'", "2027-01-02 01:00:00+01:00"),
        WRITTEN.replace("'Ponds: a count'", "An older title"),
        WRITTEN.replace("# Ponds: a count\n", ""),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(note(&bytes), note(WRITTEN), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn files_that_people_left_in_the_folder_are_taken_or_explained() {
    let (notes, warnings) = read(&[
        ("a.md", "---\nid: 007\ntitle: Ponds: a count\n---\nThree."),
        ("a copy.md", "---\nid: 007\n---\n# Copy"),
        ("Plain.MD", "Only words.\n# Later"),
        ("picture.png", ""),
        (".obsidian/readme.md", "An editor's own."),
        (".drafts/kept.md", "---\nid: kept\n---\n"),
    ])
    .unwrap();
    let lines = notes.iter().map(|it| format!("{} | {} | {:?}\n", it.id, it.title, it.content));
    expect![[r#"
        007 | Ponds: a count | "Three."
        24ba452c-ed4b-8a37-ac81-39fd0af2e747 | Plain | "Only words.\n# Later"
        28ed287d-76a7-87c8-978d-35c5fcca1b61 | Copy | ""
        kept | kept | ""
        a.md:3: `title` is not strict YAML; check its quotes and its indentation
        a copy.md: another note has its id, so it gets 28ed287d-76a7-87c8-978d-35c5fcca1b61"#]]
    .assert_eq(&(lines.collect::<String>() + &warnings));
}

#[test]
fn every_bad_note_is_named_at_once() {
    let files: [(_, &[u8]); 4] = [
        ("a.md", b"---\nid: a\n\nText"),
        ("b.md", b"---\nid: b\ntags: {wet: true}\n---\n"),
        ("c.md", b"caf\xe9"),
        ("d.md", b"---\naccess_scope: Private\n---\n"),
    ];
    expect![[r#"
        a.md:1: the front matter is never closed; end it with `---`
        b.md:3: `tags` must be a list of texts
        c.md: is not UTF-8 text; save it as UTF-8
        d.md:2: `access_scope` must be one of: shared, task, agent_private"#]]
    .assert_eq(&read(&files).unwrap_err().replace(" | ", "\n"));
}

#[test]
fn text_that_python_leaves_unquoted_does_not_become_a_number() {
    let note = note("---\nseen: [12e4, 12e4567, 0912, 0o17, 912, -2.5, 1.0e+17]\ncommit: 1E5\n---");
    let seen = json!(["12e4", "12e4567", "0912", "0o17", 912, -2.5, 1e17]);
    assert_eq!(json!(note.metadata), json!({ "seen": seen, "commit": "1E5" }));
}
