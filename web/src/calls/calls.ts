import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { useItem } from "../live/useItem";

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
  return useItem("call", id, (signal) =>
    api.GET("/v1/executions/{id}", { params: { path: { id } }, signal }),
  );
}
