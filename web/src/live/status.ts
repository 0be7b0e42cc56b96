import type { AgentSummary } from "../api/types";

/** Presence and activity folded into the one word that a person scans for. */
export const STATUSES = ["online", "busy", "idle", "unconfirmed", "offline", "unseen"] as const;
export type Status = (typeof STATUSES)[number];

export const STATUS_LABELS: Record<Status, string> = {
  online: "Online",
  busy: "Busy",
  idle: "Idle",
  unconfirmed: "Unconfirmed",
  offline: "Offline",
  unseen: "Unseen",
};

export const STATUS_MEANINGS: Record<Status, string> = {
  online: "Alive and ready for work",
  busy: "Alive and working",
  idle: "Alive with nothing to do",
  unconfirmed: "Alive when the server last ran, and not heard from since",
  offline: "Its presence has lapsed",
  unseen: "Never heard from",
};

export function statusOf({ presence, activity }: AgentSummary): Status {
  if (presence.state === "alive") return activity;
  return presence.state === "lapsed" ? "offline" : presence.state;
}

/** Unconfirmed agents count as live, so that a server restart does not shuffle the roster. */
export function isLive(status: Status): boolean {
  return status !== "offline" && status !== "unseen";
}
