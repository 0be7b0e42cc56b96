//! The server's log.

use std::{
    io::{self, IsTerminal, Write, stderr},
    sync::OnceLock,
};

use fleetbook_core::Fleet;
use fleetbook_model::redact::Redactor;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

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
    let lines = fmt::layer()
        .with_writer(move || Redacting(format))
        .with_target(false)
        .log_internal_errors(false);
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

/// Standard error. It is given each entry in one piece.
struct Redacting(LogFormat);

impl Redacting {
    fn redacted(&self, redactor: &Redactor, entry: &str) -> String {
        match self.0 {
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

impl Write for Redacting {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let redactor = FLEET.get().map_or_else(|| Some(Redactor::default()), Fleet::redactor);
        let clean = redactor.map(|it| self.redacted(&it, &String::from_utf8_lossy(entry)));
        stderr().write_all(clean.as_ref().map_or(entry, String::as_bytes)).map(|()| entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        stderr().flush()
    }
}
