//! The server's log.

use std::{
    io::{self, BufWriter, IsTerminal, Stderr, Write, stderr},
    sync::{LazyLock, OnceLock},
};

use fleetbook_core::{Fleet, TOOL_LOG};
use fleetbook_model::redact::Redactor;
use parking_lot::Mutex;
use tracing::{Metadata, level_filters::LevelFilter};
use tracing_subscriber::{
    filter::Targets,
    fmt::{self, MakeWriter},
    prelude::*,
};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// Libraries stay at warnings, since their debug logs show statements and their values.
pub fn filter(level: &str) -> Result<Targets, &'static str> {
    // The parser reads empty text as `error`, so an empty variable would hide most of the log.
    let level = level.parse::<LevelFilter>().ok().filter(|_| !level.is_empty());
    let level = level.ok_or("expected error, warn, info or debug")?;
    // The NATS client would log each failed try of an outage, which the door reports once.
    let targets = [("fleetbook", level), ("async_nats", LevelFilter::OFF)];
    Ok(Targets::new().with_targets(targets).with_default(level.min(LevelFilter::WARN)))
}

pub fn start(filter: &Targets, format: LogFormat) {
    let lines = fmt::layer().with_writer(format).with_target(false).log_internal_errors(false);
    let lines = match format {
        LogFormat::Text => lines.with_ansi(stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(filter.clone()).init();
}

static FLEET: OnceLock<Fleet> = OnceLock::new();

/// From now on the fleet's policy says what is redacted.
pub fn follow(fleet: &Fleet) {
    let _ = FLEET.set(fleet.clone());
}

/// Tool calls' lines wait here while the server is busy, so that many share one write.
static OUTPUT: LazyLock<Mutex<BufWriter<Stderr>>> =
    LazyLock::new(|| BufWriter::new(stderr()).into());

/// For whenever a thread runs out of work.
pub fn flush() {
    let _ = OUTPUT.lock().flush();
}

/// Standard error. It is given each entry in one piece.
pub struct Line {
    format: LogFormat,
    is_of_tool_call: bool,
}

impl MakeWriter<'_> for LogFormat {
    type Writer = Line;

    fn make_writer(&self) -> Line {
        Line { format: *self, is_of_tool_call: false }
    }

    fn make_writer_for(&self, event: &Metadata) -> Line {
        Line { format: *self, is_of_tool_call: event.target() == TOOL_LOG }
    }
}

impl Line {
    fn redacted(&self, redactor: &Redactor, entry: &str) -> String {
        match self.format {
            LogFormat::Json => format!("{}\n", redactor.record_text(entry.trim_end(), &|_| false)),
            // A colour's code ends in a letter, which would join the word after it.
            LogFormat::Text => {
                let parts = entry.split('\x1b').enumerate().map(|(place, part)| {
                    let code = part.find('m').filter(|_| place > 0).map_or(0, |end| end + 1);
                    [&part[..code], &*redactor.text(&part[code..])].concat()
                });
                parts.collect::<Vec<_>>().join("\x1b")
            }
        }
    }
}

impl Write for Line {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        if self.is_of_tool_call {
            return OUTPUT.lock().write_all(entry).map(|()| entry.len());
        }
        let redactor = FLEET.get().map_or_else(|| Some(Redactor::default()), Fleet::redactor);
        let clean = redactor.map(|it| self.redacted(&it, &String::from_utf8_lossy(entry)));
        let mut output = OUTPUT.lock();
        output.write_all(clean.as_ref().map_or(entry, String::as_bytes))?;
        output.flush().map(|()| entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        OUTPUT.lock().flush()
    }
}
