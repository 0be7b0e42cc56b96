import { useMemo } from "react";

import type { RosterEntry } from "../live/roster";
import { isLive } from "../live/status";
import { useDebounced } from "../search/useDebounced";
import { type Search, useSearch } from "../search/useSearch";
import type { Filters } from "./filters";

const SETTLE_MS = 1000;

/**
 * Searches the roster and the library, again when agents have come, gone or lapsed.
 *
 * The status is not sent, because every status has its count shown.
 */
export function useRosterSearch(entries: RosterEntry[], filters: Filters): Search {
  const { q, capability, role, team } = filters;
  const census = useMemo(
    () => `${entries.filter(({ status }) => isLive(status)).length}/${entries.length}`,
    [entries],
  );
  const scope = {
    capability: capability ? [capability] : undefined,
    role: role || undefined,
    team: team || undefined,
  };
  return useSearch(q, scope, useDebounced(census, SETTLE_MS));
}
