//! Help and completions. `UPDATE_EXPECT=1` rewrites `help.txt`.

use expect_test::expect_file;

use crate::support::{Home, assert_contains};

/// Each command, starting with the program itself, and its help.
async fn help_pages(home: &Home) -> Vec<(String, String)> {
    let (mut pages, mut pending) = (Vec::new(), vec![String::new()]);
    while let Some(command) = pending.pop() {
        let page = home.run(&format!("{command} --help")).await.expect(0);
        let listed = page.lines().skip_while(|line| *line != "Commands:").skip(1);
        let names = listed.map_while(|line| line.split_whitespace().next());
        let below: Vec<_> = names.filter(|name| *name != "help").collect();
        pending.extend(below.iter().rev().map(|name| format!("{command} {name}")));
        pages.push((format!("fleetbook{command}"), page));
    }
    pages
}

#[tokio::test]
async fn help_is_as_checked_in() {
    let pages = help_pages(&Home::new()).await;
    let pages = pages.iter().map(|(command, page)| format!("$ {command} --help\n{page}"));
    expect_file!["help.txt"].assert_eq(&pages.collect::<Vec<_>>().join("\n"));
}

#[tokio::test]
async fn the_manual_names_every_command_flag_and_variable() {
    let manual = include_str!("../../../../docs/cli.md");
    let words = |text: &str| -> Vec<String> {
        let parts = text.split(|each: char| !each.is_alphanumeric() && !"-_".contains(each));
        parts.map(str::to_owned).collect()
    };
    let known = words(manual);
    for (command, page) in help_pages(&Home::new()).await {
        assert!(manual.contains(&command), "docs/cli.md lacks `{command}`");
        for word in words(&page) {
            let is_name = word.starts_with("--") || word.starts_with("FLEETBOOK_");
            assert!(!is_name || known.contains(&word), "docs/cli.md lacks {word} of `{command}`");
        }
    }
}

#[tokio::test]
async fn completions_know_commands_flags_and_values() {
    let home = Home::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = home.run(&format!("completions {shell}")).await.expect(0);
        for word in ["sign-in", "revoke", "no-reload", "unconfirmed"] {
            assert_contains(&script, word);
        }
    }
}

#[tokio::test]
async fn a_usage_mistake_exits_with_2_and_says_what_would_do() {
    let home = Home::new();
    for (line, hint) in [
        ("", "Start with `fleetbook serve`"),
        ("agnets", "'agents'"),
        ("agents --presence dead", "unseen, alive, unconfirmed, lapsed"),
        ("key create ci", "--role"),
        ("run otter sleep 1", "-- <COMMAND>"),
        ("serve --listen 127.0.0.1:0 --log ''", "expected error, warn, info or debug"),
        ("serve --listen 3001", "such as 127.0.0.1:3001"),
    ] {
        let outcome = home.run(line).await;
        assert_eq!(outcome.expect(2), "");
        assert_contains(&outcome.stderr, hint);
    }
}
