import { createContext, use } from "react";

import type { Schemas, Session } from "../api/types";

// The server enforces these. The dashboard only avoids offering what would be refused.
const HOLDERS = {
  readRoster: ["operator", "viewer", "approver", "caller", "agent", "shared"],
  readBoard: ["operator", "viewer", "agent", "shared"],
  readCalls: ["operator", "viewer", "caller", "agent"],
  readApprovals: ["operator", "viewer", "approver", "agent"],
  readBudgets: ["operator", "viewer", "agent"],
  /** An agent reads only those on its card. */
  readSkills: ["operator", "viewer", "agent"],
  /** The others' replies are redacted. */
  readExact: ["operator", "caller", "agent", "shared"],
  /** Read keys, servers, credentials, switches, spending and the audit log. */
  oversee: ["operator", "viewer"],
  /** Read what the whole fleet shares: its files, policy, flows and missions. */
  readFleet: ["operator", "viewer"],
  call: ["operator", "caller", "agent"],
  writeBoard: ["operator", "agent"],
  decide: ["operator", "approver"],
  /** Change cards, keys, servers, credentials and switches. */
  manage: ["operator"],
  /** Change what the whole fleet shares. */
  administer: ["operator"],
} satisfies Record<string, Session["role"][]>;

export type Ability = keyof typeof HOLDERS;

/** What a key lacks once it is confined to teams. */
const FLEET_WIDE: Ability[] = ["readFleet", "administer"];
const TEAM_SCOPES: Schemas["Scope"][] = ["agent", "team"];

export const AccessContext = createContext<Pick<Session, "role" | "teams">>({ role: "shared" });

/** The teams that whoever is signed in is confined to, if they are. */
export function useOwnTeams(): string[] | undefined {
  return use(AccessContext).teams ?? undefined;
}

/** Says what whoever is signed in may do. */
export function useMay(): (ability: Ability) => boolean {
  const { role, teams } = use(AccessContext);
  return (ability) =>
    HOLDERS[ability].some((holder) => holder === role) && !(teams && FLEET_WIDE.includes(ability));
}

/** Says which stop switches whoever is signed in may set, and which they may lift. */
export function useSwitchRights() {
  const may = useMay();
  const maySet = (scope: string) =>
    may(TEAM_SCOPES.some((it) => it === scope) ? "manage" : "administer");
  const mayLift = ({ by_team }: Schemas["Switch"]) => may(by_team ? "manage" : "administer");
  return { maySet, mayLift };
}
