import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { useWholeList } from "../live/useWholeList";

export type Server = Schemas["McpServer"];

/** A probe's result makes no event. */
export const SERVER_UPDATES = { on: ["server" as const], everyMs: 5000 };

export function useServers() {
  return useWholeList(
    ["servers"],
    (query, signal) => api.GET("/v1/servers", { params: { query }, signal }),
    SERVER_UPDATES,
  );
}

export function healthOf({ enabled, health }: Server): string {
  if (!enabled) return "disabled";
  if (health.is_circuit_open) return "resting";
  if (!health.last_probe) return "starting";
  return health.last_probe.is_healthy ? "healthy" : "unhealthy";
}

export function addressOfServer({ spec }: Server): string {
  return spec.url ?? spec.command ?? "";
}

/** A definition is whatever its server sent. */
export function descriptionOf(definition: unknown): string | undefined {
  const text: unknown = definition instanceof Object && Reflect.get(definition, "description");
  return typeof text === "string" ? text : undefined;
}
