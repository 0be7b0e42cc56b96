import type { AgentSummary, Hit } from "../api/types";
import type { RosterEntry } from "../live/roster";
import { isLive, type Status, STATUSES } from "../live/status";
import { commonestFirst } from "../search/facets";
import { rank } from "../search/rank";

/** Each field is the query parameter of the same name. An empty one filters nothing. */
export interface Filters extends Record<Facet, string> {
  q: string;
  status: Status | "";
}

export const FACETS = ["capability", "role", "team"] as const;
type Facet = (typeof FACETS)[number];

interface FilteredRoster {
  matches: RosterEntry[];
  /** How many agents each status would show, given the other filters. */
  statusCounts: Record<Status, number>;
}

export function filtersFrom(query: URLSearchParams): Filters {
  return {
    q: query.get("q") ?? "",
    status: STATUSES.find((status) => status === query.get("status")) ?? "",
    capability: query.get("capability") ?? "",
    role: query.get("role") ?? "",
    team: query.get("team") ?? "",
  };
}

export function filterRoster(
  entries: RosterEntry[],
  filters: Filters,
  hits: Hit[],
): FilteredRoster {
  const found = rank(entries, filters.q, hits, {
    idOf: ({ agent }) => agent.id,
    textOf: ({ searchText }) => searchText,
    leads: ({ status }) => isLive(status),
  });
  const facets = FACETS.filter((facet) => filters[facet]);
  const matches = [];
  const statusCounts = { online: 0, busy: 0, idle: 0, unconfirmed: 0, offline: 0, unseen: 0 };

  for (const entry of found) {
    if (!facets.every((facet) => valuesOf(entry.agent, facet).includes(filters[facet]))) continue;
    statusCounts[entry.status]++;
    if (!filters.status || filters.status === entry.status) matches.push(entry);
  }
  return { matches, statusCounts };
}

/** Every value that the fleet has for a facet, the most common first. */
export function facetValues(entries: RosterEntry[], facet: Facet): string[] {
  return commonestFirst(entries, ({ agent }) => valuesOf(agent, facet));
}

function valuesOf(agent: AgentSummary, facet: Facet): string[] {
  if (facet === "capability") return agent.capabilities;
  const value = agent[facet];
  return value ? [value] : [];
}
