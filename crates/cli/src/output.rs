//! Writing to standard output and standard error. Unlike `println!`, nothing here panics when the
//! reader has gone.

use std::io::{ErrorKind, IsTerminal, Write, stderr, stdout};

use anyhow::Context;
use serde::Serialize;

use crate::text;

/// Whether anything still reads standard output.
#[derive(PartialEq, Eq)]
pub enum Pipe {
    Open,
    Closed,
}

/// Prints a command's result. A reader that stops early, such as `head`, is no failure.
pub fn print(text: &str) -> anyhow::Result<()> {
    print_part(text).map(drop)
}

/// Prints part of an output that goes on for as long as it is read.
pub fn print_part(text: &str) -> anyhow::Result<Pipe> {
    let mut stdout = stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Ok(()) => Ok(Pipe::Open),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(Pipe::Closed),
        Err(error) => Err(error).context("cannot write to standard output"),
    }
}

/// Prints a file's contents as they are, unless a terminal would obey what is in them.
pub fn print_file(contents: &str) -> anyhow::Result<()> {
    if stdout().is_terminal() {
        print(&text::block(&contents.replace('\t', "    ")))
    } else {
        print(contents)
    }
}

pub fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    print(&(text::json(&serde_json::to_string_pretty(value)?) + "\n"))
}

/// Says one line to the person, apart from the result that a program may be reading.
pub fn note(message: &str) {
    let _ = stderr().write_all((text::line(message) + "\n").as_bytes());
}

pub fn error(error: &anyhow::Error) {
    note(&format!("error: {error:#}"));
}

pub fn print_line(line: &str) -> anyhow::Result<()> {
    print(&(text::line(line) + "\n"))
}
