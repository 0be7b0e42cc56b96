import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { useLive } from "../live/useLive";

export function useSwitches() {
  const { data, error } = useLive(["switches"], (signal) => api.GET("/v1/switches", { signal }), {
    on: ["switch"],
  });
  return { items: data?.items, error };
}

export function describeTarget({ scope, target = "" }: Schemas["SwitchKey"]): string {
  return {
    agent: target,
    subtree: `${target}, with all below it`,
    type: `The type ${target}`,
    unit: `The unit ${target}`,
    resource: `The resource ${target}`,
    fleet: "The whole fleet",
  }[scope];
}
