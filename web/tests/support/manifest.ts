import { createHash } from "node:crypto";

/** The server refuses a manifest that leaves any of these out. */
const CAPABILITIES = Object.entries({
  artifact: "write",
  credential: "broker",
  environment: "allowlist",
  filesystem: `cleanup deny-paths descendants dotfile-masking protected-metadata read
    run-scoped-temp write`,
  network: "allowlist block-metadata block-private disable",
  output: "structured",
  run: `approvals archive close compact complete elicitation follow-up fork interrupt logs reattach
    resume start status steer stop streaming structured-events`,
  tool: "calls mcp parallel",
  usage: "tokens",
  workspace: "worktrees",
}).flatMap(([group, names]) => names.split(/\s+/).map((name) => `${group}.${name}`));

/** A valid runtime manifest. Capabilities that `states` leaves out are unsupported. */
export function manifestWith(states: Record<string, string>) {
  // The digest depends on the order of the keys, and on the capabilities being sorted.
  const manifest = {
    schemaVersion: "provider-runtime-manifest/v1",
    probeRevision: 1,
    provider: "local",
    adapter: "local-shell",
    protocolVersion: "v1",
    providerVersion: "2.0",
    models: ["small-1"],
    capabilities: CAPABILITIES.map((id) => ({
      id,
      state: states[id] ?? "unsupported",
      source: "runtime-probe",
      reason: "Tried at start-up",
    })),
    probe: { state: "ready", probedAt: "2026-01-01T00:00:00Z", source: "self", diagnostics: [] },
  };
  const digest = createHash("sha256").update(JSON.stringify(manifest)).digest("hex");
  return { ...manifest, digest: `sha256:${digest}` };
}
