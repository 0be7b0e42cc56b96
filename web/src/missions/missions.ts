import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { type LiveOptions, usePaged } from "../live/useLive";

export type Mission = Schemas["MissionView"];
export type MissionTask = Schemas["MissionTask"];

export const MISSION_UPDATES: LiveOptions = { on: ["mission"] };

export function useMissions() {
  return usePaged(
    ["missions"],
    (query) => api.GET("/v1/missions", { params: { query } }),
    MISSION_UPDATES,
  );
}

export function isActive({ state }: Mission): boolean {
  return state === "planning" || state === "executing" || state === "review";
}

export function standingOf(mission: Mission): string {
  return mission.paused && isActive(mission) ? "paused" : mission.state;
}
