//! MCP servers, laid out for people.

use fleetbook_core::ServerView;
use fleetbook_model::tools::{ServerSource, Setting, ToolView};

use super::using::purpose;
use crate::{
    table,
    text::{self, counted, optional},
};

pub fn print_table(servers: Vec<ServerView>) -> anyhow::Result<()> {
    let rows = servers.iter().map(|server| {
        [
            server.slug.to_string(),
            status(server).to_owned(),
            optional(server.tools),
            optional(Some(server.withheld).filter(|count| *count > 0)),
            server.source.to_string(),
            address(server),
            optional(error(server)),
        ]
    });
    let headings = ["SLUG", "STATUS", "TOOLS", "WITHHELD", "FROM", "ADDRESS", "ERROR"];
    table::print(headings, 2, rows, "No servers. Add some with `fleetbook server add` or `import`.")
}

pub fn described(server: &ServerView, tools: &[ToolView]) -> String {
    let ServerView { slug, spec, health, .. } = server;
    let probed = health.last_probe.as_ref().map(|it| text::relative(it.at, text::now()));
    let source = if server.source == ServerSource::File { "fleetbook.toml" } else { "the API" };
    let accept = format!("{}; see `fleetbook server accept {slug}`", server.withheld);
    let facts = [
        ("Name", optional(spec.name.as_ref())),
        ("Description", optional(spec.description.as_ref())),
        ("Team", optional(spec.team.as_ref())),
        ("Source", source.to_owned()),
        ("Address", format!("{} ({})", address(server), spec.transport)),
        ("Folder", optional(spec.cwd.as_ref())),
        ("Variables", text::list(spec.env.keys())),
        ("Headers", text::list(spec.auth.iter().map(|it| it.header()))),
        ("Last probe", optional(probed)),
        ("Error", optional(error(server))),
        ("Timeout", humantime::format_duration(spec.timeout()).to_string()),
        ("Rate limit", optional(spec.calls_per_minute.map(|it| format!("{it} calls a minute")))),
        ("Changes", if spec.follow { "are followed" } else { "wait to be accepted" }.to_owned()),
        ("Withheld", optional((server.withheld > 0).then_some(accept))),
        (
            "Malformed",
            optional(
                Some(health.unusable_tools).filter(|it| *it > 0).map(|it| counted(it, "tool")),
            ),
        ),
    ];
    let rows = tools.iter().map(|tool| {
        let state = if tool.is_allowed { tool.state.to_string() } else { "not allowed".to_owned() };
        [tool.name.clone(), state, purpose(&tool.definition)]
    });
    let shown = text::section(&format!("Server {slug}: {}", status(server)), &facts);
    if tools.is_empty() {
        return shown;
    }
    shown + "\n" + &table::render(["TOOL", "STATE", "DESCRIPTION"], 2, &rows.collect::<Vec<_>>())
}

/// Such as `healthy, and offers 3 tools`.
pub fn finding(server: &ServerView) -> String {
    let (status, offered) = (status(server), counted(server.tools.unwrap_or(0), "tool"));
    match (error(server), server.withheld) {
        _ if !server.enabled => status.to_owned(),
        (Some(error), _) => format!("{status} ({error})"),
        (None, 0) => format!("{status}, and offers {offered}"),
        (None, withheld) => format!("{status}, and offers {offered}, with {withheld} withheld"),
    }
}

pub fn address(ServerView { spec, .. }: &ServerView) -> String {
    let args =
        spec.args.iter().map(|it| if let Setting::Plain(text) = it { text } else { "[secret]" });
    let words = spec.url.iter().chain(&spec.command).map(String::as_str).chain(args);
    words.collect::<Vec<_>>().join(" ")
}

fn status(server: &ServerView) -> &'static str {
    match &server.health.last_probe {
        _ if !server.enabled => "disabled",
        Some(probe) if !probe.is_healthy => "unhealthy",
        _ if server.health.is_circuit_open => "resting",
        Some(_) => "healthy",
        None => "starting",
    }
}

fn error(server: &ServerView) -> Option<&str> {
    server.health.last_probe.as_ref()?.error.as_deref()
}
