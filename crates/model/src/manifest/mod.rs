//! Runtime manifests: an agent's evidence of what its runtime can do.

mod digest;
mod read;
mod secrets;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A `provider-runtime-manifest/v1`. The digest shows integrity, not authorship.
// The digest depends on the order of these fields, and of those in `Evidence` and `Probe`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub schema_version: SchemaVersion,
    pub probe_revision: u8,
    pub provider: String,
    pub adapter: String,
    pub protocol_version: String,
    pub provider_version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider_build: Option<String>,
    pub models: Vec<String>,
    pub capabilities: Vec<Evidence>,
    pub probe: Probe,
    #[serde(skip_serializing_if = "String::is_empty")]
    #[schema(required)]
    pub digest: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Evidence {
    pub id: Box<str>,
    pub state: Support,
    pub source: EvidenceSource,
    pub reason: Box<str>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Probe {
    pub state: ProbeState,
    pub probed_at: String,
    pub source: String,
    pub diagnostics: Vec<String>,
}

words! { SchemaVersion { V1 = "provider-runtime-manifest/v1" } }
words! { ProbeState { Ready = "ready", Degraded = "degraded", Failed = "failed" } }
words! {
    Support { Supported = "supported", Advisory = "advisory", Unsupported = "unsupported", Unknown = "unknown" }
}
words! {
    EvidenceSource {
        RuntimeProbe = "runtime-probe",
        ContractTest = "contract-test",
        HostEnforced = "host-enforced",
    }
}

/// The capabilities that every manifest must take a position on.
pub const KNOWN_CAPABILITIES: [&str; 39] = [
    "artifact.write",
    "credential.broker",
    "environment.allowlist",
    "filesystem.cleanup",
    "filesystem.deny-paths",
    "filesystem.descendants",
    "filesystem.dotfile-masking",
    "filesystem.protected-metadata",
    "filesystem.read",
    "filesystem.run-scoped-temp",
    "filesystem.write",
    "network.allowlist",
    "network.block-metadata",
    "network.block-private",
    "network.disable",
    "output.structured",
    "run.approvals",
    "run.archive",
    "run.close",
    "run.compact",
    "run.complete",
    "run.elicitation",
    "run.follow-up",
    "run.fork",
    "run.interrupt",
    "run.logs",
    "run.reattach",
    "run.resume",
    "run.start",
    "run.status",
    "run.steer",
    "run.stop",
    "run.streaming",
    "run.structured-events",
    "tool.calls",
    "tool.mcp",
    "tool.parallel",
    "usage.tokens",
    "workspace.worktrees",
];

/// What a caller needs of a runtime.
#[derive(Debug, Clone, Default)]
pub struct RuntimeNeeds {
    pub capabilities: Vec<String>,
    pub provider: Option<String>,
    pub model: Option<String>,
}

impl RuntimeNeeds {
    pub fn is_empty(&self) -> bool {
        self.capabilities.is_empty() && self.provider.is_none() && self.model.is_none()
    }
}

impl Manifest {
    /// `None` if this runtime does not meet `needs`; otherwise the caveats with which it does.
    pub fn meets(&self, needs: &RuntimeNeeds) -> Option<Vec<String>> {
        let is =
            |wanted: &String, offered: &String| wanted.to_lowercase() == offered.to_lowercase();
        let provider =
            needs.provider.iter().all(|name| is(name, &self.provider) || is(name, &self.adapter));
        let model = needs.model.iter().all(|name| self.models.iter().any(|model| is(name, model)));
        if !provider || !model {
            return None;
        }
        let mut caveats = match self.probe.state {
            ProbeState::Ready => Vec::new(),
            ProbeState::Degraded => vec!["the runtime's probe is degraded".to_owned()],
            ProbeState::Failed => return None,
        };
        for id in &needs.capabilities {
            match self.capabilities.iter().find(|evidence| *evidence.id == **id)?.state {
                Support::Supported => {}
                Support::Advisory => caveats.push(format!("{id} is advisory, not enforced")),
                Support::Unsupported | Support::Unknown => return None,
            }
        }
        Some(caveats)
    }
}
