//! Questions for the person at the terminal.

use std::io::{IsTerminal, Write, stderr, stdin};

use anyhow::{Context, ensure};
use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};

use crate::text;

pub fn has_terminal() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

/// Shows `facts`, which must be safe for a terminal already, and reads one line.
pub fn ask(facts: &str, question: &str) -> anyhow::Result<String> {
    let prompt = format!("{facts}{} ", text::line(question));
    let mut answer = String::new();
    stderr()
        .write_all(prompt.as_bytes())
        .and_then(|()| stdin().read_line(&mut answer))
        .context("cannot ask at the terminal")?;
    Ok(answer.trim().to_owned())
}

/// Reads one line, which the terminal does not show.
pub fn ask_hidden(question: &str) -> anyhow::Result<String> {
    let usual = tcgetattr(stdin())?;
    let mut hidden = usual.clone();
    hidden.local_flags.remove(LocalFlags::ECHO);
    hidden.local_flags.insert(LocalFlags::ECHONL);
    tcsetattr(stdin(), SetArg::TCSAFLUSH, &hidden)?;
    let answer = ask("", question);
    tcsetattr(stdin(), SetArg::TCSANOW, &usual)?;
    answer
}

/// Any program of the server's user finds the operator key, an assistant that was told to get on
/// with it too. So that key does a `deed` that is meant for a human only if one says yes.
pub fn use_of_found_key(deed: &str, facts: &str, question: &str) -> anyhow::Result<()> {
    ensure!(
        has_terminal(),
        "the key found in the data folder can {deed} only after a confirmation at a terminal; \
         a person must run this at one, or give a key in FLEETBOOK_KEY"
    );
    agreed(facts, question)
}

/// Fails unless the person says yes.
pub fn agreed(facts: &str, question: &str) -> anyhow::Result<()> {
    let answer = ask(facts, &format!("{question} [y/N]"))?.to_lowercase();
    ensure!(matches!(&*answer, "y" | "yes"), "not confirmed, so nothing has changed");
    Ok(())
}
