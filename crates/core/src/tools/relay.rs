//! What of a server is relayed without being an act: who it is, and what it lists.

use std::sync::Arc;

use fleetbook_model::{
    access::Ability,
    gate::{Act, Ruling},
    mail::MailRefusal,
    refusal::Refusal,
    tools::ToolRefusal,
};
use fleetbook_outbound::mcp::Upstream;

use super::Entry;
use crate::{Caller, Error, Fleet};

/// A server, for a caller who has some of it.
pub struct ServerAccess {
    /// For lists and the like. Anything that reads or changes something goes through [`Fleet::tool_use`].
    pub upstream: Arc<Upstream>,
    /// Whether the caller has more than tools: resources, prompts and the rest.
    pub is_whole: bool,
    pub timeout: std::time::Duration,
}

impl Fleet {
    /// A server that the caller has nothing of looks like one that is missing.
    pub async fn server_access(&self, caller: &Caller, slug: &str) -> Result<ServerAccess, Error> {
        self.first_lists_await(caller, Some(slug), None).await?;
        let (entry, is_whole) = self.server_check(caller, slug, None)?;
        let failed = |_| {
            Refusal::from(ToolRefusal::ServerFailed(
                "cannot be reached; an operator can see why".into(),
            ))
        };
        Ok(ServerAccess {
            upstream: self.upstream(&entry).map_err(failed)?,
            is_whole,
            timeout: entry.server.spec.timeout(),
        })
    }

    /// Whether the caller may use the server now, or that tool of it, and whether it has all of it.
    pub(super) fn server_check(
        &self,
        caller: &Caller,
        slug: &str,
        tool: Option<&str>,
    ) -> Result<(Entry, bool), Refusal> {
        let state = self.read(caller, Ability::ToolUse)?;
        let reach = state.reach(caller)?;
        let entry = state
            .servers
            .get(slug)
            .filter(|_| reach.touches(slug) && tool.is_none_or(|it| reach.covers(it)));
        let entry = entry.ok_or_else(|| ToolRefusal::ServerNotFound(slug.into()))?;
        let verdict = state.gate().judge(&Act::default(), state.sender(caller.actor(), None)?);
        if verdict.ruling == Ruling::Deny {
            return Err(MailRefusal::Stopped(verdict.cause()).into());
        }
        if !entry.server.is_enabled {
            return Err(ToolRefusal::ServerDisabled(slug.into()).into());
        }
        Ok((entry.clone(), reach.covers(&format!("{slug}.*")) && entry.server.allows("*")))
    }
}
