//! Missions, their memory, and the tools of an agent's turn.

mod control;
mod memory;
mod reading;
mod tools;

use utoipa_axum::{router::OpenApiRouter, routes};

use crate::front::Shared;

pub fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(reading::mission_list, control::mission_start))
        .routes(routes!(reading::project_list))
        .routes(routes!(reading::mission_get))
        .routes(routes!(reading::mission_task_list))
        .routes(routes!(reading::mission_log))
        .routes(routes!(reading::mission_diff))
        .routes(routes!(reading::mission_report))
        .routes(routes!(control::mission_pause))
        .routes(routes!(control::mission_resume))
        .routes(routes!(control::mission_cancel))
        .routes(routes!(control::mission_accept))
        .routes(routes!(memory::memory_list, memory::memory_write))
        .routes(routes!(memory::memory_delete))
        .routes(routes!(tools::mission_tool_list))
        .routes(routes!(tools::mission_tool_use))
}
