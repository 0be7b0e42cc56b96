//! Which files are agents.

use crate::{folder, load};

#[test]
fn keys_and_folders_tell_agents_from_their_neighbours() {
    let matter = |keys: &str| format!("---\n{}\n---\nText.", keys.replace(", ", "\n"));
    let plain = matter("name: a, description: b");
    for (path, contents, expected) in [
        ("a.md", &*plain, "claude"),
        ("plugins/x/agents/a.md", &plain, "claude"),
        ("dot-gemini/agents/a.md", &plain, "gemini"),
        (".claude/agents/workflows/a.md", &plain, "claude"),
        (".claude/agents/build/a.md", &plain, "claude"),
        ("a.agent.md", &matter("description: b"), "copilot"),
        ("agents/a.md", &matter("description: b"), "claude"),
        ("x/a.md", &matter("description: b, mode: subagent"), "opencode"),
        ("x/a.md", &matter("id: a, name: A, description: b, color: red"), "claude"),
        ("docs/a.md", &matter("name: a, description: b, tools: Read"), "claude"),
        ("a.md", &matter("id: a, team: pond"), "card"),
        ("a.json", r#"{"id": "a", "name": "A", "url": "u", "skills": [], "endpoints": {}}"#, "a2a"),
        ("agents/README.md", &plain, "skipped"),
        ("agents/guide.md", "# Guide\n\n---\nname: a\n---", "skipped"),
        ("agents/rules.md", "---\nA line between rules.\n---", "skipped"),
        ("docs/a.md", &plain, "skipped"),
        ("docs/agents/a.md", &matter("title: A, description: b"), "skipped"),
        ("blog.md", &matter("id: a, title: A, description: b"), "skipped"),
        (".claude/commands/a.md", &matter("description: b, model: c, tools: Read"), "skipped"),
        (".github/a.prompt.md", &matter("name: a, description: b, tools: []"), "skipped"),
        (".github/ISSUE_TEMPLATE/a.md", &matter("name: a, about: b"), "skipped"),
        ("skills/x/references/a.md", &plain, "skipped"),
        ("skills/x/SKILL.md", &plain, "skill"),
        (
            "agents/plugin.json",
            r#"{"name": "a", "description": "b", "skills": ["./x"]}"#,
            "skipped",
        ),
        (
            "manifest.json",
            r#"{"id": "a", "name": "A", "main": "m", "author": "x", "icons": []}"#,
            "skipped",
        ),
        ("tsconfig.json", "{\"extends\": \"./base\", // why\n\"compilerOptions\": {}}", "skipped"),
        (".claude/settings.json", r#"{"allowedTools": ["Bash"]}"#, "skipped"),
        (".codex/config.toml", "developer_instructions = 'Be kind.'", "skipped"),
        ("Cargo.toml", "[package]\nname = 'a'", "skipped"),
        ("chart.yaml", "{{ if .x }}\na: b: c", "skipped"),
        ("two.yaml", "a: 1\n---\nb: 2", "skipped"),
        ("a.json", r#"{"name": "a", "authority": {}}"#, "error"),
        ("a.json", r#"{"id": "a", "#, "error"),
        ("fiches/a.md", &matter("id: a, tier: A"), "error"),
    ] {
        let (verdict, _) = load(folder(&[(path, contents)]).path());
        let found = match verdict.cards.values().next() {
            Some(held) => held.format().to_string(),
            None if !verdict.skills.is_empty() => "skill".to_owned(),
            None if !verdict.skipped.is_empty() => "skipped".to_owned(),
            None => verdict.problems[0].severity.to_string(),
        };
        assert_eq!(found, expected, "{path}: {contents}");
    }
}
