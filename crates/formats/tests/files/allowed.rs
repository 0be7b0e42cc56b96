//! Adding tools to a file that a person wrote.

use fleetbook_formats::write::allowed::extended;

fn with_tool(name: &str, text: &str) -> Option<String> {
    extended(name, text, &[], &["git.log".to_owned()])
}

#[test]
fn only_the_list_changes() {
    for (name, before, after) in [
        (
            "a.json",
            r#"{ "id":"a",  "allowedTools": ["x.y"] }"#,
            r#"{ "id":"a",  "allowedTools": ["x.y", "git.log"] }"#,
        ),
        (
            "a.json",
            "\u{feff}{\r\n\t// Ours\r\n\t\"id\": \"a\"\r\n}\r\n",
            "\u{feff}{\r\n\t// Ours\r\n\t\"id\": \"a\",\r\n\t\"allowedTools\": [\"git.log\"]\r\n}\r\n",
        ),
        ("a.yaml", "id: a # ours", "id: a # ours\nallowedTools:\n  - git.log\n"),
        ("a.yaml", "allowedTools: [] # none\nid: a\n", "allowedTools: [git.log] # none\nid: a\n"),
        ("a.yaml", "allowedTools:\nid: a\n", "allowedTools:\n  - git.log\nid: a\n"),
        ("a.yaml", "allowedTools: [\n  x.y,\n  ]\n", "allowedTools: [\n  x.y, git.log\n  ]\n"),
        (
            "a.yaml",
            "allowedTools:\r\n- x.y # why\r\n\r\n# Next\r\ntags:\r\n- b\r\n",
            "allowedTools:\r\n- x.y # why\r\n- git.log\r\n\r\n# Next\r\ntags:\r\n- b\r\n",
        ),
        (
            "a.md",
            "---\nid: a\n---\nallowedTools: [x.y]\n",
            "---\nid: a\nallowedTools:\n  - git.log\n---\nallowedTools: [x.y]\n",
        ),
    ] {
        assert_eq!(with_tool(name, before).as_deref(), Some(after));
    }
}

#[test]
fn an_edit_that_would_change_more_is_not_made() {
    for text in ["allowedTools: &own [x.y]\ntools: *own\n", "{ id: a }\n", "allowedTools: x.y\n"] {
        assert_eq!(with_tool("a.yaml", text), None, "{text}");
    }
}

#[test]
fn an_overlay_inherits_tools_only_if_it_has_no_list() {
    let extend = |text| extended("a.yaml", text, &["x.y".to_owned()], &["a.b: c".to_owned()]);
    assert_eq!(
        extend("extends: a\n").unwrap(),
        "extends: a\nallowedTools:\n  - x.y\n  - \"a.b: c\"\n"
    );
    assert_eq!(extend("allowedTools: []\n").unwrap(), "allowedTools: [\"a.b: c\"]\n");
}
