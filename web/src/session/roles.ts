import { createContext, use } from "react";

import type { Session } from "../api/types";

// The server enforces these. The dashboard only avoids offering what would be refused.
const HOLDERS = {
  readRoster: ["operator", "viewer", "caller", "agent", "shared"],
  readBoard: ["operator", "viewer", "agent", "shared"],
  readCalls: ["operator", "viewer", "caller", "agent"],
  readOwn: ["operator", "viewer", "agent"],
  readFleet: ["operator", "viewer"],
  call: ["operator", "caller", "agent"],
  writeBoard: ["operator", "agent"],
  administer: ["operator"],
} satisfies Record<string, Session["role"][]>;

export type Ability = keyof typeof HOLDERS;

export const RoleContext = createContext<Session["role"]>("shared");

/** Says what whoever is signed in may do. */
export function useMay(): (ability: Ability) => boolean {
  const role = use(RoleContext);
  return (ability) => HOLDERS[ability].some((holder) => holder === role);
}
