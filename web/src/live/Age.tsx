import { useSyncExternalStore } from "react";

import type { AgentSummary } from "../api/types";
import { formatAge, formatTime, formatWait } from "../ui/format";
import { useLiveFleet } from "./LiveFleetProvider";

/** How long ago a time was, by the server's clock. It keeps counting. */
export function Age({ of }: { of: string }) {
  const { lastSeen } = useLiveFleet();
  return useSyncExternalStore(subscribeToSeconds, () => formatAge(lastSeen.now() - Date.parse(of)));
}

/** A past time as its age, with the time itself on hover. */
export function When({ at }: { at: string }) {
  return (
    <time dateTime={at} title={formatTime(at)}>
      <Age of={at} />
    </time>
  );
}

/** A time to come, as the wait for it. */
export function Due({ at }: { at: string }) {
  const { lastSeen } = useLiveFleet();
  const wait = useSyncExternalStore(subscribeToSeconds, () =>
    formatWait(Date.parse(at) - lastSeen.now()),
  );
  return (
    <time dateTime={at} title={formatTime(at)}>
      {wait}
    </time>
  );
}

/** The server's time, to the second. */
export function useNow(): number {
  const { lastSeen } = useLiveFleet();
  return useSyncExternalStore(subscribeToSeconds, () => Math.ceil(lastSeen.now() / 1000) * 1000);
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
