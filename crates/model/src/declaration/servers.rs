//! The cards' references to MCP servers.

use std::collections::HashSet;

use super::InForce;
use crate::{
    card::HeldCard,
    input::{Issue, Severity, Step},
    settings::Settings,
};

/// A warning at the first tool of each server that a card names and the fleet lacks. Without a
/// running fleet, the servers that were registered through the API are not known.
pub fn unknown_servers(
    held: &HeldCard,
    settings: &Settings,
    in_force: &InForce,
) -> Vec<(String, Issue)> {
    let mut seen = HashSet::new();
    let tools = held.card.allowed_tools().iter().enumerate().filter_map(|(place, tool)| {
        let server = tool.server();
        if settings.servers.contains_key(server) || in_force.servers.contains(server) || !seen.insert(server) {
            return None;
        }
        let message = format!(
            "names the server `{server}`, which fleetbook.toml lacks; it works only if that is registered through the API"
        );
        let mut issue = Issue::at(&["allowedTools"], Severity::Warning, message);
        issue.path.push(Step::Index(place));
        Some((held.path_of("allowedTools")?, issue))
    });
    tools.collect()
}
