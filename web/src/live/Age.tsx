import { useSyncExternalStore } from "react";

import type { AgentSummary } from "../api/types";
import { formatAge } from "../ui/format";
import { useLiveFleet } from "./LiveFleetProvider";

/** How long ago a time was, by the server's clock. It keeps counting. */
export function Age({ of }: { of: string }) {
  const { lastSeen } = useLiveFleet();
  return useSyncExternalStore(subscribeToSeconds, () => formatAge(lastSeen.now() - Date.parse(of)));
}

export function LastSeenAge({ agent }: { agent: AgentSummary }) {
  const { lastSeen } = useLiveFleet();
  return useSyncExternalStore(subscribeToSeconds, () => {
    if (agent.presence.reason === "built_in") return "Built in";
    const time = lastSeen.of(agent);
    return time === undefined ? "Never seen" : formatAge(lastSeen.now() - time);
  });
}

// One timer for all, so that every age on the page turns over in the same frame.
const listeners = new Set<() => void>();
setInterval(() => {
  for (const listener of listeners) listener();
}, 1000);

function subscribeToSeconds(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
