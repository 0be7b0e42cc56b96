import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { type AskPage, type LiveOptions, type Paged, usePaged } from "../live/useLive";
import { useWholeList } from "../live/useWholeList";
import { useMay } from "../session/roles";

export type Mission = Schemas["MissionView"];
export type MissionTask = Schemas["MissionTask"];

export const MISSION_UPDATES: LiveOptions = { on: ["mission"] };

const OLDER_POLL_MS = 60_000;

const askPage: AskPage<Mission> = (query, signal) =>
  api.GET("/v1/missions", { params: { query }, signal });

export function useMissions() {
  return usePaged(["missions"], askPage, { ...MISSION_UPDATES, enabled: useMay()("readFleet") });
}

/** The newest page follows events. The rest are too many to ask for at each, so they are polled. */
export function useEveryMission(): Paged<Mission> {
  const newest = useMissions();
  const whole = useWholeList(["missions"], askPage, {
    everyMs: OLDER_POLL_MS,
    enabled: newest.more !== undefined,
  });
  if (!newest.items || !newest.more) return newest;
  const byId = new Map([...(whole.items ?? []), ...newest.items].map((it) => [it.id, it]));
  const items = whole.items && [...byId.values()].sort((a, b) => b.id - a.id);
  return { items, error: newest.error ?? whole.error };
}

export function isActive({ state }: Mission): boolean {
  return state === "planning" || state === "executing" || state === "review";
}

export function standingOf(mission: Mission): string {
  return mission.paused && isActive(mission) ? "paused" : mission.state;
}
