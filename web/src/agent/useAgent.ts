import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, hasStatus, unwrap } from "../api/client";
import type { AgentDetail } from "../api/types";
import { useFleet } from "../live/LiveFleetProvider";

/** One agent in full, fetched again after each event about it and each change to the cards. */
export function useAgent(id: string): { agent: AgentDetail | undefined; error: Error | null } {
  const version = useFleet(({ entries }) => entries?.find(({ agent }) => agent.id === id)?.version);
  const cardsVersion = useFleet(({ cardsVersion }) => cardsVersion);
  const connection = useFleet(({ connection }) => connection.state);

  const { data, error } = useQuery({
    queryKey: ["agent", id, version, cardsVersion],
    queryFn: () => unwrap(api.GET("/v1/agents/{id}", { params: { path: { id } } })),
    placeholderData: keepPreviousData,
    // A fetch that failed during an outage is made again when this turns true.
    enabled: connection !== "lost",
  });

  // A failed refresh must not empty the panel, which may be showing a key for the only time.
  const [lastKnown, setLastKnown] = useState(data);
  if (data && data !== lastKnown) setLastKnown(data);

  return { agent: hasStatus(error, 404) ? undefined : (data ?? lastKnown), error };
}
