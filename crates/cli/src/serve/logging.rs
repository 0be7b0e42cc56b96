//! The server's log.

use std::io::{IsTerminal, stderr};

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
    let lines = fmt::layer().with_writer(stderr).with_target(false).log_internal_errors(false);
    let lines = match format {
        LogFormat::Text => lines.with_ansi(stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(filter.clone()).init();
}
