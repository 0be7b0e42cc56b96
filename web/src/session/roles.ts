import type { Session } from "../api/types";

// The server enforces these. The dashboard only avoids offering what would be refused.

export function mayReadFleetFolder({ role }: Session): boolean {
  return role === "operator" || role === "viewer";
}

export function mayCollectKeys({ role }: Session): boolean {
  return role === "operator";
}

export function mayActivateAgents({ role }: Session): boolean {
  return role === "operator";
}

export function mayEditFlows({ role }: Session): boolean {
  return role === "operator";
}
