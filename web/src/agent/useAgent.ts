import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, errorMessage, hasStatus, unwrap } from "../api/client";
import type { AgentDetail } from "../api/types";
import { useFleet, useRosterEntry } from "../live/LiveFleetProvider";

/** A browser reads these as steps in a path, escaped or not, and would ask for something else. */
const UNADDRESSABLE_IDS = [".", ".."];

interface AgentLookup {
  agent: AgentDetail | undefined;
  /** Why the agent is missing or out of date, in words for a person. */
  problem: string | undefined;
}

/** One agent in full, fetched again after each event about it and each change to the cards. */
export function useAgent(id: string): AgentLookup {
  const version = useRosterEntry(id)?.version;
  const cardsVersion = useFleet(({ cardsVersion }) => cardsVersion);
  const connection = useFleet(({ connection }) => connection.state);
  const addressable = !UNADDRESSABLE_IDS.includes(id);

  const { data, error } = useQuery({
    queryKey: ["agent", id, version, cardsVersion],
    queryFn: () => unwrap(api.GET("/v1/agents/{id}", { params: { path: { id } } })),
    placeholderData: keepPreviousData,
    // A fetch that failed during an outage is made again when this turns true.
    enabled: addressable && connection !== "lost",
  });

  // A failed refresh must not empty the panel, which may be showing a key for the only time.
  const [lastKnown, setLastKnown] = useState(data);
  if (data && data !== lastKnown) setLastKnown(data);

  if (!addressable) {
    return { agent: undefined, problem: "A browser cannot ask about an id that is only dots." };
  }
  if (hasStatus(error, 404)) {
    return {
      agent: undefined,
      problem: "There is no agent with this id. It may have been removed.",
    };
  }
  return { agent: data ?? lastKnown, problem: error ? errorMessage(error) : undefined };
}
