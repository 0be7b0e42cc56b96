//! The levels of a server's log messages.

/// The least severe first.
pub const LEVELS: [&str; 8] =
    ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

pub fn reaches(level: Option<&str>, least: &str) -> bool {
    let rank = |level| LEVELS.iter().position(|known| Some(*known) == level);
    rank(level) >= rank(Some(least))
}
