//! Missions, their memory, and the tools of an agent's turn.

mod control;
mod memory;
mod reading;
mod tools;

use super::routing::{Routes, routes};

pub fn routes() -> Routes {
    routes![
        reading::mission_list,
        control::mission_start,
        reading::project_list,
        reading::mission_get,
        reading::mission_task_list,
        reading::mission_log,
        reading::mission_diff,
        reading::mission_report,
        control::mission_pause,
        control::mission_resume,
        control::mission_cancel,
        control::mission_accept,
        memory::memory_list,
        memory::memory_write,
        memory::memory_delete,
        tools::mission_tool_list,
        tools::mission_tool_use,
    ]
}
