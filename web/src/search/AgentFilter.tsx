import { useId } from "react";

import { useFleet } from "../live/LiveFleetProvider";
import { useParameter } from "../ui/address";
import { Suggestions } from "../ui/Suggestions";
import { TextFilter } from "./Filters";

/** Filters by an agent's id, and suggests those on the roster. */
export function AgentFilter() {
  const list = useId();
  const typed = useParameter("agent");
  const entries = useFleet(({ entries }) => entries) ?? [];
  const options = entries.map(({ agent }) => ({ value: agent.id, label: agent.name }));
  return (
    <>
      <TextFilter name="agent" list={list} />
      <Suggestions id={list} options={options} typed={typed} />
    </>
  );
}
