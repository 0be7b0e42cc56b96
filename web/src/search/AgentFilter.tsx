import { useId } from "react";

import { useFleet } from "../live/LiveFleetProvider";
import { useParameter } from "../ui/address";
import { TextFilter } from "./Filters";

const MOST_SUGGESTIONS = 20;

/** Filters by an agent's id, and suggests those on the roster. */
export function AgentFilter() {
  const list = useId();
  const typed = useParameter("agent")?.toLowerCase() ?? "";
  const entries = useFleet(({ entries }) => entries) ?? [];
  const matches = entries.filter(({ searchText }) => searchText.includes(typed));
  return (
    <>
      <TextFilter name="agent" list={list} />
      <datalist id={list}>
        {matches.slice(0, MOST_SUGGESTIONS).map(({ agent }) => (
          <option key={agent.id} value={agent.id} label={agent.name} />
        ))}
      </datalist>
    </>
  );
}
