//! What of a server is relayed without being an act: who it is, what it lists, and what changes.
//! Anything that reads or changes something goes through [`Fleet::tool_use`].

use std::{sync::Arc, time::Duration};

use fleetbook_model::{
    access::Ability,
    call::Fault,
    gate::{Act, Ruling},
    mail::MailRefusal,
    refusal::Refusal,
    tools::ToolRefusal,
};
use fleetbook_outbound::mcp::{Hello, Peer, Request, Response, Upstream};
use fleetbook_wire::mcp::{message::METHOD_NOT_FOUND, subscription::LISTEN};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::Entry;
use crate::{Caller, Error, Fleet};

/// How often a request that takes its time checks that its caller may still make it.
const RECHECK: Duration = Duration::from_millis(250);

/// A server, for a caller who has some of it.
struct Access {
    upstream: Arc<Upstream>,
    /// Whether the caller has more than tools: resources, prompts and the rest.
    is_whole: bool,
    timeout: Duration,
}

impl Fleet {
    /// A server that the caller has nothing of looks like one that is missing.
    pub fn server_admits(&self, caller: &Caller, slug: &str) -> Result<(), Refusal> {
        self.server_check(caller, slug, None).map(drop)
    }

    /// What the server says of itself. Its instructions are not pinned, so like its prompts they are
    /// only for a caller who has all of it.
    pub async fn server_hello(&self, caller: &Caller, slug: &str) -> Result<Hello, Error> {
        let access = self.server_access(caller, slug)?;
        let hello = timeout(access.timeout, access.upstream.hello()).await;
        let mut hello = hello.map_err(|_| late())?.map_err(|fault| failed(slug, &fault))?;
        if let Some(capabilities) = hello.capabilities.as_object_mut().filter(|_| !access.is_whole)
        {
            capabilities.retain(|name, _| name == "tools" || name == "logging");
            hello.instructions = None;
        }
        Ok(hello)
    }

    /// Sends a request that is no act. It is cut when its caller may no longer make it.
    pub async fn server_request(
        &self,
        caller: &Caller,
        slug: &str,
        mut request: Request<'_>,
        peer: &impl Peer,
    ) -> Result<Response, Error> {
        let (access, method) = (self.server_access(caller, slug)?, request.method);
        match (method, access.is_whole) {
            (LISTEN, false) => {
                let filter = request.params.entry("notifications").or_insert(Value::Null);
                *filter = json!({ "toolsListChanged": filter["toolsListChanged"] == true });
            }
            ("logging/setLevel", _)
            | (
                LISTEN
                | "prompts/list"
                | "resources/list"
                | "resources/templates/list"
                | "resources/subscribe"
                | "resources/unsubscribe"
                | "completion/complete",
                true,
            ) => {}
            _ => {
                return Ok(Response::error(
                    METHOD_NOT_FOUND,
                    format!("There is no method `{method}`."),
                ));
            }
        }
        tokio::select! {
            response = access.upstream.request(request, peer) => {
                Ok(response.map_err(|fault| failed(slug, &fault))?)
            }
            refusal = self.server_lapse(caller, slug, &access) => Err(refusal.into()),
            () = sleep(access.timeout), if method != LISTEN => Err(late().into()),
        }
    }

    /// The definition of a tool of the caller's, by either name, if it wants arguments in headers.
    pub fn tool_with_headers(&self, caller: &Caller, name: &str) -> Option<Value> {
        let state = self.0.shared.state.load();
        let tool =
            state.servers.tool(name).filter(|it| it.offered().is_some_and(|it| it.has_headers))?;
        let (entry, _) = self.server_check(caller, &tool.server, Some(&tool.dotted)).ok()?;
        entry.server.allows(tool.name()).then(|| tool.value(name))
    }

    fn server_access(&self, caller: &Caller, slug: &str) -> Result<Access, Refusal> {
        let (entry, is_whole) = self.server_check(caller, slug, None)?;
        let upstream = self.upstream(&entry).map_err(|fault| failed(slug, &fault))?;
        Ok(Access { upstream, is_whole, timeout: entry.server.spec.timeout() })
    }

    /// Returns when `access` is no longer what the caller would get.
    async fn server_lapse(&self, caller: &Caller, slug: &str, access: &Access) -> Refusal {
        loop {
            sleep(RECHECK).await;
            match self.server_access(caller, slug) {
                Ok(now)
                    if now.is_whole == access.is_whole
                        && Arc::ptr_eq(&now.upstream, &access.upstream) => {}
                Ok(_) => {
                    return ToolRefusal::ServerFailed("or your access to it has changed".into())
                        .into();
                }
                Err(refusal) => return refusal,
            }
        }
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

/// A fault may tell of the server's place or its program, which is not for agents.
fn failed(slug: &str, fault: &Fault) -> Refusal {
    tracing::warn!(server = slug, fault = fault.to_string(), "A relayed request failed");
    ToolRefusal::ServerFailed("gave no answer that could be used; an operator can see why".into())
        .into()
}

fn late() -> Refusal {
    ToolRefusal::ServerFailed("did not answer in time".into()).into()
}
