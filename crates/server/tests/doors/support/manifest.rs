//! Runtime manifests, signed as a client would and with none of the server's code.

use fleetbook_model::manifest::KNOWN_CAPABILITIES;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// A sound manifest that supports `tool.mcp`, is advisory on `run.fork` and lacks all else.
pub fn sound() -> Value {
    edited(|_| ())
}

/// A manifest that is signed after `edit`, which must leave its lists in the digest's order.
pub fn edited(edit: impl FnOnce(&mut Value)) -> Value {
    let capabilities = KNOWN_CAPABILITIES.map(|id| {
        let state = match id {
            "tool.mcp" => "supported",
            "run.fork" => "advisory",
            _ => "unsupported",
        };
        json!({ "id": id, "state": state, "source": "runtime-probe", "reason": "tried at start" })
    });
    let mut manifest = json!({
        "schemaVersion": "provider-runtime-manifest/v1",
        "probeRevision": 9,
        "provider": "loom",
        "adapter": "loom-shell",
        "protocolVersion": "loom/2",
        "providerVersion": "4.0.1",
        "providerBuild": "nightly \"ü\" a/b",
        "models": ["warp-large", "warp-small"],
        "capabilities": &capabilities[..],
        "probe": {
            "state": "ready",
            "probedAt": "2031-02-28T23:59Z",
            "source": "start-up",
            "diagnostics": ["warm", "cold\n\u{2}"],
        },
    });
    edit(&mut manifest);
    let digest = hex::encode(Sha256::digest(manifest.to_string()));
    manifest["digest"] = format!("sha256:{digest}").into();
    manifest
}
