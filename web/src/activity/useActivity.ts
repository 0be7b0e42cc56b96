import { api } from "../api/client";
import { useLive } from "../live/useLive";
import { useMay } from "../session/roles";
import { useChoice } from "../ui/address";

const SPANS = { "15m": 15, "1h": 60, "24h": 1440, "7d": 10_080 };
export const SPAN_NAMES = ["15m", "1h", "24h", "7d"] as const;

const POLL_MS = 5000;

export function useSpan() {
  return useChoice("span", SPAN_NAMES) ?? "1h";
}

/** The calls of the span that the address names, in buckets and by who called whom. */
export function useActivity(agent?: string) {
  const query = { minutes: SPANS[useSpan()], agent };
  return useLive(
    ["activity", query],
    (signal) => api.GET("/v1/activity", { params: { query }, signal }),
    {
      everyMs: POLL_MS,
      enabled: useMay()("oversee"),
    },
  );
}

export type Activity = NonNullable<ReturnType<typeof useActivity>["data"]>;
