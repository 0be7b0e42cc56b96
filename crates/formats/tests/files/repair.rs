//! Front matter that strict YAML refuses.

use expect_test::expect;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use crate::{card, check, folder, load};

#[test]
fn it_is_read_with_a_warning_at_the_line() {
    check(
        &[
            (
                "agents/colon.md",
                "---\nname: colon\ndescription: Use when: asked # always\nowner: me\ntools: Read\n---",
            ),
            (
                "agents/dialogue.md",
                "---\ndescription: Helps. <example>\nContext: A fault.\nuser: \"Fix it\"\nnote: none\n...\n</example>\n\nmodel: fast\ntools: Read\n-------------\nGo.",
            ),
            (
                "agents/list.md",
                "---\ndescription: Lists.\ntools: [\n  'read',\n  'edit'\n]\nsteps:\n  - \"Look\" first\n---",
            ),
            ("agents/quote.md", "---\ndescription: 'It's quoted'\ntools: *\n---"),
            (
                "agents/twice.md",
                "---\ndescription: One\ntools: Read, Bash\ndescription: Two\ntools: Read, Edit\n---",
            ),
        ],
        expect![[r#"
            {"id":"colon","name":"colon","description":"Use when: asked # always","tools":["Read"],"original":{"format":"claude","fields":{"owner":"me"}}}
            {"id":"dialogue","name":"dialogue","description":"Helps. <example>\nContext: A fault.\nuser: \"Fix it\"\nnote: none\n...\n</example>","model":"fast","tools":["Read"],"original":{"format":"claude","fields":{}},"instructions":"Go."}
            {"id":"list","name":"list","description":"Lists.","tools":["read","edit"],"original":{"format":"claude","fields":{"steps":["\"Look\" first"]}}}
            {"id":"quote","name":"quote","description":"It's quoted","tools":["*"],"original":{"format":"claude","fields":{}}}
            {"id":"twice","name":"twice","description":"One","tools":["Read"],"original":{"format":"claude","fields":{}}}
            agents/colon.md:3: warning: `description` is not strict YAML; check its quotes and its indentation
            agents/dialogue.md:2: warning: `description` is not strict YAML; check its quotes and its indentation
            agents/dialogue.md:11: warning: strict YAML ends the front matter with just three dashes
            agents/list.md:7: warning: `steps` is not strict YAML; check its quotes and its indentation
            agents/quote.md:2: warning: `description` is not strict YAML; check its quotes and its indentation
            agents/quote.md:3: warning: `tools` is not strict YAML; check its quotes and its indentation
            agents/twice.md:4: warning: the key `description` is given twice
            agents/twice.md:5: warning: the key `tools` is given twice"#]],
    );
}

#[test]
fn a_slip_never_widens_a_tool_list() {
    for (lines, tools) in [
        ("tools: [Read, Grep", "Read Grep"),
        ("tools: [Read,\nGrep] # Bash", "Read Grep"),
        ("tools: [Read\nThen use Bash, Edit", "Read"),
        ("tools:Read", "Read"),
        ("  tools: Read", "Read"),
        ("tools:", ""),
        ("tools: \"Read, Grep", "Read Grep"),
        ("tools: {bash: false, edit: false", ""),
        ("tools:\n  read: true\n bash: false", ""),
        ("tools:\n- Read\n- 'Grep", "Read Grep"),
        ("tools: Read\nThen use Bash, Edit", "Read"),
        ("<example>\ntools: Read", "Read"),
        ("<example>\ntools: Bash, Read\n</example>\ntools: Read", "Read"),
    ] {
        let found =
            card("agents/a.md", format!("---\nname: a\ndescription: Use when: ever\n{lines}\n---"))
                .tools;
        assert_eq!(found.map(|all| all.join(" ")).as_deref(), Some(tools), "{lines}");
    }
}

#[test]
fn what_passes_a_limit_is_refused_and_not_repaired() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","));
    let bomb = format!("name: a\na0: &a0 [x]\n{}", (1..30).map(level).collect::<String>());
    let wide = format!("name: a\nx: &x {}\ny: [{}]\n", "x".repeat(100_000), ["*x"; 90].join(","));
    check(
        &[
            ("agents/bomb.md", &format!("---\n{bomb}---")),
            ("agents/bomb.yaml", &bomb),
            (
                "agents/deep.md",
                &format!("---\nname: a\nx: {}{}\n---", "[".repeat(100), "]".repeat(100)),
            ),
            ("agents/large.md", &format!("---\nname: a\n---\n{}", "x".repeat(1 << 20))),
            ("agents/open.md", "---\nname: a\ntools: Read\n\nGo."),
            ("agents/wide.md", &format!("---\n{wide}---")),
            ("package-lock.json", &format!("{{\"x\": \"{}\"}}", "x".repeat(1 << 20))),
        ],
        expect![[r#"
            agents/bomb.md:8: error: the YAML passes a limit: 24 levels of nesting, or 50000 values or 4 MiB of text through aliases
            agents/bomb.yaml:7: error: the YAML passes a limit: 24 levels of nesting, or 50000 values or 4 MiB of text through aliases
            agents/deep.md:3: error: the YAML passes a limit: 24 levels of nesting, or 50000 values or 4 MiB of text through aliases
            agents/large.md:1: error: the file is larger than the limit of 1 MiB
            agents/open.md:1: error: the front matter is never closed with a line of `---`
            agents/wide.md:4: error: the YAML passes a limit: 24 levels of nesting, or 50000 values or 4 MiB of text through aliases
            package-lock.json: skipped: it is larger than the limit of 1 MiB"#]],
    );
}

#[test]
fn entries_that_are_repaired_share_one_limit_on_aliases() {
    let file = |count| {
        let bomb =
            format!("[&a [{}], &b [{}], [{}]]", "x,".repeat(9), "*a,".repeat(20), "*b,".repeat(20));
        let entries: String = (0..count).map(|number| format!("k{number}: {bomb}\n")).collect();
        format!("---\nname: a: b\n{entries}---")
    };
    assert_eq!(card("agents/a.md", file(1)).name, "a: b");
    let (verdict, cards) = load(folder(&[("agents/a.md", file(100))]).path());
    assert!(cards.is_empty() && verdict.problems[0].message.contains("passes a limit"));
}

#[test]
fn every_list_of_disallowed_tools_counts() {
    let lists = ["Bash, Edit", "[Write]", "Web"].map(|it| format!("disallowedTools: {it}\n"));
    let found = card("agents/a.md", format!("---\nname: a\n{}---", lists.concat()));
    assert_eq!(found.disallowed_tools, ["Bash", "Edit", "Write", "Web"]);
}

const LINES: [&str; 16] = [
    "description: Use when: é",
    "description: |",
    "description: \"open",
    "name: a",
    "Context: x",
    "user: Bash",
    "<example>",
    "</example>",
    "  indented: Bash",
    "- Bash",
    "x: [",
    "]",
    "\tx",
    "",
    "# tools: Bash",
    "x: *y",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whatever_surrounds_a_tool_list_the_agent_has_no_other_tool(
        before in prop::collection::vec(select(&LINES[..]), 0..5),
        after in prop::collection::vec(select(&LINES[..]), 0..5),
    ) {
        let file = format!("---\n{}\ntools: [Read]\n{}\n---", before.join("\n"), after.join("\n"));
        let (_, cards) = load(folder(&[(".claude/agents/a.md", &file)]).path());
        for card in cards {
            prop_assert!(card.tools.is_some_and(|all| all.iter().all(|tool| tool == "Read")), "{file}");
        }
    }
}
