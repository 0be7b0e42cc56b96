//! Cards written in other formats.

use expect_test::{expect, expect_file};
use fleetbook_formats::write::{self, Written};
use serde_json::{Value, json};

use crate::card;

fn shown(Written { text, left_out, notes }: Written) -> String {
    format!("{text}left out: {}\n{}", left_out.join(", "), notes.join("\n"))
}

#[test]
fn absent_and_empty_tool_lists_stay_different_through_every_format() {
    for line in ["", "tools: []", "tools: none", "tools: Read, Agent(a, b)"] {
        let original =
            card(".claude/agents/a.md", format!("---\nname: a\ndescription: b\n{line}\n---"));
        assert_eq!(original.tools.is_none(), line.is_empty());
        for (path, written) in [
            ("agents/a.md", write::claude(&original)),
            ("a.json", write::a2a(&original, None)),
            ("a.json", write::card(&original)),
        ] {
            assert_eq!(card(path, &written.text).tools, original.tools, "{}", written.text);
        }
    }
    let none_allowed = card("a.json", r#"{"id": "a", "allowedTools": []}"#);
    assert_eq!(card("agents/a.md", write::claude(&none_allowed).text).tools, Some(Vec::new()));
}

#[test]
fn text_stays_text_in_front_matter() {
    for description in
        ["a\ntools: Bash", "a\n---\nb", "no", "1.10", "# a: 'b' \"c\"", "- x\n\n\ty \u{1b}\u{2028}"]
    {
        let own = card("a.json", json!({ "id": "a", "description": description, "tools": [], "instructions": "---\nGo." }).to_string());
        let back = card("agents/a.md", write::claude(&own).text);
        assert_eq!(
            (back.description.as_deref(), &back.tools, &back.instructions),
            (Some(description.trim()), &own.tools, &own.instructions)
        );
    }
}

#[test]
fn a_file_comes_back_whole_in_its_own_format_and_through_a_card() {
    let claude = card(
        ".claude/agents/a.md",
        "---\nname: Big Otter\ndescription: b\nmodel: m\nskills: x, y\ntags: [t]\nhooks: {Stop: [z]}\n---\nGo.",
    );
    let through_card = card("a.json", write::card(&claude).text);
    assert_eq!(through_card, claude);
    assert_eq!(card(".claude/agents/a.md", write::claude(&through_card).text), claude);

    let a2a = json!({ "name": "Fish", "description": "Swims", "version": "2", "url": "http://fish.invalid/", "extra": null,
        "capabilities": { "streaming": true }, "skills": [{ "id": "swim", "tags": ["water"], "examples": ["Go"] }] });
    let written = write::a2a(&card("a.json", a2a.to_string()), None);
    assert_eq!(
        (serde_json::from_str::<Value>(&written.text).unwrap(), written.left_out),
        (a2a, Vec::new())
    );
}

#[test]
fn what_a_format_cannot_hold_is_named() {
    let own = json!({ "id": "C# Dev", "description": "Builds.", "capabilities": ["build"], "allowedTools": ["git.*", "web.get"],
        "authority": { "maxRiskTier": "high" }, "endpoints": { "a2a": "http://dev.invalid/" }, "instructions": "Go.", "desk": 4 });
    let own = card("a.json", own.to_string());
    expect![[r#"
        ---
        name: c-dev
        description: Builds.
        tools: mcp__git, mcp__web__get
        ---

        Go.
        left out: capabilities, authority, endpoints, desk
    "#]]
    .assert_eq(&shown(write::claude(&own)));
    expect![[r#"
        {
          "name": "C# Dev",
          "description": "Builds.",
          "version": "1.0.0",
          "protocolVersion": "0.3.0",
          "capabilities": {},
          "defaultInputModes": [
            "text/plain"
          ],
          "defaultOutputModes": [
            "text/plain"
          ],
          "skills": [
            {
              "id": "build",
              "name": "build",
              "description": "build",
              "tags": [
                "build"
              ]
            }
          ],
          "url": "http://dev.invalid/",
          "supportedInterfaces": [
            {
              "url": "http://dev.invalid/",
              "protocolBinding": "JSONRPC",
              "protocolVersion": "1.0"
            }
          ]
        }
        left out: authority, allowedTools, instructions, desk
    "#]]
    .assert_eq(&shown(write::a2a(&own, None)));
    let other = card(
        ".opencode/agent/a.md",
        "---\ndescription: b\nmodel: x/y\npermission: {edit: deny}\n---",
    );
    expect![[r#"
        ---
        name: a
        description: b
        disallowedTools: edit, Edit, Write, NotebookEdit
        ---
        left out: model, permission
        The tools are named as opencode names them. Check them against Claude Code's."#]]
    .assert_eq(&shown(write::claude(&other)));
}

#[test]
fn the_schema_file_is_current() {
    expect_file!["../../../../docs/card.schema.json"].assert_eq(&write::schema::card());
}
