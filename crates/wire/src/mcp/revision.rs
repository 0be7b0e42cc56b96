//! The revisions of the protocol, and the members of `_meta` that stand in for a handshake.

pub const MODERN: &str = "2026-07-28";
pub const NEWEST_LEGACY: &str = "2025-11-25";
/// The only one that has batches.
pub const BATCHING: &str = "2025-03-26";
/// Newest first. All but the first are legacy.
pub const SUPPORTED: [&str; 5] = [MODERN, NEWEST_LEGACY, "2025-06-18", BATCHING, "2024-11-05"];

pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
pub const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";
pub const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";
pub const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Era {
    /// The client opens with `initialize`.
    #[default]
    Legacy,
    /// Each request names its revision and the client's capabilities in `_meta`.
    Modern,
}

impl Era {
    pub fn named(version: &str) -> Option<Self> {
        match version {
            MODERN => Some(Self::Modern),
            _ => SUPPORTED.contains(&version).then_some(Self::Legacy),
        }
    }
}

/// What `initialize` answers: the client's own revision if we have it, or else our newest legacy one.
pub fn negotiate(wanted: &str) -> &'static str {
    SUPPORTED[1..].iter().find(|version| **version == wanted).unwrap_or(&NEWEST_LEGACY)
}

/// How Fleetbook introduces itself, as a server and as a client.
#[derive(serde::Serialize)]
pub struct Implementation {
    name: &'static str,
    version: &'static str,
}

pub const FLEETBOOK: Implementation =
    Implementation { name: "fleetbook", version: env!("CARGO_PKG_VERSION") };
