//! The states of a task.

use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Unknown,
    Submitted,
    Working,
    InputRequired,
    AuthRequired,
    Completed,
    Failed,
    Canceled,
    Rejected,
}

/// Each state's name in 1.0 and in 0.3, in the order of the type.
const NAMES: [(State, &str, &str); 9] = [
    (State::Unknown, "TASK_STATE_UNSPECIFIED", "unknown"),
    (State::Submitted, "TASK_STATE_SUBMITTED", "submitted"),
    (State::Working, "TASK_STATE_WORKING", "working"),
    (State::InputRequired, "TASK_STATE_INPUT_REQUIRED", "input-required"),
    (State::AuthRequired, "TASK_STATE_AUTH_REQUIRED", "auth-required"),
    (State::Completed, "TASK_STATE_COMPLETED", "completed"),
    (State::Failed, "TASK_STATE_FAILED", "failed"),
    (State::Canceled, "TASK_STATE_CANCELED", "canceled"),
    (State::Rejected, "TASK_STATE_REJECTED", "rejected"),
];

impl State {
    /// Reads either version's name, and the spelling in 0.3's protocol buffers.
    pub fn read(name: &str) -> Option<Self> {
        let known = NAMES.iter().find(|(_, new, old)| name == *new || name == *old);
        known.map(|row| row.0).or((name == "TASK_STATE_CANCELLED").then_some(Self::Canceled))
    }

    /// The state of a task, or of a status update.
    pub fn of(holder: &Value) -> Self {
        holder["status"]["state"].as_str().and_then(Self::read).unwrap_or(Self::Unknown)
    }

    /// Its name in 1.0.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// Its name in 0.3, which also suits a sentence.
    pub fn word(self) -> &'static str {
        NAMES[self as usize].2
    }

    /// Whether the task waits for its caller.
    pub fn is_interrupted(self) -> bool {
        matches!(self, Self::InputRequired | Self::AuthRequired)
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Canceled | Self::Rejected)
    }

    /// Whether the agent has nothing more to say for now.
    pub fn has_stopped(self) -> bool {
        self == Self::Completed || self.is_failure() || self.is_interrupted()
    }
}
