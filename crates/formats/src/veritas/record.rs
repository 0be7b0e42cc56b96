//! An agent as Veritas shows it, in replies and in its file.

use std::borrow::Cow;

use fleetbook_model::{
    Word,
    agent::Agent,
    manifest::Manifest,
    profile::{Capability, Metadata},
    time::Timestamp,
    view::Sighting,
};
use serde::Serialize;
use serde_json::{Map, Value};

pub const OFFLINE: &str = "offline";

/// Its clients expect these fields in this order, and never a null.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Record<'a> {
    pub id: &'a str,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<&'a str>,
    capabilities: Cow<'a, [Capability]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<&'a Metadata>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider_runtime_manifest: Option<&'a Manifest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_key: Option<&'a str>,
    pub status: &'static str,
    registered_at: Timestamp,
    pub last_heartbeat: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_task_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_task_title: Option<&'a str>,
    #[serde(flatten)]
    imported: Option<Map<String, Value>>,
}

impl<'a> Record<'a> {
    pub fn new(Sighting { agent, last_seen_at, .. }: &'a Sighting) -> Self {
        let profile = agent.profile.as_ref();
        let mut capabilities =
            Cow::Borrowed(profile.map_or(&[][..], |profile| &profile.capabilities));
        for name in agent.card().into_iter().flat_map(|card| &card.capabilities) {
            if !capabilities.iter().any(|capability| capability.name == *name) {
                capabilities.to_mut().push(Capability { name: name.clone(), description: None });
            }
        }
        Self {
            id: &agent.id,
            name: profile.and_then(|profile| profile.name.as_deref()).unwrap_or(agent.name()),
            model: agent.model(),
            provider: profile.and_then(|profile| profile.provider.as_deref()),
            capabilities,
            version: profile.and_then(|profile| profile.version.as_deref()),
            metadata: profile.and_then(|profile| profile.metadata.as_ref()),
            provider_runtime_manifest: profile.and_then(|profile| profile.manifest.as_deref()),
            session_key: profile.and_then(|profile| profile.session_key.as_deref()),
            status: status(agent),
            // Both times are always there, so an agent that was never heard shows when it appeared.
            registered_at: profile.map_or(agent.created_at, |profile| profile.registered_at),
            last_heartbeat: last_seen_at.unwrap_or(agent.created_at),
            current_task_id: profile.and_then(|profile| profile.task_id.as_deref()),
            current_task_title: profile.and_then(|profile| profile.task_title.as_deref()),
            imported: profile.and_then(|profile| profile.imported.as_ref()).map(Metadata::members),
        }
    }
}

pub fn status(agent: &Agent) -> &'static str {
    if agent.presence.is_live() { agent.activity.word() } else { OFFLINE }
}
