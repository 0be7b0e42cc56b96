import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { useLive } from "../live/useLive";

export type Call = Schemas["Execution"];

export const CALL_STATES = [
  "waiting",
  "running",
  "finished",
  "paused",
  "failed",
  "timed_out",
  "cancelled",
  "refused",
  "unknown",
] as const;

export function isOpen({ state }: Call): boolean {
  return state === "waiting" || state === "running";
}

export function useCall(id: string) {
  return useLive(["call", id], () => api.GET("/v1/executions/{id}", { params: { path: { id } } }));
}
