import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, errorMessage, hasStatus, unwrap } from "../api/client";
import type { AgentDetail } from "../api/types";
import { useFleet, useRosterEntry } from "../live/LiveFleetProvider";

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

  const { data, error } = useQuery({
    queryKey: ["agent", id, version, cardsVersion],
    queryFn: ({ signal }) =>
      unwrap(api.GET("/v1/agents/{id}", { params: { path: { id } }, signal })),
    placeholderData: keepPreviousData,
    // A fetch that failed during an outage is made again when this turns true.
    enabled: connection !== "lost",
  });

  // A failed refresh must not empty the panel, which may be showing a key for the only time.
  const [lastKnown, setLastKnown] = useState(data);
  if (data && data !== lastKnown) setLastKnown(data);

  if (hasStatus(error, 404)) {
    return {
      agent: undefined,
      problem: "There is no agent with this id. It may have been removed.",
    };
  }
  return { agent: data ?? lastKnown, problem: error ? errorMessage(error) : undefined };
}
