import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { useLive } from "../live/useLive";
import { addressOf, itemPath } from "../ui/address";
import { HOUR_MS } from "../ui/format";

export function useSwitches() {
  const { data, error } = useLive(["switches"], (signal) => api.GET("/v1/switches", { signal }), {
    on: ["switch"],
  });
  return { items: data?.items, error };
}

/** Whether a breaker set it. */
export function isTripped({ by, scope }: Schemas["Switch"]): boolean {
  return by === "fleetbook" && scope === "agent";
}

/** From when to look at what a stopped agent did: its containment's time, or an hour before. */
export function suspectFrom({ since, at }: Schemas["Switch"]): string {
  return since ?? new Date(Date.parse(at) - HOUR_MS).toISOString();
}

export function radiusAddress(agent: string, since: string): string {
  return addressOf(itemPath("agents", agent), { view: "blast-radius", since });
}

export function describeTarget({ scope, target = "" }: Schemas["SwitchKey"]): string {
  return {
    agent: target,
    subtree: `${target}, with all below it`,
    type: `The type ${target}`,
    unit: `The unit ${target}`,
    team: `The team ${target}`,
    resource: `The resource ${target}`,
    fleet: "The whole fleet",
  }[scope];
}
