import { useMemo } from "react";

import { api } from "../api/client";
import { useLiveFleet } from "../live/LiveFleetProvider";
import { useWholeList } from "../live/useWholeList";
import { useMay } from "../session/roles";

const POLL_MS = 10_000;

/** How many calls each agent has served since midnight in UTC, if the role may know. */
export function useCallsToday(): (id: string) => number | undefined {
  const { lastSeen } = useLiveFleet();
  const today = () => new Date(lastSeen.now()).toISOString().slice(0, "YYYY-MM-DD".length);
  const { items } = useWholeList(
    ["calls today"],
    (paging, signal) =>
      api.GET("/v1/usage", {
        params: { query: { ...paging, by: "agent", from: today() } },
        signal,
      }),
    { everyMs: POLL_MS, enabled: useMay()("oversee") },
  );
  const counts = useMemo(() => items && new Map(items.map((it) => [it.name, it.calls])), [items]);
  return (id) => counts && (counts.get(id) ?? 0);
}
