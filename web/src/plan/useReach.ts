import { api } from "../api/client";
import { useLive } from "../live/useLive";

export const REACH_KINDS = ["tool", "model", "resource"] as const;
export type ReachKind = (typeof REACH_KINDS)[number];

/** Who can reach something, the nearest first. */
export function useReach(kind: ReachKind, name: string) {
  const { data, error } = useLive(
    ["reach", kind, name],
    (signal) => api.GET("/v1/reach", { params: { query: { kind, name } }, signal }),
    { on: ["fleet", "switch"] },
  );
  return { items: data?.items, error };
}
