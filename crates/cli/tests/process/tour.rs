//! `docs/tour.md`, followed at a terminal. Each `sh` block is run, and must show the lines of the
//! `text` block after it, in order.

use crate::support::{Home, Terminal};

const TOUR: &str = include_str!("../../../../docs/tour.md");
const QUESTION: &str = "[y/N]";
/// It stands for the approval's number, which the reader copies from an output.
const NUMBER: &str = "NUMBER";

#[tokio::test]
async fn the_tour_shows_what_it_says() {
    let (home, mut server, mut number) = (Home::new(), None, String::new());
    let blocks = TOUR.split("```").skip(1).step_by(2).map(|it| it.split_once('\n').unwrap());
    let mut blocks = blocks.peekable();
    while let Some((language, script)) = blocks.next() {
        assert_eq!(language, "sh", "nothing checks this block:\n{script}");
        if let Some(arguments) = script.strip_prefix("fleetbook serve ") {
            server = Some(home.serve(arguments).await);
            continue;
        }
        let promised = blocks.next_if(|(language, _)| *language == "text").map_or("", |it| it.1);

        let mut terminal = Terminal::shell(&home, &script.replace(NUMBER, &number));
        if promised.contains(QUESTION) {
            terminal.wait_for(&format!("{QUESTION} ")).await;
            terminal.press("y\n").await;
        }
        let (status, screen) = terminal.finish().await;
        assert_eq!(status.success(), !promised.contains("error:"), "{script}\n{screen}");

        let mut shown = screen.lines().map(single_spaced);
        for line in promised.lines().map(single_spaced) {
            let pattern = line.replace(NUMBER, "…");
            let Some(found) = shown.find(|it| fits(&pattern, it)) else {
                panic!("{script}\ndid not show {line:?} in its place:\n{screen}");
            };
            if let Some((before, _)) = line.split_once(NUMBER) {
                let (_, rest) = found.split_once(before.rsplit('…').next().unwrap()).unwrap();
                number = rest.chars().take_while(char::is_ascii_digit).collect();
            }
        }
    }
    server.expect("the tour starts a server").stop().await;
}

/// A table's columns are as wide as what differs from run to run.
fn single_spaced(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// In `pattern`, `…` stands for any text.
fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('…') else { return pattern == text };
    text.strip_prefix(start).is_some_and(|text| {
        (0..=text.len()).filter_map(|at| text.get(at..)).any(|it| fits(rest, it))
    })
}
