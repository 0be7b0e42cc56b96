//! Each format, as its own tool's users write it.

use expect_test::expect;
use fleetbook_formats::folder::{Files, Root};
use fleetbook_model::fiche::Duties;

use crate::{card, check};

#[test]
fn markdown_agents_keep_every_field_and_their_prompt() {
    check(
        &[
            (
                ".claude/agents/a.md",
                "---\nname: otter\ndescription: Reviews.\ntools: Read, Bash(git add, git log)\nmodel: fast\ncolor: blue\n---\n\nOne.\n\n---\n\nTwo.\n",
            ),
            (
                ".github/agents/b.agent.md",
                "---\nname: 'SE: DevOps/CI #1'\ndescription: Ships.\ntools: []\nmodel: [big, small]\nhandoffs: [{agent: otter}]\n---\n",
            ),
            (
                ".gemini/agents/c.md",
                "---\nname: newt\nrole: orchestrator\ntools: none\nversion: 1.10\nmax_turns: 3\n---\n",
            ),
            (
                ".opencode/agent/team/d.md",
                "---\ndescription: Reads.\nmode: subagent\ntools:\n  read: true\n  bash: false\npermission: {edit: deny}\n---\n",
            ),
            (
                ".codex/agents/e.toml",
                "name = 'toad'\ndescription = 'Guards.'\nsandbox_mode = 'read-only'\ndeveloper_instructions = '''\nStay.\n'''\n",
            ),
        ],
        expect![[r#"
            {"id":"b","name":"SE: DevOps/CI #1","description":"Ships.","model":"big","tools":[],"original":{"format":"copilot","fields":{"model":["big","small"],"handoffs":[{"agent":"otter"}]}}}
            {"id":"d","name":"d","description":"Reads.","tools":["read"],"disallowedTools":["bash","edit"],"original":{"format":"opencode","fields":{"mode":"subagent","tools":{"read":true,"bash":false},"permission":{"edit":"deny"}}}}
            {"id":"newt","name":"newt","description":"orchestrator","version":"1.10","tools":[],"original":{"format":"gemini","fields":{"max_turns":3}}}
            {"id":"otter","name":"otter","description":"Reviews.","model":"fast","tools":["Read","Bash(git add, git log)"],"original":{"format":"claude","fields":{"color":"blue"}},"instructions":"One.\n\n---\n\nTwo."}
            {"id":"toad","name":"toad","description":"Guards.","original":{"format":"codex","fields":{"sandbox_mode":"read-only"}},"instructions":"Stay."}"#]],
    );
}

#[test]
fn a2a_cards_of_each_shape_give_their_endpoint() {
    check(
        &[
            (
                "old/AgentCard.json",
                r#"{"name": "Old Fish", "url": "http://old.invalid/", "provider": null, "capabilities": {},
                "skills": [{"id": "swim", "tags": ["water"]},],}"#,
            ),
            (
                "new/AgentCard.json",
                r#"{"name": "New Fish", "protocolVersion": "0.3.0", "version": "2", "description": null,
                "supportedInterfaces": [{"url": "http://new.invalid/", "protocolBinding": "JSONRPC"}], "skills": []}"#,
            ),
        ],
        expect![[r#"
            {"id":"new-fish","name":"New Fish","version":"2","endpoints":{"a2a":"http://new.invalid/"},"original":{"format":"a2a","fields":{"protocolVersion":"0.3.0","supportedInterfaces":[{"url":"http://new.invalid/","protocolBinding":"JSONRPC"}],"skills":[]}}}
            {"id":"old-fish","name":"Old Fish","capabilities":["swim"],"endpoints":{"a2a":"http://old.invalid/"},"tags":["water"],"original":{"format":"a2a","fields":{"url":"http://old.invalid/","provider":null,"capabilities":{},"skills":[{"id":"swim","tags":["water"]}]}}}
            old/AgentCard.json:2: warning: invalid JSON: trailing comma"#]],
    );
}

#[test]
fn our_own_card_is_the_same_in_each_syntax() {
    let json = card(
        "a.json",
        r#"{"id": "7", "authority": {"maxAutonomousDollars": 2.5}, "desk": "no", "instructions": "Pay."}"#,
    );
    assert_eq!(
        card(
            "a.yaml",
            "id: 7\nauthority:\n  maxAutonomousDollars: 2.5\ndesk: no\ninstructions: Pay."
        ),
        json
    );
    assert_eq!(
        card("a.md", "---\nid: 7\nauthority: {maxAutonomousDollars: 2.5}\ndesk: no\n---\nPay."),
        json
    );
}

#[test]
fn our_own_card_is_never_guessed_at() {
    check(
        &[
            ("a.json", r#"{"id": "a", "allowedTools": [],}"#),
            ("b.json", "{\"id\": \"b\", \"maySpawn\": false,\n\"maySpawn\": true}"),
            ("c.md", "---\nid: c\nauthority:\n  cannotModify: [payroll\n---"),
            ("d.md", "---\nid: d\ndescription: Use when: ever\nauthority: {}\n---"),
            ("e.yaml", "id: e\nauthority:\n  cannotModfy: [payroll]\n"),
            ("f.yaml", "id: f\n  team: pond\n"),
        ],
        expect![[r#"
            {"id":"d","name":"d","description":"Use when: ever"}
            a.json:1: error: invalid JSON: trailing comma
            b.json:2: error: the key `maySpawn` is given twice
            c.md:3: error: `authority` is not strict YAML; check its quotes and its indentation
            c.md:3: error: `authority` must be an object, not text
            d.md:3: warning: `description` is not strict YAML; check its quotes and its indentation
            e.yaml:3: error: `authority` has an unknown key: `cannotModfy` (did you mean `cannotModify`?)
            f.yaml:2: error: invalid YAML: mapping values are not allowed in this context"#]],
    );
}

const FICHE: &str = "---
id: router
name: Router
tier: A
role: Picks skills.
domains: [all]
responsibilities:
  - Sort tasks by kind: code or prose
limits: [Never executes]
favorite_skills: [plan, sort]
required_skills: [plan, ask]
tools: [Read, Grep, Glob, Bash]
permissions: {fs_write: false, shell: scoped, network: false}
budget: {default_tokens: 1500, model: small}
quality_criteria: [Cites the task]
output_format: json
common_mistakes: [Too many skills]
escalate_when: [Nothing fits]
---
Route.";

#[test]
fn a_fiche_with_seven_effective_tools_loads() {
    check(
        &[("fiches/router.md", FICHE)],
        expect![[r#"
            {"id":"router","name":"Router","description":"Picks skills.","model":"small","skills":["plan","sort","ask"],"domains":["all"],"tier":"A","tools":["Read","Grep","Glob","Bash"],"original":{"format":"fiche","fields":{"responsibilities":["Sort tasks by kind: code or prose"],"limits":["Never executes"],"favorite_skills":["plan","sort"],"required_skills":["plan","ask"],"permissions":{"fs_write":false,"shell":"scoped","network":false},"budget":{"default_tokens":1500,"model":"small"},"quality_criteria":["Cites the task"],"output_format":"json","common_mistakes":["Too many skills"],"escalate_when":["Nothing fits"]}},"instructions":"Route."}
            fiches/router.md:2: warning: `skills` names `plan`, `sort`, `ask`, for which the fleet has no SKILL.md"#]],
    );
}

#[test]
fn what_would_be_dropped_in_silence_gets_a_warning() {
    let fiche = "---\nid: helper\nname: Helper\ntier: B\nrole: Helps.\ndomains: [web]\nallowedTools: [sums.add]\n---";
    check(
        &[("fiches/helper.md", fiche), ("skills/plain/SKILL.md", "# Plain")],
        expect![[r#"
        {"id":"helper","name":"Helper","description":"Helps.","domains":["web"],"tier":"B","original":{"format":"fiche","fields":{"allowedTools":["sums.add"]}}}
        fiches/helper.md:7: warning: `allowedTools` has no effect in a fiche; `fleetbook allow` gives it tools
        skills/plain/SKILL.md:1: warning: the file is skipped, since a skill needs front matter
        skills/plain/SKILL.md: skipped: a skill with no front matter"#]],
    );
}

#[test]
fn tier_a_reports_every_problem_at_once_and_tier_b_is_not_held_to_its_keys() {
    let faulty = (FICHE.replace("limits: [Never executes]\n", "").replace("[all]", "[]"))
        .replace("Picks skills.", "' '")
        .replace("[plan, sort]", "[plan, sort, more]")
        .replace(", network: false", "");
    let tier_b = "---\nid: helper\nname: Helper\ntier: B\nrole: Helps.\ndomains: [web]\n---";
    check(
        &[("fiches/router.md", &faulty), ("library/helper.md", tier_b)],
        expect![[r#"
        {"id":"helper","name":"Helper","description":"Helps.","domains":["web"],"tier":"B","original":{"format":"fiche","fields":{}}}
        fiches/router.md:2: error: `limits` is required
        fiches/router.md:5: error: `role` must not be empty
        fiches/router.md:6: error: `domains` must not be empty
        fiches/router.md:9: error: `favorite_skills` and `required_skills` name 4 skills, which with the 4 runtime tools makes 8 tools; a Tier A agent may have at most 7
        fiches/router.md:12: error: `permissions.network` is required"#]],
    );
}

#[test]
fn files_with_one_name_all_load() {
    let file = "---\nname: otter\ndescription: Reviews.\n---";
    check(
        &[("agents/b/otter.md", file), ("agents/a/otter.md", file)],
        expect![[r#"
        {"id":"otter","name":"otter","description":"Reviews.","original":{"format":"claude","fields":{}}}
        {"id":"otter-7ec685","name":"otter","description":"Reviews.","original":{"format":"claude","fields":{}}}
        agents/b/otter.md:2: warning: `name` leads to the id `otter`, which agents/a/otter.md has; this agent's id is `otter-7ec685`"#]],
    );
}

#[test]
fn a_file_as_editors_and_windows_save_it_reads_as_a_clean_one() {
    let markdown = "---\nname: ötter\ndescription: Use when: ever\nContext: more\ntools:\n  - Read\n---\nOne.\nTwo.\n";
    let toml = "name = 'toad'\ndeveloper_instructions = '''\nOne.\nTwo.'''\n";
    for (path, clean) in [
        ("agents/a.md", markdown),
        ("a.toml", toml),
        ("a.yaml", "id: a\nteam: b\n"),
        ("a.json", "{\n\"id\": \"a\"}\n"),
    ] {
        let utf16: Vec<u8> =
            format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let saved = [
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
            clean.replace('\n', "\r"),
            format!("\n\n{}", clean.trim_end()),
            clean.replace("---\n", "--- \t\n").replace("  - ", "\t- "),
        ];
        for bytes in saved.map(String::into_bytes).into_iter().chain([utf16]) {
            assert_eq!(
                card(path, &bytes),
                card(path, clean),
                "{}",
                String::from_utf8_lossy(&bytes)
            );
        }
    }
}

#[test]
fn a_sentence_with_a_colon_stays_a_sentence_with_its_quotes() {
    let lists = r#"limits:
  - Plan: the work
  - Never:
  - 42
escalate_when:
  - Mentions: "refund"
  - "wire money": always
  - Words: ["drop table", haste]
  - Unsure: ask
"#;
    for (path, text) in [
        ("agents/a.md", format!("---\nid: a\ntier: B\n{lists}---")),
        ("agents/a.md", format!("---\nid: a\ntier: B\nname: not: strict\n{lists}---")),
        ("a.yaml", format!("id: a\norg: {{}}\n{lists}")),
    ] {
        let card = crate::card(path, &text);
        expect![[r#"
            Limits:
            - Plan: the work
            - Never:
            - 42

            Ask a person first when:
            - Mentions: "refund"
            - "wire money": always
            - Words: "drop table", haste
            - Unsure: ask"#]]
        .assert_eq(Duties::prose(&card).trim_start());
        let duties = Duties::of([&card]);
        for phrase in ["refund", "wire money", "drop table"] {
            assert_eq!(duties.escalation(&format!("Please {phrase} now")), Some(phrase), "{text}");
        }
        assert_eq!(duties.escalation("Please ask in haste"), None);
    }
}

#[test]
fn a_claude_code_agent_in_the_fleets_library_is_of_tier_b_and_writes_only_if_its_tools_do() {
    let file = |more| format!("---\nname: a\ndescription: b\n{more}\n---\nGo.");
    for (path, more, tier, writes) in [
        ("library/agents/a.md", "", Some("B"), true),
        ("library/agents/a.md", "tools: Read, Edit", Some("B"), true),
        ("library/agents/a.md", "tools: Read, Grep", Some("B"), false),
        ("library/agents/a.md", "disallowedTools: Write, Edit", Some("B"), false),
        ("library/agents/a.md", "tier: premium", None, true),
        (".claude/agents/a.md", "", None, true),
    ] {
        let card = crate::card(path, file(more));
        let found = (card.tier.as_deref(), Duties::of([&card]).permissions.fs_write);
        assert_eq!(found, (tier, writes), "{path}: {more}");
    }
    let project = crate::folder(&[("library/agents/a.md", file(""))]);
    let scanned = Files::alone(&[Root::scan(project.path()).unwrap()], drop);
    assert_eq!(scanned.cards.values().next().unwrap().card.tier, None);
}

#[test]
fn a_fiche_of_tier_a_wins_a_clash_of_ids() {
    let plain = "---\nname: router\ndescription: Another.\n---";
    for path in ["fiches/router.md", "fiches/other.md", "library/router.md"] {
        let folder = crate::folder(&[("agents/router.md", plain), (path, FICHE)]);
        let (verdict, cards) = crate::load(folder.path());
        assert_eq!((cards.len(), &*cards[0].id), (2, "router"), "{verdict:?}");
        assert!(cards[0].is_of_tier_a(), "{path}");
    }
}
