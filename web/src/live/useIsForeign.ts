import { useOwnTeams } from "../session/roles";
import { useRosterEntry } from "./LiveFleetProvider";

/** Whether an agent is beyond the reader's teams, so that nothing but its id can be had. */
export function useIsForeign(id: string): boolean {
  const entry = useRosterEntry(id);
  return useOwnTeams() !== undefined && !entry;
}
